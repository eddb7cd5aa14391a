//! What the workers tell the page.

use relscope_run::{Event, RunFile, doctor::Diagnosis};
use serde::{Deserialize, Serialize};

use crate::UploadSummary;

/// A message from a worker to the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkerReport {
    /// This many bytes of the worker's own program have been downloaded. `worker-loader.js` sends this.
    Starting(usize),
    /// The worker has started, and listens for requests.
    Ready {
        /// See [`relscope_site::VERSION`].
        version: u32,
    },
    /// Training has begun. The run file has the events of any earlier epochs.
    Began(Box<RunFile>),
    /// The job has made progress.
    Event(Event),
    /// The run has reached its goal, and waits for another.
    Paused,
    /// An epoch is over. The run file and a checkpoint come with this.
    Saved,
    /// The browser's cache has no room for this file. The job goes on.
    NoRoom(String),
    /// The run is over. If it is kept, its run file, records, weights and checkpoint come with this. After
    /// a check, only the run file does.
    Finished,
    /// The typed sentence has been embedded.
    Placed(SentenceEmbedding),
    /// The files have been read, or the entities in their texts found. The records come with this, and any plain texts.
    Read(Box<UploadSummary>),
    /// Everything that a run needs has been downloaded.
    Prepared,
    /// The devices have been examined.
    Diagnosed(Box<Diagnosis>),
    /// The job has ended early.
    Failed(Fault),
}

/// A typed sentence as a vector.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SentenceEmbedding {
    /// The sentence's point in the space of the cluster centres.
    pub point: Vec<f32>,
    /// Whether the sentence was too long, so that only a window around its entities was read.
    pub cut: bool,
}

/// Why a job ended early.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// The kind of fault, which decides what the page offers to do about it.
    #[serde(rename = "cause")]
    pub kind: FaultKind,
    /// What happened, in words for the user.
    pub message: String,
}

/// The kinds of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    /// A file did not arrive whole.
    Download,
    /// The GPU is missing, or has failed.
    Device,
    /// The worker has died.
    Crash,
    /// The data, the model or the settings do not work, and will not next time.
    Input,
}

impl FaultKind {
    /// Makes a fault of this kind.
    pub fn fault(self, message: impl ToString) -> Fault {
        Fault { kind: self, message: message.to_string() }
    }
}
