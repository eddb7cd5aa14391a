//! TACRED's JSON: tokens, and a subject and an object with inclusive ends.

use crate::{
    Document, Key,
    read::{Output, json::Fields},
};

/// `group` is the key of the list that the instance stands in, which is its label in the few-shot form.
pub fn document(mut fields: Fields<'_>, group: Option<&str>, out: &mut Output<'_>) -> Result<Document, String> {
    let id = out.id(fields.key("id")?);
    let tokens = super::sentence(&mut fields, out)?;
    let label = fields.key(fields.either(["relation", "label"]))?.or(group.map(Key::from));
    let mut entity = |role: &str| {
        let indices = fields.offset(&format!("{role}_start"))?..=fields.offset(&format!("{role}_end"))?;
        let entity = tokens.inclusive(indices).map_err(|problem| format!("for {role:?}, {problem}"))?;
        Ok::<_, String>(entity.typed(fields.key(&format!("{role}_type"))?.as_ref().map(Key::as_str)))
    };
    let entities = [entity("subj")?, entity("obj")?];
    Ok(Document::pair(id, tokens.text, entities, label, fields.into_extra()))
}
