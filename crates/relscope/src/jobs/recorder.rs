use futures::executor::block_on;
use relscope_learn::{Capl, Checkpoint, Discovery, LearnError, Observer, Weights};
use relscope_run::{Event, Outcome, Recorder, RunFile};

use crate::{Context, Error, folder::Unfinished};

/// Records a run's events, tells the monitor of them, and saves its checkpoints.
pub struct Keeper<'a> {
    recorder: Recorder,
    unfinished: &'a Unfinished,
    context: &'a Context,
}

/// Takes `capl` to its end, from the `unfinished` checkpoint if there is one, and adds its events to `run`.
pub fn train(
    mut capl: Capl<'_>,
    run: RunFile,
    unfinished: &Unfinished,
    context: &Context,
) -> Result<(Outcome, Weights, Checkpoint), Error> {
    let (mut keeper, resumed) = Keeper::open(run, unfinished, context);
    resumed.map(|checkpoint| capl.resume(checkpoint)).transpose()?;
    let found = block_on(capl.discover(&mut keeper));
    let (run, Discovery { geometry, findings, weights, checkpoint, .. }) = keeper.close(found)?;
    Ok((Outcome::new(run, geometry, findings), weights, checkpoint))
}

impl<'a> Keeper<'a> {
    /// Also returns the checkpoint to go on from, if there is one. Its events then replace those of `run`.
    pub fn open(mut run: RunFile, unfinished: &'a Unfinished, context: &'a Context) -> (Self, Option<Checkpoint>) {
        let (checkpoint, events) = unfinished.load(context).unzip();
        run.events = events.unwrap_or(run.events);
        (Self { recorder: Recorder::new(run), unfinished, context }, checkpoint)
    }

    /// The run with all its events, beside what the loop has `found`.
    pub fn close<T>(self, found: Result<T, LearnError>) -> Result<(RunFile, T), Error> {
        if matches!(found, Err(LearnError::Diverged(_))) {
            self.unfinished.remove();
        }
        Ok((self.recorder.run, found?))
    }
}

impl Observer for Keeper<'_> {
    const KEEPS_CHECKPOINTS: bool = true;

    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        self.recorder.record(event).iter().for_each(|event| self.context.monitor.event(event));
        self.context.check_stop()
    }

    async fn checkpoint(&mut self, checkpoint: Checkpoint) -> Result<(), LearnError> {
        self.unfinished
            .save(&checkpoint, &self.recorder.run.events)
            .map_err(|error| LearnError::Observer(error.to_string()))
    }
}
