//! What the loops of the baselines and the classifiers share: steps, progress, and a checkpoint after each epoch.

use std::ops::RangeInclusive;

use burn::{
    module::{Module, ModuleMapper, Param},
    tensor::{Device, Tensor},
};
use relscope_model::tensor::read;
use relscope_run::{Event, Losses, Phase};

use crate::{
    Checkpoint, LearnError, Observer, Optimiser,
    checkpoint::RunState,
    parameters::{name_in_model, restore, save, stored_name},
};

/// Under [`share_of_peak`], the learning rate rises over this share of the steps, and then falls to zero.
const WARM_UP: f64 = 0.06;

/// The learning rate at a `step`, counted from 0, as a share of its peak.
pub fn share_of_peak(step: usize, steps: usize) -> f64 {
    let done = (step as f64 + 0.5) / steps as f64;
    (done / WARM_UP).min((1.0 - done) / (1.0 - WARM_UP))
}

/// How long a [`Training`] lasts.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// The number of epochs, those of the warm-up included.
    pub epochs: usize,
    /// The number of steps in each epoch.
    pub steps_per_epoch: usize,
    /// How many of the first epochs are reported as pre-training, so that their pace does not predict the others'.
    pub warm_up_epochs: usize,
}

impl Schedule {
    /// So many `epochs` without a warm-up, each of which is one pass over the `instances` in batches of this size.
    pub fn passes(epochs: usize, instances: usize, batch_size: usize) -> Self {
        Self { epochs, steps_per_epoch: instances.div_ceil(batch_size), warm_up_epochs: 0 }
    }
}

/// A Burn module under training.
///
/// The caller's random numbers must follow from the seed and the epoch, or a resumed run would differ from an
/// unbroken one.
pub struct Training<M> {
    /// The model as the last step has left it. Its parameters gather no gradients.
    pub model: M,
    /// The optimiser, whose learning rate may be changed between steps.
    pub optimiser: Optimiser,
    schedule: Schedule,
    finished_epochs: usize,
    /// The finished steps of the epoch that is under way.
    finished_steps: usize,
}

impl<M: Module> Training<M> {
    /// Begins to train `model`, which is on `device`, or takes it up where the `resumed` checkpoint left it.
    pub fn new(
        mut model: M,
        mut optimiser: Optimiser,
        schedule: Schedule,
        resumed: Option<Checkpoint>,
        device: &Device,
    ) -> Result<Self, LearnError> {
        let mut finished_epochs = 0;
        if let Some(Checkpoint { stage, parameters, moments, .. }) = resumed {
            model = restore(model, &parameters)?;
            let moments = moments.into_iter().map(|(name, moments)| (name_in_model(&name).to_owned(), moments));
            optimiser.restore(moments.collect(), device);
            finished_epochs = stage.trained;
        }
        Ok(Self { model, optimiser, schedule, finished_epochs, finished_steps: 0 })
    }

    /// The epochs that are left, counted from 1.
    pub fn epochs(&self) -> RangeInclusive<usize> {
        self.finished_epochs + 1..=self.schedule.epochs
    }

    /// A copy of the model whose parameters gather gradients, for computing the loss of one step.
    pub fn tracked(&self) -> M {
        self.model.clone().train()
    }

    /// Multiplies every parameter by `factor`, as decoupled weight decay does before a step.
    pub fn decay_weights(&mut self, factor: f64) {
        self.model = self.model.clone().map(&mut Scale(factor));
    }

    /// Takes one step down the gradient of `loss`, which was computed from a [`tracked`](Self::tracked) copy, and
    /// reports it. It fails if the loss is not finite.
    pub async fn step(&mut self, tracked: M, loss: Tensor<2>, observer: &mut impl Observer) -> Result<(), LearnError> {
        let epoch = self.finished_epochs + 1;
        let value = loss.clone().inner();
        let device = value.device();
        self.optimiser.step(&mut self.model, tracked, loss);
        let total = read(value).await?.values()[0];
        if !total.is_finite() {
            return Err(LearnError::diverged(format!("the loss is NaN or infinite in epoch {epoch}"), &device));
        }
        self.finished_steps += 1;
        observer.event(Event::Step(Losses { epoch, total, ..Losses::default() })).await?;
        observer.event(self.progress()).await
    }

    /// Ends the epoch that is under way, and gives the observer a checkpoint if it wants one.
    pub async fn end_epoch(&mut self, observer: &mut impl Observer) -> Result<(), LearnError> {
        self.finished_epochs += 1;
        self.finished_steps = 0;
        if observer.wants_checkpoints() {
            let parameters = save(&self.model).await?;
            let moments = self.optimiser.read().await?;
            let moments = moments.into_iter().map(|(name, moments)| (stored_name(&name), moments)).collect();
            let stage = RunState { trained: self.finished_epochs, ..RunState::default() };
            observer.checkpoint(Checkpoint { stage, parameters, pretrained: None, moments }).await?;
        }
        Ok(())
    }

    fn progress(&self) -> Event {
        let Schedule { epochs, steps_per_epoch, warm_up_epochs } = self.schedule;
        let progress = |phase, finished_epochs: usize, epochs: usize| Event::Progress {
            phase,
            done: finished_epochs * steps_per_epoch + self.finished_steps,
            total: epochs * steps_per_epoch,
        };
        if self.finished_epochs < warm_up_epochs {
            progress(Phase::Pretraining, self.finished_epochs, warm_up_epochs)
        } else {
            progress(Phase::Training, self.finished_epochs - warm_up_epochs, epochs - warm_up_epochs)
        }
    }
}

/// Multiplies each parameter by a factor.
struct Scale(f64);

impl ModuleMapper for Scale {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        parameter.map(|value| value * self.0)
    }
}
