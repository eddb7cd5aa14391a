//! The weights that a run starts from.

use relscope_config::sha256;
use relscope_model::{Encoder, TrainableLayers};

use crate::{CaplModel, LearnError, Weights};

/// Where the trainable layers' first weights come from.
#[derive(Clone)]
pub enum InitialWeights {
    /// The encoder's own layers.
    Encoder(Box<TrainableLayers>),
    /// Layers that relscope has trained, with their classifier and whitening.
    Pretrained(Box<Weights>),
}

impl InitialWeights {
    /// The relations of the weights' classifier, in the order of its outputs.
    pub fn classes(&self) -> &[String] {
        match self {
            Self::Encoder(_) => &[],
            Self::Pretrained(weights) => &weights.about.classes,
        }
    }

    /// The relations that the weights have learnt, whether or not they have a classifier for them.
    pub fn learnt_relations(&self) -> &[String] {
        match self {
            Self::Pretrained(weights) if weights.about.classes.is_empty() => &weights.about.whitening_classes,
            _ => self.classes(),
        }
    }

    pub(crate) fn model(&self, encoder: &Encoder) -> Result<CaplModel, LearnError> {
        match self {
            Self::Encoder(layers) => Ok(CaplModel { layers: (**layers).clone(), classifier: None, centres: None }),
            Self::Pretrained(weights) => weights.model(encoder),
        }
    }
}

/// [`InitialWeights`], together with the hash by which a run's header names them.
#[derive(Clone)]
pub struct StartingPoint {
    /// The weights.
    pub weights: InitialWeights,
    /// The hash of their file, unless they are the encoder's own.
    pub hash: Option<String>,
}

impl StartingPoint {
    /// Starts from the encoder's own `layers`.
    pub fn encoder(layers: TrainableLayers) -> Self {
        Self { weights: InitialWeights::Encoder(Box::new(layers)), hash: None }
    }

    /// Starts from the contents of a weights file that relscope wrote.
    pub fn pretrained(file: &[u8]) -> Result<Self, LearnError> {
        let weights = Weights::from_bytes(file)?;
        Ok(Self { weights: InitialWeights::Pretrained(Box::new(weights)), hash: Some(sha256([file])) })
    }

    /// The pre-trained weights, unless this is the encoder's own start.
    pub fn pretrained_weights(&self) -> Option<&Weights> {
        match &self.weights {
            InitialWeights::Encoder(_) => None,
            InitialWeights::Pretrained(weights) => Some(weights),
        }
    }
}
