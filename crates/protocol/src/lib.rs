//! The messages between the playground's page and its two Web Workers.
//!
//! Each message travels in an [`Envelope`], together with any files. The page sends the model's worker a
//! [`WorkerRequest`], and the worker that reads uploads a [`ReadRequest`]. Both answer with [`WorkerReport`]s,
//! which they send through [`channel`].

mod blobs;
pub mod channel;
mod envelope;
pub mod file;
mod report;
mod request;
mod upload;

pub use blobs::{Blob, Blobs, blob, blobs_from_js, blobs_to_js, bytes};
pub use envelope::{Envelope, error_message};
pub use report::{Fault, FaultKind, SentenceEmbedding, WorkerReport};
pub use request::{FileSource, Goal, Job, JobData, ModelSetup, WorkerRequest};
pub use upload::{ReadRequest, UploadSummary};

/// The name of the browser cache that holds the site's models and data.
pub const ASSET_CACHE: &str = "relscope-assets";
