//! doccano's JSON Lines: a text, entities with ids, and relations between those ids.

use super::annotation::{AnnotatedEntity, locate_all, raw_entities};
use crate::{
    Document, Relation,
    read::{
        Collector,
        json::Fields,
        locate::{RawEntity, Spans},
    },
};

/// Whether a record has doccano's own lists. The keys beside them are the user's metadata, and may have any name.
pub fn recognises(fields: &Fields<'_>) -> bool {
    if !fields.opens(text_key(fields), '"') || !fields.opens("entities", '[') || !fields.opens("relations", '[') {
        return false;
    }
    let entities = fields.0["entities"].get();
    entities.contains("\"start_offset\"") || !entities.contains(['{', '"'])
}

/// The key of the text. Some versions of doccano call it `data`.
pub fn text_key(fields: &Fields<'_>) -> &'static str {
    fields.either(["text", "data"])
}

pub fn document(mut fields: Fields<'_>, out: &mut Collector<'_>) -> Result<Document, String> {
    let id = out.id(fields.key("id")?);
    let text: String = fields.require(text_key(&fields), "a string")?;
    let marked = entities(&mut fields)?;
    let (entities, ids) = locate_all(&Spans::of_doccano(&text, raw_entities(&marked), out), &marked, out)?;
    let relations = fields.each("relations", |mut relation| {
        let mut end = |key: &str| ids.index(relation.require_key(key)?.as_str());
        let head = end("from_id")?;
        let tail = end("to_id")?;
        let label = relation.key(relation.either(["type", "label"]))?;
        Ok(Relation { head, tail, label, extra: relation.without(&["id"]).into_extra() })
    })?;
    Ok(Document { entities, relations, extra: fields.into_extra(), ..Document::new(id, text) })
}

/// Removes a record's entities. They are objects, or `[start, end, type]` in a project without relations.
fn entities(fields: &mut Fields<'_>) -> Result<Vec<AnnotatedEntity>, String> {
    let key = fields.either(["entities", "label", "labels"]);
    if fields.0.get(key).is_some_and(|list| list.get().trim_start_matches('[').trim_start().starts_with('{')) {
        return fields.each(key, |mut entity| {
            let start = entity.offset(entity.either(["start_offset", "start"]))?;
            let end = entity.offset(entity.either(["end_offset", "end"]))?;
            let raw = RawEntity { name: entity.optional("text", "a string")?, span: Some(start..end) };
            Ok(AnnotatedEntity { id: entity.key("id")?, kind: entity.key(entity.either(["label", "type"]))?, raw })
        });
    }
    let triples: Vec<(usize, usize, String)> =
        fields.optional(key, "a list of [start, end, type]")?.unwrap_or_default();
    let marked = |(start, end, kind): (usize, usize, String)| AnnotatedEntity {
        id: None,
        kind: Some(kind.into()),
        raw: RawEntity { name: None, span: Some(start..end) },
    };
    Ok(triples.into_iter().map(marked).collect())
}
