//! One input, from documents to instances that each have a class.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;
use relscope_corpus::{Document, Instance, LabelKind, Mapping, NO_RELATION, Relation, limits::MAX_PAIRED};
use serde::{Deserialize, Serialize};

use crate::{ClassifierSettings, DataError, Direction, LabelledSet, NONE_OF_THE_ABOVE, NoRelation, NoneOfTheAbove};

/// Where an input's entities and labels come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LabelOrigin {
    /// Whether a model found the entities.
    pub found_entities: bool,
    /// Whether the labels are the names of a discovery's clusters.
    pub discovered_labels: bool,
}

/// An input as it was read.
#[derive(Clone, Debug)]
pub struct LabelledInput {
    /// What the user called it.
    pub name: String,
    /// Its documents.
    pub documents: Vec<Document>,
    /// Pairs that have no label yet. They are neither used nor taken for unrelated.
    pub pending: Vec<Document>,
    /// Where its entities and labels come from.
    pub origin: LabelOrigin,
}

impl LabelledInput {
    /// Documents whose entities and labels were given.
    pub fn new(name: impl Into<String>, documents: Vec<Document>) -> Self {
        Self { name: name.into(), documents, pending: Vec::new(), origin: LabelOrigin::default() }
    }

    /// Its instances as `mapping` and `settings` treat them. `notes` gets what was added or left out.
    /// An instance without a label is refused, unless it is not `usable` anyway and others have labels.
    pub(crate) fn into_set(
        self,
        mapping: &Mapping,
        settings: &ClassifierSettings,
        mut usable: impl FnMut(&Instance) -> bool,
        notes: &mut Vec<String>,
    ) -> Result<LabelledSet, DataError> {
        let Self { name, documents, pending, origin } = self;
        // The unrelated pairs are found first, so that a pair whose label the mapping drops is not taken for one.
        let (negatives, crowded) = if settings.identify {
            unrelated(documents.iter().chain(&pending), mapping, settings.direction)
        } else {
            Default::default()
        };
        if crowded > 0 {
            notes.push(format!(
                "Sentences of {name} with more than {MAX_PAIRED} entities, which give no unrelated pairs: {crowded}"
            ));
        }
        let mut instances = Vec::new();
        let mut left_out = BTreeMap::<String, usize>::new();
        let mut renamed = BTreeMap::<String, usize>::new();
        let has_labels = documents.iter().flat_map(Document::instances).any(|instance| instance.gold().is_some());
        for mut document in documents {
            let given = std::mem::take(&mut document.relations);
            document.relations = given.iter().map(|relation| mapping.changed(relation)).collect();
            for (mut instance, relation) in document.instances().zip(&given) {
                let Some(label) = instance.gold() else {
                    if has_labels && !usable(&instance) {
                        continue;
                    }
                    return Err(DataError::Unlabelled { set: name, id: instance.id.to_string() });
                };
                match class(label, settings).filter(|_| !mapping.drops(relation)) {
                    Some(class) => {
                        if class != label {
                            *renamed.entry(format!("{label} as {class}")).or_default() += 1;
                            instance.label = Some(class.into());
                        }
                        instances.push(instance);
                    }
                    None => *left_out.entry(label.into()).or_default() += 1,
                }
            }
        }
        if !left_out.is_empty() {
            notes.push(format!("Left out of {name}: {}", listed(&left_out)));
        }
        if !renamed.is_empty() {
            notes.push(format!("Labels of {name} that name no relation were read so: {}", listed(&renamed)));
        }
        if settings.identify {
            notes.push(format!(
                "Entity pairs of {name} that no relation joins, taken as {NO_RELATION}: {}",
                negatives.len()
            ));
        }
        instances.extend(negatives);
        Ok(LabelledSet { name, instances, origin })
    }
}

/// Lists labels with their counts, as in `A (3), B (1)`.
pub(crate) fn listed(counts: &BTreeMap<String, usize>) -> String {
    counts.iter().map(|(label, count)| format!("{label} ({count})")).collect::<Vec<_>>().join(", ")
}

/// The class of a label, unless its instances are left out.
fn class<'a>(label: &'a str, settings: &ClassifierSettings) -> Option<&'a str> {
    match (LabelKind::of(label), settings.none_of_the_above) {
        (LabelKind::Relation, _) => Some(label),
        (LabelKind::NoneOfTheAbove, NoneOfTheAbove::Class) => Some(NONE_OF_THE_ABOVE),
        (LabelKind::NoneOfTheAbove, NoneOfTheAbove::Drop) => None,
        _ => (settings.no_relation == NoRelation::Class).then_some(NO_RELATION),
    }
}

/// The pairs of one sentence that no relation joins, and how many sentences have too many to list.
/// Rows with the same text count as one document.
///
/// Where direction counts, both orders of a pair are candidates. If only the order of the text were,
/// a head after its tail would give a relation away.
fn unrelated<'a>(
    documents: impl Iterator<Item = &'a Document>,
    mapping: &Mapping,
    direction: Direction,
) -> (Vec<Instance>, usize) {
    let mut texts = IndexMap::<&str, (Document, HashSet<_>)>::new();
    for document in documents {
        let bare = || (Document { entities: Vec::new(), relations: Vec::new(), ..document.clone() }, HashSet::new());
        let (merged, related) = texts.entry(&document.text).or_insert_with(bare);
        merged.entities.extend(document.entities.iter().cloned());
        for one in document.relations.iter().map(|relation| mapping.changed(relation)) {
            let [head, tail] = [one.head, one.tail].map(|entity| document.entities[entity].chars());
            if one.is_both_ways() {
                related.insert([tail.clone(), head.clone()]);
            }
            related.insert([head, tail]);
        }
    }
    let mut instances = Vec::new();
    let mut crowded = 0;
    for (mut merged, related) in texts.into_values() {
        crowded += merged.pair_within(MAX_PAIRED);
        let is_free = |pair: &[usize; 2]| !related.contains(&pair.map(|entity| merged.entities[entity].chars()));
        let free = merged.relations.iter().flat_map(|&Relation { head, tail, .. }| {
            let free: Vec<_> = [[head, tail], [tail, head]].into_iter().filter(is_free).collect();
            let count = if direction == Direction::Given { free.len() } else { free.len() / 2 };
            free.into_iter().take(count)
        });
        merged.relations = free.map(|[head, tail]| Relation::new(head, tail, Some(NO_RELATION.into()))).collect();
        merged.id = format!("{}/unrelated", merged.id).into();
        instances.extend(merged.instances());
    }
    (instances, crowded)
}

#[cfg(test)]
mod tests {
    use relscope_corpus::{ReadOptions, read_files};

    use super::*;

    #[test]
    fn a_relation_that_holds_both_ways_has_no_unrelated_reverse() {
        let negatives = |line: &str| {
            let marks = format!("T1\tP 0 3\tAda\nT2\tP 8 11\tBea\n{line}\n");
            let files =
                BTreeMap::from([("a.ann".to_owned(), marks.into()), ("a.txt".to_owned(), b"Ada met Bea.".to_vec())]);
            let mut documents = Vec::new();
            read_files(&files, &["a.ann".into()], &ReadOptions::default(), &mut |one| documents.push(one)).unwrap();
            unrelated(documents.iter(), &Mapping::default(), Direction::Given).0.len()
        };
        assert_eq!([negatives("R1\tmet Arg1:T1 Arg2:T2"), negatives("*\tmet T1 T2")], [1, 0]);
    }
}
