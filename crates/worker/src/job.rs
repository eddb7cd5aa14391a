//! One run, from the site's files to the last clusters.

use relscope_corpus::{Instance, ReadError};
use relscope_learn::{Capl, Discovery, Encoding, LearnError, Observer, Origin, Task, Weights};
use relscope_model::{Encoder, EncoderFiles, MemoryStore, ModelError, WeightsReader, device};
use relscope_run::{
    Corrections, Event, Evidence, Scorer, Sentence, SettingsError,
    prepare::{self, PrepareError},
    site::{Asset, Job, Report},
};

use crate::{
    assets::Loader,
    page::{post, post_event, scope},
};

/// Why a job failed. The page shows the message as it is.
#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error("the worker did not understand the page ({0}). Reload the page")]
    Message(String),
    #[error("{path} could not be downloaded: {cause}. Check the connection and run again")]
    Download { path: String, cause: String },
    #[error("the data cannot be read: {0}")]
    Read(#[from] ReadError),
    #[error(transparent)]
    Split(#[from] PrepareError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Learn(#[from] LearnError),
}

pub async fn run(job: Job) -> Result<(), JobError> {
    let mut loader = Loader::new(job.download_size()).await;
    let Job { encoder: assets, sample, settings } = job;

    let (known, novel) = (instances(&mut loader, &sample.known).await?, instances(&mut loader, &sample.novel).await?);
    let mut notes = Vec::new();
    let mut split = prepare::pool(novel, &settings, &mut notes)?;
    prepare::add_known(&mut split, known, &settings, &mut notes)?;
    settings.clusters_for(split.pool_size())?;
    let sentences = Sentence::all(&split);
    post(&Report::Sentences(sentences.clone()));
    notes.into_iter().map(Event::Note).for_each(post_event);

    let mut selected = device::select(settings.device).await?;
    if selected.info.fallback.is_some() && !scope().is_secure_context() {
        selected.info.fallback = Some("WebGPU needs a page that is served over HTTPS or from localhost".into());
    }
    post_event(Event::Device(selected.info));

    // The downloaded bytes are freed at the end of this block.
    let (encoder, origin) = {
        let (config, tokenizer) = (loader.load(&assets.config).await?, loader.load(&assets.tokenizer).await?);
        let weights = loader.load(&assets.weights).await?;
        let files = EncoderFiles { config: &config, tokenizer: &tokenizer, weights: &weights };
        let encoder = Encoder::load(files, Some(assets.layer), &selected.device)?;
        let origin = match &assets.start {
            Some(start) => Origin::Pretrained(Box::new(Weights::from_bytes(&loader.load(start).await?)?)),
            None => Origin::Encoder(Box::new(encoder.block(&WeightsReader::new(&weights)?)?)),
        };
        (encoder, origin)
    };

    let task = Task::new(&split, &encoder.tokenizer, settings.max_pieces)?;
    let mut store = MemoryStore::default();
    let encoding = Encoding::new(&encoder, &mut store);
    let capl = Capl::new(encoding, origin, &task, &settings)?;
    let Discovery { geometry, mut findings, .. } = capl.discover(&mut Reporter(Scorer::new(&sentences))).await?;
    let evidence = Evidence {
        sentences: &sentences,
        geometry: &geometry,
        corrections: &Corrections::default(),
        settings: &settings,
    };
    findings.describe(evidence);
    post(&Report::Found(findings));
    Ok(())
}

async fn instances(loader: &mut Loader, asset: &Asset) -> Result<Vec<Instance>, JobError> {
    Ok(relscope_corpus::read_records(&loader.load(asset).await?)?.instances().collect())
}

/// Posts each event, and the scores that follow from it.
struct Reporter(Scorer);

impl Observer for Reporter {
    const WANTS_SKETCH: bool = true;

    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        let scored = self.0.follow(&event);
        [event].into_iter().chain(scored).for_each(post_event);
        Ok(())
    }
}
