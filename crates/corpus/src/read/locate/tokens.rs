//! Entities that are given by token indices.

use std::ops::{Range, RangeInclusive};

use crate::{Document, Entity, Extra, Key, Scope, limits::MAX_SENTENCE_CHARS, read::Collector};

/// How the Penn Treebank's tokeniser writes brackets.
const BRACKETS: [(&str, &str); 6] =
    [("-LRB-", "("), ("-RRB-", ")"), ("-LSB-", "["), ("-RSB-", "]"), ("-LCB-", "{"), ("-RCB-", "}")];

/// Where a token lies in the joined text.
struct TokenSpan {
    chars: Range<usize>,
    bytes: Range<usize>,
}

/// Tokens joined by spaces. Offsets come from their own lengths, since a token may be or hold white space.
#[derive(Default)]
pub struct Tokens {
    pub text: String,
    spans: Vec<TokenSpan>,
    /// The token indices of each sentence.
    pub sentences: Vec<Range<usize>>,
}

impl Tokens {
    /// Joins a list of sentences. Brackets such as `-LRB-` are restored.
    pub fn join(sentences: &[Vec<String>], out: &mut Collector<'_>) -> Self {
        let mut tokens = Self::default();
        for sentence in sentences {
            let first = tokens.spans.len();
            for token in sentence {
                match BRACKETS.iter().find(|(escaped, _)| escaped == token) {
                    Some((_, bracket)) => {
                        out.note("a token that stands for a bracket was written as the bracket", token);
                        tokens.push(bracket);
                    }
                    None => tokens.push(token),
                }
            }
            tokens.sentences.push(first..tokens.spans.len());
        }
        tokens
    }

    fn push(&mut self, token: &str) {
        let start = self.spans.last().map_or(0, |last| last.chars.end + 1);
        if start > 0 {
            self.text.push(' ');
        }
        self.spans.push(TokenSpan {
            chars: start..start + token.chars().count(),
            bytes: self.text.len()..self.text.len() + token.len(),
        });
        self.text.push_str(token);
    }

    /// The entity from the first of these tokens to the last.
    pub fn inclusive(&self, indices: RangeInclusive<usize>) -> Result<Entity, String> {
        self.entity(*indices.start(), *indices.end())
            .ok_or_else(|| self.bad_indices(&format!("{} to {}", indices.start(), indices.end()), "inclusive"))
    }

    /// The entity from the token `indices.start` up to, but not including, the token `indices.end`.
    pub fn exclusive(&self, indices: Range<usize>) -> Result<Entity, String> {
        (indices.end.checked_sub(1).and_then(|last| self.entity(indices.start, last)))
            .ok_or_else(|| self.bad_indices(&format!("{indices:?}"), "exclusive"))
    }

    fn entity(&self, first: usize, last: usize) -> Option<Entity> {
        let covered = self.spans.get(first..=last)?;
        let first = covered.first()?;
        let last = covered.last()?;
        let text = &self.text[first.bytes.start..last.bytes.end];
        if text.trim().is_empty() {
            return None;
        }
        Some(Entity { start: first.chars.start, end: last.chars.end, text: text.to_owned(), extra: Extra::new() })
    }

    fn bad_indices(&self, indices: &str, end: &str) -> String {
        let count = self.spans.len();
        format!(
            "the token indices {indices} mark no text among {count} tokens. They count from 0, and the end is {end}"
        )
    }

    /// A document with these tokens' text and sentences.
    pub fn into_document(self, id: Key) -> Document {
        let chars = |tokens: &Range<usize>| self.spans[tokens.start].chars.start..self.spans[tokens.end - 1].chars.end;
        let is_too_long = |tokens: &Range<usize>| !tokens.is_empty() && chars(tokens).len() > MAX_SENTENCE_CHARS;
        let scope = if self.sentences.iter().any(is_too_long) {
            // A whole document was given as one sentence, so the real ones must be found.
            Scope::Found
        } else if self.sentences.len() == 1 {
            Scope::Whole
        } else {
            Scope::Given(self.sentences.iter().filter(|tokens| !tokens.is_empty()).map(chars).collect())
        };
        Document { scope, ..Document::new(id, self.text) }
    }
}
