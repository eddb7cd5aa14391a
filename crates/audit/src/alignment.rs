//! Finds the sentences that two corpora share.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ops::Range,
};

use crate::text::{MergedText, Span, SpanRelation};

/// A sentence with fewer bytes of letters than this may be in two texts by chance.
const MIN_DISTINCTIVE_BYTES: usize = 20;
/// A sentence that occurs in many texts suggests only this many of them for comparison.
const MAX_PARTNERS: usize = 8;

/// After this many sentences in a row that the longer text lacks, it is no longer searched, and only its whole
/// sentences are looked up.
const MAX_MISSES: usize = 32;

/// One corpus's copy of a shared sentence.
pub struct Passage<'a> {
    pub text: &'a MergedText<'a>,
    pub chars: Range<usize>,
}

/// The texts and sentences that two corpora share.
#[derive(Default)]
pub struct Alignment<'a> {
    /// For each corpus, the indices of its texts that the other corpus has too.
    pub shared: [BTreeSet<usize>; 2],
    /// The shared sentences, each as the first and as the second corpus has it.
    pub sentences: Vec<[Passage<'a>; 2]>,
}

impl<'a> Passage<'a> {
    /// Where an entity lies among the sentence's letters, which is the same in both corpora.
    pub fn place(&self, span: Span) -> Span {
        span.map(|char| self.text.place(char).saturating_sub(self.text.place(self.chars.start)))
    }

    pub fn entities(&self) -> impl Iterator<Item = Span> {
        self.text.entities.range([self.chars.start, 0]..[self.chars.end, 0]).map(|(span, _)| *span)
    }

    pub fn relations(&self) -> impl Iterator<Item = &'a SpanRelation> {
        self.text.relations_in(self.chars.clone())
    }

    /// Where a relation's head and tail lie among the sentence's letters.
    pub fn pair(&self, relation: &SpanRelation) -> [Span; 2] {
        relation.ends.map(|span| self.place(span))
    }

    pub fn entity_texts(&self, relation: &SpanRelation) -> [&'a str; 2] {
        relation.ends.map(|span| self.text.entities[&span].text.as_str())
    }
}

impl<'a> Alignment<'a> {
    /// Aligns two corpora. Two texts match if the longer contains at least half of the shorter. Equal ids and equal
    /// sentences only suggest which texts to compare.
    pub fn of(a: &'a [MergedText<'a>], b: &'a [MergedText<'a>]) -> Self {
        let mut index = HashMap::<Clue<'_>, Vec<usize>>::new();
        for (number, text) in a.iter().enumerate() {
            for clue in clues(text) {
                let partners = index.entry(clue).or_default();
                if partners.len() < MAX_PARTNERS {
                    partners.push(number);
                }
            }
        }
        let mut alignment = Self::default();
        for (second, text) in b.iter().enumerate() {
            let candidates: BTreeSet<&usize> = clues(text).filter_map(|clue| index.get(&clue)).flatten().collect();
            for &first in candidates {
                let sentences = shared([&a[first], text]);
                if !sentences.is_empty() {
                    alignment.shared[0].insert(first);
                    alignment.shared[1].insert(second);
                    alignment.sentences.extend(sentences);
                }
            }
        }
        alignment
    }
}

/// The shared `sentences`, with each passage used at most once. Near-duplicates would otherwise count several times.
/// Pairs of equal rows are preferred.
pub fn each_once<'a, 't>(sentences: &'a [[Passage<'t>; 2]]) -> Vec<&'a [Passage<'t>; 2]> {
    let mut once = sentences.iter().collect::<Vec<_>>();
    let mut used = HashSet::new();
    once.sort_by_cached_key(|[a, b]| a.text.row().is_none() || a.text.row() != b.text.row());
    once.retain(|copies| {
        let keys = copies.each_ref().map(|copy| (std::ptr::from_ref(copy.text), copy.chars.start));
        let is_fresh = !keys.iter().any(|key| used.contains(key));
        if is_fresh {
            used.extend(keys);
        }
        is_fresh
    });
    once
}

/// Something that two texts may have in common, and that makes them worth comparing.
#[derive(PartialEq, Eq, Hash)]
enum Clue<'a> {
    Id(&'a str),
    Letters(&'a str),
}

/// The clues of a text: the letters of its longer sentences, all of its letters, and its id.
fn clues<'a>(text: &'a MergedText<'_>) -> impl Iterator<Item = Clue<'a>> {
    let sentences = text.sentences.iter().map(|chars| text.letters_of(chars));
    let distinctive =
        sentences.filter(|letters| letters.len() >= MIN_DISTINCTIVE_BYTES && letters.len() < text.letters.len());
    distinctive.map(Clue::Letters).chain([Clue::Letters(&text.letters), Clue::Id(text.first.id.as_str())])
}

/// The shorter text's sentences that the longer has too, or none if they are less than half of it.
fn shared<'a>(texts: [&'a MergedText<'a>; 2]) -> Vec<[Passage<'a>; 2]> {
    let first_is_shorter = texts[0].letters.len() < texts[1].letters.len();
    let [short, long] = if first_is_shorter { texts } else { [texts[1], texts[0]] };
    let mut found = Vec::new();
    let mut covered = 0;
    let mut from = 0;
    let mut misses = 0;
    for chars in &short.sentences {
        let letters = short.letters_of(chars);
        // Searching onwards keeps a repeated sentence in its place. A short one must follow directly.
        let rest = &long.letters[from..];
        let at = match letters.len() {
            0 => None,
            _ if rest.starts_with(letters) => Some(from),
            1..MIN_DISTINCTIVE_BYTES => None,
            _ if long.starts.contains_key(letters) => Some(long.starts[letters]),
            _ if misses < MAX_MISSES => rest.find(letters).map(|at| from + at).or_else(|| long.letters.find(letters)),
            _ => None,
        };
        misses = if at.is_some() { 0 } else { misses + 1 };
        let Some(at) = at else { continue };
        from = at + letters.len();
        covered += letters.len();
        let own = Passage { text: short, chars: chars.clone() };
        let other = Passage { text: long, chars: long.chars_of(at..from) };
        found.push(if first_is_shorter { [own, other] } else { [other, own] });
    }
    let is_enough = 2 * covered >= short.letters.len() && covered >= MIN_DISTINCTIVE_BYTES.min(long.letters.len());
    if is_enough { found } else { Vec::new() }
}
