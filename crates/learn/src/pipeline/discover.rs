//! Takes a prepared run to its end, with CaPL or with another method.

use std::sync::Arc;

use relscope_config::Recipe;
use relscope_model::ActivationCache;
use relscope_run::{Event, Outcome, RunFile};

use super::{EncoderRef, FrontEnd, Interrupted, PreparedRun, front_end::RecordingObserver};
use crate::{
    CachedEncoder, CaplOutput, Checkpoint, InitialWeights, LearnError, Method, MethodContext, MethodOptions, Trainer,
    TrainerOptions, Weights, baselines::Surface, loss::Loss,
};

/// What a run works with, besides its data.
pub struct FitOptions<'a> {
    /// The encoder. It is on another device than the header's if the CPU has taken over from a GPU.
    pub encoder: EncoderRef<'a>,
    /// The cache of that encoder's frozen layers.
    pub cache: &'a mut dyn ActivationCache,
    /// How far this very run had come, if it was begun before.
    pub interrupted: Option<Interrupted>,
    /// The result of [`PreparedRun::pretrain`] on a run with the same known instances, to start from.
    pub pretraining: Option<Interrupted>,
    /// Further terms for CaPL's loss.
    pub losses: &'a [Arc<dyn Loss>],
}

impl<'a> FitOptions<'a> {
    /// The options of a plain run from its beginning.
    pub fn new(encoder: EncoderRef<'a>, cache: &'a mut dyn ActivationCache) -> Self {
        Self { encoder, cache, interrupted: None, pretraining: None, losses: &[] }
    }
}

/// What CaPL leaves behind for placing new instances and for further training.
#[derive(Clone)]
pub struct TrainedModel {
    /// The last weights, with the projection and the centres.
    pub weights: Weights,
    /// The state after the last epoch.
    pub checkpoint: Checkpoint,
}

impl TrainedModel {
    /// The weights as they were before joint training, which mark instances as known or new.
    pub fn pretrained(&self) -> &Weights {
        self.checkpoint.pretrained().unwrap_or(&self.weights)
    }
}

impl PreparedRun {
    /// Runs CaPL from these `initial` weights.
    pub async fn fit_capl(
        &self,
        initial: &InitialWeights,
        options: FitOptions<'_>,
        front_end: &mut impl FrontEnd,
    ) -> Result<(Outcome, TrainedModel), LearnError> {
        let (run, pretraining) = self.begin(options.encoder, options.pretraining);
        let (observer, resume) = RecordingObserver::begin(run, options.interrupted, options.encoder.device, front_end);
        let encoder = CachedEncoder::new(options.encoder.encoder, options.cache);
        let options = TrainerOptions { pretraining, resume, losses: options.losses.to_vec(), ..Default::default() };
        finish_capl(Trainer::new(encoder, initial, &self.task, self.settings(), options)?, observer).await
    }

    /// Runs another `method` from these `initial` weights. `surfaces` is for a method that sorts by entity types.
    pub async fn fit_method(
        &self,
        method: &impl Method,
        initial: &InitialWeights,
        surfaces: &[Surface],
        options: FitOptions<'_>,
        front_end: &mut impl FrontEnd,
    ) -> Result<Outcome, LearnError> {
        let (run, pretraining) = self.begin(options.encoder, options.pretraining);
        let (mut observer, resume) =
            RecordingObserver::begin(run, options.interrupted, options.encoder.device, front_end);
        let encoder = CachedEncoder::new(options.encoder.encoder, options.cache);
        let options = MethodOptions { surfaces, pretraining, resume };
        let context = MethodContext::new(encoder, initial, &self.task, self.settings(), options)?;
        let (geometry, findings) = context.discover(method, &mut observer).await?;
        Ok(Outcome::new(observer.into_run(), geometry, findings))
    }

    /// Does only the run's pre-training (eq. 1). Every run that would do the same can share the result, as
    /// [`FitOptions::pretraining`]. Other methods than CaPL get their pre-training only in this way.
    pub async fn pretrain(
        &self,
        initial: &InitialWeights,
        options: FitOptions<'_>,
        front_end: &mut impl FrontEnd,
    ) -> Result<Interrupted, LearnError> {
        let settings = self.settings().with(|settings| settings.recipe = Recipe::Paper)?;
        let run = RunFile { events: Vec::new(), ..self.run.clone() };
        let (mut observer, resume) =
            RecordingObserver::begin(run, options.interrupted, options.encoder.device, front_end);
        let encoder = CachedEncoder::new(options.encoder.encoder, options.cache);
        let trainer =
            Trainer::new(encoder, initial, &self.task, &settings, TrainerOptions { resume, ..Default::default() })?;
        let checkpoint = trainer.pretrain_checkpoint(&mut observer).await?;
        Ok(Interrupted { checkpoint, events: observer.into_run().events })
    }

    /// The run file to record in, which has the steps of any shared `pretraining`, and that pre-training's checkpoint.
    fn begin(&self, encoder: EncoderRef<'_>, pretraining: Option<Interrupted>) -> (RunFile, Option<Checkpoint>) {
        let mut run = self.run.clone();
        run.header.device = encoder.device.clone();
        let Some(Interrupted { checkpoint, events }) = pretraining else { return (run, None) };
        run.events.extend(events.into_iter().filter(|event| matches!(event, Event::Step(_))));
        (run, Some(checkpoint))
    }
}

/// Takes a run of CaPL to its end, and describes its clusters.
pub(super) async fn finish_capl(
    trainer: Trainer<'_>,
    mut observer: RecordingObserver<'_, impl FrontEnd>,
) -> Result<(Outcome, TrainedModel), LearnError> {
    let CaplOutput { geometry, findings, weights, checkpoint } = trainer.discover(&mut observer).await?;
    Ok((Outcome::new(observer.into_run(), geometry, findings), TrainedModel { weights, checkpoint }))
}
