//! SpERT's JSON, in which CoNLL04 comes with splits. Ends are exclusive, and relations index the entities.

use super::common::{take_entity_index, take_tokens};
use crate::{
    Document, Key, Relation,
    read::{Collector, json::Fields},
};

pub fn document(mut fields: Fields<'_>, out: &mut Collector<'_>) -> Result<Document, String> {
    let id = out.id(fields.key(fields.either(["id", "orig_id"]))?);
    let tokens = take_tokens(&mut fields, out)?;
    let entities = fields.each("entities", |mut entity| {
        let found = tokens.exclusive(entity.offset("start")?..entity.offset("end")?)?;
        Ok(found.typed(entity.key("type")?.as_ref().map(Key::as_str)))
    })?;
    let relations = fields.each("relations", |mut relation| {
        let mut end = |key: &str| take_entity_index(&mut relation, key, entities.len());
        Ok(Relation {
            head: end("head")?,
            tail: end("tail")?,
            label: relation.key("type")?,
            extra: relation.into_extra(),
        })
    })?;
    Ok(Document { entities, relations, extra: fields.into_extra(), ..tokens.into_document(id) })
}
