//! One JSON object for each instance: relscope's own records, and objects that are like a table's rows.

use serde_json::value::RawValue;

use super::{
    Output,
    json::Fields,
    locate::{self, Stated},
    roles::{Role, Roles},
};
use crate::{Document, Extra, Key};

pub fn document(mut fields: Fields<'_>, out: &mut Output<'_>) -> Result<Document, String> {
    let keys = keys(&fields, out);
    let key = |role: Role| keys[role as usize].as_deref();
    let own = |role: Role| key(role).or(role.given(&out.options.columns)).unwrap_or(role.key());
    let id = out.id(fields.key(own(Role::Id))?);
    let text =
        fields.require(own(Role::Text), "a string that holds the sentence, or name its key with --text-column")?;
    let label = fields.key(own(Role::Label))?;
    let mut entity = |[name, start, end]: [Role; 3]| {
        let (mut stated, extra) = match key(name).and_then(|key| fields.take(key)) {
            Some(value) => entity(value).map_err(|problem| format!("in {:?}, {problem}", own(name)))?,
            None => Default::default(),
        };
        let given = |role: Role| key(role).and_then(|key| fields.0.get(key)).is_some_and(|value| value.get() != "null");
        if given(start) && key(end).is_none() && stated.name.is_some() {
            if stated.span.is_none() && Key::from_json(fields.0[own(start)]).is_some() {
                stated.start_at(fields.offset(own(start))?);
            }
        } else if given(start) || given(end) {
            stated.span = Some(fields.offset(own(start))?..fields.offset(own(end))?);
        }
        Ok::<_, String>((stated, extra))
    };
    let ((head, head_extra), (tail, tail_extra)) = (entity(Role::ENTITIES[0])?, entity(Role::ENTITIES[1])?);
    if label.is_none() && fields.opens("relation", '"') {
        out.note(r#"a record has a "relation" but no "label". To use that, pass --label-column relation"#, "");
    }
    let (text, mut entities) = locate::pair(text, &[head, tail], out)?;
    entities[0].extra.extend(head_extra);
    entities[1].extra.extend(tail_extra);
    Ok(Document::pair(id, text, entities, label, fields.into_extra()))
}

/// The key that plays each role. A record in our own shape has our own keys, and all others are carried.
fn keys(fields: &Fields<'_>, out: &mut Output<'_>) -> [Option<String>; 9] {
    let columns = &out.options.columns;
    let names = Vec::from_iter(fields.0.keys());
    let is_own = fields.has(&["text"]) && fields.opens("head", '{');
    let roles = if is_own { Roles::given(&names, columns) } else { Roles::assign(&names, columns) };
    Role::ALL.map(|role| match (roles[role], role.given(columns)) {
        (Some(key), _) => Some(names[key].clone()),
        (None, Some(given)) => {
            out.note("a record lacks a key that a column flag names", given);
            None
        }
        (None, None) => (is_own && matches!(role, Role::Head | Role::Tail)).then(|| role.key().to_owned()),
    })
}

/// An entity is a name, `[start, end]`, or an object with offsets, a text or both.
fn entity(value: &RawValue) -> Result<(Stated, Extra), String> {
    if let Some(name) = Key::from_json(value) {
        let name = Some(name.to_string()).filter(|name| !name.trim().is_empty());
        return Ok((Stated { name, span: None }, Extra::new()));
    }
    if value.get().starts_with('[')
        && let Ok((start, end)) = serde_json::from_str(value.get())
    {
        return Ok((Stated { name: None, span: Some(start..end) }, Extra::new()));
    }
    let mut fields = Fields::of(value, "the span")?;
    let by_name = !fields.has(&["start"]) && !fields.has(&["end"]) && fields.has(&[fields.either(["text", "name"])]);
    let (name, span) = match by_name {
        true => (fields.key(fields.either(["text", "name"]))?, None),
        false => (fields.key("text")?, Some(fields.offset("start")?..fields.offset("end")?)),
    };
    Ok((Stated { name: name.map(|name| name.to_string()), span }, fields.into_entity_extra()))
}
