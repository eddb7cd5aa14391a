//! Finds the sentences that two corpora share.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ops::Range,
};

use crate::text::{Span, Text, Tie};

/// A sentence with fewer bytes of letters than this may be in two texts by chance.
const TELLING: usize = 20;
/// A sentence that many texts have suggests only this many of them as partners.
const MAX_PARTNERS: usize = 8;

/// After this many sentences in a row that the other text lacks, only its own sentences are looked up.
const MAX_MISSES: usize = 32;

/// One corpus's copy of a shared sentence.
pub struct Passage<'a> {
    pub text: &'a Text<'a>,
    pub chars: Range<usize>,
}

#[derive(Default)]
pub struct Alignment<'a> {
    /// For each corpus, its texts that have a partner.
    pub shared: [BTreeSet<usize>; 2],
    /// Their sentences, as each corpus has them.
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

    pub fn ties(&self) -> impl Iterator<Item = &'a Tie> {
        self.text.ties_in(self.chars.clone())
    }

    pub fn pair(&self, tie: &Tie) -> [Span; 2] {
        tie.ends.map(|span| self.place(span))
    }

    pub fn spelling(&self, tie: &Tie) -> [&'a str; 2] {
        tie.ends.map(|span| self.text.entities[&span].text.as_str())
    }
}

impl<'a> Alignment<'a> {
    /// Two texts are partners if the longer has at least half of the shorter. Ids and sentences only
    /// suggest which to compare.
    pub fn of(a: &'a [Text<'a>], b: &'a [Text<'a>]) -> Self {
        let mut index = HashMap::<(bool, &str), Vec<usize>>::new();
        for (number, text) in a.iter().enumerate() {
            for clue in clues(text) {
                let partners = index.entry(clue).or_default();
                partners.extend((partners.len() < MAX_PARTNERS).then_some(number));
            }
        }
        let mut alignment = Self::default();
        for (second, text) in b.iter().enumerate() {
            for &first in BTreeSet::from_iter(clues(text).filter_map(|clue| index.get(&clue)).flatten()) {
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

/// The shared `sentences` with no copy in two of them, as near-duplicates would be. Equal texts come first.
pub fn each_once<'a, 't>(sentences: &'a [[Passage<'t>; 2]]) -> Vec<&'a [Passage<'t>; 2]> {
    let (mut once, mut used) = (Vec::from_iter(sentences), HashSet::new());
    once.sort_by_cached_key(|[a, b]| a.text.row().is_none() || a.text.row() != b.text.row());
    once.retain(|copies| {
        let keys = copies.each_ref().map(|copy| (std::ptr::from_ref(copy.text), copy.chars.start));
        let is_fresh = !keys.iter().any(|key| used.contains(key));
        used.extend(keys.into_iter().filter(|_| is_fresh));
        is_fresh
    });
    once
}

/// A text's id, its letters, and those of its longer sentences.
fn clues<'a>(text: &'a Text<'_>) -> impl Iterator<Item = (bool, &'a str)> {
    let sentences = text.sentences.iter().map(|chars| text.letters_of(chars));
    let parts = sentences.filter(|letters| letters.len() >= TELLING && letters.len() < text.letters.len());
    parts.chain([text.letters.as_str()]).map(|letters| (false, letters)).chain([(true, text.first.id.as_str())])
}

/// The shorter text's sentences that the longer has too, or none if they are less than half of it.
fn shared<'a>(texts: [&'a Text<'a>; 2]) -> Vec<[Passage<'a>; 2]> {
    let first_is_shorter = texts[0].letters.len() < texts[1].letters.len();
    let [short, long] = if first_is_shorter { texts } else { [texts[1], texts[0]] };
    let (mut found, mut covered, mut from, mut misses) = (Vec::new(), 0, 0, 0);
    for chars in &short.sentences {
        let letters = short.letters_of(chars);
        // Searching onwards keeps a repeated sentence in its place. A short one must follow directly.
        let rest = &long.letters[from..];
        let at = match letters.len() {
            0 => None,
            _ if rest.starts_with(letters) => Some(from),
            1..TELLING => None,
            _ => {
                let search = || rest.find(letters).map(|at| from + at).or_else(|| long.letters.find(letters));
                long.starts.get(letters).copied().or_else(|| (misses < MAX_MISSES).then(search)?)
            }
        };
        misses = if at.is_some() { 0 } else { misses + 1 };
        let Some(at) = at else { continue };
        (from, covered) = (at + letters.len(), covered + letters.len());
        let own = Passage { text: short, chars: chars.clone() };
        let other = Passage { text: long, chars: long.chars_of(at..from) };
        found.push(if first_is_shorter { [own, other] } else { [other, own] });
    }
    let is_enough = 2 * covered >= short.letters.len() && covered >= TELLING.min(long.letters.len());
    if is_enough { found } else { Vec::new() }
}
