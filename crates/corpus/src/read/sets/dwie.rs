//! DWIE: relations join concepts, whose mentions have character offsets with exclusive ends.

use std::collections::HashMap;

use super::mentions;
use crate::{
    Document, Relation,
    extra::raw,
    read::{Collector, json::Fields, locate::Spans},
};

pub fn document(mut fields: Fields<'_>, out: &mut Collector<'_>) -> Result<Document, String> {
    let id = out.id(fields.key("id")?);
    let text: String = fields.require("content", "the article's text, which DWIE's own script downloads")?;
    let types = fields.each("concepts", |mut concept| {
        let tags: Vec<String> = concept.optional("tags", "a list of strings")?.unwrap_or_default();
        let types: Vec<&str> = tags.iter().filter_map(|tag| tag.strip_prefix("type::")).collect();
        Ok((concept.offset("concept")?, raw(types)))
    })?;
    let types: HashMap<_, _> = types.into_iter().collect();
    let concept = |fields: &mut Fields<'_>, key: &str| match fields.offset(key)? {
        concept if types.contains_key(&concept) => Ok(concept),
        concept => Err(format!("{key:?} is {concept}, but there is no such concept. Add it to \"concepts\"")),
    };
    let spans = Spans::new(&text);
    let found = fields.each("mentions", |mut fields| {
        let concept = concept(&mut fields, "concept")?;
        let chars = fields.offset("begin")?..fields.offset("end")?;
        let mut mention = spans.entity(&chars, fields.optional::<String>("text", "a string")?.as_deref())?;
        mention.extra.insert("types".to_owned(), types[&concept].clone());
        Ok((concept, mention))
    })?;
    let relations = fields.each("relations", |mut fields| {
        Ok(Relation::new(concept(&mut fields, "s")?, concept(&mut fields, "o")?, fields.key("p")?))
    })?;
    let mut document = Document { extra: fields.without(&["frames"]).into_extra(), ..Document::new(id, text) };
    mentions::relate(&mut document, found, relations, out);
    Ok(document)
}
