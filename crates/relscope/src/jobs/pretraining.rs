//! Pre-training alone, which the commands `pretrain` and `calibrate` share. It keeps no checkpoint on disk.

use futures::executor::block_on;
use relscope_corpus::{Instance, catalogue::Part};
use relscope_learn::{CachedEncoder, ManySets, Task, Trainer, TrainerOptions, Weights, pipeline};
use relscope_run::Split;
use relscope_stats::Matrix;

use crate::{Context, Error, Input, checkpointing::CheckpointObserver, fallback::OnDevice, start::StartingModel};

/// Reads the instances of the `known` relations. If its options say to skip bad rows, unlabelled ones are left out.
pub fn load_known(known: &Input, context: &Context) -> Result<Vec<Instance>, Error> {
    let mut instances = known.load(Some(Part::Known), &mut Vec::new(), context)?;
    if known.options.skip_bad {
        let mut notes = Vec::new();
        pipeline::leave_out_unlabelled(&mut instances, &mut notes);
        context.notes(&notes);
    }
    Ok(instances)
}

/// Pre-trains on the known instances of `split`, and fits the whitening. It also returns the relation vectors of the
/// novel instances.
pub fn run(model: &StartingModel, split: &Split, context: &Context) -> Result<(Weights, Matrix), Error> {
    let settings = &model.settings;
    let task = Task::new(split, &model.encoder.encoder.tokenizer, settings.data.max_pieces)?;
    let mut observer = CheckpointObserver::in_memory(&model.encoder, context);
    model.encoder.or_on_cpu(context, |loaded| {
        let mut cache = loaded.disk_cache(context)?;
        observer.attempt(|interrupted, observer| {
            let encoder = CachedEncoder::new(&loaded.encoder, &mut cache);
            let resume = interrupted.map(|interrupted| interrupted.checkpoint);
            let options = TrainerOptions { resume, ..TrainerOptions::default() };
            let trainer = Trainer::new(encoder, &model.start_on(loaded).weights, &task, settings, options)?;
            block_on(trainer.pretrain(observer))
        })
    })
}

/// Pre-trains on the known instances of several data `sets`, and fits the whitening on all of them.
pub fn run_on_many(
    model: &StartingModel,
    sets: &[Split],
    steps_per_epoch: usize,
    context: &Context,
) -> Result<Weights, Error> {
    let settings = &model.settings;
    let mut observer = CheckpointObserver::in_memory(&model.encoder, context);
    model.encoder.or_on_cpu(context, |loaded| {
        observer.attempt(|interrupted, observer| {
            let resumed = interrupted.map(|interrupted| interrupted.checkpoint);
            let training = ManySets { encoder: &loaded.encoder, sets, settings, steps_per_epoch };
            block_on(training.pretrain(&model.start_on(loaded).weights, resumed, observer))
        })
    })
}
