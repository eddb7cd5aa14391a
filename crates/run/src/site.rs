//! The playground's manifest: what the site's build offers the page.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Event, Labelling, Moment};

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
    /// Settings that suit it, as text for [`Overrides::set`](crate::Overrides::set).
    pub settings: BTreeMap<String, String>,
    /// The run file of a run with those settings and the default encoder.
    pub recording: Asset,
    /// That run's last weights, which place a typed sentence.
    pub weights: Asset,
    /// Recorded [`Track`]s, one for each seed: of that run under [`BASE`], and of each [`Variant`] under its key.
    pub tracks: BTreeMap<String, Asset>,
}

/// The key of the runs that variants are compared with.
pub const BASE: &str = "base";

/// One change to a run, to be seen beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// Its name in the link: `#compare=hard`.
    pub key: &'static str,
    /// Its name on the page.
    pub title: &'static str,
    /// What it changes, in words.
    pub about: &'static str,
    /// The same as settings.
    pub changes: &'static [(&'static str, &'static str)],
}

/// Hard labels, the paper's three ablations, its recipe, and two that are meant to fail.
pub const VARIANTS: [Variant; 7] = [
    Variant {
        key: "hard",
        title: "Hard labels",
        about: "Each sentence is trained towards its nearest centre alone, as if k-means were never wrong.",
        changes: &[("hard_labels", "true")],
    },
    Variant {
        key: "no-pretraining",
        title: "No pre-training",
        about: "The trained block starts as the encoder's makers left it, and meets the known relations only in joint training.",
        changes: &[("start", "hub"), ("pretrain_epochs", "0")],
    },
    Variant {
        key: "no-consistency",
        title: "No consistency loss",
        about: "λ is 0, so the soft labels teach nothing and only the known relations train the block.",
        changes: &[("lambda", "0")],
    },
    Variant {
        key: "no-joint",
        title: "No joint training",
        about: "After pre-training, the known relations drop out of the loss. Watch whether the block forgets them.",
        changes: &[("known_weight", "0")],
    },
    Variant {
        key: "paper",
        title: "The paper's recipe",
        about: "The equations as written: raw vectors, k-means++, α = 1, and targets that are neither averaged nor sharpened.",
        changes: &[("recipe", "paper")],
    },
    Variant {
        key: "wrong-k",
        title: "Too few clusters",
        about: "K is 3, so several relations must share each cluster. This one is meant to fail.",
        changes: &[("clusters", "3")],
    },
    Variant {
        key: "huge-rate",
        title: "A huge learning rate",
        about: "The learning rate is 0.03, which is 300 times the usual one. This one is meant to fail.",
        changes: &[("learning_rate", "0.03")],
    },
];

/// As much of a run as a comparison shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Track {
    /// The run's seed.
    pub seed: u32,
    /// The clusters after each epoch.
    pub labellings: Vec<Labelling>,
    /// The names of the first of those.
    pub names: Vec<String>,
    /// The known relations' accuracy after each epoch, if there are any.
    pub accuracy: Vec<f32>,
    /// Why the run ended early, if it did.
    pub failure: Option<String>,
}

impl Track {
    /// Takes what it needs from the run's next event.
    pub fn follow(&mut self, event: Event) {
        match event {
            Event::Labelled(labelling) => self.labellings.push(labelling),
            Event::Named(names) => self.names = names,
            Event::Traced(trace) if trace.moment >= Moment::SoftLabelled => {
                self.accuracy.extend(trace.known.and_then(|known| known.accuracy));
            }
            _ => {}
        }
    }
}
