//! The one settings type, its recipes and its checks.

mod clusters;
mod overrides;
mod recipes;
mod shape;

pub use clusters::Clusters;
pub use overrides::Overrides;
pub use recipes::{About, Kind, Recipe};
use serde::{Deserialize, Serialize};
pub use shape::{Pooling, Prompt, PromptPart, Shape};

/// A run cannot be stopped while it clusters, so that is never repeated more often than this.
const MAX_REPEATS: usize = 1000;

/// Where the arithmetic should run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    /// A real GPU if one passes its check, and otherwise the CPU.
    Auto,
    /// Any adapter, even a software one. It is an error if there is none.
    Gpu,
    /// The CPU.
    Cpu,
}

/// How the first epoch finds its centres. Later epochs start from the last assignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FirstCentres {
    /// k-means from the means of Ward's clusters.
    Ward,
    /// The best of several runs of k-means++.
    Kmeans,
}

/// Where the trained block's first weights come from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Start {
    /// The encoder's own weights if there are known relations to pre-train on, else the shipped block.
    Auto,
    /// The encoder's own weights.
    Hub,
    /// MiniLM's block 4, pre-trained on FewRel's 64 known relations.
    Shipped,
    /// A weights file that relscope wrote.
    #[serde(untagged)]
    File(String),
}

/// Everything that decides a run, besides its data. `docs/settings.md` explains the defaults.
///
/// Get one from [`Overrides::resolve`], which checks every value.
///
/// Run files embed this. So a field that is added needs a `#[serde(default)]` which keeps the
/// behaviour that stored runs had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The version of this format.
    pub version: u32,
    /// The recipe that supplied whatever was not set.
    pub recipe: Recipe,
    /// A hub name or a folder. Unset, the front end chooses.
    pub encoder: Option<String>,
    /// The block that is trained and read, counted from 1. Unset, `height` decides.
    pub layer: Option<usize>,
    /// How far up the encoder that block lies, as a share of its blocks.
    #[serde(default = "height")]
    pub height: f64,
    /// How many blocks are trained: that one and those below it, as far as there are any.
    #[serde(default = "one_block")]
    pub trained_blocks: usize,
    /// How an entity's tokens become one vector.
    #[serde(default)]
    pub pooling: Pooling,
    /// Whether markers surround the entities and stand for them.
    #[serde(default)]
    pub markers: bool,
    /// Words that follow each sentence.
    #[serde(default)]
    pub prompt: Option<Prompt>,
    /// The trained block's first weights.
    pub start: Start,
    /// Where the arithmetic runs.
    pub device: DeviceChoice,
    /// Seeds every random choice.
    pub seed: u32,
    /// K, the number of novel relations to find. Unset, it is a data set's own, or else estimated.
    pub clusters: Option<Clusters>,
    /// How much the estimate of K charges for more clusters. More gives fewer, broader clusters.
    #[serde(default = "cluster_penalty")]
    pub cluster_penalty: f64,
    /// Longer sentences are cut to this many word pieces, the two special ones included.
    pub max_pieces: usize,
    /// Uses at most this many instances of each known relation.
    pub known_per_relation: Option<usize>,
    /// Uses at most this many pool instances of each novel relation, to scale a benchmark down.
    pub pool_per_relation: Option<usize>,
    /// How many novel instances are held out for the test. Unset, the data set's protocol decides.
    pub test_size: Option<usize>,
    /// Instances in a batch. A joint step takes one known and one novel batch.
    pub batch_size: usize,
    /// Adam's step size.
    pub learning_rate: f64,
    /// The dropout rate in the trained block, which makes the two views.
    pub dropout: f64,
    /// Passes over the known instances before pseudo-labelling (eq. 1).
    pub pretrain_epochs: usize,
    /// Passes over the pool in joint training (eq. 6).
    pub epochs: usize,
    /// λ, the consistency loss's weight at the top of the ramp.
    pub lambda: f64,
    /// T, the epoch at which the ramp reaches λ.
    pub ramp_epochs: usize,
    /// α, the Student-t's degrees of freedom (eq. 2).
    pub alpha: f64,
    /// Centres and targets are recomputed after this many epochs.
    pub refresh_epochs: usize,
    /// Whether the centres take gradient steps between refreshes.
    pub train_centres: bool,
    /// How the first centres are found.
    pub first_centres: FirstCentres,
    /// How many times k-means++ is run for the first centres.
    pub restarts: usize,
    /// Whether to cluster in the whitened, reduced and normalised space.
    pub whiten: bool,
    /// The dimensions of that space.
    pub components: usize,
    /// The length of every vector in that space.
    pub length: f64,
    /// How many times that space is whitened again by the pool's own clusters, at each labelling.
    #[serde(default)]
    pub refits: usize,
    /// Whether the clusters are made to be of one size.
    #[serde(default)]
    pub balance: bool,
    /// Targets are averaged over this many nearest instances. 1 leaves them as they are.
    pub neighbours: usize,
    /// Whether targets are squared and renormalised.
    pub sharpen: bool,
    /// Without known instances, the weight of the block's squared distance from its start.
    pub anchor: f64,
    /// The weight of the pinned instances' cross-entropy, when a corrected run is trained further.
    #[serde(default = "one")]
    pub pin_weight: f64,
    /// The weight of eq. 1 in joint training.
    #[serde(default = "one")]
    pub known_weight: f64,
    /// Whether each target gives everything to the nearest centre.
    #[serde(default)]
    pub hard_labels: bool,
    /// How many of the two dropout views are held to the targets: eq. 3's first two terms.
    #[serde(default = "both_views")]
    pub target_views: usize,
    /// Whether the views are held to each other: eq. 3's third term.
    #[serde(default = "yes")]
    pub match_views: bool,
    /// The map shows at most this many instances of the pool.
    #[serde(default = "map_points")]
    pub map_points: usize,
    /// Whether the run also reports the numbers that the playground teaches with.
    #[serde(default)]
    pub explain: bool,
}

