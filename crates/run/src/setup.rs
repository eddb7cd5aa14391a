//! What a result takes for granted, in the terms of Bassignana and Plank (2022), section 3.

use relscope_corpus::LabelKind;

use crate::{Event, RunFile, Status};

/// How the note begins which says that a model has found the entities.
const FOUND_ENTITIES: &str = "The input is plain text";

/// The answers that every report gives.
#[derive(Clone, Debug)]
pub struct Setup {
    /// Whether they were given or found.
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
    /// `identification`, where there was none.
    pub const NOT_IDENTIFIED: &str = "not done: every pair is taken to hold a relation";
    /// `direction`, where the data gives it.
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
    /// Whether its input was plain text, in which a model found the entities.
    pub fn found_entities(&self) -> bool {
        self.events.iter().any(|event| matches!(event, Event::Note(note) if note.starts_with(FOUND_ENTITIES)))
    }

    /// The set-up of this discovery.
    pub fn setup(&self) -> Setup {
        let treated =
            |kind| match self.sentences.iter().flat_map(|one| &one.label).any(|label| LabelKind::of(label) == kind) {
                true => "clustered like any other instance, and left out of the clusters' scores",
                false => "no instance is labelled so",
            };
        let mut marks = self.findings.iter().flat_map(|findings| &findings.marks);
        let (entities, direction) = match self.found_entities() {
            true => ("found by a model", "the earlier entity is taken for the head"),
            false => ("given", Setup::DIRECTION_GIVEN),
        };
        Setup {
            entities: entities.into(),
            identification: match marks.any(|mark| mark.status == Status::NoRelation) {
                true => "pairs that look like the known unrelated ones are marked, and clustered all the same",
                false => Setup::NOT_IDENTIFIED,
            },
            no_relation: treated(LabelKind::NoRelation),
            none_of_the_above: treated(LabelKind::NoneOfTheAbove),
            direction,
        }
    }
}
