//! What a run with the setting `explain` reports besides its result, so that it can be taught from.

use relscope_config::Settings;
use relscope_stats::Matrix;
use serde::{Deserialize, Serialize};

use crate::Nearness;

/// At most this many known instances are classified and mapped.
pub const MAX_KNOWN: usize = 200;

/// The end of one step of the method. They are ordered as they happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    /// The frozen blocks have run.
    Encoded,
    /// The trained block has learnt the known relations.
    Pretrained,
    /// The pool has its first clusters.
    Clustered,
    /// It has its first soft labels.
    SoftLabelled,
    /// This epoch of joint training is over, and the pool is clustered and labelled anew.
    Trained(usize),
}

impl Moment {
    /// When the soft labels that follow `epoch` epochs of joint training are ready.
    pub fn after(epoch: usize) -> Self {
        if epoch == 0 { Self::SoftLabelled } else { Self::Trained(epoch) }
    }
}

/// A novel instance as the encoder reads it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WordPieces {
    /// Each piece as the vocabulary spells it, the two special ones included.
    pub pieces: Vec<String>,
    /// The head's first piece, and one past its last.
    pub head: [usize; 2],
    /// The tail's first piece, and one past its last.
    pub tail: [usize; 2],
}

/// The numbers behind the clusters that were reported last. Distances have five significant digits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// When it was taken.
    pub moment: Moment,
    /// The pool without dropout.
    pub nearness: Nearness,
    /// Its squared distances under two dropout masks. A baseline has none.
    pub views: Option<[Matrix; 2]>,
    /// The [known instances that are shown](shown_known), if the run has any.
    pub known: Option<KnownView>,
}

/// Known instances at one moment of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnownView {
    /// The share that the classifier of eq. 1 gets right. Training sees these instances too.
    pub accuracy: Option<f32>,
    /// The relation that it gives each of them, if there is an accuracy.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub predicted: Vec<String>,
    /// One map of both kinds: first the instances of the pool's own map, then the known ones.
    pub map: Vec<[f32; 2]>,
}

impl Trace {
    /// Whether it can belong to a pool of this size.
    pub(crate) fn fits(&self, pool: usize) -> bool {
        let Nearness { distances, neighbours, pinned } = &self.nearness;
        let [rows, k] = distances.shape();
        rows == pool
            && k > 0
            && self.views.iter().flatten().all(|view| view.shape() == [rows, k])
            && [0, pool].contains(&neighbours.len())
            && neighbours
                .iter()
                .all(|near| (1..=pool).contains(&near.len()) && near.iter().all(|&member| member < pool))
            && pinned.iter().all(|&[member, centre]| member < pool && centre < k)
    }
}

/// Which of `count` known instances a run explains.
pub fn shown_known(count: usize, settings: &Settings) -> Vec<usize> {
    settings.rng("known sample").sample(count, if settings.explain { MAX_KNOWN } else { 0 })
}
