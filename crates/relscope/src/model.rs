//! Settles which encoder, block and start a job uses, and loads them.

use std::{fs, path::Path, sync::Arc};

use futures::executor::block_on;
use relscope_config::{DeviceChoice, ModelSettings, RecipeKind, Settings, SettingsError, Start, sha256};
use relscope_corpus::Instance;
use relscope_learn::{CachedEncoder, InitialWeights, Weights};
use relscope_model::{
    Encoder, MemoryCache, ModelError, TokenizedInstance, TrainableLayers, WeightsReader,
    device::{self, Selected},
};
use relscope_run::{Event, Header, Phase, Split};
use relscope_stats::Matrix;

use crate::{
    Context, Error, ModelFiles, StoredRun, error::LoadError, fallback::OnDevice, store::MappedCache, whereabouts,
};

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
    pub device: Selected,
    /// The encoder's own block.
    pub block: TrainableLayers,
    pub encoder_hash: String,
    /// The pre-trained block to start from instead, and its hash.
    pub start: Option<(Weights, String)>,
    /// What the encoder was loaded from, in case it has to move to another device.
    files: Arc<ModelFiles>,
}

impl OnDevice for Model {
    fn selected(&self) -> &Selected {
        &self.device
    }

    fn moved_to(&self, device: Selected) -> Result<Self, Error> {
        let (mut encoder, block) = upload(&self.files, self.encoder.settings.clone(), &device)?;
        encoder.path.clone_from(&self.encoder.path);
        let (encoder_hash, start, files) = (self.encoder_hash.clone(), self.start.clone(), self.files.clone());
        Ok(Self { encoder, device, block, encoder_hash, start, files })
    }
}

/// Puts the encoder in `files` on a device, with its own block.
fn upload(
    files: &ModelFiles,
    shape: ModelSettings,
    device: &Selected,
) -> Result<(Encoder, TrainableLayers), ModelError> {
    let encoder = Encoder::load(files.contents(), shape, &device.device)?;
    let block = encoder.load_layers(&WeightsReader::new(files.contents().weights)?)?;
    Ok((encoder, block))
}

impl Model {
    /// Loads what `settings` ask for, and fills in their encoder, layer and start.
    /// `has_known` says whether there are known relations, on which the start `auto` depends.
    pub fn load(checked: &mut Settings, has_known: bool, context: &Context) -> Result<Self, Error> {
        let mut settings = checked.to_unchecked();
        let open = |path: &str, bytes: &[u8]| match Weights::from_bytes(bytes) {
            Ok(weights) => Ok((weights, sha256([bytes]))),
            Err(cause) => Err(LoadError::Start { path: path.into(), cause }),
        };
        let mut start = match &settings.start {
            Start::Hub => None,
            // The shipped block has not learnt to read a prompt.
            Start::Auto if has_known || settings.model.active_prompt().is_some() => None,
            Start::Auto | Start::Shipped => Some(open("shipped", SHIPPED)?),
            Start::File(path) => Some(open(path, &fs::read(path).map_err(Error::reading(path.as_ref()))?)?),
        };
        let about = start.as_ref().map(|(weights, _)| &weights.about);
        let name = match (&settings.encoder, about, &settings.start) {
            (Some(given), ..) => given.clone(),
            (None, Some(about), Start::File(path)) => {
                whereabouts::find(&about.encoder, about.encoder_path.as_deref(), Path::new(path))
            }
            (None, Some(about), _) => about.encoder.clone(),
            (None, None, _) => BERT_BASE.into(),
        };
        settings.encoder.get_or_insert_with(|| about.map_or(BERT_BASE, |about| &about.encoder).into());
        let layer = settings.model.layer.or(about.filter(|_| settings.start != Start::Auto).map(|about| about.layer));

        let selected = block_on(device::select(settings.device))?;
        let files = Arc::new(ModelFiles::open(&name, context)?);
        let (mut encoder, block, device) = selected.or_on_cpu(context, |device| {
            let loaded = upload(&files, ModelSettings { layer, ..settings.model.clone() }, device);
            let (encoder, block) = loaded.map_err(|cause| LoadError::Encoder { name: name.clone(), cause })?;
            context.monitor.event(&Event::Device(device.info.clone()));
            Ok((encoder, block, device.clone()))
        })?;
        encoder.path = whereabouts::absolute(&name);

        settings.model.layer = Some(encoder.layer);
        if settings.start == Start::Auto {
            start = start.filter(|(weights, _)| weights.about.fits(&encoder));
            settings.start = if start.is_some() { Start::Shipped } else { Start::Hub };
        }
        *checked = settings.check()?;
        Ok(Self { encoder, device, block, encoder_hash: files.contents().hash(), start, files })
    }

