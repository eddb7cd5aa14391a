//! A record with a classifier's prediction, as it is exported.

use indexmap::IndexMap;
use relscope_corpus::{Instance, NO_RELATION};
use relscope_run::export::ExportRow;
use serde::Serialize;

use crate::NONE_OF_THE_ABOVE;

/// The keys that a classifier adds to a record.
pub const PREDICTED_KEYS: [&str; 2] = ["predicted", "probabilities"];

/// A line of `predictions.jsonl`, or of what `predict` prints.
#[derive(Clone, Debug, Serialize)]
pub struct Predicted {
    /// The user's record.
    #[serde(flatten)]
    pub record: Instance,
    /// The likeliest class.
    pub predicted: String,
    /// Each class's probability.
    pub probabilities: IndexMap<String, f32>,
    /// The test set that the record is from, in `predictions.jsonl`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
}

impl Predicted {
    /// Joins each record with its row of `probabilities`, whose columns are the `classes`.
    pub fn all(
        records: impl IntoIterator<Item = Instance>,
        probabilities: &relscope_stats::Matrix,
        classes: &[String],
    ) -> impl Iterator<Item = Self> {
        let rows = probabilities.iter().zip(probabilities.argmax_rows());
        records.into_iter().zip(rows).map(|(record, (row, class))| Self {
            record,
            predicted: classes[class].clone(),
            probabilities: classes.iter().cloned().zip(row.iter().copied()).collect(),
            test: None,
        })
    }
}

impl ExportRow for Predicted {
    const COLUMNS: &[&str] = &["predicted", "probability"];
    const AFTER_TRIPLE: &[&str] = &["probability"];

    fn record(&self) -> &Instance {
        &self.record
    }

    fn cells(&self) -> Vec<String> {
        vec![self.predicted.clone(), format!("{:.4}", self.probabilities[&self.predicted])]
    }

    fn triple_relation(&self) -> Option<String> {
        let names_one = ![NO_RELATION, NONE_OF_THE_ABOVE].contains(&self.predicted.as_str());
        names_one.then(|| self.predicted.clone())
    }

    fn triple_confidence(&self) -> Option<f32> {
        Some(self.probabilities[&self.predicted])
    }

    fn cells_after_triple(&self) -> Vec<String> {
        self.cells().split_off(1)
    }
}
