//! What annotation tools export.

pub mod brat;
pub mod doccano;
pub mod label_studio;
pub mod prodigy;

use std::collections::HashMap;

use super::{
    Collector,
    locate::{RawEntity, Spans},
};
use crate::{Entity, Key};

/// An entity as a tool exports it.
pub struct AnnotatedEntity {
    /// What relations call it.
    pub id: Option<Key>,
    pub kind: Option<Key>,
    pub stated: RawEntity,
}

impl AnnotatedEntity {
    /// The entity, without the white space that a drag of the mouse caught around it.
    pub fn entity(&self, spans: &Spans<'_>) -> Result<Entity, String> {
        let mut entity = spans.entity(&self.stated.span.clone().unwrap_or_default(), self.stated.name.as_deref())?;
        entity.start += entity.text.chars().take_while(|character| character.is_whitespace()).count();
        entity.text = entity.text.trim().to_owned();
        entity.end = entity.start + entity.text.chars().count();
        Ok(entity.typed(self.kind.as_ref().map(Key::as_str)))
    }
}

/// What the file says about each entity.
fn stated(marked: &[AnnotatedEntity]) -> impl Iterator<Item = &RawEntity> {
    marked.iter().map(|marked| &marked.stated)
}

/// The index of each of a document's entities, by the id that its relations use.
#[derive(Default)]
pub struct EntityIds(HashMap<String, usize>);

impl EntityIds {
    pub fn insert(&mut self, id: &str, index: usize) -> Result<(), String> {
        if self.0.contains_key(id) {
            return Err(format!("two entities have the id {id:?}. Give each its own"));
        }
        self.0.insert(id.to_owned(), index);
        Ok(())
    }

    pub fn index(&self, id: &str) -> Result<usize, String> {
        let missing =
            || format!("a relation refers to {id:?}, which is no entity's id. Mark that entity, or remove it");
        self.0.get(id).copied().ok_or_else(missing)
    }
}

/// Places a document's entities in its text.
fn place(
    spans: &Spans<'_>,
    marked: &[AnnotatedEntity],
    out: &mut Collector<'_>,
) -> Result<(Vec<Entity>, EntityIds), String> {
    spans.doubt(stated(marked), out);
    let mut ids = EntityIds::default();
    for (index, id) in marked.iter().enumerate().filter_map(|(index, marked)| Some((index, marked.id.as_ref()?))) {
        ids.insert(id.as_str(), index)?;
    }
    Ok((marked.iter().map(|marked| marked.entity(spans)).collect::<Result<_, _>>()?, ids))
}
