//! relscope's own format: one JSON record for each instance.

use serde::{Deserialize, Deserializer, de::Error};
use serde_json::value::RawValue;

use super::{
    Corpus, ReadError,
    json::{Fields, Row},
};
use crate::{Document, Entity};

const SPAN: &str = r#"an object such as {"start": 0, "end": 3}"#;
const OFFSET: &str = "a whole number from 0";

/// A whole number, also as data frames write one: `3.0` or `"3"`.
struct Offset(usize);

impl<'de> Deserialize<'de> for Offset {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get().trim_matches('"');
        text.strip_suffix(".0").unwrap_or(text).parse().map(Self).map_err(D::Error::custom)
    }
}

pub fn read(rows: &[Row<'_>]) -> Result<Corpus, ReadError> {
    let parse = |(index, row): (usize, &Row<'_>)| record(row.value, index + 1).map_err(|problem| row.error(problem));
    let documents = rows.iter().enumerate().map(parse).collect::<Result<_, _>>()?;
    Ok(Corpus { documents, warnings: Vec::new() })
}

fn record(value: &RawValue, position: usize) -> Result<Document, String> {
    let mut fields = Fields::of(value, "a record")?;
    let id = fields.key("id")?.unwrap_or_else(|| position.to_string().into());
    let text: String = fields.require("text", "a string that holds the sentence")?;
    let mut entity = |role: &str| {
        let span = fields.require(role, SPAN)?;
        entity(span, &text).map_err(|problem| format!("in {role:?}, {problem}"))
    };
    let entities = [entity("head")?, entity("tail")?];
    let label = fields.key("label")?;
    Ok(Document::pair(id, text, entities, label, fields.into_extra()))
}

fn entity(value: &RawValue, text: &str) -> Result<Entity, String> {
    let mut fields = Fields::of(value, "the span")?;
    let Offset(start) = fields.require("start", OFFSET)?;
    let Offset(end) = fields.require("end", OFFSET)?;
    let rule = "Correct the offsets: they count Unicode code points from 0, and the end is exclusive";
    let entity = Entity::at(text, start..end).ok_or_else(|| {
        if start < end {
            format!("the span {start}..{end} lies outside its text of {} characters. {rule}", text.chars().count())
        } else {
            format!("the span {start}..{end} is empty. {rule}")
        }
    })?;
    if entity.text.trim().is_empty() {
        return Err(format!("the span {start}..{end} holds only white space. {rule}"));
    }
    match fields.optional::<String>("text", "a string")? {
        Some(stated) if stated != entity.text => {
            Err(format!("the span {start}..{end} holds {:?}, not {stated:?}. {rule}", entity.text))
        }
        _ => Ok(Entity { extra: fields.into_extra(), ..entity }),
    }
}
