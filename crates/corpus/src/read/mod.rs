//! One reader for each format, and the choice between them.
//!
//! `files` takes each file through `text` and `detect` to its reader: `records`, a `table`, one of the
//! annotation `tools` or one of the data `sets`. Readers place entities through `locate`, and hand
//! documents, warnings and bad rows to an `Output`.

mod assignments;
mod detect;
mod error;
mod files;
mod foreign;
mod format;
mod glance;
mod json;
mod locate;
mod options;
mod output;
mod own_output;
pub(crate) mod path;
mod records;
mod roles;
mod sets;
mod table;
mod text;
mod tools;

use std::borrow::Cow;

pub use assignments::{Assignment, read_assignments};
pub use error::{FileError, ReadError};
pub use files::{Files, read_files};
pub use format::Format;
pub use glance::{Glance, glance};
pub use options::{Columns, ReadOptions};
use output::Output;
pub use output::Report;

use crate::{Document, Instance};

/// What a file held.
#[derive(Clone, Debug, Default)]
pub struct Corpus {
    /// The documents, in the file's order.
    pub documents: Vec<Document>,
    /// Whatever the reader had to choose or leave out. Show these to the user.
    pub warnings: Vec<String>,
}

impl Corpus {
    /// The instances of all documents, in order.
    pub fn instances(&self) -> impl Iterator<Item = Instance> {
        self.documents.iter().flat_map(Document::instances)
    }
}

/// A file without a name or companions.
struct Nameless<'a>(&'a [u8]);

impl Files for Nameless<'_> {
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
    let mut out = Output::new(&options, &mut keep);
    json::Rows::new(text::utf8(bytes)?)?.read(&mut out, |row, out| {
        out.record(row.line, |out| {
            error::check_size(row.value.get().len())?;
            records::document(json::Fields::of(row.value, "a record")?, out)
        })
    })?;
    Ok(Corpus { warnings: out.finish()?.warnings, documents })
}
