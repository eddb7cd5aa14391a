//! Plain text: sentences are split, entities found, and those of one sentence paired.

use futures::executor::block_on;
use relscope_config::DeviceChoice;
use relscope_corpus::Document;
use relscope_model::{Tagger, device};
use relscope_run::Phase;

use super::Input;
use crate::{Context, Error, ModelFiles, fallback::OnDevice};

/// The model that finds entities unless another is named. It knows people, places and organisations, in English.
pub const ENTITY_MODEL: &str = "dslim/bert-base-NER";

/// Gives each document its entities and pairs. Returns how many pairs there are, and what was done, in words.
pub fn pair(documents: &mut [Document], input: &Input, context: &Context) -> Result<(usize, String), Error> {
    let name = input.entity_model.as_ref().ok_or_else(|| Error::PlainText(input.name.clone()))?;
    let files = ModelFiles::open(name, context)?;
    let progress = |done, total| {
        context.progress(Phase::Encoding, done, total);
        context.check_stop().map_err(Error::from)
    };
    let steps = with_tagger(&files, name, input.device, context, |tagger| {
        // A GPU that has failed may have marked some of them.
        documents.iter_mut().for_each(|document| document.entities.clear());
        block_on(tagger.pair(documents, name, progress))
    })?;
    Ok((documents.iter().map(|document| document.relations.len()).sum(), steps))
}

/// Does `work` with the entity model in `files`, and does it again on the CPU if a GPU fails.
/// Errors call the model by its `name`.
pub(super) fn with_tagger<T>(
    files: &ModelFiles,
    name: &str,
    device: DeviceChoice,
    context: &Context,
    mut work: impl FnMut(&Tagger) -> Result<T, Error>,
) -> Result<T, Error> {
    block_on(device::select(device))?.or_on_cpu(context, |selected| {
        let tagger = Tagger::load(files.contents(), &selected.device);
        work(&tagger.map_err(|cause| Error::Encoder { name: name.into(), cause })?)
    })
}
