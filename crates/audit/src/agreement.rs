//! The entity pairs that both corpora relate.

use std::collections::{BTreeMap, BTreeSet};

use relscope_corpus::{Document, Mapping};
use relscope_stats::{commonest, tally};
use serde::Serialize;

use crate::{
    alignment::{Alignment, Passage},
    text::{Text, Tie},
};

/// How the first corpus's relations fare in the second.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Agreement {
    /// Both have this head and this tail.
    pub shared_pairs: usize,
    /// Both also give them the same label.
    pub same_label: usize,
    /// The second has the pair only the other way round.
    pub reversed_pairs: usize,
    /// The share of the shared pairs with the same label, if there are any.
    pub agreement: Option<f64>,
    /// Cohen's κ over them, unless chance alone would always agree.
    pub kappa: Option<f64>,
    /// The labels that shared pairs get in place of each other, the commonest first.
    pub conflicts: Vec<(String, String, usize)>,
}

/// For each corpus, the relations whose entities the other relates too, in either direction, but only
/// by other labels. Each is the index of its document, and its index there.
pub fn conflicts(corpora: [&[Document]; 2], mapping: &Mapping) -> [BTreeSet<[usize; 2]>; 2] {
    let (texts, mut found) =
        (corpora.map(|documents| Text::all(documents, mapping)), [BTreeSet::new(), BTreeSet::new()]);
    for copies in Alignment::of(&texts[0], &texts[1]).sentences {
        for (side, found) in found.iter_mut().enumerate() {
            let (own, other) = (&copies[side], &copies[1 - side]);
            for tie in own.ties() {
                let [head, tail] = own.pair(tie);
                let rivals = other.ties().filter(|rival| [[head, tail], [tail, head]].contains(&other.pair(rival)));
                let labels = Vec::from_iter(rivals.map(|rival| &rival.label));
                found.extend((!labels.is_empty() && !labels.contains(&&tie.label)).then_some(tie.origin));
            }
        }
    }
    found
}

impl Agreement {
    pub(crate) fn of(sentences: &[[Passage<'_>; 2]], strict: bool) -> Self {
        let (mut matched, mut reversed, mut taken) = (BTreeMap::new(), BTreeSet::new(), BTreeSet::new());
        // A pair may have several labels. Each relation is matched once, and equal labels go first.
        for needs_label in [true, false] {
            for ([a, b], tie) in sentences.iter().flat_map(|copies| copies[0].ties().map(move |tie| (copies, tie))) {
                let partners = |[head, tail]: [usize; 2]| {
                    let (pair, spelling) = (a.pair(tie), a.spelling(tie));
                    b.ties().filter(move |other| {
                        b.pair(other) == [pair[head], pair[tail]]
                            && (!strict || b.spelling(other) == [spelling[head], spelling[tail]])
                    })
                };
                let is_free =
                    |other: &&Tie| !taken.contains(&other.origin) && (!needs_label || other.label == tie.label);
                if let Some(other) = partners([0, 1]).find(is_free).filter(|_| !matched.contains_key(&tie.origin)) {
                    matched.insert(tie.origin, (&tie.label, &other.label));
                    taken.insert(other.origin);
                } else if partners([0, 1]).next().is_none() {
                    reversed.extend(partners([1, 0]).next().map(|_| tie.origin));
                }
            }
        }
        let (n, pairs) = (matched.len() as f64, || matched.values().copied());
        let same_label = pairs().filter(|(own, other)| own == other).count();
        let (own, others) = (tally(pairs().map(|pair| pair.0)), tally(pairs().map(|pair| pair.1)));
        let by_chance = own.iter().map(|(label, count)| count * others.get(label).unwrap_or(&0)).sum::<usize>();
        let (agreement, chance) = ((n > 0.0).then(|| same_label as f64 / n), by_chance as f64 / (n * n));
        let differing = commonest(pairs().filter(|(own, other)| own != other)).into_iter();
        let conflicts = Vec::from_iter(differing.map(|((own, other), count)| (own.clone(), other.clone(), count)));
        Self {
            shared_pairs: matched.len(),
            same_label,
            reversed_pairs: reversed.len(),
            agreement,
            kappa: agreement.filter(|_| chance < 1.0).map(|agreement| (agreement - chance) / (1.0 - chance)),
            conflicts,
        }
    }
}
