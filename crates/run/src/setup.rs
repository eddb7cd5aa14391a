//! What a result takes for granted, in the terms of Bassignana and Plank (2022), section 3.

use relscope_corpus::LabelKind;

use crate::{RunFile, Status};

/// The answers that every report gives.
#[derive(Clone, Debug)]
pub struct Setup {
    /// Whether the entities were given or found.
    pub entities: String,
    /// Whether related pairs were told from unrelated ones.
    pub identification: &'static str,
    /// What became of unrelated pairs.
    pub no_relation: &'static str,
    /// What became of pairs whose relation is none of those on offer.
    pub none_of_the_above: &'static str,
    /// Whether it matters which entity is the head.
    pub direction: &'static str,
}

impl Setup {
    /// The answer on `identification` if there was none.
    pub const NOT_IDENTIFIED: &str = "not done: every pair is taken to hold a relation";
    /// The answer on `direction` if the data gives it.
    pub const DIRECTION_GIVEN: &str = "given, and not predicted: each instance says which entity is its head";

    /// Each term with its answer.
    pub fn terms(self) -> Vec<(&'static str, String)> {
        vec![
            ("entities", self.entities),
            ("relation identification", self.identification.into()),
            ("no relation", self.no_relation.into()),
            ("none of the above", self.none_of_the_above.into()),
            ("direction", self.direction.into()),
        ]
    }
}

impl RunFile {
    /// The set-up of this discovery.
    pub fn setup(&self) -> Setup {
        let treatment = |kind| {
            let mut labels = self.sentences.iter().filter_map(|sentence| sentence.label.as_deref());
            if labels.any(|label| LabelKind::of(label) == kind) {
                "clustered like any other instance, and left out of the clusters' scores"
            } else {
                "no instance is labelled so"
            }
        };
        let mut setup = Setup {
            entities: "given".into(),
            identification: Setup::NOT_IDENTIFIED,
            no_relation: treatment(LabelKind::NoRelation),
            none_of_the_above: treatment(LabelKind::NoneOfTheAbove),
            direction: Setup::DIRECTION_GIVEN,
        };
        if self.entities_found {
            setup.entities = "found by a model".into();
            setup.direction = "the earlier entity is taken for the head";
        }
        if let Some(findings) = &self.findings
            && findings.marks.iter().any(|mark| mark.status == Status::NoRelation)
        {
            setup.identification =
                "pairs that look like the known unrelated ones are marked, and clustered all the same";
        }
        setup
    }
}
