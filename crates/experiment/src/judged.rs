//! How a run judged itself, beside what the gold labels say.

use std::collections::BTreeSet;

use relscope_run::{Outcome, Scorer, Structure};
use relscope_stats::commonest;
use serde::{Deserialize, Serialize};

/// The confidences from 0 to 1 are cut into this many equal bins.
pub(crate) const BINS: usize = 10;

/// A run's verdict and confidences, as a record keeps them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judged {
    /// The verdict on the pool.
    pub structure: Structure,
    /// The true number of relations.
    pub relations: usize,
    /// The instances in each bin of confidence, from the lowest to the highest.
    pub reliability: [Bin; BINS],
}

/// The instances whose confidence lies in one range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bin {
    /// How many there are.
    pub instances: usize,
    /// How many of them should hold their cluster's main relation, which is the sum of their confidences.
    pub expected: f32,
    /// How many do.
    pub right: usize,
}

impl Bin {
    /// The instances of several bins together.
    pub(crate) fn total(bins: impl IntoIterator<Item = Self>) -> Self {
        let mut total = Self::default();
        for bin in bins {
            total.instances += bin.instances;
            total.expected += bin.expected;
            total.right += bin.right;
        }
        total
    }
}

impl Judged {
    /// Compares a run's confidences with its gold labels, if it has confidences. An instance that holds no relation is
    /// never right.
    pub fn of(outcome: &Outcome) -> Option<Self> {
        let certainties = outcome.own_certainties()?;
        let clusters = outcome.placement().clusters;
        let sentences = &outcome.run().sentences;
        let relation = |index: usize| sentences[index].label.as_deref().filter(|label| Scorer::counts(label));

        let mut reliability = [Bin::default(); BINS];
        for cluster in 0..outcome.findings().clusters.len() {
            let members: Vec<usize> = (0..clusters.len()).filter(|&index| clusters[index] == cluster).collect();
            let main = commonest(members.iter().filter_map(|&index| relation(index))).first().map(|&(label, _)| label);
            for index in members {
                let confidence = certainties[index].confidence;
                let bin = &mut reliability[((confidence * BINS as f32) as usize).min(BINS - 1)];
                bin.instances += 1;
                bin.expected += confidence;
                bin.right += usize::from(main.is_some() && relation(index) == main);
            }
        }
        let relations = (0..sentences.len()).filter_map(relation).collect::<BTreeSet<_>>().len();
        Some(Self { structure: outcome.findings().structure()?, relations, reliability })
    }
}
