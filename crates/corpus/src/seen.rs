use std::collections::HashSet;

use crate::{sentences, squeeze};

/// Sentences that a model has been trained on, by their letters and digits.
#[derive(Clone, Debug, Default)]
pub struct Seen(pub HashSet<String>);

impl Seen {
    /// Adds a text, whole and as each of its sentences.
    pub fn add(&mut self, text: &str) {
        let parts = sentences(text).into_iter().map(|bytes| &text[bytes]).chain([text]);
        self.0.extend(parts.map(squeeze).filter(|letters| !letters.is_empty()));
    }

    /// Whether it has the whole `text`, or the sentence of it in which this code point lies.
    pub fn has(&self, text: &str, char: usize) -> bool {
        let byte = text.char_indices().nth(char).map_or(0, |(byte, _)| byte);
        let own = sentences(text).into_iter().find(|bytes| bytes.contains(&byte)).map(|bytes| &text[bytes]);
        own.into_iter().chain([text]).any(|part| self.0.contains(&squeeze(part)))
    }
}
