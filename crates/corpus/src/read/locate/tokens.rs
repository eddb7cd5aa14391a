//! Entities that are given by token indices.

use std::ops::{Range, RangeInclusive};

use crate::{Document, Entity, Extra, Key, Scope, limits::MAX_SENTENCE_CHARS, read::Collector};

/// How the Penn Treebank's tokeniser writes brackets.
const BRACKETS: [(&str, &str); 6] =
    [("-LRB-", "("), ("-RRB-", ")"), ("-LSB-", "["), ("-RSB-", "]"), ("-LCB-", "{"), ("-RCB-", "}")];

/// Tokens joined by spaces. Offsets come from their own lengths, since a token may be or hold white space.
#[derive(Default)]
pub struct Tokens {
    pub text: String,
    /// The code points and the bytes of each token.
    places: Vec<(Range<usize>, Range<usize>)>,
    /// The token indices of each sentence.
    pub sentences: Vec<Range<usize>>,
}

impl Tokens {
    /// Joins a list of sentences. Brackets such as `-LRB-` are restored.
    pub fn join(sentences: &[Vec<String>], out: &mut Collector<'_>) -> Self {
        let mut tokens = Self::default();
        for sentence in sentences {
            let first = tokens.places.len();
            for token in sentence {
                let bracket = BRACKETS.iter().find(|(escaped, _)| escaped == token);
                if bracket.is_some() {
                    out.note("a token that stands for a bracket was written as the bracket", token);
                }
                tokens.push(bracket.map_or(token, |(_, bracket)| bracket));
            }
            tokens.sentences.push(first..tokens.places.len());
        }
        tokens
    }

    fn push(&mut self, token: &str) {
        let start = self.places.last().map_or(0, |(chars, _)| chars.end + 1);
        if start > 0 {
            self.text.push(' ');
        }
        self.places.push((start..start + token.chars().count(), self.text.len()..self.text.len() + token.len()));
        self.text.push_str(token);
    }

    /// The entity from the first of these tokens to the last.
    pub fn inclusive(&self, indices: RangeInclusive<usize>) -> Result<Entity, String> {
        self.entity(*indices.start(), *indices.end())
            .ok_or_else(|| self.wrong(&format!("{} to {}", indices.start(), indices.end()), "inclusive"))
    }

    /// The entity at these tokens, which stops before their end.
    pub fn exclusive(&self, indices: Range<usize>) -> Result<Entity, String> {
        (indices.end.checked_sub(1).and_then(|last| self.entity(indices.start, last)))
            .ok_or_else(|| self.wrong(&format!("{indices:?}"), "exclusive"))
    }

    fn entity(&self, first: usize, last: usize) -> Option<Entity> {
        let covered = self.places.get(first..=last)?;
        let ((first_chars, first_bytes), (last_chars, last_bytes)) = (covered.first()?, covered.last()?);
        let text = self.text[first_bytes.start..last_bytes.end].to_owned();
        let (start, end) = (first_chars.start, last_chars.end);
        (!text.trim().is_empty()).then(|| Entity { start, end, text, extra: Extra::new() })
    }

    fn wrong(&self, indices: &str, end: &str) -> String {
        let count = self.places.len();
        format!(
            "the token indices {indices} mark no text among {count} tokens. They count from 0, and the end is {end}"
        )
    }

    /// A document with these tokens' text and sentences.
    pub fn into_document(self, id: Key) -> Document {
        let chars = |tokens: &Range<usize>| self.places[tokens.start].0.start..self.places[tokens.end - 1].0.end;
        let is_too_long = |tokens: &Range<usize>| !tokens.is_empty() && chars(tokens).len() > MAX_SENTENCE_CHARS;
        let scope = match self.sentences.len() {
            // A whole document was given as one sentence.
            _ if self.sentences.iter().any(is_too_long) => Scope::Found,
            1 => Scope::Whole,
            _ => Scope::Given(self.sentences.iter().filter(|tokens| !tokens.is_empty()).map(chars).collect()),
        };
        Document { scope, ..Document::new(id, self.text) }
    }
}
