//! The compact form of an instance that run files store.

use relscope_corpus::{Entity, Extra, Instance};
use serde::{Deserialize, Serialize};

use crate::Split;

/// A novel instance as run files, reports and the playground hold it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sentence {
    /// The record's id.
    pub id: String,
    /// The text.
    pub text: String,
    /// The head's start and end, in code points.
    pub head: [usize; 2],
    /// The tail's start and end, in code points.
    pub tail: [usize; 2],
    /// The gold label, if there is one.
    pub label: Option<String>,
    /// Whether it was kept out of training and clustering.
    pub held_out: bool,
}

/// A text with the spans of its head and its tail.
pub(crate) type Content<'a> = (&'a str, [usize; 2], [usize; 2]);

/// A stretch of a sentence that lies wholly inside or outside each entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SentencePart<'a> {
    /// Its text.
    pub text: &'a str,
    /// Whether it is in the head.
    pub in_head: bool,
    /// Whether it is in the tail.
    pub in_tail: bool,
}

impl Sentence {
    /// An instance without its extra keys.
    pub fn of(instance: &Instance, held_out: bool) -> Self {
        Self {
            id: instance.id.to_string(),
            text: instance.text.clone(),
            head: [instance.head.start, instance.head.end],
            tail: [instance.tail.start, instance.tail.end],
            label: instance.gold().map(str::to_owned),
            held_out,
        }
    }

    /// This sentence as a record, or `None` if an entity lies outside its text.
    pub fn record(&self) -> Option<Instance> {
        let [head, tail] = [self.head, self.tail].map(|[start, end]| Entity::at(&self.text, start..end));
        let id = self.id.clone().into();
        let label = self.label.clone().map(Into::into);
        Some(Instance { id, text: self.text.clone(), head: head?, tail: tail?, label, extra: Extra::new() })
    }

    /// The novel instances of `split`.
    pub fn all(split: &Split) -> Vec<Self> {
        split.novel.iter().zip(&split.held_out).map(|(instance, &held_out)| Self::of(instance, held_out)).collect()
    }

    /// The text and the spans, which is all that a model sees of an instance.
    pub(crate) fn content(&self) -> Content<'_> {
        (&self.text, self.head, self.tail)
    }

    /// The text of the head and of the tail.
    pub fn entities(&self) -> [String; 2] {
        [self.head, self.tail].map(|[start, end]| self.text.chars().take(end).skip(start).collect())
    }

    /// The whole text, cut wherever an entity begins or ends.
    pub fn parts(&self) -> Vec<SentencePart<'_>> {
        let mut parts = Vec::<SentencePart<'_>>::new();
        for (index, (at, character)) in self.text.char_indices().enumerate() {
            let [in_head, in_tail] = [self.head, self.tail].map(|[start, end]| (start..end).contains(&index));
            let end = at + character.len_utf8();
            match parts.last_mut() {
                Some(part) if (part.in_head, part.in_tail) == (in_head, in_tail) => {
                    part.text = &self.text[at - part.text.len()..end];
                }
                _ => parts.push(SentencePart { text: &self.text[at..end], in_head, in_tail }),
            }
        }
        parts
    }
}
