//! Records together with what a run says of them.

use relscope_corpus::{Instance, LabelKind, Statement, spare_key};
use serde::{Serialize, Serializer};

use crate::{Certainty, Findings, Mark, Outcome, Placement, Status, export::ExportRow, relation_title};

/// The keys that a run adds to a record.
pub const ADDED_KEYS: [&str; 12] = [
    "cluster",
    "cluster_name",
    "name_suggested",
    "probabilities",
    "confidence",
    "outlier",
    "status",
    "nearest_known",
    "likeness",
    "pinned",
    "reversed",
    "held_out",
];

/// A line of `assignments.jsonl`, or of what `predict` prints.
#[derive(Clone, Debug, Serialize)]
pub struct Assigned {
    /// The user's record.
    #[serde(flatten)]
    pub record: Instance,
    /// Its cluster, whatever its status.
    pub cluster: usize,
    /// That cluster's name: the user's, or the suggested one.
    pub cluster_name: String,
    /// Whether the name is the user's. Files say the opposite, as `name_suggested`.
    #[serde(rename = "name_suggested", serialize_with = "negated")]
    pub named: bool,
    /// Its probability for each cluster, by eq. 2.
    pub probabilities: Vec<f32>,
    /// The chance that it holds its cluster's main relation, if the run [can tell](Outcome::certainties).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f32>,
    /// Whether it is far from every cluster, if the run can tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outlier: Option<bool>,
    /// Whether it looks known or new.
    pub status: Status,
    /// The nearest known relation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nearest_known: Option<String>,
    /// The likeness to the nearest known relation. It is near 1 if the record holds that relation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub likeness: Option<f32>,
    /// Whether the user put it in its cluster.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    /// Whether the user said that it holds its relation from the tail to the head.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reversed: bool,
    /// Whether it is in the test set, if the run has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_out: Option<bool>,
    /// The probability that its sentence entails the name that the user gave its cluster, once that
    /// [has been checked](Self::awaits_check).
    #[serde(skip)]
    pub name_entailed: Option<f32>,
}

impl Assigned {
    /// Joins `record` with row `row` of `placement`, its `mark`, and the name that `findings` give its cluster.
    pub fn new(record: Instance, placement: &Placement, row: usize, mark: &Mark, findings: &Findings) -> Self {
        let cluster = placement.clusters[row];
        let (nearest_known, likeness) = mark.nearest.clone().unzip();
        Self {
            record,
            cluster,
            cluster_name: findings.clusters[cluster].name.clone(),
            named: findings.clusters[cluster].named,
            probabilities: placement.probabilities.row(row).to_vec(),
            confidence: None,
            outlier: None,
            status: mark.status,
            nearest_known,
            likeness,
            pinned: false,
            reversed: false,
            held_out: None,
            name_entailed: None,
        }
    }

    /// The same row with this `certainty`.
    #[must_use]
    pub fn with_certainty(self, certainty: Option<Certainty>) -> Self {
        let confidence = certainty.map(|certainty| certainty.confidence);
        Self { confidence, outlier: certainty.map(|certainty| certainty.is_outlier), ..self }
    }

    /// The relation in words. That is its cluster's name, unless the pair is from plain text and holds a built-in
    /// relation. It is `None` if the user's name for the cluster means no relation, or if the record has the status
    /// `no_relation` and no pin.
    pub fn relation(&self) -> Option<String> {
        let named_unrelated = self.named && LabelKind::of(&self.cluster_name) == LabelKind::NoRelation;
        let looks_unrelated = self.status == Status::NoRelation && !self.pinned;
        if named_unrelated || looks_unrelated {
            return None;
        }
        Some(self.own_statement().and_then(|statement| statement.relation).unwrap_or_else(|| self.cluster_name.clone()))
    }

    /// Whether it is from plain text and gets its relation from the user's name for its cluster, so that its triple is
    /// held back until [`Self::name_entailed`] is set.
    pub fn awaits_check(&self) -> bool {
        self.needs_support()
            && self.named
            && !self.pinned
            && self.own_statement().is_none()
            && self.relation().is_some()
    }

    /// The statement that decides its triple, if one does. A pin overrules it, and so does the user's name for the
    /// cluster unless the sentence supports the statement.
    fn own_statement(&self) -> Option<Statement> {
        let statement = self.record.statement().filter(|statement| statement.relation.is_some())?;
        (!self.pinned && (statement.is_supported() || !self.named)).then_some(statement)
    }

