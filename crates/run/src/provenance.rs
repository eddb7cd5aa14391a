//! What a run records of where its data and its method came from.

use serde::{Deserialize, Serialize};

/// Where a run's instances came from, and what happened to them on the way.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// Who made the text and on what terms, if it is a public data set's.
    pub credit: Option<String>,
    /// What the reader and the split have to say, such as which rows were left out.
    pub notes: Vec<String>,
    /// Whether the input was plain text, in which a model found the entities.
    pub entities_found: bool,
}

impl Provenance {
    /// The provenance of data that has this `credit`. The credit is also its first note.
    pub fn credited(credit: Option<String>) -> Self {
        Self { notes: credit.iter().cloned().collect(), credit, entities_found: false }
    }
}

impl AsRef<[String]> for Provenance {
    fn as_ref(&self) -> &[String] {
        &self.notes
    }
}

/// What a program has plugged into a run through the library, by name. The settings alone do not repeat such a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extensions {
    /// The method that took the place of the recipe's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// The terms that were added to CaPL's loss.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub losses: Vec<String>,
}

impl Extensions {
    /// Whether nothing was plugged in.
    pub fn is_empty(&self) -> bool {
        self.method.is_none() && self.losses.is_empty()
    }

    /// A note that says what was plugged in, if anything was.
    pub fn note(&self) -> Option<String> {
        if let Some(method) = &self.method {
            Some(format!("The method is {method:?}, which a program supplied. The recipe only gave it its settings"))
        } else if !self.losses.is_empty() {
            Some(format!("A program added these terms to the loss: {}", self.losses.join(", ")))
        } else {
            None
        }
    }
}

/// Whether a stored `note` is the one by which release 0.1.0 recorded that a model had found the entities.
///
/// That release's files have no other trace of it. The words here are therefore a part of its format, and stay as they
/// are whatever today's messages say.
pub fn is_stored_note_of_found_entities(note: &str) -> bool {
    note.starts_with("The input is plain text")
}
