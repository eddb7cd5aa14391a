//! What the page and the workers say about a user's own files.

use relscope_corpus::{Instance, Preview, ReadOptions};
use relscope_run::{Sentence, export};
use relscope_site::Amount;
use relscope_stats::Rng;
use serde::{Deserialize, Serialize};

/// The most instances that the page takes from an upload.
const MAX_INSTANCES: usize = 10_000;
/// How many records a preview shows.
const PREVIEWED_RECORDS: usize = 4;

/// Asks the reader to read the files that come with the message, with these options.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadRequest(pub ReadOptions);

/// What a user's files hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UploadSummary {
    /// Why the files cannot be used, if they cannot.
    pub problem: Option<String>,
    /// Whether the problem lies in one row, so that leaving out bad rows would help.
    pub has_bad_row: bool,
    /// The names of the files' formats.
    pub formats: Vec<String>,
    /// How many records there are, and how long they are.
    pub amount: Amount,
    /// How many of the records have a label.
    pub labelled: usize,
    /// How many plain texts still need their entities found.
    pub texts: usize,
    /// Whether a model has found the entities of any of the records.
    pub entities_found: bool,
    /// The first few records.
    pub first: Vec<Sentence>,
    /// What the reader chose or left out.
    pub notes: Vec<String>,
    /// The columns and sheets of the first file.
    pub preview: Preview,
}

impl UploadSummary {
    /// Fills in the figures about `instances`, and returns them as JSON Lines.
    /// If there are more than the page takes, it keeps a random sample and adds a note.
    pub fn describe(&mut self, mut instances: Vec<Instance>) -> Vec<u8> {
        let total = instances.len();
        if total > MAX_INSTANCES {
            let drawn = Rng::new(0, "upload").sample(total, MAX_INSTANCES);
            instances = drawn.into_iter().map(|index| instances[index].clone()).collect();
            let note = format!(
                "The page takes a random {MAX_INSTANCES} of these {total} instances. The command line takes all"
            );
            self.notes.insert(0, note);
        }
        self.amount = Amount::of(&instances);
        self.labelled = instances.iter().filter(|instance| instance.gold().is_some()).count();
        self.first = instances.iter().take(PREVIEWED_RECORDS).map(|instance| Sentence::of(instance, false)).collect();
        let mut lines = Vec::new();
        export::json_lines(instances, &mut lines).expect("records are valid JSON");
        lines
    }
}
