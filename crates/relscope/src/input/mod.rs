//! From the name that the user gave to documents and instances.

pub(crate) mod fewrel;
mod files;
mod labelled;
mod named;
pub(crate) mod prose;
mod tagging;
mod types;

pub(crate) use files::{InputFiles, bytes};
pub(crate) use labelled::mapping;
pub use named::{Input, load};
pub use prose::BUILT_IN_MODEL;
pub use tagging::ENTITY_MODEL;
pub(crate) use types::surfaces;
