use relscope_corpus::Preview;
use relscope_run::{Event, RunFile, Sentence, doctor::Diagnosis};
use relscope_site::Amount;
use serde::{Deserialize, Serialize};

/// What a worker tells the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkerReport {
    /// This many bytes of its own program have arrived. `worker-loader.js` says so.
    Starting(usize),
    /// It is listening.
    Ready {
        /// See [`relscope_site::VERSION`].
        version: u32,
    },
    /// The run as far as it had come when this job took it up.
    Began(Box<RunFile>),
    /// The job goes on.
    Event(Event),
    /// The run has reached its goal, and waits for another.
    Paused,
    /// An epoch is over. The run file and a checkpoint come with this.
    Saved,
    /// The browser's cache has no room for this file. The job goes on.
    NoRoom(String),
    /// The run is over. If it is kept, its run file, records, weights and checkpoint come with this.
    Finished,
    /// The sentence has its place.
    Placed(Embedding),
    /// The files are read, or their texts paired. The records come with this, and any plain texts.
    Read(Box<UploadSummary>),
    /// All is downloaded.
    Prepared,
    /// The devices are examined.
    Diagnosed(Box<Diagnosis>),
    /// The job has ended early.
    Failed(Fault),
}

/// Where a typed sentence lies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Embedding {
    /// Its point in the space of the centres.
    pub point: Vec<f32>,
    /// Whether it was too long, so that only a window around its entities was read.
    pub cut: bool,
}

/// What a user's files hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UploadSummary {
    /// Why they cannot be used, if so.
    pub problem: Option<String>,
    /// The formats' names.
    pub formats: Vec<String>,
    /// The records.
    pub amount: Amount,
    /// How many of them have a label.
    pub labelled: usize,
    /// How many plain texts wait for their entities.
    pub texts: usize,
    /// The first few records.
    pub first: Vec<Sentence>,
    /// Whatever was chosen or left out.
    pub notes: Vec<String>,
    /// The first file's columns.
    pub glance: Preview,
}

impl UploadSummary {
    const SHOWN: usize = 4;

    /// Describes `instances`, and returns them as JSON Lines. Beyond the page's limit a sample is drawn, with a note.
    pub fn describe(&mut self, mut instances: Vec<relscope_corpus::Instance>) -> Vec<u8> {
        let (all, most) = (instances.len(), crate::MAX_INSTANCES);
        if all > most {
            let drawn = relscope_stats::Rng::new(0, "upload").sample(all, most);
            instances = drawn.into_iter().map(|index| instances[index].clone()).collect();
            let note = format!("The page takes a random {most} of these {all} instances. The command line takes all");
            self.notes.insert(0, note);
        }
        self.amount = Amount::of(&instances);
        self.labelled = instances.iter().filter(|instance| instance.gold().is_some()).count();
        self.first = instances.iter().take(Self::SHOWN).map(|instance| Sentence::of(instance, false)).collect();
        let mut lines = Vec::new();
        relscope_run::export::json_lines(instances, &mut lines).expect("records are valid JSON");
        lines
    }
}

/// Why a job ended early.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// Decides which ways on the page offers.
    pub cause: FaultKind,
    /// What happened, for people.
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
    /// A fault of this kind.
    pub fn fault(self, message: impl ToString) -> Fault {
        Fault { cause: self, message: message.to_string() }
    }
}
