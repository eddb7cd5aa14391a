//! The settings of a run, before and after they are checked.

use std::ops::Deref;

use relscope_stats::Rng;
use serde::{Deserialize, Serialize};

use crate::{
    CaplSettings, ClusteringSettings, Clusters, DataSettings, DeviceChoice, LossSettings, ModelSettings, Recipe,
    RecipeKind, SettingsError, TrainingSettings,
};

/// Where the trained block's first weights come from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Start {
    /// The encoder's own weights if there are known relations to pre-train on, else the built-in start that fits.
    Auto,
    /// The encoder's own weights.
    Hub,
    /// MiniLM's block 4, pre-trained on FewRel's 64 known relations.
    Shipped,
    /// MiniLM's first four blocks, pre-trained on the relations of many domains.
    Domains,
    /// Block 8 of the multilingual MiniLM, pre-trained on the same relations.
    Multilingual,
    /// A weights file that relscope wrote.
    #[serde(untagged)]
    File(String),
}

/// Settings that are still being put together. [`check`](Self::check) turns them into the [`Settings`] that a run takes.
///
/// ```
/// use relscope_config::{Clusters, Recipe};
///
/// let mut settings = Recipe::Default.settings();
/// settings.clusters = Some(Clusters::Count(8));
/// settings.training.epochs = 2;
/// let settings = settings.check()?;
/// # Ok::<(), relscope_config::SettingsError>(())
/// ```
///
/// In files, flags and links the groups are flattened, so that `training.epochs` is the key `epochs`.
/// `docs/settings.md` explains the defaults.
// Run files embed these settings, and a run's id is a hash of them. So the fields keep their order, and a new field
// needs a `#[serde(default)]` that gives stored runs the behaviour that they had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct UncheckedSettings {
    /// The version of this format.
    pub version: u32,
    /// The recipe that supplied whatever was not set.
    pub recipe: Recipe,
    /// A hub name or a folder. Unset, the front end chooses.
    pub encoder: Option<String>,
    /// Which blocks of the encoder are trained, and which tokens are read from them.
    #[serde(flatten)]
    pub model: ModelSettings,
    /// The trained block's first weights.
    pub start: Start,
    /// Where the arithmetic runs.
    pub device: DeviceChoice,
    /// Seeds every random choice.
    pub seed: u32,
    /// K, the number of novel relations to find. Unset, it is a data set's own, or else estimated.
    pub clusters: Option<Clusters>,
    /// How much the estimate of K charges for more clusters. More gives fewer, broader clusters.
    #[serde(default = "default_cluster_penalty")]
    pub cluster_penalty: f64,
    /// How much of the data a run uses.
    #[serde(flatten)]
    pub data: DataSettings,
    /// The optimiser, and how long it runs.
    #[serde(flatten)]
    pub training: TrainingSettings,
    /// The constants of CaPL's equations, and how often its pseudo-labels are renewed.
    #[serde(flatten)]
    pub capl: CaplSettings,
    /// The space in which the pool is clustered, and how its centres are found.
    #[serde(flatten)]
    pub clustering: ClusteringSettings,
    /// The targets of joint training, and the terms of its loss.
    #[serde(flatten)]
    pub loss: LossSettings,
    /// The map shows at most this many instances of the pool.
    #[serde(default = "default_map_points")]
    pub map_points: usize,
    /// Whether the run also reports the numbers that the playground teaches with.
    #[serde(default)]
    pub explain: bool,
}

/// This value comes from `relscope calibrate fewrel`, as `docs/results.md` describes.
const fn default_cluster_penalty() -> f64 {
    0.065
}

const fn default_map_points() -> usize {
    2000
}

impl UncheckedSettings {
    /// The paper's settings, from which the recipes start.
    pub(crate) const PAPER: Self = Self {
        version: Settings::VERSION,
        recipe: Recipe::Paper,
        encoder: None,
        model: ModelSettings::PAPER,
        start: Start::Auto,
        device: DeviceChoice::Auto,
        seed: 0,
        clusters: None,
        cluster_penalty: default_cluster_penalty(),
        data: DataSettings::PAPER,
        training: TrainingSettings::PAPER,
        capl: CaplSettings::PAPER,
        clustering: ClusteringSettings::PAPER,
        loss: LossSettings::PAPER,
        map_points: default_map_points(),
        explain: false,
    };

    /// Refuses any value that is out of its range.
    pub fn check(self) -> Result<Settings, SettingsError> {
        crate::ranges::check(&self)?;
        Ok(Settings(self))
    }
}

/// Everything that decides a run, besides its data. Every value is known to be in range.
///
/// Get one from [`UncheckedSettings::check`] or, for values given as text, from
/// [`Overrides::resolve`](crate::Overrides::resolve). Its fields are read through [`Deref`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedSettings")]
pub struct Settings(UncheckedSettings);

