//! What each file of a run folder holds.

use std::path::Path;

use relscope_corpus::Instance;
use relscope_learn::{Checkpoint, Weights};
use relscope_model::{ModelError, Precision, WeightsReader, WeightsWriter};
use relscope_run::{Geometry, Outcome, RunFile};
use serde_json::json;

use crate::{
    Error,
    files::{self, Staged},
};

pub const SETTINGS: &str = "settings.toml";
pub const METRICS: &str = "metrics.json";
const CLUSTERS: &str = "clusters.json";
pub const ASSIGNMENTS: &str = "assignments.jsonl";
pub const POINTS: &str = "points.safetensors";
pub const WEIGHTS: &str = "weights.safetensors";
pub const PRETRAINED: &str = "pretrained.safetensors";
pub const CHECKPOINT: &str = "checkpoint.safetensors";
pub const RUN_FILE: &str = "run.json";
pub const FILES: [&str; 9] =
    [SETTINGS, METRICS, CLUSTERS, ASSIGNMENTS, POINTS, WEIGHTS, PRETRAINED, CHECKPOINT, RUN_FILE];

pub const PREDICTIONS: &str = "predictions.jsonl";
pub const CLASSIFIER: &str = "classifier.json";
/// The files of a classifier's run.
pub const CLASSIFIER_FILES: [&str; 5] = [SETTINGS, METRICS, WEIGHTS, PREDICTIONS, CLASSIFIER];

/// The files that only a run of CaPL has.
pub const MODEL_FILES: [&str; 3] = [WEIGHTS, PRETRAINED, CHECKPOINT];

/// What training made.
#[derive(Clone, Copy)]
pub enum Trained<'a> {
    /// The folder has that already.
    Earlier,
    /// CaPL's model.
    Model(&'a Weights, &'a Checkpoint),
    /// Clusters alone, as another system gives.
    NoModel,
}

/// A run as it is to be stored.
pub struct Contents<'a> {
    pub outcome: &'a Outcome,
    /// The novel instances, with no key that the run adds.
    pub records: &'a [Instance],
    pub trained: Trained<'a>,
}

impl Contents<'_> {
    /// Writes each file under a temporary name. The run file comes last: a folder that has it is whole.
    pub(super) fn stage(&self, folder: &Path) -> Result<Vec<Staged>, Error> {
        let (run, stage) = (self.outcome.run(), |name: &str, bytes: &[u8]| Staged::new(&folder.join(name), bytes));
        let mut assignments = Vec::new();
        files::write_lines(self.outcome.assigned(self.records), &mut assignments)?;
        let clusters = json!({"version": RunFile::VERSION, "clusters": self.outcome.findings().clusters});
        let mut staged = vec![
            stage(METRICS, format!("{:#}\n", json!(run.metrics())).as_bytes())?,
            stage(CLUSTERS, format!("{clusters:#}\n").as_bytes())?,
            stage(ASSIGNMENTS, &assignments)?,
            stage(POINTS, &geometry_to_bytes(self.outcome.geometry()))?,
        ];
        if !matches!(self.trained, Trained::Earlier) {
            staged.push(stage(SETTINGS, run.header.settings.to_toml().as_bytes())?);
        }
        if let Trained::Model(weights, checkpoint) = self.trained {
            staged.push(stage(WEIGHTS, &weights.to_bytes(Precision::Full))?);
            staged.push(stage(PRETRAINED, &checkpoint.pretrained().unwrap_or(weights).to_bytes(Precision::Full))?);
            staged.push(stage(CHECKPOINT, &checkpoint.to_bytes(&run.events))?);
        }
        staged.push(stage(RUN_FILE, &run.to_json())?);
        Ok(staged)
    }
}

fn geometry_to_bytes(Geometry { points, centres }: &Geometry) -> Vec<u8> {
    let mut writer = WeightsWriter::new(Precision::Full);
    writer.add("points", points);
    writer.add("centres", centres);
    writer.finish(json!({"version": RunFile::VERSION}).to_string())
}

pub fn geometry_from_bytes(bytes: &[u8]) -> Result<Geometry, ModelError> {
    let reader = WeightsReader::new(bytes)?;
    Ok(Geometry { points: reader.any_matrix("points")?, centres: reader.any_matrix("centres")? })
}
