use relscope_corpus::{Instance, Split};
use relscope_stats::Scores;
use serde::{Deserialize, Serialize};

use crate::{DeviceChoice, DeviceInfo, Event, Settings, Start, VERSION, sha256};

/// A run as one JSON document: what went in, and the events that came out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunFile {
    /// The version of this format.
    pub version: u32,
    /// What was run.
    #[serde(flatten)]
    pub header: Header,
    /// The novel instances, in the order that events refer to.
    pub sentences: Vec<Sentence>,
    /// Every event but progress and sketches.
    pub events: Vec<Event>,
}

/// All that decides a run's result. Two runs with one [`Header::id`] are the same run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The version of relscope.
    pub relscope: String,
    /// The device.
    pub device: DeviceInfo,
    /// The settings, seed included, with nothing left to a default.
    pub settings: Settings,
    /// The data and weights.
    pub hashes: Hashes,
}

/// SHA-256 hashes of a run's inputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hashes {
    /// The known instances that were used, as JSON Lines records.
    pub known: String,
    /// The novel instances that were used, likewise.
    pub novel: String,
    /// The encoder's configuration, tokeniser and weights.
    pub encoder: String,
    /// The pre-trained block that the run started from, if any.
    pub start: Option<String>,
}

/// A novel instance as the playground shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sentence {
    /// The record's id.
    pub id: String,
    /// The text.
    pub text: String,
    /// The head's start and end, in code points.
    pub head: [usize; 2],
    /// The tail's start and end, in code points.
    pub tail: [usize; 2],
    /// The gold label, if there is one.
    pub label: Option<String>,
    /// Whether it was kept out of training and clustering.
    pub held_out: bool,
}

/// Why a run file could not be opened.
#[derive(Debug, thiserror::Error)]
pub enum RunFileError {
    /// It is not a run file, or it is damaged.
    #[error("it is not a whole run file: {0}")]
    Damaged(#[from] serde_json::Error),
    /// A later relscope wrote it.
    #[error("it has version {0} of the run file format, and this relscope reads version {ours}. Update relscope", ours = RunFile::VERSION)]
    Version(u32),
}

impl Header {
    /// Describes a run of this build on `split`, given the hashes of its encoder and its start.
    pub fn new(device: DeviceInfo, settings: Settings, split: &Split, encoder: String, start: Option<String>) -> Self {
        let line = |instance: &Instance| serde_json::to_string(instance).expect("a record is valid JSON") + "\n";
        let [known, novel] = [&split.known, &split.novel].map(|instances| sha256(instances.iter().map(line)));
        Self { relscope: VERSION.into(), device, settings, hashes: Hashes { known, novel, encoder, start } }
    }

    /// A short name that only this run has. It does not depend on how the model was named or the
    /// device chosen, only on what they turned out to be.
    pub fn id(&self) -> String {
        let settings =
            Settings { encoder: None, start: Start::Auto, device: DeviceChoice::Auto, ..self.settings.clone() };
        sha256(serde_json::to_vec(&(&self.relscope, &self.device.name, settings, &self.hashes)))[..16].to_owned()
    }
}

impl Sentence {
    /// The text of the head and of the tail.
    pub fn entities(&self) -> [String; 2] {
        [self.head, self.tail].map(|[start, end]| self.text.chars().take(end).skip(start).collect())
    }

    /// The novel instances of `split`.
    pub fn all(split: &Split) -> Vec<Self> {
        let sentence = |(instance, &held_out): (&Instance, &bool)| Self {
            id: instance.id.to_string(),
            text: instance.text.clone(),
            head: [instance.head.start, instance.head.end],
            tail: [instance.tail.start, instance.tail.end],
            label: instance.gold().map(str::to_owned),
            held_out,
        };
        split.novel.iter().zip(&split.held_out).map(sentence).collect()
    }
}

impl RunFile {
    /// The version of the run file format that this build reads and writes.
    pub const VERSION: u32 = 1;

    /// A run that has not begun.
    pub fn new(header: Header, split: &Split) -> Self {
        Self { version: Self::VERSION, header, sentences: Sentence::all(split), events: Vec::new() }
    }

    /// Opens a stored run.
    pub fn from_json(bytes: &[u8]) -> Result<Self, RunFileError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        match serde_json::from_slice::<Versioned>(bytes)?.version {
            Self::VERSION => Ok(serde_json::from_slice(bytes)?),
            other => Err(RunFileError::Version(other)),
        }
    }

    /// The run as it is stored.
    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a run file has only string keys")
    }

    /// Keeps `event`, unless it only tells of progress.
    pub fn record(&mut self, event: &Event) {
        if !matches!(event, Event::Progress { .. } | Event::Sketch(_)) {
            self.events.push(event.clone());
        }
    }

    /// The instances of each of the last clusters, the most confident first.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let last = self.events.iter().rev().find_map(|event| match event {
            Event::Labelled(labelling) => Some(labelling),
            _ => None,
        });
        last.zip(self.header.settings.clusters).map(|(labelling, k)| labelling.members(k)).unwrap_or_default()
    }

    /// The last scores, if there were labels to score by.
    pub fn scores(&self) -> Option<Scores> {
        self.events.iter().rev().find_map(|event| match event {
            Event::Scored { scores, .. } => Some(*scores),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_version_is_refused_by_name() {
        let message = RunFile::from_json(br#"{"version": 2}"#).unwrap_err().to_string();
        assert!(message.contains("version 2") && message.contains("Update relscope"), "{message}");
    }
}
