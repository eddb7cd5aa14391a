//! Plain text: sentences are split, entities found, and those of one sentence paired.

use futures::executor::block_on;
use relscope_corpus::Document;
use relscope_model::{Tagger, device};
use relscope_run::Phase;

use super::Input;
use crate::{Context, Error, ModelFiles};

/// The model that finds entities unless another is named. It knows people, places and organisations, in English.
pub const ENTITY_MODEL: &str = "dslim/bert-base-NER";

/// Pairs grow with the square of the entities, and a sentence with more than this is a list.
const MAX_ENTITIES: usize = 30;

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
    let sentences = block_on(tagger.mark(documents, progress))?;
    let crowded: usize = documents.iter_mut().map(|document| document.pair_within(MAX_ENTITIES)).sum();

    let total = |of: fn(&Document) -> usize| documents.iter().map(of).sum::<usize>();
    let (entities, pairs) = (total(|document| document.entities.len()), total(|document| document.relations.len()));
    let mut steps = format!(
        "The input is plain text. It was split into {sentences} sentences, {name} found {entities} entities in them, and those \
         that share a sentence were made into {pairs} pairs, with the earlier one as the head. Such pairs may hold no relation"
    );
    if crowded > 0 {
        steps += &format!(
            ". Sentences with more than {MAX_ENTITIES} entities were taken for lists and not paired: {crowded}"
        );
    }
    Ok((pairs, steps))
}
