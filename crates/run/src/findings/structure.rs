//! The verdict on whether a pool falls into relations at all. `docs/domains.md` says how the limits were set.

use serde::{Deserialize, Serialize};

/// A pool with at least this silhouette has clear structure.
const CLEAR_SILHOUETTE: f32 = 0.25;
/// Where the weights cannot tell random pairs, a pool with less than this silhouette has no structure.
const LEAST_SILHOUETTE: f32 = 0.08;
/// A pool of fewer sentences is too small for either verdict to follow from its silhouette.
const LEAST_SENTENCES: usize = 40;
/// A pool that scores more than this, between annotated pairs at 0 and random pairs of words at 1, has no structure,
/// unless its silhouette is that of a clear one.
const MOST_RANDOMNESS: f32 = 0.5;
/// The score of a few sentences is noisy, so that limit rises by this over the square root of their number.
const RANDOMNESS_NOISE: f32 = 0.8;

/// How well a pool falls into groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Structure {
    /// It has no groups that could be relations.
    None,
    /// Its groups overlap, so most clusters mix relations.
    Weak,
    /// Its groups lie well apart.
    Clear,
}

impl Structure {
    /// Its name in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Weak => "weak",
            Self::Clear => "clear",
        }
    }

    /// What it means for the user, in full sentences.
    pub fn sentence(self) -> &'static str {
        match self {
            Self::None => {
                "No structure was found: these pairs do not fall into groups that could be relations. Check that the \
                 entities are marked as you meant."
            }
            Self::Weak => {
                "The structure is weak: the groups overlap or have few sentences, so expect clusters to mix relations. \
                 Read a cluster's sentences before you rely on it."
            }
            Self::Clear => {
                "The structure is clear: the groups lie well apart, so most clusters should hold one main relation."
            }
        }
    }
}

/// The verdict on a pool, with what it rests on. It is reached before joint training, which tightens any clusters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assessment {
    /// The verdict.
    pub structure: Structure,
    /// The peak of the [curve](relscope_stats::count::Curve) from which K is estimated.
    pub silhouette: f32,
    /// Where the pool lies between annotated pairs, at 0, and random pairs of words, at 1, if the weights can tell.
    pub randomness: Option<f32>,
}

impl Assessment {
    /// Judges a pool that has this many different `sentences`.
    pub fn new(silhouette: f32, randomness: Option<f32>, sentences: usize) -> Self {
        let limit = MOST_RANDOMNESS + RANDOMNESS_NOISE / (sentences as f32).sqrt();
        let looks_random = randomness.is_some_and(|randomness| randomness > limit);
        let structure = if looks_random && silhouette < CLEAR_SILHOUETTE {
            Structure::None
        } else if sentences < LEAST_SENTENCES {
            Structure::Weak
        } else if randomness.is_none() && silhouette < LEAST_SILHOUETTE {
            Structure::None
        } else if silhouette < CLEAR_SILHOUETTE {
            Structure::Weak
        } else {
            Structure::Clear
        };
        Self { structure, silhouette, randomness }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verdict_weighs_the_silhouette_the_size_and_the_randomness() {
        let verdict = |silhouette, randomness, sentences| Assessment::new(silhouette, randomness, sentences).structure;
        assert_eq!(
            [0.0, 0.15, 0.5].map(|peak| verdict(peak, None, 500)),
            [Structure::None, Structure::Weak, Structure::Clear]
        );
        assert_eq!([0.0, 0.5].map(|peak| verdict(peak, Some(0.1), 10)), [Structure::Weak; 2]);
        assert_eq!([10, 500].map(|sentences| verdict(0.1, Some(0.7), sentences)), [Structure::Weak, Structure::None]);
        assert_eq!([0.15, 0.5].map(|peak| verdict(peak, Some(0.7), 500)), [Structure::None, Structure::Clear]);
    }
}
