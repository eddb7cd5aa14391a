//! The playground's manifest: what the site's build offers the page.

mod comparison;

use std::collections::BTreeMap;

pub use comparison::{BASE, Track, VARIANTS, Variant};
use serde::{Deserialize, Serialize};

/// The version of the manifest and of the page's messages. A page, a worker and a manifest that
/// differ in it come from different builds, as happens when one of them is cached.
pub const VERSION: u32 = 3;

/// Where the manifest lies, relative to the page.
pub const MANIFEST_PATH: &str = "assets/manifest.json";

/// What a built site offers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// See [`VERSION`].
    pub version: u32,
    /// The encoders to choose from. The first is the default.
    pub encoders: Vec<SiteEncoder>,
    /// The model that finds entities in plain text.
    pub tagger: Option<Model>,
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

impl Asset {
    /// Where to fetch it. The hash keeps any cache from answering with an older build's file.
    pub fn address(&self) -> String {
        format!("{}?sha256={}", self.path, self.sha256)
    }
}

/// The files of a checkpoint.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Model {
    /// The hub name.
    pub name: String,
    /// `config.json`.
    pub config: Asset,
    /// `tokenizer.json`.
    pub tokenizer: Asset,
    /// The frozen weights: one file, in parts that are small enough for any static host.
    pub weights: Vec<Asset>,
}

impl Model {
    /// All of its files.
    pub fn assets(&self) -> impl Iterator<Item = &Asset> {
        [&self.config, &self.tokenizer].into_iter().chain(&self.weights)
    }
}

/// An encoder that is cut below its trained block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SiteEncoder {
    /// Its name in the link: `#encoder=minilm`.
    pub key: String,
    /// Its name on the page.
    pub title: String,
    /// Everything below the trained block.
    pub model: Model,
    /// The trained block, counted from 1.
    pub layer: usize,
    /// The size of a token's vector.
    pub width: usize,
    /// The trained block as the hub has it.
    pub block: Asset,
    /// The same block after pre-training.
    pub shipped: Option<Asset>,
}

/// Labelled or unlabelled instances, by number and length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Amount {
    /// How many there are.
    pub instances: usize,
    /// The code points of all their texts.
    pub characters: usize,
}

impl Amount {
    /// That of `instances`.
    pub fn of(instances: &[relscope_corpus::Instance]) -> Self {
        let characters = instances.iter().map(|instance| instance.text.chars().count()).sum();
        Self { instances: instances.len(), characters }
    }
}

/// Data that the page can run on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// Its name in the link, `#data=demo`, and on the command line.
    pub name: String,
    /// Its name on the page.
    pub title: String,
    /// Who made it and on what terms.
    pub credit: String,
    /// Records of the known relations.
    pub known: Asset,
    /// Records of the novel relations.
    pub novel: Asset,
    /// How much there is of the known and of the novel ones.
    pub amounts: [Amount; 2],
    /// Readable names for labels that are codes.
    pub label_names: BTreeMap<String, String>,
    /// Settings that suit it, as text for [`Overrides::set`](relscope_config::Overrides::set).
    pub settings: BTreeMap<String, String>,
    /// The run file of a run with those settings and the default encoder.
    pub recording: Asset,
    /// That run's last weights, which place a typed sentence.
    pub weights: Asset,
    /// Recorded [`Track`]s, one for each seed: of that run under [`BASE`], and of each [`Variant`] under its key.
    pub tracks: BTreeMap<String, Asset>,
}

impl SiteEncoder {
    /// All of its files.
    pub fn assets(&self) -> impl Iterator<Item = &Asset> {
        self.model.assets().chain([&self.block]).chain(&self.shipped)
    }
}

impl Sample {
    /// The files that training on it, or placing a sentence in its recording, takes.
    pub fn assets(&self) -> [&Asset; 3] {
        [&self.known, &self.novel, &self.weights]
    }
}
