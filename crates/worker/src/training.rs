//! The jobs that train: a run, more epochs for it, and a rehearsal.

use relscope_config::{DeviceInfo, Settings};
use relscope_corpus::Instance;
use relscope_learn::{CachedEncoder, Capl, Checkpoint, Discovery, InitialWeights, LearnError, Observer, Task, Weights};
use relscope_model::Precision;
use relscope_protocol::{Blobs, Envelope, FileSource, JobData, ModelSetup, WorkerReport, blob, channel, file};
use relscope_run::{Event, Header, Moment, Outcome, Recorder, RefinePlan, RunFile, Split, export, prepare};

use crate::{assets::FileLoader, error::JobError, model::LoadedModel, pause};

/// Returns the run's files, if it is `kept`.
pub async fn discover(
    setup: &ModelSetup,
    data: JobData,
    kept: bool,
    model: &mut LoadedModel,
    loader: &mut FileLoader,
) -> Result<Blobs, JobError> {
    let settings =
        setup.settings.with(|settings| settings.model.layer = Some(model.encoder.layer)).map_err(LearnError::from)?;
    let (origin, (split, notes)) = (model.origin(setup, loader).await?, split(&data, &settings, model, loader).await?);
    let start = setup.shipped().map(|asset| asset.sha256.clone());
    let header = Header::new(model.device.clone(), settings.clone(), &split, model.hash.clone(), start);
    let mut run = RunFile::new(header, &split).introduced(data.credit, notes);

    let task = Task::new(&split, &model.encoder.tokenizer, settings.data.max_pieces)?;
    let mut capl = Capl::new(CachedEncoder::new(&model.encoder, &mut model.store), origin, &task, &settings)?;
    if loader.has(file::CHECKPOINT) {
        if RunFile::from_json(&loader.file(file::RUN).await?)?.header.hashes != run.header.hashes {
            return Err(JobError::Changed);
        }
        capl.resume(take_up(&mut run, &loader.file(file::CHECKPOINT).await?, &model.device)?)?;
    }
    let mut reporter = Reporter::new(run, &settings, kept);
    let found = capl.discover(&mut reporter).await?;
    Ok(if kept { files(reporter.recorder.run, found, &split.novel) } else { Blobs::new() })
}

/// Trains a corrected run further, as `relscope refine` does, and returns its new files.
pub async fn refine(epochs: usize, model: &mut LoadedModel, loader: &mut FileLoader) -> Result<Blobs, JobError> {
    let outcome = Outcome::whole(RunFile::from_json(&loader.file(file::RUN).await?)?)?;
    let (mut checkpoint, _) = Checkpoint::from_bytes(&loader.file(file::CHECKPOINT).await?)?;
    let origin = InitialWeights::Pretrained(Box::new(Weights::from_bytes(&loader.file(file::WEIGHTS).await?)?));
    let RefinePlan { mut run, settings, centres, .. } =
        outcome.refine_plan(checkpoint.epochs(), epochs, &model.device.name);
    checkpoint.regroup(centres, outcome.findings().clusters.len());
    if loader.has(file::PROGRESS) {
        checkpoint = take_up(&mut run, &loader.file(file::PROGRESS).await?, &model.device)?;
    } else {
        run.events.push(Event::Device(model.device.clone()));
    }

    let split = run.own_split(loader.records(&FileSource::Attached(file::RECORDS.into())).await?);
    let task = Task::new(&split, &model.encoder.tokenizer, settings.data.max_pieces)?;
    let mut capl = Capl::new(CachedEncoder::new(&model.encoder, &mut model.store), origin, &task, &settings)?;
    capl.resume(checkpoint)?;
    capl.follow(run.corrections.clone());
    let mut reporter = Reporter::new(run, &settings, true);
    let found = capl.discover(&mut reporter).await?;
    Ok(files(reporter.recorder.run, found, &split.novel))
}

/// Reads the checkpoint of training that has broken off. `run` gets its events, and says that it goes on on `device`.
fn take_up(run: &mut RunFile, checkpoint: &[u8], device: &DeviceInfo) -> Result<Checkpoint, JobError> {
    let (checkpoint, events) = Checkpoint::from_bytes(checkpoint)?;
    run.events = events;
    run.events.push(Event::Device(device.clone()));
    run.events.push(Event::Note(format!("The run went on from its last finished epoch, on {}", device.name)));
    Ok(checkpoint)
}