/// From `relscope calibrate fewrel`: see `docs/results.md`.
fn cluster_penalty() -> f64 {
    0.065
}

fn one() -> f64 {
    1.0
}

fn height() -> f64 {
    2.0 / 3.0
}

fn one_block() -> usize {
    1
}

fn both_views() -> usize {
    2
}

fn yes() -> bool {
    true
}

fn map_points() -> usize {
    2000
}

/// Why settings were refused. Each message names the setting and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    /// A settings file is not TOML.
    #[error("it is not valid TOML: {0}")]
    Toml(String),
    /// There is no such setting.
    #[error("there is no setting {key:?}. The settings are: {known}")]
    Unknown {
        /// What was asked for.
        key: String,
        /// Every setting's name.
        known: String,
    },
    /// A value has the wrong type or is out of range.
    #[error("the setting {key} cannot be {value}: {rule}")]
    Value {
        /// The setting's name.
        key: String,
        /// The value that was given.
        value: String,
        /// What it has to be.
        rule: String,
    },
    /// K is above the number of instances.
    #[error(
        "asked for {clusters} clusters, but there are only {instances} instances to cluster. Lower -k, or add instances"
    )]
    TooManyClusters {
        /// K.
        clusters: usize,
        /// The size of the pool.
        instances: usize,
    },
}

impl SettingsError {
    /// The setting `key` cannot be `value`, by this `rule`.
    pub fn value(key: &str, value: impl ToString, rule: impl Into<String>) -> Self {
        Self::Value { key: key.into(), value: value.to_string(), rule: rule.into() }
    }
}

impl Settings {
    /// The version of the settings format that this build reads and writes.
    pub const VERSION: u32 = 1;

    /// The paper's settings, from which the recipes start.
    fn paper() -> Self {
        Self {
            version: Self::VERSION,
            recipe: Recipe::Paper,
            encoder: None,
            layer: None,
            height: height(),
            trained_blocks: one_block(),
            pooling: Pooling::Mean,
            markers: false,
            prompt: None,
            start: Start::Auto,
            device: DeviceChoice::Auto,
            seed: 0,
            clusters: None,
            cluster_penalty: cluster_penalty(),
            max_pieces: 128,
            known_per_relation: None,
            pool_per_relation: None,
            test_size: None,
            batch_size: 128,
            learning_rate: 1e-4,
            dropout: 0.1,
            pretrain_epochs: 4,
            epochs: 5,
            lambda: 1.0,
            ramp_epochs: 4,
            alpha: 1.0,
            refresh_epochs: 1,
            train_centres: false,
            first_centres: FirstCentres::Kmeans,
            restarts: 10,
            whiten: false,
            components: 32,
            length: 4.0,
            refits: 0,
            balance: false,
            neighbours: 1,
            sharpen: false,
            anchor: 0.1,
            pin_weight: one(),
            known_weight: one(),
            hard_labels: false,
            target_views: both_views(),
            match_views: yes(),
            map_points: map_points(),
            explain: false,
        }
    }

