//! Splits delimited text into rows and cells.
//!
//! The `csv` crate takes any quotation mark at the start of a cell for quoting, so it would drop those of
//! a pasted `"Blue Door" sold well` without a word. Here a cell is quoted only if it ends as one must.

use std::borrow::Cow;

use super::row::TableRow;
use crate::{
    limits::MAX_COLUMNS,
    read::text::{self, LineCounter},
};

/// The rows that are neither blank nor a code fence, of a text that starts on `line`. The delimiter must be ASCII.
pub fn rows(mut text: &str, line: usize, delimiter: char) -> impl Iterator<Item = TableRow<'_>> {
    let mut lines = LineCounter::new(text, line);
    let all = std::iter::from_fn(move || {
        let start = text.trim_start_matches('\u{feff}');
        if start.is_empty() {
            return None;
        }
        let (cells, rest) = markdown(start, delimiter).unwrap_or_else(|| delimited(start, delimiter));
        text = rest;
        Some(TableRow { line: lines.line_of(start), cells })
    });
    all.filter(|row| {
        let is_fence = row.cell(0).starts_with("```") && row.filled() == 1;
        row.filled() > 0 && !is_fence
    })
}

/// The cells of a row, and the text that follows the row.
type CellsAndRest<'a> = (Vec<Cow<'a, str>>, &'a str);

/// Splits off a row of a Markdown table, which stands between pipes and has no quoting. The rule under the header has
/// no cells.
fn markdown(text: &str, delimiter: char) -> Option<CellsAndRest<'_>> {
    if delimiter != '|' {
        return None;
    }
    let (line, rest) = text::first_line(text);
    if line.chars().all(|character| "|-:+= ".contains(character)) {
        return Some((Vec::new(), rest));
    }
    let inner = line.trim().strip_prefix('|')?.strip_suffix('|')?;
    let mut previous = ' ';
    let unescaped = |character| std::mem::replace(&mut previous, character) != '\\' && character == '|';
    Some((inner.splitn(MAX_COLUMNS + 1, unescaped).map(|cell| cell.trim().replace("\\|", "|").into()).collect(), rest))
}

/// Splits off a row whose cells may be quoted.
fn delimited(mut text: &str, delimiter: char) -> CellsAndRest<'_> {
    let mut cells = Vec::new();
    loop {
        let (cell, rest) = quoted(text, delimiter).unwrap_or_else(|| {
            let end = text.bytes().position(|byte| byte == delimiter as u8 || matches!(byte, b'\n' | b'\r'));
            let (cell, rest) = text.split_at(end.unwrap_or(text.len()));
            (cell.into(), rest)
        });
        cells.push(cell);
        match rest.strip_prefix(delimiter) {
            Some(rest) if cells.len() <= MAX_COLUMNS => text = rest,
            _ => return (cells, text::first_line(rest).1),
        }
    }
}

/// The quoted cell that `text` starts with, and what follows it.
fn quoted(text: &str, delimiter: char) -> Option<(Cow<'_, str>, &str)> {
    let inner = text.trim_start_matches(' ').strip_prefix('"')?;
    let mut end = inner.find('"')?;
    while inner[end..].starts_with("\"\"") {
        end += 2 + inner[end + 2..].find('"')?;
    }
    let cell = &inner[..end];
    let rest = inner[end + 1..].trim_start_matches(' ');
    // In unquoted tab-separated text, these are the stray marks of two different rows.
    let swallows_rows = delimiter == '\t' && cell.contains('\t') && cell.contains(['\n', '\r']);
    let ends_cell = rest.is_empty() || rest.starts_with([delimiter, '\n', '\r']);
    let cell = if cell.contains('"') { cell.replace("\"\"", "\"").into() } else { cell.into() };
    (ends_cell && !swallows_rows).then_some((cell, rest))
}