    /// A `confidence` and the mark of an outlier as cells of a table, which are empty if the run cannot tell.
    fn certainty_cells(&self, confidence: Option<f32>) -> [String; 2] {
        let confidence = confidence.map(|confidence| format!("{confidence:.4}"));
        [confidence, self.outlier.map(|outlier| outlier.to_string())].map(Option::unwrap_or_default)
    }
}

impl ExportRow for Assigned {
    const COLUMNS: &[&str] =
        &["cluster", "cluster_name", "probability", "status", "nearest_known", "likeness", "pinned", "held_out"];
    const AFTER_TRIPLE: &[&str] = &["status", "cluster_name"];
    const LAST_COLUMNS: &[&str] = &["name_suggested", "confidence", "outlier", "reversed"];
    const AFTER_ID: &[&str] = &["name_suggested", "known_relation", "confidence", "outlier"];

    fn record(&self) -> &Instance {
        &self.record
    }

    fn cells(&self) -> Vec<String> {
        vec![
            self.cluster.to_string(),
            self.cluster_name.clone(),
            format!("{:.4}", self.probabilities[self.cluster]),
            self.status.name().into(),
            self.nearest_known.clone().unwrap_or_default(),
            self.likeness.map(|likeness| format!("{likeness:.4}")).unwrap_or_default(),
            self.pinned.to_string(),
            self.held_out.unwrap_or(false).to_string(),
        ]
    }

    fn triple_relation(&self) -> Option<String> {
        self.relation()
    }

    fn triple_confidence(&self) -> Option<f32> {
        if self.pinned {
            Some(1.0)
        } else if self.needs_support() {
            self.own_statement().map(|statement| statement.confidence).or(self.name_entailed)
        } else {
            self.confidence
        }
    }

    fn is_checked(&self) -> bool {
        self.pinned || self.own_statement().is_some() || self.name_entailed.is_some()
    }

    fn needs_support(&self) -> bool {
        self.record.statement().is_some()
    }

    fn cells_after_triple(&self) -> Vec<String> {
        let status = if self.pinned { "pinned" } else { self.status.name() };
        vec![status.into(), self.cluster_name.clone()]
    }

    fn last_cells(&self) -> Vec<String> {
        let [confidence, outlier] = self.certainty_cells(self.confidence);
        vec![(!self.named).to_string(), confidence, outlier, self.reversed.to_string()]
    }

    fn is_reversed(&self) -> bool {
        self.reversed
    }

    fn cells_after_id(&self) -> Vec<String> {
        let known_relation = match &self.nearest_known {
            Some(known) if self.status == Status::Known && !self.pinned => relation_title(known),
            _ => String::new(),
        };
        let [confidence, outlier] = self.certainty_cells(self.triple_confidence());
        vec![(!self.named).to_string(), known_relation, confidence, outlier]
    }
}

fn negated<S: Serializer>(value: &bool, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(!value)
}

impl Outcome {
    /// The run's own `records`, in its order, with their clusters. See [`make_room`].
    pub fn assigned(&self, records: &[Instance]) -> Vec<Assigned> {
        let run = self.run();
        let findings = self.findings();
        let placement = self.placement();
        let has_test = run.sentences.iter().any(|sentence| sentence.held_out);
        let certainties = self.own_certainties();
        let row = |(index, record): (usize, &Instance)| Assigned {
            pinned: run.corrections.pins.contains_key(&index),
            reversed: run.corrections.reversed.contains(&index),
            held_out: has_test.then_some(run.sentences[index].held_out),
            ..Assigned::new(record.clone(), &placement, index, &findings.marks[index], findings)
                .with_certainty(certainties.as_ref().map(|all| all[index]))
        };
        records.iter().enumerate().map(row).collect()
    }
}

/// Renames the records' own keys that a run would overwrite, and returns a note for each.
pub fn make_room(records: &mut [Instance]) -> Vec<String> {
    make_room_for(&ADDED_KEYS, records)
}

/// Renames the records' own keys that are among `keys`, and returns a note for each.
pub fn make_room_for(keys: &[&str], records: &mut [Instance]) -> Vec<String> {
    let mut notes = Vec::new();
    for &key in keys {
        let kept_as = spare_key(key.into(), |key| records.iter().any(|record| record.extra.contains_key(key)));
        if kept_as != key {
            notes.push(format!("The input has its own {key:?}, which is kept as {kept_as:?}"));
            for record in &mut *records {
                if let Some(value) = record.extra.shift_remove(key) {
                    record.extra.insert(kept_as.clone(), value);
                }
            }
        }
    }
    notes
}
