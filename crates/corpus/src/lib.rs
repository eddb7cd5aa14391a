//! Text with marked entities: reading it, checking it and splitting it.
//!
//! [`read()`] turns a file's bytes into [`Document`]s, and [`read_files`] streams them from a folder.
//! Each relation of a document is an [`Instance`], written out as one JSON *record*. A [`CorpusSummary`]
//! describes documents, and a [`Split`] sorts instances into known, pool and held out. Nothing here
//! touches a file system, so all of it runs in a browser.

pub mod catalogue;
pub mod demo;
mod document;
pub mod formula;
mod instance;
mod key;
mod label;
pub mod limits;
mod mapping;
mod offsets;
mod read;
mod seen;
mod sentences;
mod summary;

pub use document::{Document, Entity, Relation, Scope};
pub use instance::{Extra, Instance, Unlabelled, spare_key};
pub use key::Key;
pub use label::{LabelKind, NO_RELATION, squeeze, squeeze_char};
pub use mapping::{Mapping, MappingError};
pub use offsets::OffsetUnit;
pub use read::{
    ClusterAssignment, ColumnRole, Columns, Corpus, FileError, FileProvider, Format, Preview, ReadError, ReadOption,
    ReadOptions, ReadReport, Warning, preview, read, read_assignments, read_files, read_records,
};
pub use seen::Seen;
pub use sentences::sentences;
pub use summary::{CorpusSummary, InstanceProblem, Lengths};
