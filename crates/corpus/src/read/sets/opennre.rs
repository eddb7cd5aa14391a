//! OpenNRE's JSON Lines, in which NYT and Wiki80 come. `pos` has an exclusive end, and counts tokens if
//! the record has tokens and characters if it has a text.

use super::common::take_tokens;
use crate::{
    Document, Entity, Extra,
    label::squeeze,
    read::{
        Collector,
        error::excerpt,
        json::Fields,
        locate::{RawEntity, Spans, mentions},
    },
};

/// What a record says under `h` or `t`.
struct Argument {
    key: &'static str,
    raw: RawEntity,
    extra: Extra,
}

pub fn document(mut fields: Fields<'_>, out: &mut Collector<'_>) -> Result<Document, String> {
    let id = out.id(fields.key("id")?);
    let label = fields.key(fields.either(["relation", "label"]))?;
    let head = Argument::take(&mut fields, "h")?;
    let tail = Argument::take(&mut fields, "t")?;
    let span = |argument: &Argument| argument.raw.span.clone().unwrap_or_default();
    let (text, at_head, at_tail) = if fields.opens("text", '"') && !fields.has(&[fields.either(["token", "tokens"])]) {
        let text: String = fields.require("text", "a string")?;
        let spans = Spans::proven_by(&text, [&head.raw, &tail.raw], out);
        let at_head = spans.entity(&span(&head), None);
        let at_tail = spans.entity(&span(&tail), None);
        (text, at_head, at_tail)
    } else {
        let tokens = take_tokens(&mut fields, out)?;
        let at_head = tokens.exclusive(span(&head));
        let at_tail = tokens.exclusive(span(&tail));
        (tokens.text, at_head, at_tail)
    };
    let entities = [head.confirm(at_head, &text, out)?, tail.confirm(at_tail, &text, out)?];
    Ok(Document::pair(id, text, entities, label, fields.into_extra()))
}

impl Argument {
    fn take(record: &mut Fields<'_>, key: &'static str) -> Result<Self, String> {
        let mut fields = record.object(key)?;
        let (start, end) = fields.require("pos", "[start, end]").map_err(|problem| format!("in {key:?}, {problem}"))?;
        let name = fields.0.get("name").and_then(|name| serde_json::from_str(name.get()).ok());
        let extra = fields.without(&["start", "end", "text"]).into_entity_extra();
        Ok(Self { key, raw: RawEntity { name, span: Some(start..end) }, extra })
    }

    /// The entity that was `found` at `pos`, unless the name stands somewhere else in the text.
    /// Names differ from the text in letter case and spacing, and some sets give a knowledge base's name.
    fn confirm(self, found: Result<Entity, String>, text: &str, out: &mut Collector<'_>) -> Result<Entity, String> {
        let key = self.key;
        let found = found.map_err(|problem| format!("in {key:?}, {problem}"))?;
        if let Some(name) = &self.raw.name
            && !squeeze(name).is_empty()
            && squeeze(name) != squeeze(&found.text)
        {
            if occurs(text, name) {
                return Err(format!(
                    "in {key:?}, \"pos\" marks {:?}, but the name is {:?}. Correct \"pos\": in OpenNRE's format it counts \
                     tokens from 0, or characters if there is a \"text\" in their place, and its end is exclusive",
                    excerpt(&found.text),
                    excerpt(name)
                ));
            }
            out.note("an entity's name does not occur in its text, so it could not confirm \"pos\"", name);
        }
        Ok(Entity { extra: self.extra, ..found })
    }
}

/// Whether a name stands in a text, however that was split into tokens.
fn occurs(text: &str, name: &str) -> bool {
    let letters = squeeze(name);
    // So few letters would be found inside other words.
    if letters.len() <= 3 { mentions(text, name) } else { squeeze(text).contains(&letters) }
}
