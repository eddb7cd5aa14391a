use std::ops::Range;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::{Entity, Key};

/// The user's own keys, kept as the JSON that they were written in so that no digit is lost.
pub type Extra = IndexMap<String, Box<RawValue>>;

/// A string, a number or a list of them, as the value of an extra key.
pub(crate) fn raw(value: impl Serialize) -> Box<RawValue> {
    to_raw_value(&value).unwrap_or_default()
}

/// A name for an extra key that is neither one of a record's own nor `taken`: `text` becomes `input_text`.
pub fn spare_key(mut key: String, taken: impl Fn(&str) -> bool) -> String {
    while ["id", "text", "head", "tail", "label"].contains(&key.as_str()) || taken(&key) {
        key.insert_str(0, "input_");
    }
    key
}

/// One ordered pair of entities in its sentence. It serialises as a record.
#[derive(Clone, Debug, Serialize)]
pub struct Instance {
    /// The user's id, or one made from the instance's position.
    pub id: Key,
    /// The sentence.
    pub text: String,
    /// The first entity of the pair.
    pub head: Entity,
    /// The second entity of the pair.
    pub tail: Entity,
    /// The gold label, if the file has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<Key>,
    /// Other keys that the record had.
    #[serde(flatten)]
    pub extra: Extra,
}

/// All that a model may see of a novel instance. There is no gold label to leak.
#[derive(Clone, Debug)]
pub struct Unlabelled<'a> {
    /// For error messages.
    pub id: &'a str,
    /// The sentence.
    pub text: &'a str,
    /// The head's code points.
    pub head_chars: Range<usize>,
    /// The tail's code points.
    pub tail_chars: Range<usize>,
}

impl Instance {
    /// An unlabelled instance whose `head` and `tail` are these ranges of `text`, counted in code points.
    /// It is `None` if either range is empty or not wholly in the text.
    pub fn new(id: &str, text: &str, head: Range<usize>, tail: Range<usize>) -> Option<Self> {
        Some(Self {
            id: id.into(),
            text: text.into(),
            head: Entity::at(text, head)?,
            tail: Entity::at(text, tail)?,
            label: None,
            extra: Extra::new(),
        })
    }

    /// The same instance with a gold `label`.
    #[must_use]
    pub fn labelled(self, label: &str) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// The gold label's text. An empty one counts as none.
    pub fn gold(&self) -> Option<&str> {
        Key::text_of(&self.label)
    }

    /// The instance without its label and extra keys.
    pub fn unlabelled(&self) -> Unlabelled<'_> {
        Unlabelled {
            id: self.id.as_str(),
            text: &self.text,
            head_chars: self.head.chars(),
            tail_chars: self.tail.chars(),
        }
    }
}
