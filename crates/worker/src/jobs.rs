//! Takes the page's requests, and makes sure that it hears how each job ended.

use std::cell::RefCell;

use relscope_config::DeviceChoice;
use relscope_corpus::{Document, read_records};
use relscope_learn::{Weights, doctor::examine, pipeline};
use relscope_model::{EncoderFiles, ModelError, Tagger, device};
use relscope_protocol::{
    Blobs, Envelope, Job, SentenceEmbedding, UploadSummary, WorkerReport, WorkerRequest, blob, channel, file,
};
use relscope_run::{Event, Phase, Sentence};
use relscope_site::PackedModel;

use crate::{assets::FileLoader, doctor::BrowserInstruments, error::JobError, model::LoadedModel, pause, training};

thread_local! {
    static MODEL: RefCell<Option<LoadedModel>> = const { RefCell::new(None) };
}

/// Changes the goal, or starts a job in the background. The model stays loaded from one job to the next.
pub fn receive(Envelope { message, files }: Envelope<WorkerRequest>) {
    match message {
        WorkerRequest::Until(goal) => pause::run_until(goal),
        WorkerRequest::Start(job, goal) => {
            pause::run_until(goal);
            wasm_bindgen_futures::spawn_local(async move {
                let mut slot = MODEL.take();
                let outcome = run(*job, files, &mut slot).await;
                MODEL.set(slot);
                channel::post(outcome.unwrap_or_else(|error| WorkerReport::Failed(error.into()).into()));
            });
        }
    }
}

/// Does a job, and returns its last report. `slot` holds the model that is loaded, if there is one.
async fn run(job: Job, files: Blobs, slot: &mut Option<LoadedModel>) -> Result<Envelope<WorkerReport>, JobError> {
    let loader = &mut FileLoader::new(files, job.assets().iter().map(|asset| asset.bytes).sum()).await;
    let finished = |files| Envelope { message: WorkerReport::Finished, files };
    match job {
        Job::Discover { setup, data, kept } => {
            training::discover(&setup, &data, kept, LoadedModel::get(slot, &setup, loader).await?, loader)
                .await
                .map(finished)
        }
        Job::Refine { setup, epochs } => {
            training::refine(epochs, LoadedModel::get(slot, &setup, loader).await?, loader).await.map(finished)
        }
        Job::Prepare { setup, data, extras } => {
            for asset in &extras {
                loader.asset(asset).await?;
            }
            // A model that is in memory may be in no cache, so it is loaded again.
            *slot = None;
            training::warm_up(&setup, &data, LoadedModel::get(slot, &setup, loader).await?, loader).await?;
            Ok(WorkerReport::Prepared.into())
        }
        Job::Place { setup, weights, sentence } => {
            let model = LoadedModel::get(slot, &setup, loader).await?;
            let weights = Weights::from_bytes(&loader.source(&weights).await?)?;
            Ok(WorkerReport::Placed(place(&sentence, &weights, setup.settings.data.max_pieces, model).await?).into())
        }
        Job::Diagnose { device } => {
            Ok(WorkerReport::Diagnosed(Box::new(examine(device, &BrowserInstruments).await?)).into())
        }
        Job::Tag { model, device } => {
            // The encoder and the entity finder might not fit in memory together.
            *slot = None;
            tag(&model, device, loader).await
        }
    }
}

async fn place(
    sentence: &Sentence,
    weights: &Weights,
    max_pieces: usize,
    model: &LoadedModel,
) -> Result<SentenceEmbedding, JobError> {
    let unmarked = || ModelError::EmptyEntity { id: sentence.id.clone(), role: "head or tail" };
    let pieces = model.encoder.tokenizer.encode(&sentence.record().ok_or_else(unmarked)?.unlabelled(), max_pieces)?;
    let cut = pieces.cut;
    let layers = weights.layers(&model.encoder)?;
    let mut vectors = pipeline::relation_vectors(&model.encoder, &[layers], &[pieces]).await?;
    Ok(SentenceEmbedding { point: weights.points(vectors.remove(0)).into_values(), cut })
}

/// Finds and pairs the entities of the attached texts, and adds those instances to the attached records.
async fn tag(
    model: &PackedModel,
    choice: DeviceChoice,
    loader: &mut FileLoader,
) -> Result<Envelope<WorkerReport>, JobError> {
    let texts: Vec<(String, String)> = serde_json::from_slice(&loader.file(file::TEXTS).await?)
        .map_err(|error| JobError::File { name: file::TEXTS.into(), cause: error.to_string() })?;
    let mut documents: Vec<Document> = texts.into_iter().map(|(id, text)| Document::new(id.into(), text)).collect();
    let tagger = {
        let selected = device::select(choice).await?;
        channel::post(WorkerReport::Event(Event::Device(selected.info)));
        let [config, tokenizer, weights] = loader.model(model).await?;
        Tagger::load(EncoderFiles { config: &config, tokenizer: &tokenizer, weights: &weights }, &selected.device)?
    };
    let progress = |done, total| {
        channel::post(WorkerReport::Event(Event::Progress { phase: Phase::Encoding, done, total }));
        Ok::<_, JobError>(())
    };
    let steps = tagger.pair(&mut documents, &model.name, progress).await?;

    let marked = loader.file(file::RECORDS).await?;
    let mut instances = if marked.is_empty() { Vec::new() } else { read_records(&marked)?.instances().collect() };
    instances.extend(documents.iter().flat_map(Document::instances));
    let mut summary = UploadSummary { notes: vec![steps], entities_found: true, ..UploadSummary::default() };
    let files = Blobs::from([(file::RECORDS.into(), blob(&summary.describe(instances)))]);
    Ok(Envelope { message: WorkerReport::Read(Box::new(summary)), files })
}
