//! The relations that the prose model can name. `lexicon.toml` lists them.

use std::{collections::HashMap, sync::LazyLock};

use serde::Deserialize;

use crate::Kind;

/// The class of an ordered pair that holds no relation in that direction.
pub const NONE: usize = 0;
/// The class of a pair that holds a relation which the lexicon lacks.
pub const OTHER: usize = 1;
/// The class of the lexicon's first relation. The others follow it.
const FIRST_RELATION: usize = 2;

/// The built-in lexicon.
pub static LEXICON: LazyLock<Lexicon> =
    LazyLock::new(|| toml::from_str(include_str!("lexicon.toml")).expect("the built-in lexicon is valid"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lexicon {
    /// The kind that each entity type of a data set stands for.
    pub kinds: HashMap<String, Kind>,
    #[serde(rename = "relation")]
    relations: Vec<NamedRelation>,
}

/// A relation that the model has a class for.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NamedRelation {
    pub name: String,
    /// A sentence that states the relation, with `{head}` and `{tail}` in place of the entities.
    pub pattern: String,
    /// The kinds that its head can have.
    pub head: Vec<Kind>,
    /// The kinds that its tail can have.
    pub tail: Vec<Kind>,
    /// Whether it holds in both directions if it holds in one.
    #[serde(default)]
    pub symmetric: bool,
    /// The labels of data sets that mean this relation.
    #[serde(default)]
    labels: Vec<String>,
    /// The labels that mean it with head and tail exchanged.
    #[serde(default)]
    inverse: Vec<String>,
}

/// What a data set's label says of a pair.
pub struct Meaning<'a> {
    pub class: usize,
    /// The relation of that class, unless it is [`OTHER`].
    pub relation: Option<&'a NamedRelation>,
    /// Whether the class holds from the pair's tail to its head.
    pub is_inverse: bool,
}

impl Lexicon {
    /// The number of classes of the pair head.
    pub fn classes(&self) -> usize {
        FIRST_RELATION + self.relations.len()
    }

    /// Each relation with its class.
    pub fn relations(&self) -> impl Iterator<Item = (usize, &NamedRelation)> {
        (FIRST_RELATION..).zip(&self.relations)
    }

    /// The relation with this `name`.
    pub fn named(&self, name: &str) -> Option<&NamedRelation> {
        self.relations.iter().find(|relation| relation.name == name)
    }

    /// What a data set's `label` means.
    pub fn meaning(&self, label: &str) -> Meaning<'_> {
        for (class, relation) in self.relations() {
            let is_inverse = relation.inverse.iter().any(|own| own == label);
            if is_inverse || relation.labels.iter().any(|own| own == label) {
                return Meaning { class, relation: Some(relation), is_inverse };
            }
        }
        Meaning { class: OTHER, relation: None, is_inverse: false }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_pattern_has_both_entities_and_every_label_one_meaning() {
        let mut labels = HashSet::new();
        for (_, relation) in LEXICON.relations() {
            assert!(
                ["{head}", "{tail}"].iter().all(|slot| relation.pattern.matches(slot).count() == 1),
                "{relation:?}"
            );
            assert!(relation.labels.iter().chain(&relation.inverse).all(|label| labels.insert(label)), "{relation:?}");
        }
        let contains = LEXICON.meaning("P150");
        assert!(contains.is_inverse && contains.class == LEXICON.meaning("P131").class);
        assert_eq!(LEXICON.meaning("unheard of").class, OTHER);
    }
}
