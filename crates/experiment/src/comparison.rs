//! Which of several systems is better than which.

use indexmap::IndexMap;
use relscope_stats::{PermutationTest, Rng, Spread, aso};
use serde::Serialize;
use serde_json::Value;

use crate::Grid;

/// A verdict on every pair of systems.
#[derive(Clone, Debug)]
pub struct SystemComparison {
    /// Each pair once, from the highest means down.
    pub pairs: Vec<ComparedPair>,
    /// The probability that no verdict is wrong is at least this.
    pub confidence: f64,
    /// The error rate that each pair is allowed.
    pub alpha: f64,
    /// The fewest scores for each system that allow a verdict, if any number does.
    pub seeds_needed: Option<usize>,
    /// Warnings about systems that have too few scores.
    pub warnings: Vec<String>,
    systems: Vec<ScoredSystem>,
}

/// Two systems, and what their scores show.
#[derive(Clone, Debug, Serialize)]
pub struct ComparedPair {
    /// The system with the higher mean.
    pub system: String,
    /// The system with the lower mean.
    pub against: String,
    /// How much higher that mean is.
    pub difference: f64,
    /// The two-sided p-value, before the correction for the number of pairs.
    pub p: f64,
    /// Whether `system` is shown to be the better one.
    pub verdict: Verdict,
}

/// What can be said of the system with the higher mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It is the better one.
    Better,
    /// Chance could have given it this lead.
    Undecided,
    /// No lead, however large, would count with so few scores.
    TooFewSeeds,
}

/// A system with at least two scores.
#[derive(Clone, Debug)]
struct ScoredSystem {
    name: String,
    scores: Vec<f64>,
    mean: f64,
}

/// Why systems could not be compared.
#[derive(Debug, thiserror::Error)]
pub enum ComparisonError {
    /// The file has another shape.
    #[error(r#"it is not of the form {{"system": [score, ...], ...}}: {0}"#)]
    Shape(#[from] serde_json::Error),
    /// There is no pair.
    #[error("it takes two systems with at least two scores each, and it has {0}. Run more seeds, or more systems")]
    Alone(usize),
    /// A system was asked for that the file lacks.
    #[error("it has no system {0:?}. It has: {1}")]
    Unknown(String, String),
    /// An entry is no score.
    #[error("entry {number} of {system:?} is neither a number nor a run with a number as its {key:?}")]
    NoScore {
        /// The system that the entry belongs to.
        system: String,
        /// The entry's position, counted from 1.
        number: usize,
        /// The score that was looked for.
        key: String,
    },
    /// The confidence is no probability.
    #[error("the confidence cannot be {0}: it must be from 0.5 to below 1")]
    Confidence(f64),
}

impl SystemComparison {
    /// Compares the systems of a JSON object, which maps each to its scores, or to runs that have
    /// their score under `key`. Higher is better. `confidence` holds for all pairs together.
    /// If `only` names any systems, the others are left out.
    pub fn of(json: &[u8], only: &[String], key: &str, confidence: f64) -> Result<Self, ComparisonError> {
        if !(0.5..1.0).contains(&confidence) {
            return Err(ComparisonError::Confidence(confidence));
        }
        let mut warnings = Vec::new();
        let systems = read_systems(json, only, key, &mut warnings)?;
        let alpha = aso::corrected_alpha(confidence, systems.len());
        let test = PermutationTest::new(alpha);

        let mut ranked: Vec<&ScoredSystem> = systems.iter().collect();
        ranked.sort_by(|a, b| b.mean.total_cmp(&a.mean));
        let mut pairs = Vec::new();
        for (place, higher) in ranked.iter().enumerate() {
            for lower in &ranked[place + 1..] {
                pairs.push(ComparedPair::judge(higher, lower, &test));
            }
        }
        warnings.extend(lack_of_seeds(&pairs, &test));
        Ok(Self { pairs, confidence, alpha, seeds_needed: test.scores_needed(), warnings, systems })
    }

    /// ε_min of almost stochastic order, for every ordered pair. `[a][b]` is nearer to 0 the more the scores of `a` lie
    /// above those of `b`. It describes the scores, and is not a significance test.
    pub fn bounds(&self) -> IndexMap<String, IndexMap<String, f64>> {
        let mut bounds = IndexMap::new();
        for system in &self.systems {
            let mut row = IndexMap::new();
            for other in self.systems.iter().filter(|other| other.name != system.name) {
                let bound = aso::bound(&system.scores, &other.scores, self.alpha, &mut Rng::new(0, "aso"));
                row.insert(other.name.clone(), bound);
            }
            bounds.insert(system.name.clone(), row);
        }
        bounds
    }

