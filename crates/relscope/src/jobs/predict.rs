//! The command `predict`, for a run of discovery.

use relscope_corpus::Instance;
use relscope_run::Assigned;

use crate::{
    Context, Error, Reload, StoredRun,
    predict::{Predictor, assign, needs_model},
};

/// Gives each instance a cluster of a stored run, in order, as [`FittedRun::predict`](crate::FittedRun::predict) does.
/// The model is only loaded if some instance is not one of the run's own.
pub fn predict(
    stored: &StoredRun,
    instances: Vec<Instance>,
    reload: &Reload,
    context: &Context,
) -> Result<Vec<Assigned>, Error> {
    predict_usable(stored, instances, reload, false, context)
}

/// Predicts as [`predict`] does. With `skip_bad`, the instances that the encoder refuses are left out, with a note for
/// each.
pub fn predict_usable(
    stored: &StoredRun,
    mut instances: Vec<Instance>,
    reload: &Reload,
    skip_bad: bool,
    context: &Context,
) -> Result<Vec<Assigned>, Error> {
    let outcome = stored.outcome();
    if !needs_model(outcome, &instances) {
        return assign(outcome, stored.records(), None, instances, context);
    }
    let weights = stored.weights()?;
    let pretrained = stored.pretrained()?;
    let encoder = stored.encoder(&weights, reload, context)?;
    if skip_bad {
        encoder.leave_out_refused(&mut instances, &outcome.run().header.settings, context);
    }
    let predictor = Predictor { encoder: &encoder, weights: &weights, pretrained: &pretrained };
    assign(outcome, stored.records(), Some(predictor), instances, context)
}
