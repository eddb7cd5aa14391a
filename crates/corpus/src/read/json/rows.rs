//! Splits JSON text into rows that know their line, one at a time.

use serde_json::value::RawValue;

use super::fields::cause;
use crate::{
    limits::MAX_NESTING,
    read::{
        Collector, ReadError,
        error::{RowError, excerpt},
        text::{self, LineCounter},
    },
};

/// One JSON value of a file, not yet parsed further.
#[derive(Clone, Copy)]
pub struct JsonRow<'a> {
    pub line: usize,
    pub value: &'a RawValue,
}

/// The top-level values of a file. The members of a top-level list count as such.
pub struct JsonRows<'a> {
    rest: &'a str,
    lines: LineCounter<'a>,
    place: Place,
    /// After a broken value, each line that starts with `{` starts a new one. Else a file of unclosed
    /// values would be parsed to its end from each of them.
    recovering: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Top,
    /// Where a list's member or its end must come.
    Member,
    /// Where a list's comma or its end must come.
    Comma,
}

impl<'a> JsonRows<'a> {
    pub fn new(file: &'a str) -> Result<Self, ReadError> {
        let mut lines = LineCounter::new(file, 1);
        let rest = text::skip_fences(text::content(file));
        if !rest.is_empty() && !rest.starts_with(['{', '[']) {
            return Err(ReadError::Format { line: lines.line_of(rest), start: rest.chars().take(24).collect() });
        }
        Ok(Self { rest, lines, place: Place::Top, recovering: false })
    }

    /// Reads each row. A broken one may be skipped, but not inside a list, where the next cannot be found.
    pub fn read(
        mut self,
        out: &mut Collector<'_>,
        mut read: impl FnMut(JsonRow<'a>, &mut Collector<'_>) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        while let Some(row) = self.next() {
            match row {
                Ok(row) => read(row, out)?,
                Err(error @ ReadError::Json { .. }) if self.place != Place::Top => return Err(error),
                Err(error) => out.skip_broken_record(error)?,
            }
        }
        Ok(())
    }

    fn value(&mut self) -> Result<JsonRow<'a>, ReadError> {
        let line = self.lines.line_of(self.rest);
        let bounded = self.recovering && self.place == Place::Top;
        let within = if bounded { before_next_object(self.rest) } else { self.rest };
        let mut parser = serde_json::Deserializer::from_str(within);
        match <&RawValue as serde::Deserialize>::deserialize(&mut parser) {
            Ok(value) => {
                self.rest = &self.rest[value.get().len()..];
                if depth(value.get()) <= MAX_NESTING {
                    return Ok(JsonRow { line, value });
                }
                let problem = format!("the JSON nests beyond the limit of {MAX_NESTING} levels. Flatten it");
                Err(RowError::from(problem).on_line(line))
            }
            Err(error) => {
                let (start, at) = (excerpt(text::first_line(within).0), line + error.line().saturating_sub(1));
                self.rest = &self.rest[before_next_object(self.rest).len()..];
                self.recovering = true;
                Err(ReadError::Json { line, cause: format!("{} on line {at}, in `{start}`", cause(&error)) })
            }
        }
    }
}

impl<'a> Iterator for JsonRows<'a> {
    type Item = Result<JsonRow<'a>, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            self.rest = text::skip_fences(self.rest);
            self.place = match (self.place, self.rest.bytes().next()) {
                (Place::Top, None) => return None,
                (Place::Top, Some(b'[')) | (Place::Comma, Some(b',')) => Place::Member,
                (Place::Member | Place::Comma, Some(b']')) | (Place::Top, Some(b',')) => Place::Top,
                (Place::Top, _) => return Some(self.value()),
                (Place::Member, Some(_)) => {
                    self.place = Place::Comma;
                    return Some(self.value());
                }
                (_, next) => {
                    let cause = if next.is_some() { "a comma is missing before it" } else { "the list is not closed" };
                    return Some(Err(ReadError::Json { line: self.lines.line_of(self.rest), cause: cause.to_owned() }));
                }
            };
            self.rest = &self.rest[1..];
        }
    }
}

/// The text up to the next line that starts an object, indented no further than by a space or two.
fn before_next_object(text: &str) -> &str {
    let mut rest = text::first_line(text).1;
    while !rest.is_empty() && !rest.starts_with('{') && !rest.starts_with(" {") && !rest.starts_with("  {") {
        rest = text::first_line(rest).1;
    }
    &text[..text.len() - rest.len()]
}

/// How deeply a well-formed value nests.
fn depth(json: &str) -> usize {
    let (mut depth, mut deepest, mut quoted) = (0, 0, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => quoted = !quoted,
            b'[' | b'{' if !quoted => (depth, deepest) = (depth + 1, usize::max(deepest, depth + 1)),
            b']' | b'}' if !quoted => depth -= 1,
            _ => {}
        }
    }
    deepest
}
