//! Renames, flips and drops labels, so that two corpora can be trained on or compared together.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Document, Relation};

/// What becomes of each label. A label that the mapping does not name stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mapping {
    /// Labels whose relations are left out.
    pub drop: BTreeSet<String>,
    /// Labels whose head and tail change places, by their old names.
    pub flip: BTreeSet<String>,
    /// The new name of each old label. Several may get the same name.
    pub rename: BTreeMap<String, String>,
}

/// Why a mapping was refused.
#[derive(Debug, thiserror::Error)]
pub enum MappingError {
    /// The file is not TOML of a mapping's form.
    #[error("it is not TOML with the lists drop and flip and a table [rename]: {0}")]
    Form(String),
    /// The mapping says two things of one label, or gives it an empty name.
    #[error("it {1} the label {0:?}. Mend that line")]
    Contradiction(String, &'static str),
    /// The mapping names a label that the data lacks.
    #[error("it names the label {label:?}, which no input has. Correct or remove it. The inputs have: {present}")]
    Missing {
        /// The label that is missing.
        label: String,
        /// The labels that the data has, separated by commas.
        present: String,
    },
}

impl Mapping {
    /// The name of the built-in mapping, [`Self::science`].
    pub const SCIENCE: &str = "science";

    /// The built-in mapping from SciERC's labels to SemEval-2018's.
    pub fn science() -> Self {
        Self::from_toml(include_str!("../mappings/science.toml")).expect("the built-in mapping is valid")
    }

    /// Reads a mapping's file.
    pub fn from_toml(text: &str) -> Result<Self, MappingError> {
        let mapping: Self = toml::from_str(text).map_err(|error| {
            let line = error.span().map(|span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
            MappingError::Form(format!("line {}: {}", line.unwrap_or(0) + 1, error.message().trim_end()))
        })?;
        if mapping == Self::default() {
            return Err(MappingError::Form("it names no label".into()));
        }
        let is_kept = |label: &&String| mapping.flip.contains(*label) || mapping.rename.contains_key(*label);
        if let Some(label) = mapping.drop.iter().find(is_kept) {
            return Err(MappingError::Contradiction(label.clone(), "both drops and changes"));
        }
        match mapping.rename.iter().find(|(_, name)| name.trim().is_empty()) {
            Some((label, _)) => Err(MappingError::Contradiction(label.clone(), "gives an empty name to")),
            None => Ok(mapping),
        }
    }

    /// Fails if the mapping names a label that none of the `documents` has, which is most likely a typing error.
    pub fn check<'a>(&self, documents: impl IntoIterator<Item = &'a Document>) -> Result<(), MappingError> {
        let relations = documents.into_iter().flat_map(|document| &document.relations);
        let present: BTreeSet<&str> = relations.filter_map(Relation::gold).collect();
        for label in self.drop.iter().chain(&self.flip).chain(self.rename.keys()) {
            if !present.contains(label.as_str()) {
                let present: Vec<&str> = present.into_iter().collect();
                return Err(MappingError::Missing { label: label.clone(), present: present.join(", ") });
            }
        }
        Ok(())
    }

    /// Whether the relation has one of the labels that are left out.
    pub fn drops(&self, relation: &Relation) -> bool {
        relation.gold().is_some_and(|label| self.drop.contains(label))
    }

    /// The relation under its new name and direction.
    pub fn changed(&self, relation: &Relation) -> Relation {
        let label = relation.gold().unwrap_or_default();
        let mut changed = relation.clone();
        if self.flip.contains(label) {
            std::mem::swap(&mut changed.head, &mut changed.tail);
        }
        if let Some(name) = self.rename.get(label) {
            changed.label = Some(name.as_str().into());
        }
        changed
    }
}
