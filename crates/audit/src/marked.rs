//! The example sentences of an audit, with their entities and relations.

use serde::Serialize;

use crate::{
    alignment::Passage,
    text::{Span, SpanRelation},
};

/// A sentence with all that one corpus marks in it.
#[derive(Clone, Debug, Serialize)]
pub struct MarkedSentence {
    /// Its document's id.
    pub id: String,
    /// The sentence.
    pub text: String,
    /// The code points of each entity.
    pub entities: Vec<Span>,
    /// Its relations.
    pub relations: Vec<MarkedRelation>,
}

/// A relation in words.
#[derive(Clone, Debug, Serialize)]
pub struct MarkedRelation {
    /// The head's text.
    pub head: String,
    /// The label after the mapping.
    pub label: String,
    /// The tail's text.
    pub tail: String,
}

impl MarkedSentence {
    pub(crate) fn of(passage @ Passage { text, chars }: &Passage<'_>) -> Self {
        let in_words = |relation: &SpanRelation| {
            let [head, tail] = passage.entity_texts(relation).map(String::from);
            MarkedRelation { head, label: relation.label.clone(), tail }
        };
        let sentence: String = text.first.text.chars().take(chars.end).skip(chars.start).collect();
        Self {
            id: text.first.id.to_string(),
            text: sentence.trim_end().into(),
            entities: passage.entities().map(|span| span.map(|char| char.min(chars.end) - chars.start)).collect(),
            relations: passage.relations().map(in_words).collect(),
        }
    }

    /// The sentence in stretches, each with whether it lies in an entity.
    pub fn parts(&self) -> Vec<(String, bool)> {
        let mut parts = Vec::<(String, bool)>::new();
        for (at, character) in self.text.chars().enumerate() {
            let inside = self.entities.iter().any(|&[start, end]| (start..end).contains(&at));
            match parts.last_mut().filter(|(_, was_inside)| *was_inside == inside) {
                Some((part, _)) => part.push(character),
                None => parts.push((character.into(), inside)),
            }
        }
        parts
    }
}
