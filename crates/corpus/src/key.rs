//! Ids, labels and clusters, which a file may write as strings or as numbers.

use std::fmt;

use serde::{Serialize, Serializer, ser::Error};
use serde_json::value::RawValue;

/// An id, label or cluster as a file spelt it: a string, or a bare number or truth value.
/// It is written back the same way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    text: String,
    quoted: bool,
}

impl Key {
    /// The text of a `label`, unless there is none or it is empty.
    pub(crate) fn text_of(label: &Option<Self>) -> Option<&str> {
        label.as_ref().map(Self::as_str).filter(|label| !label.is_empty())
    }

    /// The key's text, without quotes. The number `7` and the string `"7"` read alike.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Reads a JSON string, number or truth value. Returns `None` for null, a list or an object.
    pub(crate) fn from_json(value: &RawValue) -> Option<Self> {
        let json = value.get();
        match json.as_bytes().first()? {
            b'"' => serde_json::from_str::<String>(json).ok().map(Self::from),
            b'[' | b'{' | b'n' => None,
            _ => Some(Self { text: json.to_owned(), quoted: false }),
        }
    }
}

impl From<String> for Key {
    fn from(text: String) -> Self {
        Self { text, quoted: true }
    }
}

impl From<&str> for Key {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.quoted {
            return serializer.serialize_str(&self.text);
        }
        RawValue::from_string(self.text.clone()).map_err(S::Error::custom)?.serialize(serializer)
    }
}
