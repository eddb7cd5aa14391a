//! The encoder that the worker holds between jobs.

use relscope_config::{DeviceChoice, DeviceInfo, ModelSettings, RecipeKind};
use relscope_learn::{InitialWeights, Weights};
use relscope_model::{
    Encoder, EncoderFiles, MemoryCache, Tokenizer, TrainableLayers, WeightsReader, device, word_piece_tokenizer,
};
use relscope_protocol::{ModelSetup, WorkerReport, channel, file};
use relscope_run::Event;
use relscope_site::SiteEncoder;

use crate::{assets::FileLoader, error::JobError};

pub struct LoadedModel {
    /// What it was loaded for. The page starts a new worker for another model folder.
    asked: (Option<SiteEncoder>, DeviceChoice),
    pub encoder: Encoder,
    pub store: MemoryCache,
    pub device: DeviceInfo,
    pub hash: String,
    /// A model folder's trained block. The site has its own in a file apart.
    block: Option<TrainableLayers>,
}

impl LoadedModel {
    /// The model of `setup`, which is loaded into `slot` unless that has it already.
    pub async fn get<'a>(
        slot: &'a mut Option<Self>,
        setup: &ModelSetup,
        loader: &mut FileLoader,
    ) -> Result<&'a mut Self, JobError> {
        let (recipe, shape) = (setup.settings.recipe, setup.settings.model.clone());
        if recipe.info().kind != RecipeKind::Capl || shape != ModelSettings::at(shape.layer) {
            return Err(JobError::NativeOnly(recipe.name()));
        }
        let asked = (setup.encoder.clone(), setup.settings.device);
        let loaded = match slot.take().filter(|loaded| loaded.asked == asked) {
            Some(loaded) => loaded,
            None => Self::load(asked, loader).await?,
        };
        channel::post(WorkerReport::Event(Event::Device(loaded.device.clone())));
        Ok(slot.insert(loaded))
    }

    async fn load(asked: (Option<SiteEncoder>, DeviceChoice), loader: &mut FileLoader) -> Result<Self, JobError> {
        let mut selected = device::select(asked.1).await?;
        if selected.info.fallback.is_some() && !channel::scope().is_secure_context() {
            selected.info.fallback = Some("WebGPU needs a page that is served over HTTPS or from localhost".into());
        }
        let [config, tokenizer, weights] = match &asked.0 {
            Some(site) => loader.model(&site.model).await?,
            None => folder(loader).await?,
        };
        let files = EncoderFiles { config: &config, tokenizer: &tokenizer, weights: &weights };
        let layer = asked.0.as_ref().map(|site| site.layer);
        let encoder = Encoder::load(files, ModelSettings::at(layer), &selected.device).map_err(JobError::Encoder)?;
        let block = asked.0.is_none().then(|| encoder.load_layers(&WeightsReader::new(&weights)?));
        let block = block.transpose().map_err(JobError::Encoder)?;
        Ok(Self { asked, encoder, store: MemoryCache::default(), device: selected.info, hash: files.hash(), block })
    }

    /// The trained block's first weights.
    pub async fn origin(&self, setup: &ModelSetup, loader: &mut FileLoader) -> Result<InitialWeights, JobError> {
        if let Some(shipped) = setup.shipped() {
            return Ok(InitialWeights::Pretrained(Box::new(Weights::from_bytes(&loader.asset(shipped).await?)?)));
        }
        Ok(InitialWeights::Encoder(Box::new(match &setup.encoder {
            Some(site) => self.encoder.load_layers(&WeightsReader::new(&loader.asset(&site.block).await?)?)?,
            None => self.block.clone().expect("a folder's block is loaded with it"),
        })))
    }
}

async fn folder(loader: &FileLoader) -> Result<[Vec<u8>; 3], JobError> {
    let [vocabulary, options] = file::VOCABULARY;
    let options = if loader.has(options) { loader.file(options).await? } else { Vec::new() };
    let tokenizer = if loader.has(file::TOKENIZER) {
        Tokenizer::apply_options(loader.file(file::TOKENIZER).await?, &options)
    } else {
        word_piece_tokenizer(&loader.file(vocabulary).await?, &options)
    };
    let tokenizer = tokenizer.map_err(JobError::Encoder)?;
    Ok([loader.file(file::CONFIG).await?, tokenizer, loader.file(file::MODEL).await?])
}
