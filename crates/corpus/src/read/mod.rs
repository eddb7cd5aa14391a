//! One reader for each format, and the choice between them.

mod assignments;
mod fewrel;
mod json;
mod records;
mod text;

use std::collections::HashSet;

pub use assignments::{Assignment, read_assignments};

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

/// Why a file could not be read. Each message names the place and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The file has no records.
    #[error("it holds no records. Give one JSON record a line")]
    Empty,
    /// The bytes are not text in an encoding that can be told for sure.
    #[error("line {line} is not valid {encoding}. Save the file as UTF-8")]
    Encoding {
        /// Counted from 1.
        line: usize,
        /// The encoding that the file began in.
        encoding: &'static str,
    },
    /// The file is not JSON at all.
    #[error("line {line} starts with {start:?}, so this is not JSON. Give JSON Lines records or FewRel's JSON")]
    Format {
        /// Counted from 1.
        line: usize,
        /// The first few characters.
        start: String,
    },
    /// The JSON is malformed.
    #[error("the JSON that starts on line {line} is broken: {cause}. Mend it or remove it")]
    Json {
        /// Where the broken value starts, counted from 1.
        line: usize,
        /// What the parser met, and where.
        cause: String,
    },
    /// A record is well-formed JSON, but wrong.
    #[error("line {line}: {problem}")]
    Record {
        /// Where the record starts, counted from 1.
        line: usize,
        /// What is wrong and how to mend it.
        problem: String,
    },
}

/// Reads records (JSON Lines, or a JSON list) or FewRel's JSON, told apart by their content.
pub fn read(bytes: &[u8]) -> Result<Corpus, ReadError> {
    let text = text::decode(bytes)?;
    let rows = json::rows(&text)?;
    let is_fewrel = rows.first().is_some_and(fewrel::recognises);
    let mut corpus = if is_fewrel { fewrel::read(&rows)? } else { records::read(&rows)? };
    let mut ids = HashSet::new();
    let mut repeated = corpus.documents.iter().map(|document| document.id.as_str()).filter(|id| !ids.insert(*id));
    if let Some(first) = repeated.next() {
        corpus
            .warnings
            .push(format!("{} records repeat an earlier one's id, starting with {first:?}", 1 + repeated.count()));
    }
    if corpus.documents.is_empty() { Err(ReadError::Empty) } else { Ok(corpus) }
}
