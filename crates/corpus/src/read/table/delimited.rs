//! Tables in text, such as CSV: the choice of the delimiter, and the way from rows to documents.

use super::{
    layout::{LayoutError, SAMPLE_ROWS, TableLayout},
    reader::TableReader,
    row::{TableRow, preview_cells},
    split,
};
use crate::read::{Collector, Columns, Format, ReadError, text};

/// The delimiters that are tried. Where several suit a table equally, the earlier one is taken.
const DELIMITERS: [char; 4] = ['\t', ',', ';', '|'];

/// A single line with more cells than this is a paragraph with many commas, even if one cell repeats two others.
const MAX_LONE_CELLS: usize = 5;

/// Whether the text is a table, even if it lacks a column that is needed.
pub fn recognises(text: &str) -> bool {
    match parse(text, &Columns::default()) {
        Ok((layout, mut rows)) => layout.has_header || layout.names.len() <= MAX_LONE_CELLS || rows.nth(1).is_some(),
        Err(error) => error.evidence > 0,
    }
}

/// Whether the text is a table whose header names the columns that are needed.
pub fn has_usable_header(text: &str) -> bool {
    parse(text, &Columns::default()).is_ok_and(|(layout, _)| layout.has_header)
}

/// Reads each row of the table as a document.
pub fn read(text: &str, out: &mut Collector<'_>) -> Result<(), ReadError> {
    let (layout, rows) =
        parse(text, &out.options.columns).map_err(|error| ReadError::unusable(error.problem, &error.options))?;
    out.add_format(Format::Table);
    let title_rows = layout.title_rows;
    let width = layout.names.len();
    let mut reader = TableReader::new(layout);
    for (index, row) in rows.enumerate() {
        if index > title_rows && row.cells.len() < width {
            out.line = row.line;
            out.note("a row has fewer cells than the table has columns, so its last ones count as empty", "");
        }
        reader.read_row(&row, out)?;
    }
    Ok(())
}

/// The first rows from the header on. If no layout is found, the text is split at the delimiter that gives the
/// shortest of those rows the most cells.
pub fn preview(text: &str, columns: &Columns) -> Vec<Vec<String>> {
    if let Ok((layout, rows)) = parse(text, columns) {
        return preview_cells(rows.skip(layout.title_rows));
    }
    let tables = DELIMITERS.into_iter().rev().map(|delimiter| preview_cells(split::rows(text, 1, delimiter)));
    tables.max_by_key(|rows| rows.iter().map(Vec::len).min()).unwrap_or_default()
}

/// Finds the layout and splits the rows, at the delimiter that a `sep=` line gives or that suits the first rows best.
fn parse<'a>(
    text: &'a str,
    columns: &Columns,
) -> Result<(TableLayout, impl Iterator<Item = TableRow<'a>> + use<'a>), LayoutError> {
    let (first, rest) = text::first_line(text);
    let declared = first.trim_start_matches('"').strip_prefix("sep=").and_then(|rest| rest.chars().next());
    let (text, first_line, delimiters) = match declared.filter(char::is_ascii) {
        Some(delimiter) => (rest, 2, vec![delimiter]),
        None => (text, 1, DELIMITERS.to_vec()),
    };
    let mut candidates = Vec::new();
    let mut errors = Vec::new();
    // `max_by_key` takes the last of equals, so the preferred delimiter must come last.
    for delimiter in delimiters.into_iter().rev() {
        let sample: Vec<TableRow<'_>> = split::rows(text, first_line, delimiter).take(SAMPLE_ROWS).collect();
        match TableLayout::find(&sample, columns) {
            Ok(layout) => candidates.push((layout.score(&sample), layout, delimiter)),
            Err(error) => errors.push((sample.first().map_or(0, TableRow::filled), error)),
        }
    }
    if let Some((_, layout, delimiter)) = candidates.into_iter().max_by_key(|(score, ..)| *score) {
        return Ok((layout, split::rows(text, first_line, delimiter)));
    }
    let likeliest = errors.into_iter().max_by_key(|(width, error)| (error.evidence, *width));
    Err(likeliest.map(|(_, error)| error).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_paragraph_with_many_commas_is_no_table() {
        assert!(recognises("Ada was born in Keld.,Ada,Keld"));
        assert!(!recognises("She ran in 1953, 1959, 1962, 1969, and won in 1959 but lost in 1969, to her sister, Bo."));
    }
}