impl Default for Settings {
    fn default() -> Self {
        Self::of(Recipe::Default)
    }
}

impl Deref for Settings {
    type Target = UncheckedSettings;

    fn deref(&self) -> &UncheckedSettings {
        &self.0
    }
}

impl TryFrom<UncheckedSettings> for Settings {
    type Error = SettingsError;

    fn try_from(settings: UncheckedSettings) -> Result<Self, SettingsError> {
        settings.check()
    }
}

impl Settings {
    /// The version of the settings format that this build reads and writes.
    pub const VERSION: u32 = 1;

    /// A recipe's own settings.
    pub fn of(recipe: Recipe) -> Self {
        Self(recipe.settings())
    }

    /// A copy of these settings that can be changed, and must then be checked again.
    pub fn to_unchecked(&self) -> UncheckedSettings {
        self.0.clone()
    }

    /// A copy of these settings with a `change`, which is checked.
    pub fn with(&self, change: impl FnOnce(&mut UncheckedSettings)) -> Result<Self, SettingsError> {
        let mut settings = self.0.clone();
        change(&mut settings);
        settings.check()
    }

    /// The model of a run that starts from the encoder's own weights, which say nothing on what to read.
    ///
    /// Under the start `auto` the recipe then decides whether to read the wording too. A run's saved settings name
    /// their start, so they go on meaning what they did when they were saved.
    pub fn model_without_pretrained(&self) -> ModelSettings {
        let mut model = self.model.clone();
        if self.start == Start::Auto && matches!(self.recipe, Recipe::Default | Recipe::Best | Recipe::Large) {
            model.between.get_or_insert(true);
            if self.recipe == Recipe::Best {
                model.blanked.get_or_insert(true);
            }
        }
        model
    }

    /// A copy of these settings for another device.
    pub fn with_device(&self, device: DeviceChoice) -> Self {
        Self(UncheckedSettings { device, ..self.0.clone() })
    }

    /// A copy of these settings with another number of epochs of joint training.
    pub fn with_epochs(&self, epochs: usize) -> Self {
        let mut settings = self.0.clone();
        settings.training.epochs = epochs;
        Self(settings)
    }

    /// A copy of these settings with another seed.
    pub fn with_seed(&self, seed: u32) -> Self {
        Self(UncheckedSettings { seed, ..self.0.clone() })
    }

    /// A copy of these settings with another encoder, given by its hub name or folder.
    pub fn with_encoder(&self, encoder: impl Into<String>) -> Self {
        Self(UncheckedSettings { encoder: Some(encoder.into()), ..self.0.clone() })
    }

    /// The settings without the names by which the encoder, the first weights and the device were asked for.
    /// Two runs are compared by this, together with what those names turned out to mean.
    pub fn without_names(&self) -> Self {
        Self(UncheckedSettings { encoder: None, start: Start::Auto, device: DeviceChoice::Auto, ..self.0.clone() })
    }

    /// K, once it is known to fit a pool of this size. It is `None` if K is to be estimated.
    pub fn clusters_for(&self, pool_size: usize) -> Result<Option<usize>, SettingsError> {
        match self.clusters.and_then(Clusters::count) {
            Some(clusters) if clusters > pool_size => {
                Err(SettingsError::TooManyClusters { clusters, instances: pool_size })
            }
            clusters => Ok(clusters),
        }
    }

    /// The sum of eq. 3's three `terms`, less any that training leaves out.
    pub fn consistency(&self, terms: [f32; 3]) -> Option<f32> {
        self.loss.used_divergences(terms).reduce(|sum, term| sum + term)
    }

    /// Whether known instances would change the clusters.
    pub fn uses_known(&self) -> bool {
        match self.recipe.info().kind {
            RecipeKind::Capl => self.training.pretrain_epochs > 0 || self.training.epochs > 0 || self.clustering.whiten,
            RecipeKind::Supervised => true,
            RecipeKind::Unsupervised | RecipeKind::Typed => false,
        }
    }

    /// The settings that decide what pre-training gives, for use in a cache key beside the encoder and the known instances.
    pub fn pretraining(&self) -> impl Serialize {
        (
            self.seed,
            self.data.max_pieces,
            self.training.batch_size,
            self.training.learning_rate,
            self.training.dropout,
            self.training.pretrain_epochs,
        )
    }

    /// The run's stream of random numbers for one `purpose`. The purpose is part of the seed, so rewording it changes
    /// every result.
    pub fn rng(&self, purpose: &str) -> Rng {
        Rng::new(self.seed.into(), purpose)
    }

    /// The settings as a file that [`Overrides::from_toml`](crate::Overrides::from_toml) reads back.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("settings are a flat table of scalars")
    }
}
