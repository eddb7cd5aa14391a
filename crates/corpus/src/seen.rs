//! A set of sentences that ignores letter case, spacing and punctuation, to find test sentences that training has seen.

use std::collections::HashSet;

use crate::{sentences, squeeze};

/// The sentences that a model has been trained on, each reduced to its letters and digits by [`squeeze`].
#[derive(Clone, Debug, Default)]
pub struct Seen(HashSet<String>);

impl Seen {
    /// Adds a text, both whole and as each of its sentences.
    pub fn add(&mut self, text: &str) {
        for bytes in sentences(text) {
            self.add_squeezed(&squeeze(&text[bytes]));
        }
        self.add_squeezed(&squeeze(text));
    }

    /// Adds one sentence that the caller has already [squeezed](squeeze). An empty one is ignored.
    pub fn add_squeezed(&mut self, letters: &str) {
        if !letters.is_empty() {
            self.0.insert(letters.to_owned());
        }
    }

    /// Whether the set has the whole `text`, or the sentence of it that holds the code point at `offset`.
    pub fn has(&self, text: &str, offset: usize) -> bool {
        let byte = text.char_indices().nth(offset).map_or(0, |(byte, _)| byte);
        let sentence = sentences(text).into_iter().find(|bytes| bytes.contains(&byte));
        sentence.is_some_and(|bytes| self.has_squeezed(&squeeze(&text[bytes]))) || self.has_squeezed(&squeeze(text))
    }

    /// Whether the set has a sentence that the caller has already [squeezed](squeeze).
    pub fn has_squeezed(&self, letters: &str) -> bool {
        self.0.contains(letters)
    }
}