    /// K, once it is known to fit a pool of this size. `None` if it is to be estimated.
    pub fn clusters_for(&self, pool_size: usize) -> Result<Option<usize>, SettingsError> {
        match self.clusters.and_then(Clusters::count) {
            Some(clusters) if clusters > pool_size => {
                Err(SettingsError::TooManyClusters { clusters, instances: pool_size })
            }
            clusters => Ok(clusters),
        }
    }

    /// The sum of those of eq. 3's three `terms` that training uses.
    pub fn consistency<T: std::ops::Add<Output = T>>(&self, terms: [T; 3]) -> Option<T> {
        let used = terms.into_iter().zip([self.target_views > 0, self.target_views > 1, self.match_views]);
        used.filter_map(|(term, used)| used.then_some(term)).reduce(|sum, term| sum + term)
    }

    /// Whether known instances would change the clusters.
    pub fn uses_known(&self) -> bool {
        match self.recipe.about().kind {
            Kind::Capl => self.pretrain_epochs > 0 || self.epochs > 0 || self.whiten,
            Kind::Supervised => true,
            Kind::Unsupervised | Kind::Typed => false,
        }
    }

    /// Those that decide what pre-training gives, besides the encoder and the known instances.
    pub fn pretraining(&self) -> impl Serialize {
        (self.seed, self.max_pieces, self.batch_size, self.learning_rate, self.dropout, self.pretrain_epochs)
    }

    /// The run's random numbers for one `purpose`.
    pub fn rng(&self, purpose: &str) -> relscope_stats::Rng {
        relscope_stats::Rng::new(self.seed.into(), purpose)
    }

    /// The settings as a file that [`Overrides::from_toml`] reads back.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("settings are a flat table of scalars")
    }

    /// Refuses values that are out of range.
    pub fn check(&self) -> Result<(), SettingsError> {
        let require = |holds: bool, key: &str, value: &dyn ToString, rule: &str| {
            holds.then_some(()).ok_or_else(|| SettingsError::value(key, value.to_string(), rule))
        };
        for (key, value, least) in [
            ("layer", self.layer, 1),
            ("trained_blocks", Some(self.trained_blocks), 1),
            ("clusters", self.clusters.and_then(Clusters::count), 1),
            ("max_pieces", Some(self.max_pieces), 4),
            ("known_per_relation", self.known_per_relation, 1),
            ("pool_per_relation", self.pool_per_relation, 1),
            ("batch_size", Some(self.batch_size), 1),
            ("ramp_epochs", Some(self.ramp_epochs), 1),
            ("refresh_epochs", Some(self.refresh_epochs), 1),
            ("restarts", Some(self.restarts), 1),
            ("components", Some(self.components), 2),
            ("neighbours", Some(self.neighbours), 1),
            ("map_points", Some(self.map_points), 1),
        ] {
            let value = value.unwrap_or(least);
            require(value >= least, key, &value, &format!("it must be at least {least}"))?;
        }
        let rate = self.learning_rate;
        require(rate.is_finite() && rate > 0.0, "learning_rate", &rate, "it must be above 0")?;
        for (key, value) in [("alpha", self.alpha), ("length", self.length)] {
            require((1e-3..=1e4).contains(&value), key, &value, "it must be from 0.001 to 10000")?;
        }
        for (key, value) in [
            ("lambda", self.lambda),
            ("anchor", self.anchor),
            ("pin_weight", self.pin_weight),
            ("known_weight", self.known_weight),
        ] {
            require(value.is_finite() && value >= 0.0, key, &value, "it must be 0 or more")?;
        }
        require(self.height > 0.0 && self.height <= 1.0, "height", &self.height, "it must be above 0 and at most 1")?;
        require(self.target_views <= 2, "target_views", &self.target_views, "it must be 0, 1 or 2")?;
        for (key, value) in [("restarts", self.restarts), ("refits", self.refits), ("neighbours", self.neighbours)] {
            require(value <= MAX_REPEATS, key, &value, &format!("it must be at most {MAX_REPEATS}"))?;
        }
        if self.recipe.about().kind != Kind::Capl {
            let only = format!("only CaPL has that, and not {}", self.recipe.name());
            require(matches!(self.start, Start::Auto | Start::Hub), "start", &"pre-trained", &only)?;
            require(!self.explain, "explain", &true, &only)?;
        }
        let penalty = self.cluster_penalty;
        require((-1.0..=1.0).contains(&penalty), "cluster_penalty", &penalty, "it must be from -1 to 1")?;
        require((0.0..1.0).contains(&self.dropout), "dropout", &self.dropout, "it must be from 0 to below 1")
    }
}
