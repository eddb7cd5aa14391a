//! Eq. 1 and the whitening alone, for the jobs that keep no checkpoint on disk.

use futures::executor::block_on;
use relscope_config::Settings;
use relscope_learn::{CachedEncoder, Capl, Checkpoint, LearnError, Observer, Task, Weights};
use relscope_run::Event;
use relscope_stats::Matrix;

use crate::{Context, Error, fallback::OnDevice, model::Model};

/// Pre-trains on the `task`'s known instances. Also returns the relation vectors of its novel ones.
pub fn run(model: &Model, task: &Task, settings: &Settings, context: &Context) -> Result<(Weights, Matrix), Error> {
    let mut observer = LastEpoch { checkpoint: None, context };
    model.or_on_cpu(context, |model| {
        let mut store = model.store(context)?;
        let mut capl = Capl::new(CachedEncoder::new(&model.encoder, &mut store), model.origin(), task, settings)?;
        if let Some(checkpoint) = observer.checkpoint.take() {
            capl.resume(checkpoint)?;
        }
        Ok(block_on(capl.pretrain(&mut observer))?)
    })
}

/// Holds the last epoch's checkpoint in memory, for the CPU to go on from if the GPU fails.
struct LastEpoch<'a> {
    checkpoint: Option<Checkpoint>,
    context: &'a Context,
}

impl Observer for LastEpoch<'_> {
    const KEEPS_CHECKPOINTS: bool = true;

    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        self.context.event(event).await
    }

    async fn checkpoint(&mut self, checkpoint: Checkpoint) -> Result<(), LearnError> {
        self.checkpoint = Some(checkpoint);
        Ok(())
    }
}
