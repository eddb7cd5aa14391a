//! A classifier's settings, before and after they are checked.

use std::ops::Deref;

use relscope_config::{DeviceChoice, ModelSettings, Overrides, Prompt, SettingsError};
use serde::{Deserialize, Serialize};

/// The classifiers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum System {
    /// A linear layer on the pooled entities of a trained top block.
    #[default]
    Pooled,
    /// Nguyen and Grishman's CNN, over static vectors or a frozen encoder.
    Cnn,
    /// A linear layer on the first piece of a fine-tuned encoder.
    Transformer,
}

/// Whether it matters which entity is the head.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// The model is told which entity is the head.
    Given,
    /// The model sees the entities in the order of the text.
    Ignored,
}

/// What becomes of instances that are labelled as unrelated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NoRelation {
    /// They are a class that no F1 mean covers.
    Class,
    /// They are left out.
    Drop,
}

/// What becomes of instances whose relation is none of those on offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NoneOfTheAbove {
    /// They are a class like any other.
    Class,
    /// They count as unrelated.
    Merge,
    /// They are left out.
    Drop,
}

/// What becomes of test instances whose label no training instance has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UnknownLabels {
    /// They stop the run.
    Refuse,
    /// They are left out.
    Drop,
    /// They are scored, and always wrong.
    Miss,
}

/// A classifier's settings while they are being put together. [`check`](Self::check) turns them into the
/// [`ClassifierSettings`] that a run takes. `docs/classify.md` explains the defaults.
// Run files embed these settings, and a run's id is a hash of them. So a new field needs a `#[serde(default)]` that
// gives stored runs the behaviour that they had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct UncheckedClassifierSettings {
    /// The version of this format.
    pub version: u32,
    /// The system, which supplied whatever was not set.
    pub system: System,
    /// A hub name or a folder. Unset, the front end chooses.
    pub encoder: Option<String>,
    /// For the CNN: a text file of word vectors, in place of an encoder.
    pub vectors: Option<String>,
    /// The block that is read, counted from 1. Unset, `height` decides.
    pub layer: Option<usize>,
    /// If `layer` is unset: how far up the encoder that block lies, as a share of its blocks.
    pub height: f64,
    /// How many blocks are trained, from `layer` downwards as far as there are any.
    pub trained_blocks: usize,
    /// For the transformer: which of the five inputs of the paper's Appendix E.
    pub layout: usize,
    /// For the pooled system: whether markers surround the entities and stand for them.
    pub markers: bool,
    /// For the pooled system: words that follow each sentence.
    pub prompt: Option<Prompt>,
    /// For the CNN: the filters of each width.
    pub filters: usize,
    /// Where the arithmetic runs.
    pub device: DeviceChoice,
    /// The first seed.
    pub seed: u32,
    /// How many models are trained. Their seeds count up from `seed`.
    pub seeds: u32,
    /// Longer sentences are cut to this many word pieces, or words.
    pub max_pieces: usize,
    /// Passes over the training set. The last one counts.
    pub epochs: usize,
    /// Instances in a batch.
    pub batch_size: usize,
    /// Adam's largest step size.
    pub learning_rate: f64,
    /// Whether the learning rate rises over the first tenth of the steps, and then falls to 0.
    pub schedule: bool,
    /// AdamW's decoupled weight decay.
    pub weight_decay: f64,
    /// The dropout rate in the trained blocks, or before the CNN's last layer.
    pub dropout: f64,
    /// Whether each class weighs the same in the loss, however rare.
    pub balance: bool,
    /// A label mapping's name or file.
    pub mapping: Option<String>,
    /// Whether entity pairs that no relation joins become instances of no relation.
    pub identify: bool,
    /// The share of the training set's instances of no relation that is used.
    pub negative_share: f64,
    /// Whether it matters which entity is the head.
    pub direction: Direction,
    /// What becomes of instances of no relation.
    pub no_relation: NoRelation,
    /// What becomes of instances that are labelled as none of the above.
    pub none_of_the_above: NoneOfTheAbove,
    /// What becomes of test labels that training lacks.
    pub unknown_labels: UnknownLabels,
}

impl UncheckedClassifierSettings {
    const MAX_SEEDS: usize = 1000;
    const MAX_FILTERS: usize = 4096;

