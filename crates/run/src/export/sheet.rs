//! Tables that are safe to open in a spreadsheet.

use std::io;

use relscope_corpus::formula;

/// Writes rows in which no cell can be taken for a formula.
pub struct Sheet<'a> {
    writer: csv::Writer<&'a mut dyn io::Write>,
    /// How many cells have had an apostrophe put before them.
    guarded: usize,
}

impl<'a> Sheet<'a> {
    pub fn new(out: &'a mut dyn io::Write, delimiter: u8) -> Self {
        // Unquoted, a cell would be split at a semicolon wherever that is the separator, and its
        // second half could be a formula.
        let quotes = if delimiter == b',' { csv::QuoteStyle::NonNumeric } else { csv::QuoteStyle::Necessary };
        Self { writer: csv::WriterBuilder::new().delimiter(delimiter).quote_style(quotes).from_writer(out), guarded: 0 }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) -> io::Result<()> {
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

    pub fn finish(mut self, mut notes: Vec<String>) -> io::Result<Vec<String>> {
        self.writer.flush()?;
        if self.guarded > 0 {
            let count = self.guarded;
            notes.push(format!("{count} cells would be taken for formulas, so each has an apostrophe put before it"));
        }
        Ok(notes)
    }
}
