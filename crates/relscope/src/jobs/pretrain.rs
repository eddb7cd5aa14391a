use std::path::Path;

use futures::executor::block_on;
use relscope_corpus::{Split, catalogue::Part};
use relscope_learn::{Capl, Encoding, Task};
use relscope_model::Precision;
use relscope_run::{Settings, prepare};

use crate::{Context, Error, Input, files, model::Model, staged::Staged};

/// Pre-trains a block on the labelled instances of `known`, fits its whitening, and writes both
/// to `out` in 16 bits, as a start for other runs. Returns the number of instances that it used.
pub fn pretrain(
    known: &Input,
    mut settings: Settings,
    out: &Path,
    overwrite: bool,
    mut context: &Context,
) -> Result<usize, Error> {
    settings.check()?;
    let (mut split, known) = (Split::default(), known.load(Some(Part::Known), &mut Vec::new(), context)?);
    context.noting(&mut Vec::new(), |notes| prepare::add_known(&mut split, known, &settings, notes))?;
    if out.exists() && !overwrite {
        return Err(Error::Occupied { path: out.into(), holds: "already exists".into() });
    }
    let model = Model::load(&mut settings, true, context)?;
    let task = Task::new(&split, &model.encoder.tokenizer, settings.max_pieces)?;
    // An unwritable place should be found now, and not after the training.
    drop(Staged::new(out, &[])?);

    let mut store = model.store(context);
    let capl = Capl::new(Encoding::new(&model.encoder, &mut store), model.origin(), &task, &settings)?;
    let (weights, _) = block_on(capl.pretrain(&mut context))?;
    files::write(out, &weights.to_bytes(Precision::Half))?;
    Ok(split.known.len())
}
