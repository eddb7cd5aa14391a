//! The keys of a record that relscope has no use for, and carries through to its output.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

/// The user's own keys. Each value is kept as the JSON that it was written in, so that no digit is lost.
pub type Extra = IndexMap<String, Box<RawValue>>;

/// Turns a string, a number or a list of them into the value of an extra key.
pub(crate) fn raw(value: impl Serialize) -> Box<RawValue> {
    to_raw_value(&value).unwrap_or_default()
}

/// Finds a name for an extra key that is neither one of a record's own nor `taken`: `text` becomes `input_text`.
pub fn spare_key(mut key: String, taken: impl Fn(&str) -> bool) -> String {
    while ["id", "text", "head", "tail", "label"].contains(&key.as_str()) || taken(&key) {
        key.insert_str(0, "input_");
    }
    key
}
