//! Documents that are held in memory together.

use crate::{Document, Instance, Warning};

/// The documents of one file, with the reader's warnings.
#[derive(Clone, Debug, Default)]
pub struct Corpus {
    /// The documents, in the file's order.
    pub documents: Vec<Document>,
    /// Whatever the reader had to guess or leave out. Show these to the user.
    pub warnings: Vec<Warning>,
}

impl Corpus {
    /// The instances of all documents, in order.
    pub fn instances(&self) -> impl Iterator<Item = Instance> {
        self.documents.iter().flat_map(Document::instances)
    }
}