    /// A system's own settings.
    pub fn of(system: System) -> Self {
        let pooled = Self {
            version: ClassifierSettings::VERSION,
            system,
            encoder: None,
            vectors: None,
            layer: None,
            height: 2.0 / 3.0,
            trained_blocks: 1,
            layout: 3,
            markers: false,
            prompt: None,
            filters: 15,
            device: DeviceChoice::Auto,
            seed: 0,
            seeds: 1,
            max_pieces: 128,
            epochs: 6,
            batch_size: 32,
            learning_rate: 3e-4,
            schedule: true,
            weight_decay: 0.0,
            dropout: 0.1,
            balance: true,
            mapping: None,
            identify: false,
            negative_share: 1.0,
            direction: Direction::Given,
            no_relation: NoRelation::Class,
            none_of_the_above: NoneOfTheAbove::Class,
            unknown_labels: UnknownLabels::Refuse,
        };
        match system {
            System::Pooled => pooled,
            System::Cnn => Self {
                height: 1.0,
                epochs: 50,
                batch_size: 12,
                learning_rate: 1e-3,
                schedule: false,
                weight_decay: 0.01,
                dropout: 0.5,
                ..pooled
            },
            System::Transformer => {
                Self { layout: 5, height: 0.75, trained_blocks: 3, epochs: 4, learning_rate: 2e-4, ..pooled }
            }
        }
    }

    /// Refuses values that are out of range, and values that the chosen system would ignore.
    pub fn check(self) -> Result<ClassifierSettings, SettingsError> {
        self.check_ranges()?;
        self.check_relevance()?;
        Ok(ClassifierSettings(self))
    }

    fn check_ranges(&self) -> Result<(), SettingsError> {
        for (key, value, least) in [
            ("layer", self.layer.unwrap_or(1), 1),
            ("trained_blocks", self.trained_blocks, 1),
            ("max_pieces", self.max_pieces, 4),
            ("batch_size", self.batch_size, 1),
            ("epochs", self.epochs, 1),
        ] {
            require(value >= least, key, value, &format!("it must be at least {least}"))?;
        }
        for (key, value, most) in [
            ("layout", self.layout, 5),
            ("filters", self.filters, Self::MAX_FILTERS),
            ("seeds", self.seeds as usize, Self::MAX_SEEDS),
        ] {
            require((1..=most).contains(&value), key, value, &format!("it must be from 1 to {most}"))?;
        }
        for (key, value) in [("height", self.height), ("negative_share", self.negative_share)] {
            require(value > 0.0 && value <= 1.0, key, value, "it must be above 0 and at most 1")?;
        }
        let Self { learning_rate, dropout, weight_decay, .. } = *self;
        require(
            learning_rate.is_finite() && learning_rate > 0.0,
            "learning_rate",
            learning_rate,
            "it must be above 0",
        )?;
        require((0.0..1.0).contains(&dropout), "dropout", dropout, "it must be from 0 to below 1")?;
        require((0.0..=1.0).contains(&weight_decay), "weight_decay", weight_decay, "it must be from 0 to 1")?;
        let has_negative_class = !self.identify || self.no_relation != NoRelation::Drop;
        require(has_negative_class, "no_relation", "drop", "relation identification needs that class")
    }

    /// Refuses a change to any setting that has no effect on the chosen system.
    fn check_relevance(&self) -> Result<(), SettingsError> {
        let changed = relscope_config::differences(self, &Self::of(self.system));
        let is_changed = |key: &str| changed.iter().any(|other| other == key);
        let values = serde_json::json!(self);
        for (key, owner, rule) in [
            ("vectors", System::Cnn, "only the system cnn has that"),
            ("filters", System::Cnn, "only the system cnn has that"),
            ("layout", System::Transformer, "only the system transformer has that"),
            ("markers", System::Pooled, "only the system pooled has that. The transformer's layout 5 has markers"),
            ("prompt", System::Pooled, "only the system pooled has that"),
        ] {
            require(self.system == owner || !is_changed(key), key, &values[key], rule)?;
        }
        if self.system == System::Cnn && is_changed("trained_blocks") {
            let is_all = self.trained_blocks == ClassifierSettings::ALL_BLOCKS;
            let blocks = if is_all { "all".into() } else { self.trained_blocks.to_string() };
            return Err(SettingsError::value("trained_blocks", blocks, "the CNN's encoder is frozen"));
        }
        if self.vectors.is_some() {
            for key in ["encoder", "layer", "height"] {
                require(!is_changed(key), key, &values[key], "the CNN reads either vectors or an encoder")?;
            }
        }
        Ok(())
    }
}

