//! Positions in a text, in each of the units that files count them in.

use std::{ops::Range, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::label::squeeze;

/// What an offset counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum OffsetUnit {
    /// Unicode code points, as relscope and Python count.
    #[default]
    Chars,
    /// UTF-16 code units, as JavaScript, Java and spreadsheets count.
    Utf16,
    /// UTF-8 bytes.
    Bytes,
}

impl FromStr for OffsetUnit {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match squeeze(name).as_str() {
            "codepoints" => Ok(Self::Chars),
            "utf16" => Ok(Self::Utf16),
            "bytes" => Ok(Self::Bytes),
            _ => Err(format!("there is no unit {name:?}. Choose code-points, utf-16 or bytes")),
        }
    }
}

/// One place in a text, in each [`OffsetUnit`].
type Position = [usize; 3];

/// Converts a text's offsets in logarithmic time, so that a long document is not walked for each entity.
pub struct Offsets<'a> {
    text: &'a str,
    /// Where each run of ASCII starts and how long it is. Within a run the units move in step.
    /// Every other character is followed by a run, if only an empty one.
    runs: Vec<(Position, usize)>,
}

impl<'a> Offsets<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut runs = Vec::new();
        let mut start: Position = [0; 3];
        for (byte, character) in text.char_indices().filter(|(_, character)| !character.is_ascii()) {
            let length = byte - start[2];
            runs.push((start, length));
            start = [start[0] + length + 1, start[1] + length + character.len_utf16(), byte + character.len_utf8()];
        }
        runs.push((start, text.len() - start[2]));
        Self { text, runs }
    }

    /// The text's length.
    pub fn length(&self, unit: OffsetUnit) -> usize {
        self.runs.last().map_or(0, |(start, length)| start[unit as usize] + length)
    }

    /// `None` if either end lies outside the text or inside a character.
    pub fn convert(&self, span: &Range<usize>, from: OffsetUnit, to: OffsetUnit) -> Option<Range<usize>> {
        let convert = |offset: usize| {
            let (start, length) = self.runs[self.runs.partition_point(|(start, _)| start[from as usize] <= offset) - 1];
            let within = offset - start[from as usize];
            (within <= length).then(|| start[to as usize] + within)
        };
        Some(convert(span.start)?..convert(span.end)?)
    }

    /// The text at these offsets.
    pub fn slice(&self, span: &Range<usize>, unit: OffsetUnit) -> Option<&'a str> {
        self.text.get(self.convert(span, unit, OffsetUnit::Bytes)?)
    }
}
