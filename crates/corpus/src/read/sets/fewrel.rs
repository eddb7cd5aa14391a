//! FewRel's JSON: lists of tokenised instances keyed by relation, or one list without labels.
//! Few-shot TACRED has the same layout.

use super::common::take_tokens;
use crate::{
    Document, Entity, Key,
    extra::raw,
    read::{Collector, error::excerpt, json::Fields, locate::Tokens},
};

/// A head or a tail as FewRel writes it: a name, a Wikidata id, and the token indices of each mention.
type Argument = (String, Option<String>, Vec<Vec<usize>>);
const ARGUMENT: &str = "[name, id, [[token indices], ...]]";

/// Reads an instance. `relation` is the key of the list that it stands in, which is then its label.
pub fn document(mut fields: Fields<'_>, relation: Option<&str>, out: &mut Collector<'_>) -> Result<Document, String> {
    let id = out.id(fields.key("id")?);
    let label = match relation {
        Some(relation) => Some(Key::from(relation)),
        None => fields.key(fields.either(["label", "relation"]))?,
    };
    let tokens = take_tokens(&mut fields, out)?;
    let head: Argument = fields.require("h", ARGUMENT)?;
    let tail: Argument = fields.require("t", ARGUMENT)?;
    let entities = [
        first_mention(&head, &tokens)?.typed(fields.key("subj_type")?.as_ref().map(Key::as_str)),
        first_mention(&tail, &tokens)?.typed(fields.key("obj_type")?.as_ref().map(Key::as_str)),
    ];
    if let Some((name, ..)) = [&head, &tail].into_iter().find(|(_, _, mentions)| mentions.len() > 1) {
        out.note("an instance mentions an entity more than once; the first mention is used", name);
    }
    let mut extra = fields.without(&["token"]).into_extra();
    for (key, (_, wikidata, _)) in [("head_id", head), ("tail_id", tail)] {
        if let Some(wikidata) = wikidata.filter(|wikidata| !wikidata.is_empty()) {
            extra.entry(key.to_owned()).or_insert(raw(wikidata));
        }
    }
    Ok(Document::pair(id, tokens.text, entities, label, extra))
}

fn first_mention((name, _, mentions): &Argument, tokens: &Tokens) -> Result<Entity, String> {
    let indices = mentions.first().map(Vec::as_slice).unwrap_or_default();
    match indices.first().zip(indices.last()) {
        Some((&first, &last)) if indices.iter().copied().eq(first..=last) => tokens.inclusive(first..=last),
        _ => Err(format!("the token indices are {}. They must be consecutive", excerpt(&format!("{indices:?}")))),
    }
    .map_err(|problem| format!("for {:?}, {problem}", excerpt(name)))
}
