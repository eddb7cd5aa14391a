//! The state of a run between two epochs, and its file.

use std::collections::BTreeMap;

use relscope_config::sha256;
use relscope_model::{Precision, WeightsReader, WeightsWriter};
use relscope_run::{Assessment, Event, Mark};
use serde::{Deserialize, Serialize};

use crate::{
    LearnError, Weights,
    optimiser::Moments,
    parameters::Parameters,
    weights::{self, VERSION, to_json},
};

const HISTORY: &str = "history";
const PRETRAINED: &str = "pretrained";

/// A run between two epochs. Going on from here gives the result of an unbroken run: random
/// numbers follow from the seed and the step, so there is no other state.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    pub(crate) stage: RunState,
    pub(crate) parameters: Parameters,
    pub(crate) pretrained: Option<Weights>,
    pub(crate) moments: BTreeMap<String, Moments>,
}

/// How far a run has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RunState {
    /// Finished epochs of pre-training.
    pub pretrained: usize,
    /// Finished epochs of joint training.
    pub trained: usize,
    /// K, once it is settled.
    #[serde(default)]
    pub k: Option<usize>,
    /// The pool's last assignments to centres, from which the next k-means starts.
    pub clusters: Option<Vec<usize>>,
    /// Whether each novel instance looks known.
    #[serde(default)]
    pub marks: Vec<Mark>,
    /// See [`Findings::presence_tested`](relscope_run::Findings::presence_tested).
    #[serde(default)]
    pub presence_tested: bool,
    /// The verdict on the pool, once it is reached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assessment: Option<Assessment>,
    /// The first clusters under other seeds.
    #[serde(default)]
    pub reclusterings: Vec<Vec<usize>>,
    /// The last map, from which the next one starts.
    pub map: Option<Vec<[f32; 2]>>,
    /// The last map that also has known instances, from which the next such map starts.
    #[serde(default)]
    pub known_map: Option<Vec<[f32; 2]>>,
    /// The pool's clusters in the last plain k-means that a run with `explain` has reported.
    #[serde(default)]
    pub baseline: Option<Vec<usize>>,
    /// A hash of what the last [`Checkpoint::regroup`] was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub regrouped: Option<String>,
    /// The number of pins at the last [`Checkpoint::rewind`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rewound_for: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct Metadata {
    version: u32,
    adam_steps: BTreeMap<String, usize>,
}

impl Checkpoint {
    /// The finished epochs of joint training.
    pub fn epochs(&self) -> usize {
        self.stage.trained
    }

    /// The weights as they were before joint training, which [mark](Weights::marks) instances as known or new.
    pub fn pretrained(&self) -> Option<&Weights> {
        self.pretrained.as_ref()
    }

    /// Makes the next k-means start from these `assignments` of the pool's members to `k` centres.
    pub fn regroup(&mut self, assignments: Vec<usize>, k: usize) {
        self.stage.regrouped = Some(grouping_hash(&assignments, k));
        self.stage.clusters = Some(assignments);
        self.stage.k = Some(k);
    }

    /// Goes back to the weights from before joint training, and returns them. It does nothing if that was last done for
    /// the same number of `pins`, so that further training without new answers adds up.
    pub(crate) fn rewind(&mut self, pins: usize) -> Option<Weights> {
        let pretrained = self.pretrained.clone().filter(|_| self.stage.rewound_for != Some(pins))?;
        self.parameters.retain(|name, _| pretrained.parameters.contains_key(name));
        for (name, values) in &mut self.parameters {
            values.clone_from(&pretrained.parameters[name]);
        }
        self.moments.clear();
        self.stage.rewound_for = Some(pins);
        Some(pretrained)
    }

    /// Whether the training since the last [`Self::regroup`] began with these `assignments`.
    pub fn was_regrouped_to(&self, assignments: &[usize], k: usize) -> bool {
        self.stage.regrouped == Some(grouping_hash(assignments, k))
    }

    /// Writes the checkpoint as a safetensors file that also holds the run's `events` so far.
    pub fn to_bytes(&self, events: &[Event]) -> Vec<u8> {
        let mut writer = WeightsWriter::new(Precision::Full);
        for (name, matrix) in &self.parameters {
            writer.add(name, matrix);
        }
        for (name, moments) in &self.moments {
            writer.add(&format!("adam.first.{name}"), &moments.first);
            writer.add(&format!("adam.second.{name}"), &moments.second);
        }
        if let Some(weights) = &self.pretrained {
            writer.add_bytes(PRETRAINED, weights.to_bytes(Precision::Full));
        }
        writer.add_bytes(HISTORY, to_json(&(&self.stage, events)).into_bytes());
        let adam_steps = self.moments.iter().map(|(name, moments)| (name.clone(), moments.steps)).collect();
        writer.seal(to_json(&Metadata { version: VERSION, adam_steps }))
    }

    /// Opens what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<(Self, Vec<Event>), LearnError> {
        let reader = WeightsReader::sealed(bytes)?;
        let Metadata { adam_steps, .. } = weights::metadata(&reader)?;
        let (stage, events) = serde_json::from_slice(reader.bytes(HISTORY)?)
            .map_err(|error| LearnError::ForeignFile(error.to_string()))?;
        let mut moments = BTreeMap::new();
        for (name, steps) in adam_steps {
            let first = reader.any_matrix(&format!("adam.first.{name}"))?;
            let second = reader.any_matrix(&format!("adam.second.{name}"))?;
            moments.insert(name, Moments { steps, first, second });
        }
        let pretrained = match reader.bytes(PRETRAINED) {
            Ok(bytes) => Some(Weights::from_bytes(bytes)?),
            Err(_) => None,
        };
        Ok((Self { stage, parameters: weights::parameters(&reader)?, pretrained, moments }, events))
    }
}

fn grouping_hash(assignments: &[usize], k: usize) -> String {
    sha256([to_json(&(assignments, k))])
}
