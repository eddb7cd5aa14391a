//! Names that are statements: each cluster's [`Pattern`], such as `{head} was acquired by {tail}`.
//!
//! [`candidates`] draws patterns from a cluster's own phrases and from a lexicon. An entailment model can sift
//! them, which the crate `relscope-prose` does. Without one, the cluster gets the pattern whose phrases set it apart
//! best. A [`Claim`] is what a pattern says of one instance, and which way round.

mod claim;
mod lexicon;
mod mining;
mod pattern;
mod words;

pub use claim::{Check, Claim};
pub use mining::{Candidate, Candidates, candidates, is_english};
pub use pattern::{Marking, Pattern};
use serde::{Deserialize, Serialize};

/// A pattern needs at least this [score](Candidate::score) to name a cluster.
const MIN_SCORE: f32 = 0.2;
/// A cluster is mixed if each of two patterns is stated in at least this share of its sentences without the other.
const MIN_PART: f32 = 0.2;

/// The statement that a cluster's sentences make, if they make one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "fit", content = "patterns", rename_all = "snake_case")]
pub enum Naming {
    /// This pattern stands out.
    Fits([Pattern; 1]),
    /// Some members state each of these patterns.
    Mixed(Vec<Pattern>),
    /// No pattern was found.
    None,
}

impl Naming {
    /// The naming of a cluster with these candidates.
    pub fn of(Candidates { main, stated }: &Candidates) -> Self {
        let Some(best) = main.first().filter(|best| best.score >= MIN_SCORE) else {
            return if stated.is_empty() { Self::None } else { Self::Mixed(stated.clone()) };
        };
        let has_own_part = |one: &Candidate, other: &Candidate| {
            let alone = one.stated_in.iter().zip(&other.stated_in).filter(|(one, other)| **one && !**other).count();
            alone >= 2 && alone as f32 >= MIN_PART * one.stated_in.len() as f32
        };
        let rivals = main.iter().filter(|rival| has_own_part(rival, best) && has_own_part(best, rival));
        let patterns: Vec<Pattern> = [best].into_iter().chain(rivals).map(|own| own.pattern.clone()).collect();
        <[Pattern; 1]>::try_from(patterns).map_or_else(Self::Mixed, Self::Fits)
    }

    /// Its patterns, the best supported first.
    pub fn patterns(&self) -> &[Pattern] {
        match self {
            Self::Fits(patterns) => patterns,
            Self::Mixed(patterns) => patterns,
            Self::None => &[],
        }
    }

    /// The name that it suggests for the cluster with this number.
    pub(crate) fn name(&self, cluster: usize) -> String {
        match self {
            Self::Fits([pattern]) => pattern.name.clone(),
            Self::Mixed(_) => format!("mixed {cluster}"),
            Self::None => format!("unnamed {cluster}"),
        }
    }

    /// What it says of its cluster, as a full sentence.
    pub fn sentence(&self) -> String {
        let quoted: Vec<String> = self.patterns().iter().map(|pattern| format!("“{}”", pattern.text)).collect();
        match self {
            Self::Fits(_) => format!("Its sentences say {}.", quoted[0]),
            Self::Mixed(_) => format!("It mixes relations. Some of its sentences say {}.", quoted.join(" or ")),
            Self::None => "No pattern fits its sentences, so it has no name.".into(),
        }
    }
}
