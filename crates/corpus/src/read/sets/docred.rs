//! DocRED and Re-DocRED: relations join entities, each a list of mentions within sentences.

use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::{common::take_entity_index, mentions};
use crate::{
    Document, Entity, Key, Relation,
    extra::raw,
    read::{Collector, folder::InputFolder, json::Fields, locate::Tokens, path},
};

/// The name of each label, from the `rel_info.json` beside the current file. Empty if there is none.
pub fn label_names(folder: &InputFolder<'_>, out: &mut Collector<'_>) -> IndexMap<String, String> {
    let name = format!("{}rel_info.json", path::folder(&out.file));
    if !folder.has(&name) {
        return IndexMap::new();
    }
    folder.bytes(&name).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_else(|| {
        out.warn(format!("{name} is not a JSON object of names by label, so the labels have no names"), &[]);
        IndexMap::new()
    })
}

pub fn document(
    mut fields: Fields<'_>,
    label_names: Option<&IndexMap<String, String>>,
    out: &mut Collector<'_>,
) -> Result<Document, String> {
    let id = out.id(fields.key(fields.either(["id", "title"]))?);
    let tokens = Tokens::join(&fields.require::<Vec<_>>("sents", "a list of lists of tokens")?, out);
    let vertices: Vec<Vec<&RawValue>> = fields.require("vertexSet", "a list of mentions for each entity")?;
    let mut found = Vec::new();
    for (entity, values) in vertices.iter().enumerate() {
        for value in values {
            let mention = mention(value, &tokens).map_err(|problem| format!("in entity {entity}, {problem}"))?;
            found.push((entity, mention));
        }
    }
    let relations = fields.each("labels", |mut fields| {
        let mut end = |key: &str| take_entity_index(&mut fields, key, vertices.len());
        let mut relation = Relation::new(end("h")?, end("t")?, fields.key("r")?);
        relation.extra = fields.into_extra();
        if let Some(label) = &relation.label
            && let Some(name) = label_names.and_then(|names| names.get(label.as_str()))
        {
            relation.extra.insert("label_name".to_owned(), raw(name));
        }
        Ok(relation)
    })?;
    let mut document = Document { extra: fields.into_extra(), ..tokens.into_document(id) };
    mentions::relate(&mut document, found, relations, out);
    Ok(document)
}

/// Reads a mention. Its `pos` counts tokens within the sentence `sent_id`, and its end is exclusive.
fn mention(value: &RawValue, tokens: &Tokens) -> Result<Entity, String> {
    let mut fields = Fields::of(value, "a mention")?;
    let number = fields.offset("sent_id")?;
    let (start, end): (usize, usize) = fields.require("pos", "[start, end]")?;
    let sentence =
        tokens.sentences.get(number).filter(|sentence| start < end && end <= sentence.len()).ok_or_else(|| {
            format!(
                "the tokens {start}..{end} do not lie in sentence {number}. Both count from 0, and the end is exclusive"
            )
        })?;
    let entity = tokens.exclusive(sentence.start + start..sentence.start + end)?;
    Ok(entity.typed(fields.key("type")?.as_ref().map(Key::as_str)))
}
