//! Runs the model that finds entities, which plain text needs before its sentences give instances.

use futures::executor::block_on;
use relscope_config::DeviceChoice;
use relscope_corpus::Document;
use relscope_model::{Tagger, device};
use relscope_run::Phase;

use crate::{Context, Error, ModelFiles, error::LoadError, fallback::OnDevice};

/// The model that gives entities their types unless another is named. It knows people, places and organisations, in English.
pub const ENTITY_MODEL: &str = "dslim/bert-base-NER";

/// Finds the entities of each document with the model `name`, and pairs those that share a sentence.
/// Returns a note that says what was done.
pub fn pair_entities(
    documents: &mut [Document],
    name: &str,
    device: DeviceChoice,
    context: &Context,
) -> Result<String, Error> {
    let files = ModelFiles::open(name, context)?;
    let progress = |done, total| {
        context.progress(Phase::Encoding, done, total);
        context.stop_if_asked()
    };
    with_tagger(&files, name, device, context, |tagger| {
        // If this is a second attempt after a GPU has failed, some documents may be marked already.
        for document in documents.iter_mut() {
            document.entities.clear();
        }
        block_on(tagger.pair(documents, name, progress))
    })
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
        work(&tagger.map_err(|cause| LoadError::Encoder { name: name.into(), cause })?)
    })
}
