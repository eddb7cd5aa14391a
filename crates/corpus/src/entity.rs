//! A mention of an entity in a text.

use std::ops::Range;

use serde::Serialize;

use crate::{Extra, extra::raw};

/// A marked span of a text. Offsets count Unicode code points, and the end is exclusive.
#[derive(Clone, Debug, Serialize)]
pub struct Entity {
    /// The first code point.
    pub start: usize,
    /// One past the last code point.
    pub end: usize,
    /// The text of the span.
    pub text: String,
    /// Other keys that the file gave this entity.
    #[serde(flatten)]
    pub extra: Extra,
}

impl Entity {
    /// The entity at these code points of `text`, or `None` if the range is empty or reaches beyond the text.
    pub fn at(text: &str, chars: Range<usize>) -> Option<Self> {
        let covered: String = text.chars().skip(chars.start).take(chars.len()).collect();
        if chars.is_empty() || covered.chars().count() != chars.len() {
            return None;
        }
        Some(Self { start: chars.start, end: chars.end, text: covered, extra: Extra::new() })
    }

    /// The code points that the entity covers.
    pub fn chars(&self) -> Range<usize> {
        self.start..self.end
    }

    /// Gives the entity a type, such as `PER`, under the extra key `type`. `None` leaves it as it is.
    pub fn typed(mut self, kind: Option<&str>) -> Self {
        if let Some(kind) = kind {
            self.extra.insert("type".to_owned(), raw(kind));
        }
        self
    }

    /// Says that the mention stands for the entity with this full `name`, under the extra key `entity`.
    pub fn named(mut self, name: &str) -> Self {
        if name != self.text {
            self.extra.insert("entity".to_owned(), raw(name));
        }
        self
    }

    /// The name of the entity that the mention stands for. Unless it was [named](Self::named), that is its text.
    pub fn name(&self) -> String {
        let name = self.extra.get("entity").and_then(|name| serde_json::from_str(name.get()).ok());
        name.unwrap_or_else(|| self.text.clone())
    }

    /// The entity's type, if its file gave one.
    pub fn kind(&self) -> Option<String> {
        let kind: String = serde_json::from_str(self.extra.get("type")?.get()).ok()?;
        if kind.is_empty() { None } else { Some(kind) }
    }
}