/// Loads what a run needs. A GPU also goes through one epoch, so that its shaders are compiled.
pub async fn warm_up(
    setup: &ModelSetup,
    data: &JobData,
    model: &mut LoadedModel,
    loader: &mut FileLoader,
) -> Result<(), JobError> {
    let mut settings = setup.settings.to_unchecked();
    (settings.training.epochs, settings.training.pretrain_epochs, settings.explain) = (1, 0, false);
    let settings = settings.check().map_err(LearnError::from)?;
    let (origin, (split, _)) = (model.origin(setup, loader).await?, split(data, &settings, model, loader).await?);
    if model.device.gpu {
        let task = Task::new(&split, &model.encoder.tokenizer, settings.data.max_pieces)?;
        let capl = Capl::new(CachedEncoder::new(&model.encoder, &mut model.store), origin, &task, &settings)?;
        capl.discover(&mut Progress).await?;
    }
    Ok(())
}

/// The split, and the notes that the run file begins with.
async fn split(
    data: &JobData,
    settings: &Settings,
    model: &LoadedModel,
    loader: &mut FileLoader,
) -> Result<(Split, Vec<String>), JobError> {
    let mut notes = Vec::from_iter(data.credit.iter().chain(&data.notes).cloned());
    let known = match &data.known {
        Some(known) => loader.records(known).await?,
        None => Vec::new(),
    };
    let mut split = prepare::split(known, loader.records(&data.novel).await?, settings, &mut notes)?;
    if data.skip_bad {
        Task::leave_out_refused(&mut split, &model.encoder.tokenizer, settings.data.max_pieces, &mut notes)?;
    }
    settings.clusters_for(split.pool_size()).map_err(LearnError::from)?;
    Ok((split, notes))
}

fn files(
    run: RunFile,
    Discovery { geometry, findings, weights, checkpoint }: Discovery,
    records: &[Instance],
) -> Blobs {
    let mut lines = Vec::new();
    export::json_lines(records, &mut lines).expect("records are valid JSON");
    let mut files = saved(Outcome::new(run, geometry, findings).run(), &checkpoint);
    files.insert(file::WEIGHTS.into(), blob(&weights.to_bytes(Precision::Full)));
    files.insert(file::RECORDS.into(), blob(&lines));
    files
}

fn saved(run: &RunFile, checkpoint: &Checkpoint) -> Blobs {
    let checkpoint = blob(&checkpoint.to_bytes(&run.events));
    Blobs::from([(file::RUN.into(), blob(&run.to_json())), (file::CHECKPOINT.into(), checkpoint)])
}

/// Records and posts each event, and waits whenever the page says so.
struct Reporter {
    recorder: Recorder,
    sends_checkpoints: bool,
    reached: Option<Moment>,
    /// The run does not wait once it is here, since no step is left.
    end: Moment,
}

impl Reporter {
    fn new(run: RunFile, settings: &Settings, sends_checkpoints: bool) -> Self {
        channel::post(WorkerReport::Began(Box::new(run.clone())));
        Self {
            recorder: Recorder::new(run),
            sends_checkpoints,
            reached: None,
            end: Moment::after(settings.training.epochs),
        }
    }
}

impl Observer for Reporter {
    const KEEPS_CHECKPOINTS: bool = true;
    const WANTS_SKETCH: bool = true;

    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        self.reached = event.moment().or(self.reached);
        for event in self.recorder.record(event) {
            match event {
                // All at once, those of a large pool would hold the page up.
                Event::Tokenised(all) => {
                    all.chunks(1000).for_each(|some| channel::post(WorkerReport::Event(Event::Tokenised(some.into()))))
                }
                event => channel::post(WorkerReport::Event(event)),
            }
        }
        if self.reached < Some(self.end) {
            pause::wait(self.reached).await;
        }
        Ok(())
    }

    async fn checkpoint(&mut self, checkpoint: Checkpoint) -> Result<(), LearnError> {
        if self.sends_checkpoints {
            channel::post(Envelope { message: WorkerReport::Saved, files: saved(&self.recorder.run, &checkpoint) });
        }
        Ok(())
    }
}

/// Posts only how far the work has come.
struct Progress;

impl Observer for Progress {
    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        if matches!(event, Event::Progress { .. }) {
            channel::post(WorkerReport::Event(event));
        }
        Ok(())
    }
}
