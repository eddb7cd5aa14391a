//! One pair of entities in its sentence, with and without its gold label.

use std::ops::Range;

use serde::Serialize;

use crate::{Entity, Extra, Key};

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

/// All that a model may see of a novel instance. It has no gold label, so none can leak into training.
#[derive(Clone, Debug)]
pub struct Unlabelled<'a> {
    /// The instance's id, for error messages.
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

    /// Whether each entity's `text` is what stands at its span. That holds unless a program has changed the fields.
    pub fn spans_match(&self) -> bool {
        let matches =
            |entity: &Entity| Entity::at(&self.text, entity.chars()).is_some_and(|found| found.text == entity.text);
        matches(&self.head) && matches(&self.tail)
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
