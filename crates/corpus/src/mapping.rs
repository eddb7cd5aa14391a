use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Document, Relation};

/// What becomes of each label. One that it does not name stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mapping {
    /// Labels whose relations are left out.
    pub drop: BTreeSet<String>,
    /// Labels whose head and tail change places, by their old names.
    pub flip: BTreeSet<String>,
    /// The new name of each old one. Several may get the same.
    pub rename: BTreeMap<String, String>,
}

/// Why a mapping was refused.
#[derive(Debug, thiserror::Error)]
pub enum MappingError {
    /// The file has another form.
    #[error("it is not TOML with the lists drop and flip and a table [rename]: {0}")]
    Form(String),
    /// It says two things of one label, or gives it no name.
    #[error("it {1} the label {0:?}. Mend that line")]
    Contradiction(String, &'static str),
    /// It names a label that the data lacks.
    #[error("it names the label {label:?}, which no input has. Correct or remove it. The inputs have: {present}")]
    Missing {
        /// That label.
        label: String,
        /// Those that there are.
        present: String,
    },
}

impl Mapping {
    /// The name of the built-in one.
    pub const SCIENCE: &str = "science";

    /// From SciERC's labels to SemEval-2018's.
    pub fn science() -> Self {
        Self::from_toml(include_str!("../mappings/science.toml")).expect("it is tested")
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

    /// Fails if it names a label that none of the `documents` has, which is most likely a slip.
    pub fn check<'a>(&self, documents: impl IntoIterator<Item = &'a Document>) -> Result<(), MappingError> {
        let present =
            BTreeSet::from_iter(documents.into_iter().flat_map(|one| &one.relations).filter_map(Relation::gold));
        let mut named = self.drop.iter().chain(&self.flip).chain(self.rename.keys());
        match named.find(|label| !present.contains(label.as_str())) {
            Some(label) => {
                Err(MappingError::Missing { label: label.clone(), present: Vec::from_iter(present).join(", ") })
            }
            None => Ok(()),
        }
    }

    /// Whether the relation has one of the labels that are left out.
    pub fn drops(&self, relation: &Relation) -> bool {
        relation.gold().is_some_and(|label| self.drop.contains(label))
    }

    /// The relation under its new name and direction.
    pub fn changed(&self, relation: &Relation) -> Relation {
        let (mut changed, label) = (relation.clone(), relation.gold().unwrap_or_default());
        if self.flip.contains(label) {
            (changed.head, changed.tail) = (relation.tail, relation.head);
        }
        changed.label = self.rename.get(label).map(|name| name.as_str().into()).or(changed.label);
        changed
    }
}
