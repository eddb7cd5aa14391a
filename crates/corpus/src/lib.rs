//! Text with marked entities, and the readers of the formats that it comes in.
//!
//! [`read()`] turns a file's bytes into [`Document`]s, and [`read_files`] streams them from a folder. Each relation of
//! a document gives an [`Instance`], which is written out as one JSON *record*. A [`CorpusSummary`] describes
//! documents, and a [`Mapping`] renames their labels. Nothing here touches a file system, so all of it runs in a
//! browser.

pub mod catalogue;
mod corpus;
pub mod demo;
mod document;
mod entity;
mod extra;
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
mod statement;
mod summary;

pub use corpus::Corpus;
pub use document::{Document, Relation, Scope};
pub use entity::Entity;
pub use extra::{Extra, spare_key};
pub use instance::{Instance, Unlabelled};
pub use key::Key;
pub use label::{LabelKind, NO_RELATION, squeeze, squeeze_char};
pub use mapping::{Mapping, MappingError};
pub use offsets::OffsetUnit;
pub use read::{
    ClusterAssignment, ColumnRole, Columns, FileError, FileProvider, Format, Preview, ReadError, ReadOption,
    ReadOptions, ReadReport, Warning, preview, read, read_assignments, read_files, read_records,
};
pub use seen::Seen;
pub use sentences::sentences;
pub use statement::Statement;
pub use summary::{CorpusSummary, InstanceProblem, Lengths};
