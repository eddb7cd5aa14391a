//! The playground's manifest: what the site's build offers the page.

mod comparison;

use std::collections::BTreeMap;

pub use comparison::{BASE, Track, VARIANTS, Variant};
use serde::{Deserialize, Serialize};

/// The version of the manifest and of the page's messages. A page, a worker and a manifest that
/// differ in it come from different builds, as happens when one of them is cached.
pub const VERSION: u32 = 5;

/// Where the manifest lies, relative to the page.
pub const MANIFEST_PATH: &str = "assets/manifest.json";

/// What a built site offers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The [`VERSION`] of the build that wrote it.
    pub version: u32,
    /// The encoders to choose from. The first is the default.
    pub encoders: Vec<SiteEncoder>,
    /// The model that finds entities and related pairs in plain text.
    pub tagger: Option<SiteTagger>,
    /// The entailment model, which names clusters and checks triples. It is only downloaded on request.
    pub checker: Option<PackedModel>,
    /// The data to choose from. The first is the default.
    pub samples: Vec<Sample>,
}

/// A file of the site.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Asset {
    /// Its path, relative to the page.
    pub path: String,
    /// Its size in bytes.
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

/// A checkpoint's files, with its weights cut down and rounded for the download.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedModel {
    /// The checkpoint's name on the hub.
    pub name: String,
    /// The checkpoint's `config.json`.
    pub config: Asset,
    /// The checkpoint's `tokenizer.json`.
    pub tokenizer: Asset,
    /// The frozen weights: one file, in parts that are small enough for any static host.
    pub weights: Vec<Asset>,
}

impl PackedModel {
    /// All of its files.
    pub fn assets(&self) -> impl Iterator<Item = &Asset> {
        [&self.config, &self.tokenizer].into_iter().chain(&self.weights)
    }
}

/// The files of the built-in model for plain text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SiteTagger {
    /// MiniLM's embeddings, in the same files that a run downloads.
    pub encoder: PackedModel,
    /// Its lower blocks, which are those of the start `domains`.
    pub start: Asset,
    /// Its upper blocks and its heads.
    pub weights: Asset,
}

impl SiteTagger {
    /// All of its files.
    pub fn assets(&self) -> impl Iterator<Item = &Asset> {
        self.encoder.assets().chain([&self.start, &self.weights])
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
    pub model: PackedModel,
    /// The trained block, counted from 1.
    pub layer: usize,
    /// The size of a token's vector.
    pub width: usize,
    /// The trained block as the hub has it.
    pub block: Asset,
    /// The trained block after pre-training, if relscope ships one for this encoder.
    pub shipped: Option<Asset>,
}

/// How much text a set of instances holds. The page estimates a run's time from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Amount {
    /// The number of instances.
    pub instances: usize,
    /// The code points of all their texts.
    pub characters: usize,
}

impl Amount {
    /// Measures `instances`.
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
    /// The amounts of the known and of the novel instances, in that order.
    pub amounts: [Amount; 2],
    /// Readable names for labels that are codes.
    pub label_names: BTreeMap<String, String>,
    /// Settings that suit it, as text for `Overrides::set`.
    pub settings: BTreeMap<String, String>,
    /// The run file of a run with its settings and the default encoder.
    pub recording: Asset,
    /// The recorded run's last weights, which place a typed sentence among its clusters. The recording that is
    /// committed in `www/demo` comes without them.
    pub weights: Option<Asset>,
    /// Files of recorded [`Track`]s, with one track for each seed. The usual run is under [`BASE`], and each
    /// [`Variant`] is under its key.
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
    pub fn assets(&self) -> impl Iterator<Item = &Asset> {
        [&self.known, &self.novel].into_iter().chain(&self.weights)
    }
}
