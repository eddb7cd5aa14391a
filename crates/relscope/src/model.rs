//! Settles which encoder, block and start a job uses, and loads them.

use std::fs;

use futures::executor::block_on;
use relscope_learn::{Origin, Weights};
use relscope_model::{Block, Encoder, WeightsReader, device};
use relscope_run::{DeviceInfo, Event, Settings, Start, sha256};

use crate::{Context, Error, ModelFiles, store::MappedStore};

/// The encoder that is used when there are known relations to pre-train on.
pub const BERT_BASE: &str = "google-bert/bert-base-uncased";
/// The encoder of the shipped block and of the playground.
pub const MINILM: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// MiniLM's block 4, pre-trained on FewRel's known relations. `assets/README.md` has the command.
pub(crate) const SHIPPED: &[u8] = include_bytes!("../assets/minilm-block4.safetensors");

/// A model that is ready to run.
pub(crate) struct Model {
    pub encoder: Encoder,
    pub device: DeviceInfo,
    /// The encoder's own block.
    pub block: Block,
    pub encoder_hash: String,
    /// The pre-trained block to start from instead, and its hash.
    pub start: Option<(Weights, String)>,
}

impl Model {
    /// Loads what `settings` ask for, and fills in their encoder, layer and start.
    /// `has_known` says whether there are known relations, on which the start `auto` depends.
    pub fn load(settings: &mut Settings, has_known: bool, context: &Context) -> Result<Self, Error> {
        let open = |path: &str, bytes: &[u8]| match Weights::from_bytes(bytes) {
            Ok(weights) => Ok((weights, sha256([bytes]))),
            Err(cause) => Err(Error::Start { path: path.into(), cause }),
        };
        let mut start = match &settings.start {
            Start::Hub => None,
            Start::Auto if has_known => None,
            Start::Auto | Start::Shipped => Some(open("shipped", SHIPPED)?),
            Start::File(path) => Some(open(path, &fs::read(path).map_err(Error::reading(path.as_ref()))?)?),
        };
        let about = start.as_ref().map(|(weights, _)| &weights.about);
        let name =
            settings.encoder.get_or_insert_with(|| about.map_or(BERT_BASE, |about| &about.encoder).into()).clone();
        let layer = settings.layer.or(about.filter(|_| settings.start != Start::Auto).map(|about| about.layer));

        let selected = block_on(device::select(settings.device))?;
        let files = ModelFiles::open(&name, context)?;
        let load = || {
            let encoder = Encoder::load(files.contents(), layer, &selected.device)?;
            let block = encoder.block(&WeightsReader::new(files.contents().weights)?)?;
            Ok((encoder, block))
        };
        let (encoder, block) = load().map_err(|cause| Error::Encoder { name, cause })?;
        context.monitor.event(&Event::Device(selected.info.clone()));

        settings.layer = Some(encoder.layer);
        if settings.start == Start::Auto {
            start = start.filter(|(weights, _)| weights.about.fits(&encoder));
            settings.start = if start.is_some() { Start::Shipped } else { Start::Hub };
        }
        Ok(Self { encoder, device: selected.info, block, encoder_hash: files.contents().hash(), start })
    }

    /// The trained block's first weights.
    pub fn origin(&self) -> Origin {
        match &self.start {
            Some((weights, _)) => Origin::Pretrained(Box::new(weights.clone())),
            None => Origin::Encoder(Box::new(self.block.clone())),
        }
    }

    /// This model's store. Devices round differently, so each has its own.
    pub fn store(&self, context: &Context) -> MappedStore {
        let key = format!("{}\n{}\n{}", self.encoder_hash, self.encoder.layer, self.device.name);
        MappedStore::open(&key, self.encoder.config.hidden_size, context)
    }
}
