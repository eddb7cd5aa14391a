//! Entities as annotation tools export them: with ids, by which the relations refer to them.

use std::collections::HashMap;

use crate::{
    Entity, Key,
    read::{
        Collector,
        locate::{RawEntity, Spans},
    },
};

/// An entity as a tool exports it.
pub struct AnnotatedEntity {
    /// The id by which relations refer to the entity.
    pub id: Option<Key>,
    /// The entity's type.
    pub kind: Option<Key>,
    pub raw: RawEntity,
}

impl AnnotatedEntity {
    /// Finds the entity in the text, without the white space that a drag of the mouse caught around it.
    pub fn locate(&self, spans: &Spans<'_>) -> Result<Entity, String> {
        let mut entity = spans.entity(&self.raw.span.clone().unwrap_or_default(), self.raw.name.as_deref())?;
        entity.start += entity.text.chars().take_while(|character| character.is_whitespace()).count();
        entity.text = entity.text.trim().to_owned();
        entity.end = entity.start + entity.text.chars().count();
        Ok(entity.typed(self.kind.as_ref().map(Key::as_str)))
    }
}

/// What the file says about each entity.
pub fn raw_entities(marked: &[AnnotatedEntity]) -> impl Iterator<Item = &RawEntity> {
    marked.iter().map(|marked| &marked.raw)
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

/// Finds a document's entities in its text, and indexes them by their ids.
pub fn locate_all(
    spans: &Spans<'_>,
    marked: &[AnnotatedEntity],
    out: &mut Collector<'_>,
) -> Result<(Vec<Entity>, EntityIds), String> {
    spans.warn_of_cut_words(raw_entities(marked), out);
    let mut ids = EntityIds::default();
    for (index, entity) in marked.iter().enumerate() {
        if let Some(id) = &entity.id {
            ids.insert(id.as_str(), index)?;
        }
    }
    let entities = marked.iter().map(|entity| entity.locate(spans)).collect::<Result<_, _>>()?;
    Ok((entities, ids))
}
