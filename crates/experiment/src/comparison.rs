//! Which of several systems is better, by the test of almost stochastic order.

use indexmap::IndexMap;
use relscope_stats::{Rng, aso};
use serde_json::Value;

/// Below this many scores the bootstrap has too little to draw from.
const FEW: usize = 5;

/// ε_min for every ordered pair of systems.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// `bounds[a][b]` is below 0.5 if `a` is almost stochastically better than `b`. Nearer 0 is surer.
    pub bounds: IndexMap<String, IndexMap<String, f64>>,
    /// The error rate that each pair is allowed.
    pub alpha: f64,
    /// Where there are too few scores.
    pub warnings: Vec<String>,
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
        /// Whose it is.
        system: String,
        /// Its place, from 1.
        number: usize,
        /// The score that was looked for.
        key: String,
    },
    /// The confidence is no probability.
    #[error("the confidence cannot be {0}: it must be from 0.5 to below 1")]
    Confidence(f64),
}

impl Comparison {
    /// Compares the systems of a JSON object, which maps each to its scores, or to runs that have
    /// their score under `key`. Higher is better. `confidence` holds for all pairs together.
    /// If `only` names any systems, the others are left out.
    pub fn of(json: &[u8], only: &[String], key: &str, confidence: f64) -> Result<Self, ComparisonError> {
        if !(0.5..1.0).contains(&confidence) {
            return Err(ComparisonError::Confidence(confidence));
        }
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let all: IndexMap<String, Vec<Value>> = serde_json::from_slice(json)?;
        if let Some(name) = only.iter().find(|&name| !all.contains_key(name)) {
            return Err(ComparisonError::Unknown(name.clone(), Vec::from_iter(all.into_keys()).join(", ")));
        }
        let (mut systems, mut warnings) = (Vec::new(), Vec::new());
        for (system, runs) in all.into_iter().filter(|(system, _)| only.is_empty() || only.contains(system)) {
            let score = |(index, run): (usize, &Value)| {
                let missing =
                    || ComparisonError::NoScore { system: system.clone(), number: index + 1, key: key.into() };
                run.as_f64().or_else(|| run.get(key)?.as_f64()).ok_or_else(missing)
            };
            let scores: Vec<f64> = runs.iter().enumerate().map(score).collect::<Result<_, _>>()?;
            if scores.len() < 2 {
                warnings
                    .push(format!("Too few seeds: {system:?} is left out, since it takes two scores to have a spread"));
            } else {
                systems.push((system, scores));
            }
        }
        if systems.len() < 2 {
            return Err(ComparisonError::Alone(systems.len()));
        }
        let alpha = aso::corrected_alpha(confidence, systems.len());
        let row = |(name, a): &(String, Vec<f64>)| {
            let others = systems.iter().filter(|(other, _)| other != name);
            (
                name.clone(),
                others.map(|(other, b)| (other.clone(), aso::bound(a, b, alpha, &mut Rng::new(0, "aso")))).collect(),
            )
        };
        let least = systems.iter().map(|(_, scores)| scores.len()).min().unwrap_or(0);
        let enough = (FEW..).find(|&seeds| aso::least_p(seeds, seeds) <= alpha).unwrap_or(FEW);
        warnings.extend((least < enough).then(|| {
            format!(
                "Too few seeds: with {least} a side, one of two equal systems wins every time with a chance of {:.2}%, and \
                 each pair is allowed {:.2}%. Use at least {enough} seeds before you trust an ε_min of 0",
                100.0 * aso::least_p(least, least),
                100.0 * alpha
            )
        }));
        Ok(Self { bounds: systems.iter().map(row).collect(), alpha, warnings })
    }
}
