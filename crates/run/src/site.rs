//! The playground's manifest, and the messages between the page and its worker.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Event, Findings, Sentence, Settings};

/// The version of the manifest and of the messages. A page, a worker and a manifest that differ
/// in it come from different builds, as happens when one of them is cached.
pub const VERSION: u32 = 2;

/// Where the manifest lies, relative to the page.
pub const MANIFEST_PATH: &str = "assets/manifest.json";

/// What a built site offers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// See [`VERSION`].
    pub version: u32,
    /// The model.
    pub encoder: EncoderAssets,
    /// The data to choose from. The first is the default.
    pub samples: Vec<Sample>,
}

/// A file of the site.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Asset {
    /// Relative to the page.
    pub path: String,
    /// Its size.
    pub bytes: usize,
    /// Its hash, in hexadecimal.
    pub sha256: String,
}

/// The files of an encoder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EncoderAssets {
    /// The hub name.
    pub name: String,
    /// The trained block, counted from 1.
    pub layer: usize,
    /// `config.json`.
    pub config: Asset,
    /// `tokenizer.json`.
    pub tokenizer: Asset,
    /// The embeddings and the blocks that are needed.
    pub weights: Asset,
    /// The pre-trained block. Without one, `weights` holds that block too.
    pub start: Option<Asset>,
}

/// Data that the page can run on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// Its name in the link: `#data=demo`.
    pub name: String,
    /// Its name on the page.
    pub title: String,
    /// Who made it and on what terms.
    pub credit: String,
    /// Records of the known relations.
    pub known: Asset,
    /// Records of the novel relations.
    pub novel: Asset,
    /// Readable names for labels that are codes.
    pub label_names: BTreeMap<String, String>,
    /// Settings that suit it, as text for [`Overrides::set`](crate::Overrides::set).
    pub settings: BTreeMap<String, String>,
}

impl Sample {
    /// The readable name of a label.
    pub fn label_name<'a>(&'a self, label: &'a str) -> &'a str {
        self.label_names.get(label).map_or(label, String::as_str)
    }
}

/// What the page asks of a new worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The model.
    pub encoder: EncoderAssets,
    /// The data.
    pub sample: Sample,
    /// How to run.
    pub settings: Settings,
}

impl Job {
    /// The number of bytes that the job downloads if nothing is cached.
    pub fn download_size(&self) -> usize {
        let EncoderAssets { config, tokenizer, weights, start, .. } = &self.encoder;
        let always = [config, tokenizer, weights, &self.sample.known, &self.sample.novel];
        always.into_iter().chain(start).map(|asset| asset.bytes).sum()
    }
}

/// What a worker tells the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    /// It is listening for its [`Job`].
    Ready {
        /// See [`VERSION`].
        version: u32,
    },
    /// The novel instances that events refer to.
    Sentences(Vec<Sentence>),
    /// The run goes on.
    Event(Event),
    /// What the run has found.
    Found(Findings),
    /// The run is over.
    Done,
    /// The run failed, for this reason.
    Failed(String),
}