    /// Loads the very encoder that a `stored` run and its `weights` were trained on, and refuses any other.
    pub fn reload(stored: &StoredRun, weights: &Weights, reload: &Reload, context: &Context) -> Result<Self, Error> {
        if let Some(vectors) = &reload.vectors {
            return Err(SettingsError::value("vectors", vectors, "only a classifier's CNN reads those").into());
        }
        let (header, about) = (&stored.outcome().run().header, &weights.about);
        let given = match &reload.encoder {
            Some(moved) => moved.clone(),
            None => whereabouts::find(&about.encoder, about.encoder_path.as_deref(), stored.path()),
        };
        let mut settings = header.settings.to_unchecked();
        settings.encoder = Some(given.clone());
        settings.start = Start::Hub;
        settings.device = reload.device.unwrap_or(settings.device);
        let model = Self::load(&mut settings.check()?, true, context)?;
        if model.encoder_hash != header.hashes.encoder {
            return Err(LoadError::OtherEncoder { given, own: about.encoder.clone() }.into());
        }
        Ok(model)
    }

    /// Passes `instances` to `take` a chunk at a time, with their relation vectors under each of the `trained`
    /// weights. `None` stands for the encoder's own block.
    pub fn each_chunk<const BLOCKS: usize>(
        &self,
        trained: [Option<&Weights>; BLOCKS],
        instances: &[&Instance],
        settings: &Settings,
        context: &Context,
        mut take: impl FnMut(&[&Instance], &[Matrix; BLOCKS]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let tokenizer = &self.encoder.tokenizer;
        let encode = |instance: &&Instance| tokenizer.encode(&instance.unlabelled(), settings.data.max_pieces);
        let pieces: Vec<TokenizedInstance> = instances.iter().map(encode).collect::<Result<_, _>>()?;
        let language_note = tokenizer.language_note(instances.iter().map(|instance| instance.text.as_str()));
        language_note.into_iter().chain(TokenizedInstance::cut_note(&pieces)).for_each(|note| context.note(note));

        let mut done = 0;
        self.or_on_cpu(context, |model| {
            let mut blocks = Vec::new();
            for weights in trained {
                blocks.push(weights.map_or_else(|| Ok(model.block.clone()), |weights| weights.block(&model.encoder))?);
            }
            for (instances, chunk) in instances[done..].chunks(CHUNK).zip(pieces[done..].chunks(CHUNK)) {
                context.progress(Phase::Encoding, done, pieces.len());
                context.check_stop()?;
                let mut store = MemoryCache::default();
                let mut encoding = CachedEncoder::new(&model.encoder, &mut store);
                block_on(encoding.fill(chunk, &mut Vec::new()))?;
                let mut vectors = trained.map(|_| Matrix::zeros(0, 0));
                for (vectors, block) in vectors.iter_mut().zip(&blocks) {
                    *vectors = block_on(encoding.vectors(block, &Vec::from_iter(chunk), &mut Vec::new()))?;
                }
                if !vectors.iter().all(Matrix::is_finite) {
                    return Err(ModelError::NotFinite.into());
                }
                take(instances, &vectors)?;
                done += chunk.len();
            }
            Ok(())
        })?;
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
            (settings.recipe.info().kind == RecipeKind::Typed, self.start.as_ref().map(|(_, hash)| hash.clone()));
        let mut header = Header::new(self.device.info.clone(), settings, split, self.encoder_hash.clone(), start);
        header.hashes.entity_model = is_typed.then(|| entity_model.into());
        header
    }

    /// The trained block's first weights.
    pub fn origin(&self) -> InitialWeights {
        match &self.start {
            Some((weights, _)) => InitialWeights::Pretrained(Box::new(weights.clone())),
            None => InitialWeights::Encoder(Box::new(self.block.clone())),
        }
    }

    /// This model's store. Devices round differently, so each has its own, and so has each way of computing.
    pub fn store(&self, context: &Context) -> Result<MappedCache, Error> {
        let fingerprint = block_on(self.encoder.fingerprint())?;
        let key =
            format!("{}\n{}\n{}\n{fingerprint}", self.encoder_hash, self.encoder.trained.start, self.device.info.name);
        Ok(MappedCache::open(&key, self.encoder.config.hidden_size, context))
    }
}
