//! What stands between a training loop and the outside. It keeps the run file up to date, and tells a front end.

use relscope_config::DeviceInfo;
use relscope_run::{Event, Recorder, RunFile};

use crate::{Checkpoint, LearnError, Observer};

/// A program's side of a run: it shows the events, saves the checkpoints, and may pause or stop the run.
///
/// The run awaits each call before it goes on. So a front end pauses it by not returning yet, and stops it by
/// returning [`LearnError::Stopped`].
#[allow(async_fn_in_trait, reason = "a run stays on one thread, as it must in a browser")]
pub trait FrontEnd {
    /// Whether to report [`Event::Sketch`]es, which take a little time.
    const WANTS_SKETCH: bool = false;

    /// Called before anything else, with the run as far as it has come.
    fn begin(&mut self, _run: &RunFile) {}

    /// Called with each event of the loop, followed by the scores and the names that come with it.
    async fn events(&mut self, events: Vec<Event>) -> Result<(), LearnError>;

    /// Whether [`Self::checkpoint`] should be called. Taking a checkpoint reads every weight back from the device.
    fn wants_checkpoints(&self) -> bool {
        false
    }

    /// Called between epochs. The `checkpoint` and the `run`'s events are all that [`Interrupted`] needs.
    fn checkpoint(&mut self, _checkpoint: Checkpoint, _run: &RunFile) -> Result<(), LearnError> {
        Ok(())
    }
}

/// A run that broke off, as it was after its last whole epoch.
#[derive(Clone)]
pub struct Interrupted {
    /// The weights and the optimiser's state.
    pub checkpoint: Checkpoint,
    /// The run's events up to then.
    pub events: Vec<Event>,
}

impl Interrupted {
    /// Opens what [`Checkpoint::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LearnError> {
        let (checkpoint, events) = Checkpoint::from_bytes(bytes)?;
        Ok(Self { checkpoint, events })
    }
}

/// Records the loop's events in the run file, and passes them on to a front end.
pub(super) struct RecordingObserver<'a, F> {
    recorder: Recorder,
    front_end: &'a mut F,
}

impl<'a, F: FrontEnd> RecordingObserver<'a, F> {
    /// Begins to record `run` on `device`. If the run was `interrupted`, the recording goes on from there, and the
    /// checkpoint to resume from is returned too.
    pub fn begin(
        mut run: RunFile,
        interrupted: Option<Interrupted>,
        device: &DeviceInfo,
        front_end: &'a mut F,
    ) -> (Self, Option<Checkpoint>) {
        let mut resume = None;
        if let Some(Interrupted { checkpoint, events }) = interrupted {
            run.events = events;
            resume = Some(checkpoint);
        }
        // On its own device, a resumed run leaves no mark, and so has the very file of an unbroken run.
        if last_device(&run).is_some_and(|last| last.name != device.name) {
            run.events.push(Event::Device(device.clone()));
            let from = if resume.is_some() { " from its last finished epoch," } else { "" };
            run.events.push(Event::Note(format!("The run went on{from} on {device}")));
        }
        front_end.begin(&run);
        (Self { recorder: Recorder::new(run), front_end }, resume)
    }

    pub fn into_run(self) -> RunFile {
        self.recorder.run
    }
}

fn last_device(run: &RunFile) -> Option<&DeviceInfo> {
    run.events.iter().rev().find_map(|event| match event {
        Event::Device(device) => Some(device),
        _ => None,
    })
}

impl<F: FrontEnd> Observer for RecordingObserver<'_, F> {
    const WANTS_SKETCH: bool = F::WANTS_SKETCH;

    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        self.front_end.events(self.recorder.record(event)).await
    }

    fn wants_checkpoints(&self) -> bool {
        self.front_end.wants_checkpoints()
    }

    async fn checkpoint(&mut self, checkpoint: Checkpoint) -> Result<(), LearnError> {
        self.front_end.checkpoint(checkpoint, &self.recorder.run)
    }
}
