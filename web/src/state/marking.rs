//! Marking the head and the tail of a typed sentence, word by word.

use std::ops::Range;

use relscope_run::Sentence;
use unicode_segmentation::UnicodeSegmentation;

/// One of a sentence's two entities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EntityRole {
    #[default]
    Head,
    Tail,
}

/// A word or a punctuation mark of the typed text.
#[derive(Clone, Debug, PartialEq)]
pub struct TypedWord {
    pub text: String,
    /// The position of its first code point in the whole text.
    start: usize,
}

/// A typed text, and the words that the visitor has marked in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EntityMarking {
    pub text: String,
    pub words: Vec<TypedWord>,
    /// The entity that the next press marks.
    pub role: EntityRole,
    /// The indices of the head's words.
    head: Range<usize>,
    /// The indices of the tail's words.
    tail: Range<usize>,
}

impl EntityMarking {
    pub fn new(text: String) -> Self {
        let mut words = Vec::new();
        let mut start = 0;
        for word in text.split_word_bounds() {
            if !word.trim().is_empty() {
                words.push(TypedWord { text: word.to_owned(), start });
            }
            start += word.chars().count();
        }
        Self { text, words, ..Self::default() }
    }

    /// The entity that a word is part of.
    pub fn role_of(&self, word: usize) -> Option<EntityRole> {
        if self.head.contains(&word) {
            Some(EntityRole::Head)
        } else if self.tail.contains(&word) {
            Some(EntityRole::Tail)
        } else {
            None
        }
    }

    /// Marks or unmarks a word. A word beside the current entity joins it, and a word within an entity shortens that.
    /// Any other word starts the current entity anew, or starts the tail if only the head is marked.
    pub fn press(&mut self, word: usize) {
        let touches = |span: &Range<usize>| !span.is_empty() && span.start <= word + 1 && word <= span.end;
        if let Some(role) = self.role_of(word) {
            self.role = role;
        } else if !self.head.is_empty() && self.tail.is_empty() && !touches(&self.head) {
            self.role = EntityRole::Tail;
        }
        let span = match self.role {
            EntityRole::Head => &mut self.head,
            EntityRole::Tail => &mut self.tail,
        };
        if span.contains(&word) && word == span.start {
            span.start += 1;
        } else if span.contains(&word) {
            span.end = word;
        } else if touches(span) {
            *span = span.start.min(word)..span.end.max(word + 1);
        } else {
            *span = word..word + 1;
        }
    }

    /// Swaps the head and the tail.
    pub fn swap(&mut self) {
        std::mem::swap(&mut self.head, &mut self.tail);
    }

    /// The sentence, once both entities are marked.
    pub fn sentence(&self) -> Option<Sentence> {
        Some(Sentence {
            id: "typed".into(),
            text: self.text.clone(),
            head: self.code_points(&self.head)?,
            tail: self.code_points(&self.tail)?,
            label: None,
            held_out: false,
            found: None,
        })
    }

    /// The first code point of these words, and one past their last.
    fn code_points(&self, span: &Range<usize>) -> Option<[usize; 2]> {
        let words = &self.words[span.clone()];
        let last = words.last()?;
        Some([words.first()?.start, last.start + last.text.chars().count()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn presses_grow_and_shrink_spans_counted_in_code_points() {
        let mut marking = EntityMarking::new("🎻 Zoë  Quill plays the viola da gamba.".into());
        marking.press(1);
        marking.press(2);
        assert_eq!(marking.sentence(), None);
        for word in [6, 5, 7, 8, 8, 4, 4] {
            marking.press(word);
        }
        assert_eq!(marking.sentence().unwrap().entities(), ["Zoë  Quill", "viola da gamba"]);
    }
}
