//! Records with their clusters or predicted labels, as JSON Lines, as a table for a spreadsheet, or as triples.

use std::{io, str::FromStr};

use relscope_corpus::{Extra, Instance, formula, spare_key};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::Assigned;

/// The format of an export.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportLayout {
    /// One record a line, as in `assignments.jsonl`.
    JsonLines,
    /// CSV in UTF-8 with a byte-order mark, without which Excel guesses another encoding.
    Csv,
    /// Tab-separated columns: `head`, `relation`, `tail`, [`ExportRow::AFTER_TRIPLE`], `id` and
    /// [`ExportRow::AFTER_ID`].
    Triples,
}

impl FromStr for ExportLayout {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "jsonl" => Ok(Self::JsonLines),
            "csv" => Ok(Self::Csv),
            "triples" => Ok(Self::Triples),
            _ => Err("choose jsonl, csv or triples".into()),
        }
    }
}

/// A record with what a model says of it.
pub trait ExportRow: Serialize {
    /// The CSV columns for the model's output. They come between the record's label and its offsets.
    const COLUMNS: &[&str];
    /// The columns that follow a triple, before its id.
    const AFTER_TRIPLE: &[&str];
    /// A table's last columns, after the record's own. A new column goes here, so that no other moves.
    const LAST_COLUMNS: &[&str] = &[];
    /// The columns that follow a triple's id. A new column goes here, so that no other moves.
    const AFTER_ID: &[&str] = &[];

    /// The user's record.
    fn record(&self) -> &Instance;

    /// A cell for each of [`Self::COLUMNS`].
    fn cells(&self) -> Vec<String>;

    /// The record's relation and a cell for each of [`Self::AFTER_TRIPLE`], or `None` if the record holds no relation.
    fn triple(&self) -> Option<(String, Vec<String>)>;

    /// Whether the relation runs from the record's tail to its head, so that its triple has them the other way round.
    fn is_reversed(&self) -> bool {
        false
    }

    /// A cell for each of [`Self::LAST_COLUMNS`].
    fn last_cells(&self) -> Vec<String> {
        Vec::new()
    }

