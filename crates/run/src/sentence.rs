//! The compact form of an instance that run files store.

use std::ops::Range;

use relscope_corpus::{Entity, Extra, Instance, Statement};
use serde::{Deserialize, Serialize};

use crate::Split;

/// A novel instance as run files, reports and the playground hold it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// What the built-in model has found, if the pair is from plain text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found: Option<Box<Found>>,
}

/// What the reader of plain text has found out about a pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    /// Its relation, and how far that can be relied on.
    pub statement: Statement,
    /// The names of the entities that its head and its tail stand for.
    pub names: [String; 2],
    /// The types of those entities.
    pub types: [Option<String>; 2],
    /// The id of its document.
    pub document: String,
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
    /// An instance without the user's own extra keys.
    pub fn of(instance: &Instance, held_out: bool) -> Self {
        let entities = [&instance.head, &instance.tail];
        let found = instance.statement().map(|statement| Found {
            statement,
            names: entities.map(Entity::name),
            types: entities.map(Entity::kind),
            document: instance.document().unwrap_or_default(),
        });
        Self {
            id: instance.id.to_string(),
            text: instance.text.clone(),
            head: [instance.head.start, instance.head.end],
            tail: [instance.tail.start, instance.tail.end],
            label: instance.gold().map(str::to_owned),
            held_out,
            found: found.map(Box::new),
        }
    }

    /// This sentence as a record, or `None` if an entity lies outside its text.
    pub fn record(&self) -> Option<Instance> {
        let [head, tail] = [self.head, self.tail].map(|[start, end]| Entity::at(&self.text, start..end));
        let id = self.id.clone().into();
        let label = self.label.clone().map(Into::into);
        let mut record = Instance { id, text: self.text.clone(), head: head?, tail: tail?, label, extra: Extra::new() };
        if let Some(Found { statement, names, types, document }) = self.found.as_deref() {
            record.head = record.head.typed(types[0].as_deref()).named(&names[0]);
            record.tail = record.tail.typed(types[1].as_deref()).named(&names[1]);
            record.set_document(document);
            record.set_statement(statement);
        }
        Some(record)
    }

    /// Whether it is in the test set. A pair from plain text is also held out if its relation has a name already.
    pub fn is_test(&self) -> bool {
        self.held_out && self.found.is_none()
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

    /// The names of the entities that the head and the tail stand for. Only in plain text do they differ from their text.
    pub fn names(&self) -> [String; 2] {
        self.found.as_ref().map_or_else(|| self.entities(), |found| found.names.clone())
    }

    /// The text with those names in place of the two mentions, and the code points of the head and the tail in it.
    pub fn with_names(&self) -> (String, [Range<usize>; 2]) {
        let mut spans = [self.head, self.tail].map(|[start, end]| start..end);
        let mut characters: Vec<char> = self.text.chars().collect();
        let [earlier, later] = if self.head <= self.tail { [0, 1] } else { [1, 0] };
        let fits = spans.iter().all(|span| span.start < span.end && span.end <= characters.len());
        if self.found.is_none() || !fits || spans[earlier].end > spans[later].start {
            return (self.text.clone(), spans);
        }
        let (mentions, names) = (self.entities(), self.names());
        for role in [later, earlier] {
            let is_possessive = ["his", "her"].contains(&mentions[role].to_lowercase().as_str());
            let length_before = characters.len();
            characters.splice(spans[role].clone(), names[role].chars().chain("'s".chars().filter(|_| is_possessive)));
            spans[role].end = spans[role].start + names[role].chars().count();
            if role == earlier {
                let moved = |position: usize| position + characters.len() - length_before;
                spans[later] = moved(spans[later].start)..moved(spans[later].end);
            }
        }
        (characters.into_iter().collect(), spans)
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
