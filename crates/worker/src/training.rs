//! The jobs that train: a run, more epochs for it, and a warm-up. They are the pipeline's, with the page as front end.

use relscope_config::Settings;
use relscope_corpus::Instance;
use relscope_learn::{
    Checkpoint, LearnError, StartingPoint, Weights,
    pipeline::{FrontEnd, Interrupted, KnownData, Pool, PreparedRun, Refinement, TrainedModel},
};
use relscope_model::Precision;
use relscope_protocol::{Blobs, Envelope, FileSource, JobData, ModelSetup, WorkerReport, blob, channel, file};
use relscope_run::{Event, Moment, Outcome, Provenance, RunFile, export};

use crate::{assets::FileLoader, error::JobError, model::LoadedModel, pause};

/// The word pieces are posted for this many instances at a time. All at once, a large pool's would hold the page up.
const PIECES_PER_MESSAGE: usize = 1000;

/// Runs CaPL, from the attached checkpoint if there is one. It returns the run's files if the run is to be `kept`.
pub async fn discover(
    setup: &ModelSetup,
    data: &JobData,
    kept: bool,
    model: &mut LoadedModel,
    loader: &mut FileLoader,
) -> Result<Blobs, JobError> {
    let start = model.starting_point(setup, loader).await?;
    let prepared = prepare(data, &setup.settings, &start, model, loader).await?;
    let mut options = model.fit_options();
    if loader.has(file::CHECKPOINT) {
        if RunFile::from_json(&loader.file(file::RUN).await?)?.header.hashes != prepared.run.header.hashes {
            return Err(JobError::Changed);
        }
        options.interrupted = Some(Interrupted::from_bytes(&loader.file(file::CHECKPOINT).await?)?);
    }
    let mut page = Page::new(setup.settings.training.epochs, kept);
    let (outcome, trained) = prepared.fit_capl(&start.weights, options, &mut page).await?;
    Ok(if kept { finished_files(&outcome, &trained, &prepared.split.novel) } else { Blobs::new() })
}

/// Trains the attached run for `epochs` more, and returns its new files.
pub async fn refine(epochs: usize, model: &mut LoadedModel, loader: &mut FileLoader) -> Result<Blobs, JobError> {
    let outcome = Outcome::whole(RunFile::from_json(&loader.file(file::RUN).await?)?)?;
    let records = loader.records(&FileSource::Attached(file::RECORDS.into())).await?;
    let trained = TrainedModel {
        weights: Weights::from_bytes(&loader.file(file::WEIGHTS).await?)?,
        checkpoint: Checkpoint::from_bytes(&loader.file(file::CHECKPOINT).await?)?.0,
    };
    let mut options = model.fit_options();
    let refinement = Refinement::new(&outcome, &records, trained, epochs, options.encoder)?;
    if loader.has(file::PROGRESS) {
        options.interrupted = Some(Interrupted::from_bytes(&loader.file(file::PROGRESS).await?)?);
    }
    let (outcome, trained) = refinement.fit(options, &mut Page::new(refinement.total_epochs(), true)).await?;
    Ok(finished_files(&outcome, &trained, &records))
}

/// Loads what a run needs. A GPU also goes through one epoch, so that its shaders are compiled.
pub async fn warm_up(
    setup: &ModelSetup,
    data: &JobData,
    model: &mut LoadedModel,
    loader: &mut FileLoader,
) -> Result<(), JobError> {
    let one_epoch = setup.settings.with(|settings| {
        settings.training.pretrain_epochs = 0;
        settings.training.epochs = 1;
        settings.explain = false;
    });
    let start = model.starting_point(setup, loader).await?;
    let prepared = prepare(data, &one_epoch.map_err(LearnError::from)?, &start, model, loader).await?;
    if model.device.gpu {
        prepared.fit_capl(&start.weights, model.fit_options(), &mut ProgressOnly).await?;
    }
    Ok(())
}

/// Reads a run's instances, and makes it ready to begin.
async fn prepare(
    data: &JobData,
    settings: &Settings,
    start: &StartingPoint,
    model: &LoadedModel,
    loader: &mut FileLoader,
) -> Result<PreparedRun, JobError> {
    let mut provenance = Provenance::credited(data.credit.clone());
    provenance.notes.extend_from_slice(&data.notes);
    provenance.entities_found = data.entities_found;
    let instances = match &data.known {
        Some(known) => loader.records(known).await?,
        None => Vec::new(),
    };
    let pool = Pool::new(loader.records(&data.novel).await?, settings, &mut provenance)?;
    let known = KnownData { instances, skip_bad: data.skip_bad };
    Ok(pool.prepare(known, settings, model.borrowed(), start, &mut provenance)?)
}

/// The files that the page keeps of a finished run.
fn finished_files(outcome: &Outcome, trained: &TrainedModel, records: &[Instance]) -> Blobs {
    let mut lines = Vec::new();
    export::json_lines(records, &mut lines).expect("records are valid JSON");
    let mut files = checkpoint_files(outcome.run(), &trained.checkpoint);
    files.insert(file::WEIGHTS.into(), blob(&trained.weights.to_bytes(Precision::Full)));
    files.insert(file::RECORDS.into(), blob(&lines));
    files
}

/// The files from which a run can be resumed.
fn checkpoint_files(run: &RunFile, checkpoint: &Checkpoint) -> Blobs {
    let checkpoint = blob(&checkpoint.to_bytes(&run.events));
    Blobs::from([(file::RUN.into(), blob(&run.to_json())), (file::CHECKPOINT.into(), checkpoint)])
}

/// The page as a run's front end. It gets every event, and the run waits whenever it says so.
struct Page {
    keeps_checkpoints: bool,
    /// The last step of the method that the run has finished.
    reached: Option<Moment>,
    /// The run does not wait once it is here, since no step is left.
    end: Moment,
}

impl Page {
    fn new(epochs: usize, keeps_checkpoints: bool) -> Self {
        Self { keeps_checkpoints, reached: None, end: Moment::after(epochs) }
    }
}

impl FrontEnd for Page {
    const WANTS_SKETCH: bool = true;

    fn begin(&mut self, run: &RunFile) {
        channel::post(WorkerReport::Began(Box::new(run.clone())));
    }

    async fn events(&mut self, events: Vec<Event>) -> Result<(), LearnError> {
        for event in events {
            self.reached = event.moment().or(self.reached);
            if let Event::Tokenised(all) = &event {
                for some in all.chunks(PIECES_PER_MESSAGE) {
                    channel::post(WorkerReport::Event(Event::Tokenised(some.into())));
                }
            } else {
                channel::post(WorkerReport::Event(event));
            }
        }
        if self.reached < Some(self.end) {
            pause::wait(self.reached).await;
        }
        Ok(())
    }

    fn wants_checkpoints(&self) -> bool {
        self.keeps_checkpoints
    }

    fn checkpoint(&mut self, checkpoint: Checkpoint, run: &RunFile) -> Result<(), LearnError> {
        channel::post(Envelope { message: WorkerReport::Saved, files: checkpoint_files(run, &checkpoint) });
        Ok(())
    }
}

/// A front end that only posts how far the work has come.
struct ProgressOnly;

impl FrontEnd for ProgressOnly {
    async fn events(&mut self, events: Vec<Event>) -> Result<(), LearnError> {
        for event in events {
            if matches!(event, Event::Progress { .. }) {
                channel::post(WorkerReport::Event(event));
            }
        }
        Ok(())
    }
}
