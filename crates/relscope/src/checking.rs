//! Runs the entailment model, which names a run's clusters and checks its triples against their sentences.

use futures::executor::block_on;
use relscope_config::DeviceChoice;
use relscope_model::{Entailment, device};
use relscope_run::{Assigned, Outcome, Phase, naming::is_english};

use crate::{Context, Error, ModelFiles, error::LoadError, fallback::OnDevice};

/// The entailment model that is used unless the [`Context`] names another.
pub const ENTAILMENT_MODEL: &str = "cross-encoder/nli-MiniLM2-L6-H768";

/// The files of the context's entailment model.
pub(crate) struct Checker {
    name: String,
    files: ModelFiles,
}

impl Checker {
    /// Finds or downloads the files. It is `None` if the context has no entailment model.
    pub fn open(context: &Context) -> Result<Option<Self>, Error> {
        let Some(name) = &context.entailment_model else { return Ok(None) };
        Ok(Some(Self { name: name.clone(), files: ModelFiles::open(name, context)? }))
    }

    /// Opens as [`Self::open`] does, but only tells the monitor of a failure.
    fn open_if_possible(context: &Context) -> Option<Self> {
        Self::open(context).unwrap_or_else(|cause| {
            context.note(format!("Nothing is checked against its sentence, since {cause}"));
            None
        })
    }

    pub fn load(&self, selected: &device::Selected) -> Result<Entailment, Error> {
        let loaded = Entailment::load(self.files.contents(), &selected.device);
        Ok(loaded.map_err(|cause| LoadError::Encoder { name: self.name.clone(), cause })?)
    }

    /// Does `work` with the model, and does it again on the CPU if a GPU fails.
    fn with_model(
        &self,
        device: DeviceChoice,
        context: &Context,
        mut work: impl FnMut(&Entailment) -> Result<(), Error>,
    ) -> Result<(), Error> {
        block_on(device::select(device))?.or_on_cpu(context, |selected| work(&self.load(selected)?))
    }
}

/// Gives the clusters of a run that has just ended their patterns. For plain text it also checks every triple, since
/// the report draws those.
///
/// A run is not lost for lack of the model. It then keeps the names that its words alone suggest.
pub(crate) fn name_clusters(outcome: &mut Outcome, context: &Context) -> Result<(), Error> {
    let sentences = &outcome.run().sentences;
    if !is_english(sentences) {
        return Ok(());
    }
    let is_plain_text = sentences.iter().any(|sentence| sentence.found.is_some());
    let Some(checker) = Checker::open_if_possible(context) else { return Ok(()) };
    checker.with_model(outcome.run().header.settings.device, context, |entailment| {
        if is_plain_text {
            block_on(relscope_prose::check_run(outcome, entailment, progress(context)))
        } else {
            block_on(relscope_prose::name_clusters(outcome, entailment, progress(context)))
        }
    })
}

/// Checks the `rows` that [await it](Assigned::awaited_claim) against their sentences. The entailment model is only
/// loaded if there are any.
pub fn check_triples(rows: &mut [Assigned], context: &Context) -> Result<(), Error> {
    let waiting = rows.iter().filter(|row| row.awaited_claim().is_some()).count();
    if waiting == 0 {
        return Ok(());
    }
    let Some(checker) = Checker::open_if_possible(context) else {
        context.note(format!("{waiting} triples cannot be checked without an entailment model"));
        return Ok(());
    };
    checker.with_model(DeviceChoice::Auto, context, |entailment| {
        block_on(relscope_prose::check_rows(rows, entailment, progress(context)))
    })
}

fn progress(context: &Context) -> impl FnMut(usize, usize) -> Result<(), Error> {
    |done, total| {
        if total > 0 {
            context.progress(Phase::Checking, done, total);
        }
        context.stop_if_asked()
    }
}
