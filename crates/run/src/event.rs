//! What a run reports while it works.

use std::collections::BTreeMap;

use relscope_config::DeviceInfo;
use relscope_stats::{
    Scores,
    count::{Count, Curve},
};
use serde::{Deserialize, Serialize};

use crate::{Moment, Trace, WordPieces};

/// Something that a run reports. Progress bars, the page and the run file all follow these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The device that was chosen.
    Device(DeviceInfo),
    /// Something that the user should know, such as how many sentences were cut.
    Note(String),
    /// How far a phase has come, in units of its own. Run files leave these out.
    Progress {
        /// The phase at work.
        phase: Phase,
        /// Units finished.
        done: usize,
        /// Units in the whole phase.
        total: usize,
    },
    /// A rough map of the instances that have been encoded so far, before there are clusters.
    /// Run files leave these out.
    Sketch(Vec<Place>),
    /// One optimiser step.
    Step(Losses),
    /// The estimate of K, if it was not given.
    Counted {
        /// The estimate.
        count: Count,
        /// What it was read from.
        curve: Curve,
    },
    /// New clusters.
    Labelled(Labelling),
    /// What gold labels say about the last clusters. Only a [`Scorer`](crate::Scorer) makes these.
    Scored {
        /// Epochs of joint training so far.
        epoch: usize,
        /// The scores.
        scores: Scores,
    },
    /// A classifier was scored on its dev set.
    Validated {
        /// After this many epochs.
        epoch: usize,
        /// From 0 to 1.
        macro_f1: f64,
    },
    /// The word pieces of each novel instance. Only a run with `explain` has this event and those below.
    Tokenised(Vec<WordPieces>),
    /// What plain k-means finds before the method's own clustering.
    Baseline {
        /// [`Moment::Encoded`] or [`Moment::Pretrained`].
        moment: Moment,
        /// The clusters.
        labelling: Labelling,
    },
    /// A name from its wording for each of the last clusters. Only a [`Recorder`](crate::Recorder) makes these.
    Named(Vec<String>),
    /// The numbers behind the last clusters.
    Traced(Box<Trace>),
}

impl Event {
    /// The step of the method that this ends, in a run with `explain`.
    pub fn moment(&self) -> Option<Moment> {
        match self {
            Self::Labelled(Labelling { epoch: 0, .. }) => Some(Moment::Clustered),
            Self::Traced(trace) => Some(trace.moment),
            _ => None,
        }
    }
}

/// The stretches of a run. Labelling and training alternate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Fetching and reading the encoder. Progress counts bytes.
    Loading,
    /// Running the frozen blocks. Progress counts word pieces.
    Encoding,
    /// Learning the known relations, or a baseline's warm-up. Progress counts steps.
    Pretraining,
    /// Clustering and making soft labels. Progress counts instances.
    Labelling,
    /// Joint training. Progress counts steps.
    Training,
    /// Comparing names and triples with their sentences. Progress counts clusters or triples.
    Checking,
}

impl Phase {
    /// Its name in files and in the page's `data-phase`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Loading => "loading",
            Self::Encoding => "encoding",
            Self::Pretraining => "pretraining",
            Self::Labelling => "labelling",
            Self::Training => "training",
            Self::Checking => "checking",
        }
    }
}

/// The terms of one step's loss. A term that the step did not have is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    /// The epoch within its phase, from 1.
    pub epoch: usize,
    /// What was minimised.
    pub total: f32,
    /// Eq. 1.
    pub cross_entropy: Option<f32>,
    /// The term that stands in for eq. 1 when there are no known instances.
    pub anchor: Option<f32>,
    /// Eq. 3's KL[p‖q], KL[p‖q′] and KL[q‖q′], each averaged over the batch.
    pub consistency: Option<[f32; 3]>,
    /// The cross-entropy of the pinned instances, times its weight.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pins: Option<f32>,
    /// ω(r) of eq. 6.
    pub ramp: Option<f32>,
    /// The terms that a program has added to the loss, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub extra: BTreeMap<String, f32>,
}

/// The clusters at one moment of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Labelling {
    /// Epochs of joint training so far.
    pub epoch: usize,
    /// The cluster of each novel instance, in their order.
    pub clusters: Vec<usize>,
    /// The probability of that cluster (eq. 2).
    pub confidence: Vec<f32>,
    /// Where pool instances lie on the map. A large pool is sampled.
    pub map: Vec<Place>,
}

impl Labelling {
    /// The instances of each cluster, the most confident first.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let k = self.clusters.iter().max().map_or(0, |last| last + 1);
        let mut order: Vec<usize> = (0..self.clusters.len()).collect();
        order.sort_by(|&a, &b| self.confidence[b].total_cmp(&self.confidence[a]));
        let mut members = vec![Vec::new(); k];
        for index in order {
            members[self.clusters[index]].push(index);
        }
        members
    }
}

/// A novel instance's position on the map.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// An index into the novel instances.
    pub instance: usize,
    /// x and y, on no particular scale.
    pub at: [f32; 2],
}
