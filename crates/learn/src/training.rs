//! What the loops of the baselines and the classifiers share: steps, progress, and a checkpoint after each epoch.

use std::ops::RangeInclusive;

use burn::tensor::Tensor;
use relscope_model::tensor::read;
use relscope_run::{Event, Losses, Phase};

use crate::{
    Checkpoint, LearnError, Observer, Optimiser,
    checkpoint::Stage,
    net::Net,
    parameters::{restore, save},
};

/// A net under training. Random numbers must follow from the epoch, or a resumed run would differ.
pub struct Training {
    pub net: Net,
    pub optimiser: Optimiser,
    /// How many of the first epochs are reported as pre-training, so that their pace does not predict the others'.
    pub warm_up: usize,
    /// Finished epochs, and finished steps of the next.
    done: [usize; 2],
    /// Epochs, and steps in each.
    total: [usize; 2],
}

impl Training {
    /// Begins to train `net` for `[epochs, steps]`, or takes it up where the checkpoint left it.
    pub fn new(
        net: Net,
        optimiser: Optimiser,
        total: [usize; 2],
        resumed: Option<Checkpoint>,
    ) -> Result<Self, LearnError> {
        let mut training = Self { net, optimiser, warm_up: 0, done: [0, 0], total };
        if let Some(Checkpoint { stage, parameters, moments, .. }) = resumed {
            restore(&mut training.net, &parameters)?;
            training.optimiser.restore(moments, &training.net.device);
            training.done[0] = stage.trained;
        }
        Ok(training)
    }

    /// The epochs that are left, counted from 1.
    pub fn epochs(&self) -> RangeInclusive<usize> {
        self.done[0] + 1..=self.total[0]
    }

    /// One step down the gradient of `loss`, which was computed from `tracked`.
    pub async fn step(
        &mut self,
        tracked: Net,
        loss: Tensor<2>,
        observer: &mut impl Observer,
    ) -> Result<(), LearnError> {
        let (epoch, shown) = (self.done[0] + 1, loss.clone().inner());
        self.optimiser.step(&mut self.net, tracked, loss);
        let total = read(shown).await?.values()[0];
        if !total.is_finite() {
            return Err(LearnError::diverged(
                format!("the loss is NaN or infinite in epoch {epoch}"),
                &self.net.device,
            ));
        }
        self.done[1] += 1;
        observer.event(Event::Step(Losses { epoch, total, ..Losses::default() })).await?;
        let ([done, step], [epochs, steps]) = (self.done, self.total);
        let (phase, done, epochs) = match done.checked_sub(self.warm_up) {
            Some(done) => (Phase::Training, done, epochs - self.warm_up),
            None => (Phase::Pretraining, done, self.warm_up),
        };
        observer.event(Event::Progress { phase, done: done * steps + step, total: epochs * steps }).await
    }

    pub async fn end_epoch(&mut self, observer: &mut impl Observer) -> Result<(), LearnError> {
        self.done = [self.done[0] + 1, 0];
        if observer.wants_checkpoints() {
            let (parameters, moments) = (save(&self.net).await?, self.optimiser.read().await?);
            let stage = Stage { trained: self.done[0], ..Stage::default() };
            observer.checkpoint(Checkpoint { stage, parameters, pretrained: None, moments }).await?;
        }
        Ok(())
    }
}
