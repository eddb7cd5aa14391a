//! Plain text: sentences are split, entities found, and those of one sentence paired.

use futures::executor::block_on;
use relscope_corpus::Document;
use relscope_model::{Tagger, device};
use relscope_run::{DeviceChoice, Phase};

use super::Input;
use crate::{Context, Error, ModelFiles};

/// The model that finds entities unless another is named. It knows people, places and organisations, in English.
pub const ENTITY_MODEL: &str = "dslim/bert-base-NER";

/// Gives each document its entities and pairs. Returns how many pairs there are, and what was done, in words.
pub fn pair(documents: &mut [Document], input: &Input, context: &Context) -> Result<(usize, String), Error> {
    let name = input.entity_model.as_ref().ok_or_else(|| Error::PlainText(input.name.clone()))?;
    let tagger = tagger(&ModelFiles::open(name, context)?, name, input.device)?;
    let progress = |done, total| {
        context.progress(Phase::Encoding, done, total);
        context.check_stop().map_err(Error::from)
    };
    let steps = block_on(tagger.pair(documents, name, progress))?;
    Ok((documents.iter().map(|document| document.relations.len()).sum(), steps))
}

/// Loads the entity model from its `files`. Errors call it by its `name`.
pub(super) fn tagger(files: &ModelFiles, name: &str, device: DeviceChoice) -> Result<Tagger, Error> {
    let device = block_on(device::select(device))?.device;
    Tagger::load(files.contents(), &device).map_err(|cause| Error::Encoder { name: name.into(), cause })
}
