use futures::executor::block_on;
use relscope_learn::{Capl, Checkpoint, Discovery, LearnError, Observer, Weights};
use relscope_run::{Event, Outcome, Recorder, RunFile};

use crate::{Context, Error, folder::Unfinished};

/// Records a run's events, tells the monitor of them, and saves its checkpoints.
struct Keeper<'a> {
    recorder: Recorder,
    unfinished: &'a Unfinished,
    context: &'a Context,
}

/// Takes `capl` to its end, from the `unfinished` checkpoint if there is one, and adds its events to `run`.
pub fn train(
    mut capl: Capl<'_>,
    mut run: RunFile,
    unfinished: &Unfinished,
    context: &Context,
) -> Result<(Outcome, Weights, Checkpoint), Error> {
    if let Some((checkpoint, events)) = unfinished.load(context) {
        capl.resume(checkpoint)?;
        run.events = events;
    }
    let mut keeper = Keeper { recorder: Recorder::new(run), unfinished, context };
    let Discovery { geometry, findings, weights, checkpoint, .. } =
        block_on(capl.discover(&mut keeper)).inspect_err(|error| {
            if matches!(error, LearnError::Diverged(_)) {
                unfinished.remove();
            }
        })?;
    Ok((Outcome::new(keeper.recorder.run, geometry, findings), weights, checkpoint))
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