    /// A cell for each of [`Self::AFTER_ID`].
    fn cells_after_id(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Writes `rows`, and returns notes on whatever it changed or left out.
pub fn write(rows: &[impl ExportRow], layout: ExportLayout, out: &mut dyn io::Write) -> io::Result<Vec<String>> {
    match layout {
        ExportLayout::JsonLines => json_lines(rows, out).map(|()| Vec::new()),
        ExportLayout::Csv => {
            out.write_all("\u{feff}".as_bytes())?;
            table(rows, Sheet::new(out, b','))
        }
        ExportLayout::Triples => triples(rows, Sheet::new(out, b'\t')),
    }
}

/// Writes questions as CSV for a person to fill in: an id, the sentence with its entities marked, an empty label, and
/// the name of the cluster that the record is in now.
pub fn questions(rows: &[Assigned], out: &mut dyn io::Write) -> io::Result<Vec<String>> {
    out.write_all("\u{feff}".as_bytes())?;
    let mut sheet = Sheet::new(out, b',');
    sheet.row(["id", "text", "label", "cluster_name"].map(String::from))?;
    for Assigned { record, cluster_name, .. } in rows {
        sheet.row([record.id.to_string(), marked_text(record), String::new(), cluster_name.clone()])?;
    }
    sheet.finish(Vec::new())
}

/// The record's text with `<head>` and `<tail>` round its entities, as the readers of tables take it.
fn marked_text(Instance { text, head, tail, .. }: &Instance) -> String {
    let markers = [(head.end, "</head>"), (tail.end, "</tail>"), (head.start, "<head>"), (tail.start, "<tail>")];
    let markers_at = |position| markers.into_iter().filter(move |&(at, _)| at == position).map(|(_, marker)| marker);
    let mut marked = String::new();
    for (position, character) in text.chars().enumerate() {
        marked.extend(markers_at(position));
        marked.push(character);
    }
    marked.extend(markers_at(text.chars().count()));
    marked
}

/// Writes one line of JSON for each row.
pub fn json_lines(rows: impl IntoIterator<Item = impl Serialize>, out: &mut dyn io::Write) -> io::Result<()> {
    for row in rows {
        serde_json::to_writer(&mut *out, &row)?;
        out.write_all(b"\n")?;
    }
    Ok(())
}

fn table<R: ExportRow>(rows: &[R], mut sheet: Sheet<'_>) -> io::Result<Vec<String>> {
    // The user's own keys, each with the index in `extras` of the object that has it.
    let mut own_keys = Vec::<(usize, &str)>::new();
    for (part, extra) in rows.iter().flat_map(|row| extras(row).into_iter().enumerate()) {
        for key in extra.keys() {
            if !own_keys.contains(&(part, key)) {
                own_keys.push((part, key));
            }
        }
    }
    let offsets = ["head_start", "head_end", "tail_start", "tail_end"];
    let columns = [&["id", "text", "head", "tail", "label"], R::COLUMNS, &offsets].concat();
    let mut header: Vec<_> = columns.into_iter().map(String::from).collect();
    let mut notes = Vec::new();
    for (part, key) in &own_keys {
        let wanted = format!("{}{key}", ["", "head_", "tail_"][*part]);
        let name = spare_key(wanted.clone(), |name| header.iter().any(|taken| taken == name));
        if name != wanted {
            notes.push(format!("The input has its own {wanted:?}, which is kept as {name:?}"));
        }
        header.push(name);
    }
    header.extend(R::LAST_COLUMNS.iter().map(|&name| name.to_owned()));
    sheet.row(header)?;

    for row in rows {
        let record = row.record();
        let cells = [
            record.id.to_string(),
            record.text.clone(),
            record.head.text.clone(),
            record.tail.text.clone(),
            record.gold().unwrap_or_default().into(),
        ];
        let offsets = [record.head.start, record.head.end, record.tail.start, record.tail.end].map(|at| at.to_string());
        let own_cells =
            own_keys.iter().map(|&(part, key)| extras(row)[part].get(key).map(|value| cell(value)).unwrap_or_default());
        sheet.row(cells.into_iter().chain(row.cells()).chain(offsets).chain(own_cells).chain(row.last_cells()))?;
    }
    sheet.finish(notes)
}

/// The user's own keys on the record, on its head and on its tail.
fn extras(row: &impl ExportRow) -> [&Extra; 3] {
    let record = row.record();
    [&record.extra, &record.head.extra, &record.tail.extra]
}

/// The cell for a JSON value: a string's text, nothing for null, and the JSON itself for anything else.
fn cell(value: &RawValue) -> String {
    match serde_json::from_str::<Option<String>>(value.get()) {
        Ok(text) => text.unwrap_or_default(),
        Err(_) => value.get().into(),
    }
}

fn triples<R: ExportRow>(rows: &[R], mut sheet: Sheet<'_>) -> io::Result<Vec<String>> {
    sheet.row(
        [&["head", "relation", "tail"], R::AFTER_TRIPLE, &["id"], R::AFTER_ID].concat().into_iter().map(String::from),
    )?;
    let mut unrelated = 0;
    for row in rows {
        let Instance { id, head, tail, .. } = row.record();
        let (head, tail) = if row.is_reversed() { (tail, head) } else { (head, tail) };
        match row.triple() {
            Some((relation, more)) => {
                let triple = vec![head.text.clone(), relation, tail.text.clone()];
                sheet.row([triple, more, vec![id.to_string()], row.cells_after_id()].concat())?;
            }
            None => unrelated += 1,
        }
    }
    let mut notes = Vec::new();
    if unrelated > 0 {
        notes.push(format!("{unrelated} instances hold no relation, and give no triple"));
    }
    sheet.finish(notes)
}

/// Writes rows in which no cell can be taken for a formula.
struct Sheet<'a> {
    writer: csv::Writer<&'a mut dyn io::Write>,
    /// How many cells have had an apostrophe put before them.
    guarded: usize,
}

impl<'a> Sheet<'a> {
    fn new(out: &'a mut dyn io::Write, delimiter: u8) -> Self {
        // Unquoted, a cell would be split at a semicolon wherever that is the separator, and its
        // second half could be a formula.
        let quotes = if delimiter == b',' { csv::QuoteStyle::NonNumeric } else { csv::QuoteStyle::Necessary };
        Self { writer: csv::WriterBuilder::new().delimiter(delimiter).quote_style(quotes).from_writer(out), guarded: 0 }
    }

    fn row(&mut self, cells: impl IntoIterator<Item = String>) -> io::Result<()> {
        let guard = |cell: String| match formula::guard(&cell) {
            Some(guarded) => {
                self.guarded += 1;
                guarded
            }
            None => cell,
        };
        self.writer.write_record(cells.into_iter().map(guard)).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(cause) => cause,
            other => io::Error::other(format!("{other:?}")),
        })
    }

    fn finish(mut self, mut notes: Vec<String>) -> io::Result<Vec<String>> {
        self.writer.flush()?;
        if self.guarded > 0 {
            let count = self.guarded;
            notes.push(format!("{count} cells would be taken for formulas, so each has an apostrophe put before it"));
        }
        Ok(notes)
    }
}
