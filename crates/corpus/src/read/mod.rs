//! One reader for each format, and the choice between them.
//!
//! `files` takes each file through `text` and `detect` to its reader: `records`, a `table`, one of the
//! annotation `tools` or one of the data `sets`. Readers place entities through `locate`, and hand
//! documents, warnings and bad rows to an `Collector`.

mod advice;
mod assignments;
mod collector;
mod detect;
mod error;
mod files;
mod foreign;
mod format;
mod json;
mod locate;
mod options;
mod own_output;
pub(crate) mod path;
mod preview;
mod records;
mod roles;
mod sets;
mod table;
mod text;
mod tools;

use std::borrow::Cow;

pub use advice::{ReadOption, Warning};
pub use assignments::{ClusterAssignment, read_assignments};
use collector::Collector;
pub use collector::ReadReport;
pub use error::{FileError, ReadError};
pub use files::{FileProvider, read_files};
pub use format::Format;
pub use options::{Columns, ReadOptions};
pub use preview::{Preview, preview};
pub use roles::ColumnRole;

use crate::{Document, Instance};

/// What a file held.
#[derive(Clone, Debug, Default)]
pub struct Corpus {
    /// The documents, in the file's order.
    pub documents: Vec<Document>,
    /// Whatever the reader had to choose or leave out. Show these to the user.
    pub warnings: Vec<Warning>,
}

impl Corpus {
    /// The instances of all documents, in order.
    pub fn instances(&self) -> impl Iterator<Item = Instance> {
        self.documents.iter().flat_map(Document::instances)
    }
}

/// A file without a name or companions.
struct Nameless<'a>(&'a [u8]);

impl FileProvider for Nameless<'_> {
    fn names(&self) -> Vec<String> {
        Vec::new()
    }

    fn bytes(&self, _: &str) -> Result<Cow<'_, [u8]>, String> {
        Ok(self.0.into())
    }
}

/// Reads one file, or pasted text, in whichever [`Format`] its content shows.
pub fn read(bytes: &[u8]) -> Result<Corpus, ReadError> {
    let mut documents = Vec::new();
    let mut keep = |document| documents.push(document);
    let report = read_files(&Nameless(bytes), &[String::new()], &ReadOptions::default(), &mut keep);
    Ok(Corpus { warnings: report.map_err(|error| error.cause)?.warnings, documents })
}

/// Reads records in UTF-8, as relscope writes them, and nothing else. A program that calls only this links no other reader.
pub fn read_records(bytes: &[u8]) -> Result<Corpus, ReadError> {
    let (mut documents, options) = (Vec::new(), ReadOptions::default());
    let mut keep = |document| documents.push(document);
    let mut out = Collector::new(&options, &mut keep);
    json::JsonRows::new(text::utf8(bytes)?)?.read(&mut out, |row, out| {
        out.record(row.line, |out| {
            error::check_size(row.value.get().len())?;
            records::document(json::Fields::of(row.value, "a record")?, out)
        })
    })?;
    Ok(Corpus { warnings: out.finish()?.warnings, documents })
}
