//! Gives instances the clusters of a finished run, whether that is in memory or in a folder.

use relscope_corpus::Instance;
use relscope_learn::Weights;
use relscope_run::{Assigned, Outcome, Sentence, make_room};

use crate::{Context, Error, encoder::LoadedEncoder, input::prose};

/// The model that places instances which a run has not seen.
pub(crate) struct Predictor<'a> {
    pub encoder: &'a LoadedEncoder,
    /// The run's last weights, which give an instance its cluster.
    pub weights: &'a Weights,
    /// The weights before joint training, which mark an instance as known or new.
    pub pretrained: &'a Weights,
}

/// A function that finds a record among the run's instances. The same sentence in plain text is another instance if its
/// pronoun stands for someone else.
fn own_instance(outcome: &Outcome) -> impl Fn(&Instance) -> Option<usize> {
    let lookup = outcome.lookup();
    move |record| {
        let has_same_names =
            |&index: &usize| outcome.run().sentences[index].names() == Sentence::of(record, false).names();
        lookup(record).filter(|index| record.statement().is_none() || has_same_names(index))
    }
}

/// Whether any of the `instances` is not one of the run's own, so that placing it takes the model.
pub(crate) fn needs_model(outcome: &Outcome, instances: &[Instance]) -> bool {
    let lookup = own_instance(outcome);
    instances.iter().any(|instance| lookup(instance).is_none())
}

/// Gives each of the `instances` a cluster of the run with this `outcome` and these `records`, in order.
/// There must be a `predictor` if they [need the model](needs_model).
pub(crate) fn assign(
    outcome: &Outcome,
    records: &[Instance],
    predictor: Option<Predictor<'_>>,
    mut instances: Vec<Instance>,
    context: &Context,
) -> Result<Vec<Assigned>, Error> {
    for note in make_room(&mut instances) {
        context.note(note);
    }
    let lookup = own_instance(outcome);
    let unseen: Vec<&Instance> = instances.iter().filter(|instance| lookup(instance).is_none()).collect();
    let mut placed = match predictor {
        Some(predictor) => predictor.place(outcome, &unseen, context)?.into_iter(),
        None => Vec::new().into_iter(),
    };
    let own = outcome.assigned(records);
    let rows = instances.into_iter().map(|record| match lookup(&record) {
        Some(index) => {
            let mut row = own[index].clone();
            (row.record, row.held_out) = (record, None);
            if let Some(found) = &outcome.run().sentences[index].found {
                row.record.set_statement(&found.statement);
            }
            row
        }
        None => placed.next().expect("the model has placed every instance that the run has not seen"),
    });
    Ok(rows.collect())
}

impl Predictor<'_> {
    fn place(&self, outcome: &Outcome, instances: &[&Instance], context: &Context) -> Result<Vec<Assigned>, Error> {
        let settings = &outcome.run().header.settings;
        let mut placed = Vec::new();
        self.encoder.embed(
            &[Some(self.weights), Some(self.pretrained)],
            instances,
            settings,
            context,
            |chunk, vectors| {
                let [last, before] = vectors.try_into().expect("there is a matrix for each set of weights");
                placed.extend(outcome.assign_new(chunk, self.weights.points(last), &self.pretrained.marks(&before)));
                Ok(())
            },
        )?;
        prose::mark_unrelated(&mut placed, outcome, context)?;
        Ok(placed)
    }
}
