//! Text with marked entities: reading it, checking it and splitting it.
//!
//! [`read()`] turns a file's bytes into [`Document`]s. Each relation of a document is an
//! [`Instance`], written out as one JSON *record*. A [`Split`] sorts instances into known, pool
//! and held out. Nothing here touches a file system, so all of it runs in a browser.

pub mod catalogue;
pub mod demo;
mod document;
mod instance;
mod key;
mod read;
mod split;

pub use document::{Document, Entity, Relation};
pub use instance::{Extra, Instance, Unlabelled};
pub use key::Key;
pub use read::{Assignment, Corpus, ReadError, read, read_assignments};
pub use split::{Split, SplitError, cap_per_label};
