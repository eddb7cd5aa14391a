//! What the playground's page and its two workers tell each other.
//!
//! Each message is a [`Envelope`]: JSON, and files as blobs, which the browser passes without copying.
//! The page sends the model's worker a [`WorkerRequest`] and the reader an [`ReadRequest`]. Both answer with
//! [`WorkerReport`]s, through [`channel`](mod@channel).

pub mod channel;
mod envelope;
mod report;
mod request;

pub use envelope::{Blobs, Envelope, blob, bytes, error_message, file};
pub use report::{Embedding, Fault, FaultKind, UploadSummary, WorkerReport};
pub use request::{FileSource, Goal, Job, JobData, ModelSetup, ReadRequest, WorkerRequest};

/// The browser's cache of the site's models and data.
pub const ASSET_CACHE: &str = "relscope-assets";
/// The most instances that the page takes from a file.
pub const MAX_INSTANCES: usize = 10_000;
