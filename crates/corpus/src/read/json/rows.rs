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
    /// A value at the top level, or the end of the file.
    pub value: &'a RawValue,
}

/// The top-level values of a file. The members of a top-level list count as such.
pub struct JsonRows<'a> {
    rest: &'a str,
    lines: LineCounter<'a>,
    expecting: Expecting,
    /// After a broken value, each line that starts with `{` starts a new one. Else a file of unclosed
    /// values would be parsed to its end from each of them.
    recovering: bool,
}

/// What may come next in the file.
#[derive(Clone, Copy, PartialEq)]
enum Expecting {
    Value,
    /// A member of the top-level list, or the list's end.
    Member,
    /// A comma in the top-level list, or the list's end.
    Comma,
}

impl<'a> JsonRows<'a> {
    pub fn new(file: &'a str) -> Result<Self, ReadError> {
        let mut lines = LineCounter::new(file, 1);
        let rest = text::skip_fences(text::content(file));
        if !rest.is_empty() && !rest.starts_with(['{', '[']) {
            return Err(ReadError::Format { line: lines.line_of(rest), start: rest.chars().take(24).collect() });
        }
        Ok(Self { rest, lines, expecting: Expecting::Value, recovering: false })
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
                Err(error @ ReadError::Json { .. }) if self.expecting != Expecting::Value => return Err(error),
                Err(error) => out.skip_broken_record(error)?,
            }
        }
        Ok(())
    }

    fn value(&mut self) -> Result<JsonRow<'a>, ReadError> {
        let line = self.lines.line_of(self.rest);
        let bounded = self.recovering && self.expecting == Expecting::Value;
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
                let start = excerpt(text::first_line(within).0);
                let at = line + error.line().saturating_sub(1);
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
            self.expecting = match (self.expecting, self.rest.bytes().next()) {
                (Expecting::Value, None) => return None,
                (Expecting::Value, Some(b'[')) | (Expecting::Comma, Some(b',')) => Expecting::Member,
                (Expecting::Member | Expecting::Comma, Some(b']')) | (Expecting::Value, Some(b',')) => Expecting::Value,
                (Expecting::Value, _) => return Some(self.value()),
                (Expecting::Member, Some(_)) => {
                    self.expecting = Expecting::Comma;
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
    let mut depth = 0;
    let mut deepest = 0;
    let mut quoted = false;
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => {
                bytes.next();
            }
            b'"' => quoted = !quoted,
            b'[' | b'{' if !quoted => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            b']' | b'}' if !quoted => depth -= 1,
            _ => {}
        }
    }
    deepest
}
