//! Trains a finished run further, with the user's pins as labels.

use relscope_corpus::Instance;
use relscope_run::{Outcome, RefinePlan};

use super::{EncoderRef, FitOptions, FrontEnd, TrainedModel, discover::finish_capl, front_end::RecordingObserver};
use crate::{CachedEncoder, Checkpoint, InitialWeights, LearnError, Task, Trainer, TrainerOptions};

/// A finished run of CaPL that is ready for more epochs. Its clusters keep their numbers and their names.
///
/// The known instances are not needed, because the anchor holds the encoder near where the run left it.
pub struct Refinement {
    plan: RefinePlan,
    k: usize,
    task: Task,
    initial: InitialWeights,
    checkpoint: Checkpoint,
}

impl Refinement {
    /// Plans `epochs` more for the run that has this `outcome`, these `records` and this `model`.
    pub fn new(
        outcome: &Outcome,
        records: &[Instance],
        model: TrainedModel,
        epochs: usize,
        encoder: EncoderRef<'_>,
    ) -> Result<Self, LearnError> {
        let TrainedModel { mut weights, mut checkpoint } = model;
        let plan = outcome.refine_plan(checkpoint.epochs(), epochs, &encoder.device.name);
        // Joint training has drawn the run's own clusters together, which would keep their members from regrouping.
        if plan.is_survey
            && let Some(pretrained) = checkpoint.rewind(plan.run.corrections.pins.len())
        {
            weights = pretrained;
        }
        let k = outcome.findings().clusters.len();
        checkpoint.regroup(plan.centres.clone(), k);
        let split = plan.run.own_split(records.to_vec());
        let task = Task::new(&split, &encoder.encoder.tokenizer, plan.settings.data.max_pieces)?;
        Ok(Self { plan, k, task, initial: InitialWeights::Pretrained(Box::new(weights)), checkpoint })
    }

    /// What the user should know before training begins, such as the merges that the pins have led to.
    pub fn notes(&self) -> &[String] {
        &self.plan.notes
    }

    /// The number of epochs that the run will have had at the end.
    pub fn total_epochs(&self) -> usize {
        self.plan.settings.training.epochs
    }

    /// Does the training.
    pub async fn fit(
        &self,
        options: FitOptions<'_>,
        front_end: &mut impl FrontEnd,
    ) -> Result<(Outcome, TrainedModel), LearnError> {
        let RefinePlan { run, settings, centres, .. } = &self.plan;
        let (observer, interrupted) =
            RecordingObserver::begin(run.clone(), options.interrupted, options.encoder.device, front_end);
        let mut checkpoint = interrupted.unwrap_or_else(|| self.checkpoint.clone());
        // If the run was corrected while this training was interrupted, the training keeps its weights, and goes on
        // from the clusters that the corrections give now.
        if !checkpoint.was_regrouped_to(centres, self.k) {
            checkpoint.regroup(centres.clone(), self.k);
        }
        let encoder = CachedEncoder::new(options.encoder.encoder, options.cache);
        let options = TrainerOptions {
            pretraining: None,
            resume: Some(checkpoint),
            corrections: run.corrections.clone(),
            losses: options.losses.to_vec(),
        };
        finish_capl(Trainer::new(encoder, &self.initial, &self.task, settings, options)?, observer).await
    }
}
