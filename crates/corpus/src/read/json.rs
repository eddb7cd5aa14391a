//! Splits JSON text into rows that know their line, and rows into fields.

use std::fmt;

use indexmap::IndexMap;
use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{ReadError, text::line_after};
use crate::{Extra, Key};

/// One JSON value of a file, not yet parsed further.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    file: &'a str,
    pub value: &'a RawValue,
}

impl<'a> Row<'a> {
    /// A value that lies inside this one.
    pub fn inner(&self, value: &'a RawValue) -> Self {
        Self { file: self.file, value }
    }

    /// An error at this row's line.
    pub fn error(&self, problem: String) -> ReadError {
        let offset = self.value.get().as_ptr().addr() - self.file.as_ptr().addr();
        ReadError::Record { line: line_after(&self.file.as_bytes()[..offset]), problem }
    }
}

/// The top-level values of `file`. The members of a top-level list count as such.
pub fn rows(file: &str) -> Result<Vec<Row<'_>>, ReadError> {
    let line_from = |offset: usize| line_after(&file.as_bytes()[..file.len() - file[offset..].trim_start().len()]);
    let content = file.trim_start();
    if !content.is_empty() && !content.starts_with(['{', '[']) {
        return Err(ReadError::Format { line: line_from(0), start: content.chars().take(24).collect() });
    }
    let mut rows = Vec::new();
    let mut values = serde_json::Deserializer::from_str(file).into_iter::<&RawValue>();
    loop {
        let offset = values.byte_offset();
        let broken = |error: serde_json::Error| ReadError::Json { line: line_from(offset), cause: error.to_string() };
        let Some(value) = values.next().transpose().map_err(broken)? else {
            return Ok(rows);
        };
        if value.get().starts_with('[') {
            let members: Vec<&RawValue> = serde_json::from_str(value.get()).map_err(broken)?;
            rows.extend(members.into_iter().map(|value| Row { file, value }));
        } else {
            rows.push(Row { file, value });
        }
    }
}

/// The keys of a JSON object. Readers take those they know, and carry the rest along.
pub struct Fields<'a>(pub IndexMap<String, &'a RawValue>);

impl<'a> Fields<'a> {
    /// `what` names the object in messages.
    pub fn of(value: &'a RawValue, what: &str) -> Result<Self, String> {
        if !value.get().starts_with('{') {
            return Err(format!("{what} must be a JSON object, but is {}", excerpt(value)));
        }
        serde_json::from_str(value.get()).map_err(|error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
            format!("{what} is broken: {cause}")
        })
    }

    /// Removes a key. Null counts as absent.
    pub fn take(&mut self, key: &str) -> Option<&'a RawValue> {
        self.0.shift_remove(key).filter(|value| value.get() != "null")
    }

    /// Removes and parses a key that must be there. `expected` describes its value in messages.
    pub fn require<T: Deserialize<'a>>(&mut self, key: &str, expected: &str) -> Result<T, String> {
        self.optional(key, expected)?.ok_or_else(|| format!("{key:?} is missing. Add it, as {expected}"))
    }

    /// Removes and parses a key that may be absent.
    pub fn optional<T: Deserialize<'a>>(&mut self, key: &str, expected: &str) -> Result<Option<T>, String> {
        let parse = |value: &'a RawValue| serde_json::from_str(value.get()).map_err(|_| mismatch(key, expected, value));
        self.take(key).map(parse).transpose()
    }

    /// Removes an id, label or cluster.
    pub fn key(&mut self, key: &str) -> Result<Option<Key>, String> {
        let parse = |value| Key::from_json(value).ok_or_else(|| mismatch(key, "a string or a number", value));
        self.take(key).map(parse).transpose()
    }

    /// The keys that are left, each on one line.
    pub fn into_extra(self) -> Extra {
        // JSON strings cannot hold a raw line break, so any break is layout between tokens.
        let flatten = |value: &RawValue| {
            let line: String = value.get().split(['\n', '\r']).map(|part| part.trim_matches([' ', '\t'])).collect();
            RawValue::from_string(line).unwrap_or_else(|_| value.to_owned())
        };
        self.0.into_iter().map(|(key, value)| (key, flatten(value))).collect()
    }
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(IndexMap::new()))
    }
}

/// Unlike a plain map, this refuses a repeated key, whose first value would be lost.
impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            if self.0.contains_key(&key) {
                return Err(de::Error::custom(format!("the key {key:?} occurs twice. Keep one")));
            }
            self.0.insert(key, value);
        }
        Ok(self)
    }
}

fn mismatch(key: &str, expected: &str, value: &RawValue) -> String {
    format!("{key:?} must be {expected}, but is {}", excerpt(value))
}

fn excerpt(value: &RawValue) -> String {
    let mut characters = value.get().chars().filter(|character| !character.is_control());
    let shown: String = characters.by_ref().take(60).collect();
    if characters.next().is_some() { shown + "…" } else { shown }
}
