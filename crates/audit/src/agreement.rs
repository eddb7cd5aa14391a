//! How far two corpora agree on the labels of the entity pairs that both relate.

use std::collections::{BTreeMap, BTreeSet};

use relscope_corpus::{Document, Mapping};
use relscope_stats::{commonest, tally};
use serde::Serialize;

use crate::{
    alignment::{Alignment, Passage},
    text::{MergedText, Span, SpanRelation},
};

/// How the first corpus's relations compare with the second's.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Agreement {
    /// The number of relations whose head and tail the second corpus relates too.
    pub shared_pairs: usize,
    /// The number of shared pairs that have the same label in both corpora.
    pub same_label: usize,
    /// The number of pairs that the second corpus has only in the opposite direction.
    pub reversed_pairs: usize,
    /// The share of the shared pairs with the same label, if there are any.
    pub agreement: Option<f64>,
    /// Cohen's κ over the shared pairs. It is `None` if agreement by chance would be certain.
    pub kappa: Option<f64>,
    /// The disagreements on shared pairs as `(first label, second label, count)`, the commonest first.
    pub conflicts: Vec<(String, String, usize)>,
}

/// For each corpus, the relations that conflict with the other corpus: it relates the same entities, in either
/// direction, but only by other labels. Each is given as `[document, relation]`, by their indices.
pub fn conflicts(corpora: [&[Document]; 2], mapping: &Mapping) -> [BTreeSet<[usize; 2]>; 2] {
    let texts = corpora.map(|documents| MergedText::all(documents, mapping));
    let mut conflicts = [BTreeSet::new(), BTreeSet::new()];
    for copies in Alignment::of(&texts[0], &texts[1]).sentences {
        for (side, conflicts) in conflicts.iter_mut().enumerate() {
            let own = &copies[side];
            let other = &copies[1 - side];
            for relation in own.relations() {
                let [head, tail] = own.pair(relation);
                let rivals =
                    other.relations().filter(|rival| [[head, tail], [tail, head]].contains(&other.pair(rival)));
                let labels: Vec<&String> = rivals.map(|rival| &rival.label).collect();
                if !labels.is_empty() && !labels.contains(&&relation.label) {
                    conflicts.insert(relation.origin);
                }
            }
        }
    }
    conflicts
}

impl Agreement {
    /// Compares the relations of the shared `sentences`. If `strict`, entities must also have the very same text.
    pub(crate) fn of(sentences: &[[Passage<'_>; 2]], strict: bool) -> Self {
        // The labels of each relation of the first corpus and of its match, by the relation's origin.
        let mut matched = BTreeMap::new();
        let mut reversed = BTreeSet::new();
        let mut taken = BTreeSet::new();
        // A pair may have several labels. Each relation is matched once, and a first round matches equal labels.
        for needs_same_label in [true, false] {
            for [a, b] in sentences {
                for relation in a.relations() {
                    let [head, tail] = a.pair(relation);
                    let [head_text, tail_text] = a.entity_texts(relation);
                    let partners = relations_between(b, [head, tail], strict.then_some([head_text, tail_text]));
                    let free = partners.iter().find(|other| {
                        !taken.contains(&other.origin) && (!needs_same_label || other.label == relation.label)
                    });
                    if let Some(other) = free
                        && !matched.contains_key(&relation.origin)
                    {
                        matched.insert(relation.origin, (&relation.label, &other.label));
                        taken.insert(other.origin);
                    } else if partners.is_empty()
                        && !relations_between(b, [tail, head], strict.then_some([tail_text, head_text])).is_empty()
                    {
                        reversed.insert(relation.origin);
                    }
                }
            }
        }
        let labels: Vec<(&String, &String)> = matched.into_values().collect();
        Self::of_labels(&labels, reversed.len())
    }

    /// The agreement of the two corpora's `labels` for each shared pair.
    fn of_labels(labels: &[(&String, &String)], reversed_pairs: usize) -> Self {
        let n = labels.len() as f64;
        let same_label = labels.iter().filter(|(first, second)| first == second).count();
        let agreement = (n > 0.0).then(|| same_label as f64 / n);

        let first_counts = tally(labels.iter().map(|(first, _)| first));
        let second_counts = tally(labels.iter().map(|(_, second)| second));
        let products = first_counts.iter().map(|(label, count)| count * second_counts.get(label).unwrap_or(&0));
        let chance = products.sum::<usize>() as f64 / (n * n);
        let kappa = agreement.filter(|_| chance < 1.0).map(|agreement| (agreement - chance) / (1.0 - chance));

        let differing = commonest(labels.iter().copied().filter(|(first, second)| first != second));
        let conflicts =
            differing.into_iter().map(|((first, second), count)| (first.clone(), second.clone(), count)).collect();
        Self { shared_pairs: labels.len(), same_label, reversed_pairs, agreement, kappa, conflicts }
    }
}

/// The relations of `passage` from one place to another, whose entities have these `texts` if any are given.
fn relations_between<'a>(passage: &Passage<'a>, places: [Span; 2], texts: Option<[&str; 2]>) -> Vec<&'a SpanRelation> {
    let has_texts = |relation| texts.is_none_or(|texts| passage.entity_texts(relation) == texts);
    passage.relations().filter(|&relation| passage.pair(relation) == places && has_texts(relation)).collect()
}
