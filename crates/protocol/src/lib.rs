//! What the playground's page and its two workers tell each other.
//!
//! Each message is a [`Parcel`]: JSON, and files as blobs, which the browser passes without copying.
//! The page sends the model's worker a [`Request`] and the reader an [`Inquiry`]. Both answer with
//! [`Report`]s, through [`line`](mod@line).

pub mod line;
mod parcel;
mod report;
mod request;

pub use parcel::{Files, Parcel, blob, bytes, explain, file};
pub use report::{Cause, Fault, Landing, Reading, Report};
pub use request::{Data, Goal, Inquiry, Job, Request, Setup, Source};

/// The browser's cache of the site's models and data.
pub const ASSET_CACHE: &str = "relscope-assets";
/// The most instances that the page takes from a file.
pub const MAX_INSTANCES: usize = 10_000;
