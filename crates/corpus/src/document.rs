use std::ops::Range;

use serde::Serialize;

use crate::{Extra, Instance, Key};

/// A text with its entities and the relations between them, of which there may be none.
#[derive(Clone, Debug)]
pub struct Document {
    /// The user's id, or the document's position in its file, from 1.
    pub id: Key,
    /// The whole text.
    pub text: String,
    /// The marked stretches of the text.
    pub entities: Vec<Entity>,
    /// Ordered pairs of those entities.
    pub relations: Vec<Relation>,
}

/// A marked stretch of a text. Offsets count Unicode code points, and the end is exclusive.
#[derive(Clone, Debug, Serialize)]
pub struct Entity {
    /// The first code point.
    pub start: usize,
    /// One past the last code point.
    pub end: usize,
    /// What stands there.
    pub text: String,
    /// Other keys that the file gave this entity.
    #[serde(flatten)]
    pub extra: Extra,
}

/// An ordered pair of a document's entities.
#[derive(Clone, Debug)]
pub struct Relation {
    /// An index into the document's entities.
    pub head: usize,
    /// An index into the document's entities.
    pub tail: usize,
    /// The gold label, if the file has one.
    pub label: Option<Key>,
    /// Other keys that the file gave this relation.
    pub extra: Extra,
}

impl Entity {
    /// The entity at these code points of `text`. `None` if they are empty or not all in it.
    pub fn at(text: &str, chars: Range<usize>) -> Option<Self> {
        let covered: String = text.chars().skip(chars.start).take(chars.len()).collect();
        let whole = !chars.is_empty() && covered.chars().count() == chars.len();
        whole.then(|| Self { start: chars.start, end: chars.end, text: covered, extra: Extra::new() })
    }

    /// Its code points.
    pub fn chars(&self) -> Range<usize> {
        self.start..self.end
    }
}

impl Document {
    /// A sentence with one relation.
    pub(crate) fn pair(id: Key, text: String, entities: [Entity; 2], label: Option<Key>, extra: Extra) -> Self {
        let relations = vec![Relation { head: 0, tail: 1, label, extra }];
        Self { id, text, entities: entities.into(), relations }
    }

    /// One instance for each relation. A lone one takes the document's id; several are numbered
    /// after it, as in `7/1` and `7/2`.
    pub fn instances(&self) -> impl Iterator<Item = Instance> {
        self.relations.iter().enumerate().map(|(index, relation)| Instance {
            id: match self.relations.len() {
                1 => self.id.clone(),
                _ => format!("{}/{}", self.id, index + 1).into(),
            },
            text: self.text.clone(),
            head: self.entities[relation.head].clone(),
            tail: self.entities[relation.tail].clone(),
            label: relation.label.clone(),
            extra: relation.extra.clone(),
        })
    }
}
