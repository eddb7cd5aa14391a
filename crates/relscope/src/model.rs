//! Settles which encoder, block and start a job uses, and loads them.

use std::fs;

use futures::executor::block_on;
use relscope_corpus::{Instance, Split};
use relscope_learn::{Encoding, Origin, Weights};
use relscope_model::{Encoder, MemoryStore, ModelError, Pieces, Top, WeightsReader, device};
use relscope_run::{
    DeviceChoice, DeviceInfo, Event, Header, Kind, Phase, Settings, SettingsError, Shape, Start, sha256,
};
use relscope_stats::Matrix;

use crate::{Context, Error, ModelFiles, store::MappedStore};

/// The encoder that is used when there are known relations to pre-train on.
pub const BERT_BASE: &str = "google-bert/bert-base-uncased";
/// The encoder of the shipped block and of the playground.
pub const MINILM: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// MiniLM's block 4, pre-trained on FewRel's known relations. `assets/README.md` has the command.
pub(crate) const SHIPPED: &[u8] = include_bytes!("../assets/minilm-block4.safetensors");

/// How many instances [`Model::each_chunk`] holds the states of at once.
const CHUNK: usize = 512;

/// What may differ when a finished run's model is loaded again. Unset, each is as in the run.
#[derive(Clone, Debug, Default)]
pub struct Reload {
    /// Where the same encoder is now.
    pub encoder: Option<String>,
    /// Where the same word vectors are now, for a CNN that was trained on some.
    pub vectors: Option<String>,
    /// Where to run.
    pub device: Option<DeviceChoice>,
}

/// A model that is ready to run.
pub(crate) struct Model {
    pub encoder: Encoder,
    pub device: DeviceInfo,
    /// The encoder's own block.
    pub block: Top,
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
            // The shipped block has not learnt to read a prompt.
            Start::Auto if has_known || settings.shape().prompt.is_some() => None,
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
            let encoder = Encoder::load(files.contents(), Shape { layer, ..settings.shape() }, &selected.device)?;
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

    /// Loads the encoder that a finished run's `weights` belong on.
    pub fn reload(settings: &Settings, weights: &Weights, reload: &Reload, context: &Context) -> Result<Self, Error> {
        if let Some(vectors) = &reload.vectors {
            return Err(SettingsError::value("vectors", vectors, "only a classifier's CNN reads those").into());
        }
        let mut settings = settings.clone();
        settings.encoder = reload.encoder.clone().or(settings.encoder);
        (settings.start, settings.device) = (Start::Hub, reload.device.unwrap_or(settings.device));
        let model = Self::load(&mut settings, true, context)?;
        let other =
            || Error::OtherEncoder { given: settings.encoder.unwrap_or_default(), own: weights.about.encoder.clone() };
        weights.about.fits(&model.encoder).then_some(model).ok_or_else(other)
    }

    /// Passes `instances` to `take` a chunk at a time, with their relation vectors under each of `blocks`.
    pub fn each_chunk<const BLOCKS: usize>(
        &self,
        blocks: [&Top; BLOCKS],
        instances: &[&Instance],
        settings: &Settings,
        context: &Context,
        mut take: impl FnMut(&[&Instance], &[Matrix; BLOCKS]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let encode = |instance: &&Instance| self.encoder.tokenizer.encode(&instance.unlabelled(), settings.max_pieces);
        let pieces: Vec<Pieces> = instances.iter().map(encode).collect::<Result<_, _>>()?;
        Pieces::cut_note(&pieces).into_iter().for_each(|note| context.note(note));
        for (number, (instances, chunk)) in instances.chunks(CHUNK).zip(pieces.chunks(CHUNK)).enumerate() {
            context.progress(Phase::Encoding, number * CHUNK, pieces.len());
            context.check_stop()?;
            let mut store = MemoryStore::default();
            let mut encoding = Encoding::new(&self.encoder, &mut store);
            block_on(encoding.fill(chunk, &mut Vec::new()))?;
            let mut vectors = blocks.map(|_| Matrix::zeros(0, 0));
            for (vectors, block) in vectors.iter_mut().zip(blocks) {
                *vectors = block_on(encoding.vectors(block, &Vec::from_iter(chunk), &mut Vec::new()))?;
            }
            if !vectors.iter().all(Matrix::is_finite) {
                return Err(ModelError::NotFinite.into());
            }
            take(instances, &vectors)?;
        }
        context.progress(Phase::Encoding, pieces.len(), pieces.len());
        Ok(())
    }

    /// The relations that the start was pre-trained on.
    pub fn learnt(&self) -> impl Iterator<Item = &str> {
        self.start.iter().flat_map(|(weights, _)| &weights.about.classes).map(String::as_str)
    }

    /// The header of a run of this model on `split`.
    pub fn header(&self, settings: Settings, split: &Split, entity_model: &str) -> Header {
        let (is_typed, start) =
            (settings.recipe.about().kind == Kind::Typed, self.start.as_ref().map(|(_, hash)| hash.clone()));
        let mut header = Header::new(self.device.clone(), settings, split, self.encoder_hash.clone(), start);
        header.hashes.entity_model = is_typed.then(|| entity_model.into());
        header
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
        let key = format!("{}\n{}\n{}", self.encoder_hash, self.encoder.trained.start, self.device.name);
        MappedStore::open(&key, self.encoder.config.hidden_size, context)
    }
}
