//! Takes the page's requests, and makes sure that it hears how each job ended.

use std::cell::RefCell;

use relscope_config::DeviceChoice;
use relscope_corpus::{Document, read_records};
use relscope_learn::{CachedEncoder, Weights, doctor::examine};
use relscope_model::{EncoderFiles, ModelError, Tagger, device};
use relscope_protocol::{Files, Job, Landing, Parcel, Reading, Report, Request, blob, file, line};
use relscope_run::{Event, Phase, Sentence};
use relscope_site::Model;

use crate::{assets::Loader, doctor::BrowserInstruments, fault::JobError, gate, model::Loaded, training};

thread_local! {
    static MODEL: RefCell<Option<Loaded>> = const { RefCell::new(None) };
}

pub fn receive(Parcel { message, files }: Parcel<Request>) {
    match message {
        Request::Until(goal) => gate::aim(goal),
        Request::Start(job, goal) => {
            gate::aim(goal);
            wasm_bindgen_futures::spawn_local(async move {
                let mut slot = MODEL.take();
                let outcome = run(*job, files, &mut slot).await;
                MODEL.set(slot);
                line::post(outcome.unwrap_or_else(|error| Report::Failed(error.into()).into()));
            });
        }
    }
}

async fn run(job: Job, files: Files, slot: &mut Option<Loaded>) -> Result<Parcel<Report>, JobError> {
    let loader = &mut Loader::new(files, job.assets().iter().map(|asset| asset.bytes).sum()).await;
    let finished = |files| Parcel { message: Report::Finished, files };
    match job {
        Job::Discover { setup, data, kept } => {
            training::discover(&setup, data, kept, Loaded::get(slot, &setup, loader).await?, loader).await.map(finished)
        }
        Job::Refine { setup, epochs } => {
            training::refine(epochs, Loaded::get(slot, &setup, loader).await?, loader).await.map(finished)
        }
        Job::Prepare { setup, data, extras } => {
            for asset in &extras {
                loader.asset(asset).await?;
            }
            // A model that is in memory may be in no cache.
            *slot = None;
            training::rehearse(&setup, &data, Loaded::get(slot, &setup, loader).await?, loader).await?;
            Ok(Report::Prepared.into())
        }
        Job::Place { setup, weights, sentence } => {
            let model = Loaded::get(slot, &setup, loader).await?;
            let weights = Weights::from_bytes(&loader.source(&weights).await?)?;
            Ok(Report::Placed(place(&sentence, &weights, setup.settings.data.max_pieces, model).await?).into())
        }
        Job::Diagnose { device } => Ok(Report::Diagnosed(Box::new(examine(device, &BrowserInstruments).await?)).into()),
        Job::Tag { model, device } => {
            // Both at once might not fit in memory.
            *slot = None;
            tag(&model, device, loader).await
        }
    }
}

async fn place(
    sentence: &Sentence,
    weights: &Weights,
    max_pieces: usize,
    model: &mut Loaded,
) -> Result<Landing, JobError> {
    let unmarked = || ModelError::EmptyEntity { id: sentence.id.clone(), role: "head or tail" };
    let pieces = model.encoder.tokenizer.encode(&sentence.record().ok_or_else(unmarked)?.unlabelled(), max_pieces)?;
    let (block, mut encoding) = (weights.block(&model.encoder)?, CachedEncoder::new(&model.encoder, &mut model.store));
    encoding.fill([&pieces], &mut Vec::new()).await?;
    let vector = encoding.vectors(&block, &[&pieces], &mut Vec::new()).await?;
    Ok(Landing { point: weights.points(&vector).into_values(), cut: pieces.cut })
}

async fn tag(model: &Model, choice: DeviceChoice, loader: &mut Loader) -> Result<Parcel<Report>, JobError> {
    let texts: Vec<(String, String)> = serde_json::from_slice(&loader.file(file::TEXTS).await?)
        .map_err(|error| JobError::File { name: file::TEXTS.into(), cause: error.to_string() })?;
    let mut documents: Vec<Document> = texts.into_iter().map(|(id, text)| Document::new(id.into(), text)).collect();
    let tagger = {
        let selected = device::select(choice).await?;
        line::post(Report::Event(Event::Device(selected.info)));
        let [config, tokenizer, weights] = loader.model(model).await?;
        Tagger::load(EncoderFiles { config: &config, tokenizer: &tokenizer, weights: &weights }, &selected.device)?
    };
    let progress = |done, total| {
        line::post(Report::Event(Event::Progress { phase: Phase::Encoding, done, total }));
        Ok::<_, JobError>(())
    };
    let steps = tagger.pair(&mut documents, &model.name, progress).await?;

    let marked = loader.file(file::RECORDS).await?;
    let mut instances = if marked.is_empty() { Vec::new() } else { read_records(&marked)?.instances().collect() };
    instances.extend(documents.iter().flat_map(Document::instances));
    let mut reading = Reading { notes: vec![steps], ..Reading::default() };
    let files = Files::from([(file::RECORDS.into(), blob(&reading.take(instances)))]);
    Ok(Parcel { message: Report::Read(Box::new(reading)), files })
}
