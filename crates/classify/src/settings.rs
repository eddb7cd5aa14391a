use relscope_config::{DeviceChoice, ModelSettings, Overrides, Prompt, Recipe, SettingsError, Start};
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
    /// The model is told.
    Given,
    /// It sees the entities in the order of the text.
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

/// Everything that decides a classifier, besides its data. `docs/classify.md` explains the defaults.
///
/// Run files embed this. So a field that is added needs a `#[serde(default)]` which keeps the
/// behaviour that stored runs had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ClassifierSettings {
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
    /// How far up the encoder that block lies, as a share of its blocks.
    pub height: f64,
    /// How many blocks are trained: that one and those below it, as far as there are any.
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
    /// How many models are trained, with seeds that count up from that.
    pub seeds: u32,
    /// Longer sentences are cut to this many word pieces, or words.
    pub max_pieces: usize,
    /// Passes over the training set. The last one counts.
    pub epochs: usize,
    /// Instances in a batch.
    pub batch_size: usize,
    /// Adam's largest step size.
    pub learning_rate: f64,
    /// Whether that rises over the first tenth of the steps, and then falls to 0.
    pub schedule: bool,
    /// As in AdamW.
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
    /// What becomes of those of none of the above.
    pub none_of_the_above: NoneOfTheAbove,
    /// What becomes of test labels that training lacks.
    pub unknown_labels: UnknownLabels,
}

impl ClassifierSettings {
    /// The version of the format that this build reads and writes.
    pub const VERSION: u32 = 1;
    /// As `trained_blocks`, more than any encoder has.
    pub const ALL_BLOCKS: usize = u16::MAX as usize;
    const MAX_SEEDS: u32 = 1000;
    const MAX_FILTERS: usize = 4096;

    /// A system's own settings.
    pub fn of(system: System) -> Self {
        let pooled = Self {
            version: Self::VERSION,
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

    /// Lays `overrides` over their system's settings, and checks the result.
    pub fn resolve(overrides: &Overrides) -> Result<Self, SettingsError> {
        let settings = overrides.over(Self::of(overrides.get("system")?.unwrap_or_default()), Self::VERSION)?;
        settings.check()?;
        Ok(settings)
    }

    /// Each model's seed.
    pub fn each_seed(&self) -> impl Iterator<Item = u32> + use<> {
        let first = self.seed;
        (0..self.seeds).map(move |number| first.wrapping_add(number))
    }

    /// The settings of a discovery that loads the same encoder, and shares its store.
    pub fn for_encoder(&self) -> Result<relscope_config::Settings, SettingsError> {
        let mut settings = Recipe::Paper.settings();
        settings.encoder = self.encoder.clone();
        settings.model = ModelSettings {
            layer: self.layer,
            height: self.height,
            trained_blocks: self.trained_blocks,
            markers: self.markers || (self.system == System::Transformer && self.layout == 5),
            prompt: self.prompt.clone(),
            ..settings.model
        };
        settings.start = Start::Hub;
        settings.device = self.device;
        settings.data.max_pieces = self.max_pieces;
        settings.training.batch_size = self.batch_size;
        settings.training.learning_rate = self.learning_rate;
        settings.training.dropout = self.dropout;
        settings.check()
    }

    /// The settings as a file that `--settings` reads back.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("settings are a flat table of scalars")
    }

    /// Refuses values that are out of range, and those that the system would pass over.
    pub fn check(&self) -> Result<(), SettingsError> {
        self.for_encoder()?;
        let require = |holds: bool, key: &str, value: &dyn ToString, rule: &str| {
            holds.then_some(()).ok_or_else(|| SettingsError::value(key, value.to_string(), rule))
        };
        for (key, value, most) in [
            ("layout", self.layout, 5),
            ("filters", self.filters, Self::MAX_FILTERS),
            ("seeds", self.seeds as usize, Self::MAX_SEEDS as usize),
        ] {
            require((1..=most).contains(&value), key, &value, &format!("it must be from 1 to {most}"))?;
        }
        require(self.epochs > 0, "epochs", &0, "it must be at least 1")?;
        let (decay, share) = (self.weight_decay, self.negative_share);
        require((0.0..=1.0).contains(&decay), "weight_decay", &decay, "it must be from 0 to 1")?;
        require(share > 0.0 && share <= 1.0, "negative_share", &share, "it must be above 0 and at most 1")?;
        let drops = self.no_relation == NoRelation::Drop;
        require(!(self.identify && drops), "no_relation", &"drop", "relation identification needs that class")?;

        let owners = [
            ("vectors", System::Cnn, "only the system cnn has that"),
            ("filters", System::Cnn, "only the system cnn has that"),
            ("layout", System::Transformer, "only the system transformer has that"),
            ("markers", System::Pooled, "only the system pooled has that. The transformer's layout 5 has markers"),
            ("prompt", System::Pooled, "only the system pooled has that"),
        ];
        let (changed, values) = (relscope_config::differences(self, &Self::of(self.system)), serde_json::json!(self));
        let is_changed = |key: &str| changed.iter().any(|other| other == key);
        for (key, owner, rule) in owners {
            require(self.system == owner || !is_changed(key), key, &values[key], rule)?;
        }
        let trains = self.system != System::Cnn || !is_changed("trained_blocks");
        let blocks =
            if self.trained_blocks == Self::ALL_BLOCKS { "all".into() } else { self.trained_blocks.to_string() };
        require(trains, "trained_blocks", &blocks, "the CNN's encoder is frozen")?;
        ["encoder", "layer", "height"].into_iter().try_for_each(|key| {
            require(
                self.vectors.is_none() || !is_changed(key),
                key,
                &values[key],
                "the CNN reads either vectors or an encoder",
            )
        })
    }
}
