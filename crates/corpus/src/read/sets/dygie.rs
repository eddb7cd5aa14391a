//! DyGIE's JSON Lines, in which SciERC and ACE come, and CrossRE's, which have one sentence a line.
//! Token indices count from the document's start, and ends are inclusive.

use std::collections::HashMap;

use serde_json::value::RawValue;

use super::common::take_tokens;
use crate::{
    Document, Entity, Key, Relation,
    read::{Collector, error::excerpt, json::Fields, locate::Tokens},
};

/// An entity or a relation: token indices, a label, and perhaps further values.
type Item<'a> = Vec<&'a RawValue>;

/// What CrossRE's relations hold after their label.
const CROSSRE_KEYS: [&str; 3] = ["explanation", "uncertain", "syntactic_ambiguity"];

/// Reads a document in DyGIE's layout.
pub fn document(mut fields: Fields<'_>, out: &mut Collector<'_>) -> Result<Document, String> {
    let sentences: Vec<Vec<String>> = fields.require("sentences", "a list of lists of tokens")?;
    let mut items = |key: &str| {
        let by_sentence: Option<Vec<Vec<Item<'_>>>> = fields.optional(key, "a list of lists for each sentence")?;
        Ok::<_, String>(by_sentence.unwrap_or_default().concat())
    };
    let entities = items("ner")?;
    let relations = items("relations")?;
    // Coreference, events and predictions count tokens too, so they mean nothing beside one sentence.
    fields.0.retain(|_, value| !value.get().starts_with('['));
    assemble(fields, Tokens::join(&sentences, out), &entities, &relations, &[], out)
}

/// Reads a sentence in CrossRE's layout.
pub fn crossre(mut fields: Fields<'_>, out: &mut Collector<'_>) -> Result<Document, String> {
    let tokens = take_tokens(&mut fields, out)?;
    let mut items = |key: &str| fields.optional::<Vec<Item<'_>>>(key, "a list of lists").map(Option::unwrap_or_default);
    let entities = items("ner")?;
    let relations = items("relations")?;
    assemble(fields, tokens, &entities, &relations, &CROSSRE_KEYS, out)
}

/// Builds the document. A relation's values after its label are kept under the `further_keys`.
fn assemble(
    mut fields: Fields<'_>,
    tokens: Tokens,
    entity_items: &[Item<'_>],
    relation_items: &[Item<'_>],
    further_keys: &[&str],
    out: &Collector<'_>,
) -> Result<Document, String> {
    let id = out.id(fields.key(fields.either(["doc_key", "id"]))?);
    let mut entities: Vec<Entity> = Vec::new();
    let mut indices = HashMap::new();
    for item in entity_items {
        let ([first, last], kind) = parse(item, "[first token, last token, type]")?;
        indices.entry((first, last)).or_insert(entities.len());
        entities.push(tokens.inclusive(first..=last)?.typed(Some(kind.as_str())));
    }
    // A relation may join a span that is not listed among the entities.
    let mut index = |first: usize, last: usize| {
        let index = *indices.entry((first, last)).or_insert(entities.len());
        if index == entities.len() {
            entities.push(tokens.inclusive(first..=last)?);
        }
        Ok::<_, String>(index)
    };
    let mut relations = Vec::new();
    for item in relation_items {
        let ([head_first, head_last, tail_first, tail_last], label) =
            parse::<4>(item, "the head's first and last token, the tail's, and a label")?;
        let further = further_keys.iter().zip(&item[5..]).map(|(key, value)| (key.to_string(), *value));
        let extra = Fields(further.collect()).into_extra();
        relations.push(Relation {
            head: index(head_first, head_last)?,
            tail: index(tail_first, tail_last)?,
            label: Some(label),
            extra,
        });
    }
    Ok(Document { entities, relations, extra: fields.into_extra(), ..tokens.into_document(id) })
}

/// Parses an item that has `N` token indices and then a label.
fn parse<const N: usize>(item: &Item<'_>, expected: &str) -> Result<([usize; N], Key), String> {
    let indices: Option<Vec<usize>> = item.iter().take(N).map(|index| index.get().parse().ok()).collect();
    let parsed =
        indices.and_then(|indices| indices.try_into().ok()).zip(item.get(N).and_then(|label| Key::from_json(label)));
    parsed.ok_or_else(|| {
        let shown = item.iter().map(|value| value.get()).collect::<Vec<_>>().join(", ");
        format!("[{}] is malformed. Give {expected}", excerpt(&shown))
    })
}
