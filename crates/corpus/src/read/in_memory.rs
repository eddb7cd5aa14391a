//! Reads the bytes of a single file into a [`Corpus`].

use std::borrow::Cow;

use super::{
    Collector, FileProvider, ReadError, ReadOptions,
    error::check_size,
    json::{Fields, JsonRows},
    read_files, records, text,
};
use crate::Corpus;

/// A file without a name or companions.
struct NamelessFile<'a>(&'a [u8]);

impl FileProvider for NamelessFile<'_> {
    fn names(&self) -> Vec<String> {
        Vec::new()
    }

    fn bytes(&self, _: &str) -> Result<Cow<'_, [u8]>, String> {
        Ok(self.0.into())
    }
}

/// Reads one file, or pasted text, in whichever [`Format`](super::Format) its content shows.
pub fn read(bytes: &[u8]) -> Result<Corpus, ReadError> {
    let mut documents = Vec::new();
    let mut keep = |document| documents.push(document);
    let report = read_files(&NamelessFile(bytes), &[String::new()], &ReadOptions::default(), &mut keep);
    Ok(Corpus { warnings: report.map_err(|error| error.cause)?.warnings, documents })
}

/// Reads records in UTF-8, as relscope writes them, and nothing else.
/// A program that calls only this function does not link the other readers.
pub fn read_records(bytes: &[u8]) -> Result<Corpus, ReadError> {
    let mut documents = Vec::new();
    let mut keep = |document| documents.push(document);
    let options = ReadOptions::default();
    let mut out = Collector::new(&options, &mut keep);
    JsonRows::new(text::utf8(bytes)?)?.read(&mut out, |row, out| {
        out.record(row.line, |out| {
            check_size(row.value.get().len())?;
            records::document(Fields::of(row.value, "a record")?, out)
        })
    })?;
    Ok(Corpus { warnings: out.finish()?.warnings, documents })
}
