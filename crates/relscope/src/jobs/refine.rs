use std::{path::Path, sync::Arc};

use relscope_config::sha256;
use relscope_learn::{CachedEncoder, Capl, InitialWeights, Task};
use relscope_run::RefinePlan;

use super::keeper;
use crate::{
    Context, Error, StoredRun,
    fallback::OnDevice,
    folder::{Contents, RunFolder, Trained, Unfinished, lock_training},
    model::{Model, Reload},
};

/// How to go on training a run.
#[derive(Clone, Debug)]
pub struct Refine<'a> {
    /// Further passes over the pool. With none, the pins only move the centres.
    pub epochs: usize,
    /// Another folder for the result, which leaves the run as it is.
    pub out: Option<&'a Path>,
    /// Whether a run in that folder may be replaced.
    pub overwrite: bool,
    /// Where its encoder is now, and where to run.
    pub model: Reload,
}

impl Refine<'_> {
    /// The number of epochs unless another is given.
    pub const EPOCHS: usize = 3;
}

impl Default for Refine<'_> {
    fn default() -> Self {
        Self { epochs: Self::EPOCHS, out: None, overwrite: false, model: Reload::default() }
    }
}

/// Trains a run further, with its pins as labels. Clusters keep their numbers and their names.
///
/// The known instances are not needed: the anchor holds the block near where the run left it.
/// The run takes corrections while this is under way or interrupted, and both are kept.
pub fn refine(stored: &StoredRun, job: Refine<'_>, context: &Context) -> Result<StoredRun, Error> {
    let elsewhere = job.out.filter(|out| out.canonicalize().ok() != stored.path().canonicalize().ok());
    // Of two that train one run in its place, the second goes on from where the first ends.
    let _turn = if elsewhere.is_none() { Some(lock_training(stored.path(), context)?) } else { None };
    let latest = stored.newer()?;
    let stored = latest.as_ref().unwrap_or(stored);

    let (outcome, mut checkpoint, weights) = (stored.outcome(), stored.checkpoint()?, stored.weights()?);
    let model = Model::reload(stored, &weights, &job.model, context)?;
    let device = &model.device.info;
    let RefinePlan { run, settings, centres, notes } =
        outcome.refine_plan(checkpoint.epochs(), job.epochs, &device.name);
    let k = outcome.findings().clusters.len();
    checkpoint.regroup(centres.clone(), k);
    notes.into_iter().for_each(|note| context.note(note));

    let split = run.own_split(stored.records().to_vec());
    let task = Task::new(&split, &model.encoder.tokenizer, settings.data.max_pieces)?;

    let id = &sha256([stored.training_id().as_str(), &job.epochs.to_string(), device.first_name()])[..16];
    let out = elsewhere.unwrap_or(stored.path());
    let folder = RunFolder::for_refining(stored.path(), out, id, job.overwrite, context)?;
    regroup_unfinished(&folder.unfinished, centres, k, context)?;
    let (outcome, weights, checkpoint) = model.or_on_cpu(context, |model| {
        let mut store = model.store(context)?;
        let origin = InitialWeights::Pretrained(Box::new(weights.clone()));
        let mut capl = Capl::new(CachedEncoder::new(&model.encoder, &mut store), origin, &task, &settings)?;
        capl.resume(checkpoint.clone())?;
        capl.follow(run.corrections.clone());
        keeper::train(capl, run.clone(), &model.device.info, &folder.unfinished, context)
    })?;
    let trained = Trained::Model(&weights, &checkpoint);
    if elsewhere.is_some() {
        folder.finish(&Contents { outcome: &outcome, records: &split.novel, trained })?;
    } else {
        stored.replace(outcome, trained, context)?;
        folder.unfinished.remove();
    }
    StoredRun::open(out)
}

/// If the run has been corrected since its further training was interrupted, that training keeps its
/// weights and goes on from the `k` clusters that the corrections give now.
fn regroup_unfinished(unfinished: &Unfinished, centres: Vec<usize>, k: usize, context: &Context) -> Result<(), Error> {
    // The training reads the checkpoint again, and tells of it then.
    let mut silent = context.clone();
    silent.monitor = Arc::new(());
    if let Some((mut checkpoint, events)) = unfinished.read(&silent)?
        && !checkpoint.was_regrouped_to(&centres, k)
    {
        checkpoint.regroup(centres, k);
        unfinished.save(&checkpoint, &events)?;
    }
    Ok(())
}
