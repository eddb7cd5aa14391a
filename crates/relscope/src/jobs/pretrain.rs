//! The command `pretrain`, which makes initial weights for other runs.

use std::path::Path;

use relscope_config::Settings;
use relscope_model::Precision;
use relscope_run::{Split, prepare};

use super::pretraining;
use crate::{
    Context, Error, Input,
    error::DestinationError,
    files, folder,
    protected::Protected,
    staged::{self, Staged},
    start::StartingModel,
};

/// Pre-trains a block on the labelled instances of `known`, fits its whitening, and writes both
/// to `out` in 16 bits, as a start for other runs. Returns the number of instances that it used.
pub fn pretrain(
    known: &Input,
    settings: Settings,
    out: &Path,
    overwrite: bool,
    context: &Context,
) -> Result<usize, Error> {
    let mut inputs = Protected::new([known], context);
    inputs.add_start(&settings);
    inputs.check(out)?;
    check_vacant(out, overwrite)?;
    let mut split = Split::default();
    let mut notes = Vec::new();
    prepare::add_known(&mut split, pretraining::load_known(known, context)?, &settings, &mut notes)?;
    context.notes(&notes);
    let model = StartingModel::load(&settings, true, context)?;
    if known.options.skip_bad {
        model.encoder.leave_out_refused(&mut split.known, &settings, context);
    }
    // An unwritable place should be found now, and not after the training.
    drop(Staged::new(out, &[])?);

    let (weights, _) = pretraining::run(&model, &split, context)?;
    // Something else may have been put there meanwhile.
    check_vacant(out, overwrite)?;
    files::write(out, &weights.to_bytes(Precision::Half))?;
    Ok(split.known.len())
}

/// Fails if anything is at `out`, unless that is an earlier result or an empty file, and may be overwritten.
fn check_vacant(out: &Path, overwrite: bool) -> Result<(), Error> {
    if !staged::destination(out)?.exists() {
        return Ok(());
    }
    let is_earlier_result = folder::has_own_tensors(out)? && !folder::is_part_of_a_run(out)?;
    if !is_earlier_result && !files::beginning(out)?.is_empty() {
        return Err(DestinationError::NotAStart(out.into()).into());
    }
    if !overwrite {
        return Err(DestinationError::Occupied { path: out.into(), holds: "already exists".into() }.into());
    }
    Ok(())
}
