use relscope_corpus::Instance;
use relscope_run::{Assigned, Corrections, Geometry, make_room};

use super::usable;
use crate::{
    Context, Error, StoredRun,
    model::{Model, Reload},
};

/// Gives each instance a cluster of a finished run, in order.
///
/// One that has the text and spans of an instance of the run gets that one's cluster, pinned or
/// not. Any other goes to the nearest centre, and the model is only loaded if there is such a one.
pub fn predict(
    stored: &StoredRun,
    instances: Vec<Instance>,
    reload: &Reload,
    context: &Context,
) -> Result<Vec<Assigned>, Error> {
    predict_usable(stored, instances, reload, false, context)
}

/// Like [`predict`]. With `skip_bad`, the instances that the encoder refuses are left out, with a note for each.
pub fn predict_usable(
    stored: &StoredRun,
    mut instances: Vec<Instance>,
    reload: &Reload,
    skip_bad: bool,
    context: &Context,
) -> Result<Vec<Assigned>, Error> {
    make_room(&mut instances).into_iter().for_each(|note| context.note(note));
    let (outcome, run) = (stored.outcome(), stored.outcome().run());
    let lookup = outcome.lookup();

    let mut placed = Vec::new();
    if instances.iter().any(|instance| lookup(instance).is_none()) {
        let (weights, pretrained, settings) = (stored.weights()?, stored.pretrained()?, &run.header.settings);
        let model = Model::reload(stored, &weights, reload, context)?;
        if skip_bad {
            context.noting(&mut Vec::new(), |notes| usable::leave_out_refused(&mut instances, &model, settings, notes));
        }
        let fresh = Vec::from_iter(instances.iter().filter(|instance| lookup(instance).is_none()));
        let merges = Corrections { pins: Default::default(), ..run.corrections.clone() };
        let blocks = [Some(&weights), Some(&pretrained)];
        model.each_chunk(blocks, &fresh, settings, context, |records, [vectors, before]| {
            let geometry = Geometry { points: weights.points(vectors), centres: outcome.geometry().centres.clone() };
            let (placement, marks) = (merges.place(&geometry, settings.capl.alpha), pretrained.marks(before));
            let row =
                |row: usize| Assigned::new(records[row].clone(), &placement, row, &marks[row], outcome.findings());
            placed.extend((0..records.len()).map(row));
            Ok(())
        })?;
    }
    let (assigned, mut placed) = (stored.assigned(), placed.into_iter());
    let row = |record: Instance| match lookup(&record) {
        Some(index) => Some(Assigned { record, held_out: None, ..assigned[index].clone() }),
        None => placed.next(),
    };
    Ok(instances.into_iter().filter_map(row).collect())
}
