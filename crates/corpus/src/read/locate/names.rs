//! Entities that are given by name.

use std::ops::Range;

use crate::{
    offsets::{OffsetUnit, Offsets},
    read::Collector,
};

/// The code points of each place where `name` stands, by the strictest match that finds any:
/// whole words before parts of words, and the exact spelling before a loose one.
pub fn find(text: &str, name: &str, out: &mut Collector<'_>) -> Option<Vec<Range<usize>>> {
    [(true, false), (true, true), (false, false), (false, true)].into_iter().find_map(|(whole, loose)| {
        let found = if loose { places(&fold(text), &fold(name), whole) } else { places(text, name, whole) };
        if loose && !found.is_empty() {
            out.note("a name was matched in spite of its letter case, quotation marks, dashes or kind of space", name);
        }
        if !whole && !found.is_empty() {
            out.note("a name was found only inside a longer word", name);
        }
        (!found.is_empty()).then_some(found)
    })
}

/// Whether `name` stands in `text` as whole words, loosely spelt.
pub fn mentions(text: &str, name: &str) -> bool {
    !places(&fold(text), &fold(name.trim()), true).is_empty()
}

fn places(text: &str, name: &str, whole: bool) -> Vec<Range<usize>> {
    if name.is_empty() {
        return Vec::new();
    }
    let offsets = Offsets::new(text);
    let all = text.match_indices(name).map(|(start, _)| start..start + name.len());
    all.filter(|bytes| !whole || !cuts_a_word(text, bytes))
        .filter_map(|bytes| offsets.convert(&bytes, OffsetUnit::Bytes, OffsetUnit::Chars))
        .collect()
}

/// Whether these bytes of `text` start or end inside a word.
pub fn cuts_a_word(text: &str, bytes: &Range<usize>) -> bool {
    [bytes.start, bytes.end].into_iter().any(|at| text[..at].ends_with(is_word) && text[at..].starts_with(is_word))
}

/// Letters, digits and their accents, but not those of scripts that leave no space between words.
fn is_word(character: char) -> bool {
    match character {
        '\u{300}'..='\u{36F}' => true,
        '\u{E00}'..='\u{EFF}' | '\u{2E80}'..='\u{9FFF}' => false,
        _ => character.is_alphanumeric(),
    }
}

/// Evens out what typing changes. One code point becomes one, so offsets hold.
fn fold(text: &str) -> String {
    let fold = |character: char| match character {
        '‘' | '’' => '\'',
        '“' | '”' | '„' => '"',
        '‐'..='—' => '-',
        _ if character.is_whitespace() => ' ',
        _ => character.to_lowercase().next().unwrap_or(character),
    };
    text.chars().map(fold).collect()
}
