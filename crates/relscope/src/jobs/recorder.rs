use futures::executor::block_on;
use relscope_learn::{Capl, Checkpoint, Discovery, LearnError, Observer, Weights};
use relscope_run::{Event, Outcome, RunFile, Scorer};

use crate::{Context, Error, folder::Unfinished};

/// Scores and records a run's events, and saves its checkpoints.
struct Recorder<'a> {
    run: RunFile,
    scorer: Scorer,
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
    let mut recorder = Recorder { scorer: Scorer::new(&run.sentences), run, unfinished, context };
    let Discovery { geometry, findings, weights, checkpoint, .. } = block_on(capl.discover(&mut recorder))
        .inspect_err(|error| {
            if matches!(error, LearnError::Diverged(_)) {
                unfinished.remove();
            }
        })?;
    Ok((Outcome::new(recorder.run, geometry, findings), weights, checkpoint))
}

impl Observer for Recorder<'_> {
    const KEEPS_CHECKPOINTS: bool = true;

    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        let scored = self.scorer.follow(&event);
        for event in [event].iter().chain(&scored) {
            self.run.record(event);
            self.context.monitor.event(event);
        }
        self.context.check_stop()
    }

    async fn checkpoint(&mut self, checkpoint: Checkpoint) -> Result<(), LearnError> {
        self.unfinished.save(&checkpoint, &self.run.events).map_err(|error| LearnError::Observer(error.to_string()))
    }
}
