//! OpenNRE's JSON Lines, in which NYT and Wiki80 come. `pos` has an exclusive end, and counts tokens if
//! the record has tokens and characters if it has a text.

use std::ops::Range;

use crate::{
    Document, Entity, Extra,
    read::{Output, json::Fields, locate::Spans},
};

pub fn document(mut fields: Fields<'_>, out: &mut Output<'_>) -> Result<Document, String> {
    let id = out.id(fields.key("id")?);
    let label = fields.key(fields.either(["relation", "label"]))?;
    let (entities, text) = if fields.opens("text", '"') && !fields.has(&[fields.either(["token", "tokens"])]) {
        let text: String = fields.require("text", "a string")?;
        let spans = Spans::new(&text);
        (entities(&mut fields, |chars| spans.at_chars(&chars))?, text)
    } else {
        let tokens = super::sentence(&mut fields, out)?;
        (entities(&mut fields, |indices| tokens.exclusive(indices))?, tokens.text)
    };
    Ok(Document::pair(id, text, entities, label, fields.into_extra()))
}

fn entities(
    fields: &mut Fields<'_>,
    at: impl Fn(Range<usize>) -> Result<Entity, String>,
) -> Result<[Entity; 2], String> {
    let entity = |mut fields: Fields<'_>| {
        let (start, end) = fields.require("pos", "[start, end]")?;
        let extra: Extra = fields.without(&["start", "end", "text"]).into_entity_extra();
        Ok::<_, String>(Entity { extra, ..at(start..end)? })
    };
    let mut argument = |key: &str| entity(fields.object(key)?).map_err(|problem| format!("in {key:?}, {problem}"));
    Ok([argument("h")?, argument("t")?])
}
