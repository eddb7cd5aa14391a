//! An entity as a file describes it, before it has been found in the text.

use std::ops::Range;

/// What an offset must be, for messages.
pub const OFFSET: &str = "a whole number from 0";

/// What a row says about one of its entities: a name, offsets, both or neither.
#[derive(Clone, Debug, Default)]
pub struct RawEntity {
    pub name: Option<String>,
    /// The offsets, in whichever unit the file counts.
    pub span: Option<Range<usize>>,
}

impl RawEntity {
    /// Adds the offsets of an entity of which a row gives only the start. Its name tells where it ends.
    pub fn start_at(&mut self, start: usize) {
        let length = self.name.as_deref().unwrap_or_default().chars().count();
        self.span = Some(start..start.saturating_add(length));
    }
}

/// Parses a whole number, also as data frames and spreadsheets write one: `3.0` or `3,00`.
pub fn offset(text: &str) -> Option<usize> {
    let (whole, fraction) = text.trim().split_once(['.', ',']).unwrap_or((text.trim(), "0"));
    // Three zeros could be thousands.
    if matches!(fraction, "0" | "00") { whole.parse().ok() } else { None }
}
