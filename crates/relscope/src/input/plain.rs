//! Plain text: sentences are split, entities found, and those of one sentence paired.

use futures::executor::block_on;
use relscope_corpus::Document;
use relscope_model::{Tagger, device};
use relscope_run::Phase;

use super::Input;
use crate::{Context, Error, ModelFiles};

/// The model that finds entities unless another is named. It knows people, places and organisations, in English.
pub const ENTITY_MODEL: &str = "dslim/bert-base-NER";

/// Gives each document its entities and pairs. Returns how many pairs there are, and what was done, in words.
pub fn pair(documents: &mut [Document], input: &Input, context: &Context) -> Result<(usize, String), Error> {
    let name = input.entity_model.as_ref().ok_or_else(|| Error::PlainText(input.name.clone()))?;
    let (files, device) = (ModelFiles::open(name, context)?, block_on(device::select(input.device))?.device);
    let tagger =
        Tagger::load(files.contents(), &device).map_err(|cause| Error::Encoder { name: name.clone(), cause })?;
    let progress = |done, total| {
        context.progress(Phase::Encoding, done, total);
        context.check_stop().map_err(Error::from)
    };
    let steps = block_on(tagger.pair(documents, name, progress))?;
    Ok((documents.iter().map(|document| document.relations.len()).sum(), steps))
}