fn require(holds: bool, key: &str, value: impl ToString, rule: &str) -> Result<(), SettingsError> {
    if holds { Ok(()) } else { Err(SettingsError::value(key, value, rule)) }
}

/// Everything that decides a classifier, besides its data. Every value is known to be in range.
///
/// Get one from [`UncheckedClassifierSettings::check`] or, for values given as text, from [`Self::resolve`]. Its fields
/// are read through [`Deref`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedClassifierSettings")]
pub struct ClassifierSettings(UncheckedClassifierSettings);

impl Deref for ClassifierSettings {
    type Target = UncheckedClassifierSettings;

    fn deref(&self) -> &UncheckedClassifierSettings {
        &self.0
    }
}

impl TryFrom<UncheckedClassifierSettings> for ClassifierSettings {
    type Error = SettingsError;

    fn try_from(settings: UncheckedClassifierSettings) -> Result<Self, SettingsError> {
        settings.check()
    }
}

impl ClassifierSettings {
    /// The version of the format that this build reads and writes.
    pub const VERSION: u32 = 1;
    /// The value of `trained_blocks` that trains every block. It is more than any encoder has.
    pub const ALL_BLOCKS: usize = u16::MAX as usize;

    /// A system's own settings.
    pub fn of(system: System) -> Self {
        Self(UncheckedClassifierSettings::of(system))
    }

    /// Lays `overrides` over their system's settings, and checks the result.
    pub fn resolve(overrides: &Overrides) -> Result<Self, SettingsError> {
        let system = overrides.get("system")?.unwrap_or_default();
        overrides.over(UncheckedClassifierSettings::of(system), Self::VERSION)?.check()
    }

    /// A copy of these settings that can be changed, and must then be checked again.
    pub fn to_unchecked(&self) -> UncheckedClassifierSettings {
        self.0.clone()
    }

    /// A copy of these settings with a `change`, which is checked.
    pub fn with(&self, change: impl FnOnce(&mut UncheckedClassifierSettings)) -> Result<Self, SettingsError> {
        let mut settings = self.0.clone();
        change(&mut settings);
        settings.check()
    }

    /// A copy of these settings for another device.
    pub fn with_device(&self, device: DeviceChoice) -> Self {
        Self(UncheckedClassifierSettings { device, ..self.0.clone() })
    }

    /// A copy of these settings that trains one model, with this `seed`.
    pub fn for_one_seed(&self, seed: u32) -> Self {
        Self(UncheckedClassifierSettings { seed, seeds: 1, ..self.0.clone() })
    }

    /// Each model's seed.
    pub fn each_seed(&self) -> impl Iterator<Item = u32> + use<> {
        let first = self.seed;
        (0..self.seeds).map(move |number| first.wrapping_add(number))
    }

    /// Which blocks of the encoder the classifier trains, and which tokens it reads from them.
    pub fn model(&self) -> ModelSettings {
        ModelSettings {
            height: self.height,
            trained_blocks: self.trained_blocks,
            markers: self.markers || (self.system == System::Transformer && self.layout == 5),
            prompt: self.prompt.clone(),
            ..ModelSettings::at(self.layer)
        }
    }

    /// The settings as a file that [`Overrides::from_toml`] reads back.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("settings are a flat table of scalars")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_systems_own_settings_pass_the_check_and_are_stored_flat() {
        for system in [System::Pooled, System::Cnn, System::Transformer] {
            let unchecked = UncheckedClassifierSettings::of(system);
            let stored = serde_json::to_string(&unchecked).unwrap();
            assert_eq!(serde_json::to_string(&unchecked.check().unwrap()).unwrap(), stored);
            assert_eq!(serde_json::from_str::<ClassifierSettings>(&stored).unwrap(), ClassifierSettings::of(system));
        }
    }

    #[test]
    fn a_value_out_of_range_is_refused_in_a_change_and_in_a_stored_file() {
        let settings = ClassifierSettings::of(System::Pooled);
        let refusal = settings.with(|settings| settings.dropout = 1.0).unwrap_err();
        assert_eq!(refusal.to_string(), "the setting dropout cannot be 1: it must be from 0 to below 1");
        let mut stored = serde_json::json!(settings);
        stored["batch_size"] = 0.into();
        assert!(serde_json::from_value::<ClassifierSettings>(stored).unwrap_err().to_string().contains("batch_size"));
    }
}
