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

/// How a file counts its way through a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counting {
    pub unit: OffsetUnit,
    /// Browsers turn CRLF into LF, so the tools that run in them count it as one character.
    pub crlf_as_one: bool,
}

impl Counting {
    /// How doccano's editor counts.
    pub const DOCCANO: Self = Self { unit: OffsetUnit::Utf16, crlf_as_one: true };

    /// Every way to count in one of these units.
    pub fn all_in(units: &[OffsetUnit]) -> impl Iterator<Item = Self> {
        units.iter().flat_map(|&unit| [false, true].map(|crlf_as_one| Self { unit, crlf_as_one }))
    }

    /// In how many respects two ways of counting differ.
    pub fn distance(self, other: Self) -> usize {
        usize::from(self.unit != other.unit) + usize::from(self.crlf_as_one != other.crlf_as_one)
    }
}

/// One place in a text, in each [`OffsetUnit`].
#[derive(Clone, Copy, Default)]
struct TextPosition {
    chars: usize,
    utf16: usize,
    bytes: usize,
}

impl TextPosition {
    fn get(self, unit: OffsetUnit) -> usize {
        match unit {
            OffsetUnit::Chars => self.chars,
            OffsetUnit::Utf16 => self.utf16,
            OffsetUnit::Bytes => self.bytes,
        }
    }
}

/// A stretch of ASCII characters, within which all units move in step.
struct AsciiRun {
    start: TextPosition,
    length: usize,
}

/// Converts a text's offsets in logarithmic time, so that a long document is not walked for each entity.
pub struct Offsets<'a> {
    text: &'a str,
    /// The text starts with a run, and each character that is not ASCII is followed by one. A run may be empty.
    runs: Vec<AsciiRun>,
}

impl<'a> Offsets<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut runs = Vec::new();
        let mut start = TextPosition::default();
        for (byte, character) in text.char_indices().filter(|(_, character)| !character.is_ascii()) {
            let length = byte - start.bytes;
            runs.push(AsciiRun { start, length });
            start = TextPosition {
                chars: start.chars + length + 1,
                utf16: start.utf16 + length + character.len_utf16(),
                bytes: byte + character.len_utf8(),
            };
        }
        runs.push(AsciiRun { start, length: text.len() - start.bytes });
        Self { text, runs }
    }

    /// The text's length in this unit.
    pub fn length(&self, unit: OffsetUnit) -> usize {
        self.runs.last().map_or(0, |run| run.start.get(unit) + run.length)
    }

    /// Converts a span to another unit. Returns `None` if either end lies outside the text or inside a character.
    pub fn convert(&self, span: &Range<usize>, from: OffsetUnit, to: OffsetUnit) -> Option<Range<usize>> {
        let convert = |offset: usize| {
            let run = &self.runs[self.runs.partition_point(|run| run.start.get(from) <= offset) - 1];
            let within = offset - run.start.get(from);
            (within <= run.length).then(|| run.start.get(to) + within)
        };
        Some(convert(span.start)?..convert(span.end)?)
    }

    /// The text at these offsets.
    pub fn slice(&self, span: &Range<usize>, unit: OffsetUnit) -> Option<&'a str> {
        self.text.get(self.convert(span, unit, OffsetUnit::Bytes)?)
    }
}
