//! Runs whichever system the settings name.

use futures::executor::block_on;
use relscope_config::{Recipe, RecipeKind, Settings, SettingsError, sha256};
use relscope_learn::{CachedEncoder, Capl, Checkpoint, Task, Weights, baselines::Baseline};
use relscope_run::{Event, Outcome, Recorder, RunFile, Split};
use serde_json::json;

use super::keeper::{self, Keeper};
use crate::{Context, Error, fallback::OnDevice, files, folder::Unfinished, input::surfaces, model::Model, program};

/// A run that is ready to begin.
pub struct Fit<'a> {
    pub model: &'a Model,
    pub split: &'a Split,
    pub task: &'a Task,
    pub unfinished: &'a Unfinished,
    /// Whether CaPL takes its pre-training from the cache, as other systems always do.
    pub shares_pretraining: bool,
}

impl Fit<'_> {
    /// Refuses settings that their system cannot follow on `split`. It needs no model, so it can come before one is loaded.
    pub fn check(settings: &Settings, split: &Split) -> Result<(), SettingsError> {
        settings.clusters_for(split.pool_size())?;
        match settings.recipe.info().kind {
            RecipeKind::Capl => Ok(()),
            _ => Baseline::check(settings, split.pool_size()),
        }
    }

    /// Takes `run` to its end. Only CaPL leaves a model.
    pub fn run(&self, run: RunFile, context: &Context) -> Result<(Outcome, Option<(Weights, Checkpoint)>), Error> {
        self.model.or_on_cpu(context, |model| {
            let mut run = run.clone();
            run.header.device = model.device.info.clone();
            Fit { model, ..*self }.run_on_its_device(run, context)
        })
    }

    fn run_on_its_device(
        &self,
        mut run: RunFile,
        context: &Context,
    ) -> Result<(Outcome, Option<(Weights, Checkpoint)>), Error> {
        let Self { model, task, unfinished, .. } = *self;
        let settings = run.header.settings.clone();
        let kind = settings.recipe.info().kind;
        let pretrains = settings.training.pretrain_epochs > 0 && !self.split.known.is_empty();
        let shares = pretrains && (kind != RecipeKind::Capl || (self.shares_pretraining && !unfinished.exists()));
        let start = shares.then(|| self.pretraining(&mut run, context)).transpose()?;

        let mut store = model.store(context)?;
        let encoding = CachedEncoder::new(&model.encoder, &mut store);
        if kind == RecipeKind::Capl {
            let mut capl = Capl::new(encoding, model.origin(), task, &settings)?;
            start.map(|start| capl.after(start)).transpose()?;
            let (outcome, weights, checkpoint) = keeper::train(capl, run, &model.device.info, unfinished, context)?;
            return Ok((outcome, Some((weights, checkpoint))));
        }
        let surfaces = match &run.header.hashes.entity_model {
            Some(name) => surfaces(&self.split.novel, name, settings.device, &mut run.events, context)?,
            None => Vec::new(),
        };
        let mut baseline = Baseline::new(encoding, model.block.clone(), task, &surfaces, &settings)?;
        start.map(|start| baseline.after(&start)).transpose()?;
        let (mut keeper, resumed) = Keeper::open(Recorder::new(run), unfinished, context)?;
        keeper.record_takeover(&model.device.info);
        resumed.into_iter().for_each(|checkpoint| baseline.resume(checkpoint));
        let found = block_on(baseline.discover(&mut keeper));
        let (log, (geometry, findings)) = keeper.close(found)?;
        Ok((Outcome::new(log.run, geometry, findings), None))
    }

    /// Eq. 1 for `run`, done once for all runs that would do the same. Its steps join the run's events.
    fn pretraining(&self, run: &mut RunFile, context: &Context) -> Result<Checkpoint, Error> {
        let (model, header) = (self.model, &run.header);
        let (encoder, hashes) = (&model.encoder, &header.hashes);
        let settings = header.settings.with(|settings| settings.recipe = Recipe::Paper)?;
        let weights = json!([hashes.encoder, hashes.start, encoder.lineage, encoder.trained]);
        let key = json!([program::hash()?, header.device.name, weights, hashes.known, settings.pretraining()]);
        let folder = context.cache.join("pretraining").join(&sha256([key.to_string()])[..24]);
        let _lock = files::wait_for_lock(&folder.join("lock"), "this run's pre-training", context)?;

        let (kept, mut store) = (Unfinished::new(&folder, "pretraining"), model.store(context)?);
        if kept.exists() {
            context.note("The cache has pre-training that this run can share");
        }
        let mut capl = Capl::new(CachedEncoder::new(encoder, &mut store), model.origin(), self.task, &settings)?;
        let log = Recorder::new(RunFile { events: Vec::new(), ..run.clone() });
        let (mut keeper, resumed) = Keeper::open(log, &kept, context)?;
        resumed.map(|checkpoint| capl.resume(checkpoint)).transpose()?;
        let learnt = block_on(capl.learn(&mut keeper));
        let (log, checkpoint) = keeper.close(learnt)?;
        run.events.extend(log.run.events.into_iter().filter(|event| matches!(event, Event::Step(_))));
        Ok(checkpoint)
    }
}