    /// The pairs as a table, in which `title_of` gives each system its name for people.
    pub fn grid(&self, title: &str, title_of: impl Fn(&str) -> String) -> Grid {
        let mut grid = Grid::new(title, ["System", "Against", "Difference", "p", "Verdict", "ε min"]);
        let bounds = self.bounds();
        for pair in &self.pairs {
            let verdict = match pair.verdict {
                Verdict::Better => "better",
                Verdict::Undecided => "undecided",
                Verdict::TooFewSeeds => "too few seeds",
            };
            grid.rows.push(vec![
                title_of(&pair.system),
                title_of(&pair.against),
                rounded(pair.difference),
                rounded(pair.p),
                verdict.into(),
                format!("{:.3}", bounds[&pair.system][&pair.against]),
            ]);
        }
        grid.caption = format!(
            "A verdict takes a p of at most {} in a two-sided permutation test, so the chance of any false one is at most {}. \
             ε min, of almost stochastic order, describes the scores and is no verdict.",
            rounded(self.alpha),
            rounded(1.0 - self.confidence)
        );
        grid
    }
}

impl ComparedPair {
    fn judge(higher: &ScoredSystem, lower: &ScoredSystem, test: &PermutationTest) -> Self {
        let p = test.p_value(&higher.scores, &lower.scores);
        let verdict = if test.is_significant(p) {
            Verdict::Better
        } else if test.is_significant(test.least_p(higher.scores.len(), lower.scores.len())) {
            Verdict::Undecided
        } else {
            Verdict::TooFewSeeds
        };
        let difference = higher.mean - lower.mean;
        Self { system: higher.name.clone(), against: lower.name.clone(), difference, p, verdict }
    }
}

/// The systems that can be compared, in the file's order. There are at least two.
fn read_systems(
    json: &[u8],
    only: &[String],
    key: &str,
    warnings: &mut Vec<String>,
) -> Result<Vec<ScoredSystem>, ComparisonError> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let all: IndexMap<String, Vec<Value>> = serde_json::from_slice(json)?;
    if let Some(name) = only.iter().find(|&name| !all.contains_key(name)) {
        return Err(ComparisonError::Unknown(name.clone(), all.into_keys().collect::<Vec<_>>().join(", ")));
    }
    let mut systems = Vec::new();
    for (name, runs) in all {
        if !only.is_empty() && !only.contains(&name) {
            continue;
        }
        let mut scores = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            let Some(score) = run.as_f64().or_else(|| run[key].as_f64()) else {
                return Err(ComparisonError::NoScore { system: name, number: index + 1, key: key.into() });
            };
            scores.push(score);
        }
        match Spread::of(scores.iter().copied()) {
            Some(Spread { mean, deviation: Some(_) }) => systems.push(ScoredSystem { name, scores, mean }),
            _ => warnings
                .push(format!("Too few seeds: {name:?} is left out, since it takes two scores to have a spread")),
        }
    }
    if systems.len() < 2 {
        return Err(ComparisonError::Alone(systems.len()));
    }
    Ok(systems)
}

/// A warning, if some of the `pairs` have too few scores for a verdict.
fn lack_of_seeds(pairs: &[ComparedPair], test: &PermutationTest) -> Option<String> {
    let lacking = pairs.iter().filter(|pair| pair.verdict == Verdict::TooFewSeeds).count();
    if lacking == 0 {
        return None;
    }
    let Some(needed) = test.scores_needed() else {
        return Some(
            "No number of seeds gives a verdict at this confidence. Lower it, or compare fewer systems".into(),
        );
    };
    let which = if lacking == pairs.len() {
        "any verdict".to_owned()
    } else {
        format!("a verdict on {lacking} of the {} pairs", pairs.len())
    };
    let or_fewer = if pairs.len() > 1 { ", or compare fewer systems" } else { "" };
    Some(format!("Too few seeds for {which}, however large the lead. Run at least {needed} of each system{or_fewer}"))
}

/// A `number` of 0 or more to three significant digits, without zeros at the end of its fraction.
fn rounded(number: f64) -> String {
    let decimals = (2.0 - number.log10().floor()).clamp(1.0, 12.0) as usize;
    format!("{number:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
}
