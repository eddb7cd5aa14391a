//! Takes a finished run through `ask`, `correct` and `refine`, with the gold labels in place of a user.

use relscope_experiment::Answered;
use relscope_learn::pipeline::{Refinement, TrainedModel};
use relscope_run::Outcome;

use crate::{
    Context, Error,
    fit::{self, DiscoveryFit, DiskUse},
    jobs::Refine,
};

/// Answers this many `questions` of the run that has this `outcome`, refines it, and compares the result with it.
pub fn refine_and_score(
    fit: &DiscoveryFit,
    outcome: &Outcome,
    trained: TrainedModel,
    questions: usize,
    context: &Context,
) -> Result<Option<Answered>, Error> {
    let records = &fit.prepared.split.novel;
    let encoder = &fit.model.encoder;
    let mut corrected = outcome.clone();
    corrected.correct(&[Answered::from_gold(outcome, records, questions)])?;
    let refinement = Refinement::new(&corrected, records, trained, Refine::EPOCHS, encoder.borrowed())?;
    let (refined, _) = fit::refine(&refinement, encoder, &[], DiskUse { caches: true, ..DiskUse::default() }, context)?;
    Ok(Answered::of(outcome, &refined, questions))
}
