//! The command `pretrain-prose`, which makes the weights of the model that reads plain text.

use std::path::Path;

use futures::executor::block_on;
use relscope_config::DeviceChoice;
use relscope_learn::Weights;
use relscope_model::device;
use relscope_prose::{ProseModel, training::AnnotatedSet};

use crate::{
    Context, Error, Input, MINILM, ModelFiles,
    error::{DestinationError, InputError},
    files,
    start::DOMAINS,
};

/// What the prose model learns from, and where its weights go.
pub struct PretrainProse<'a> {
    /// Data sets in which every name and every relation is marked. Each of their documents is one sentence.
    pub complete: Vec<Input>,
    /// Data sets in which only some are.
    pub partial: Vec<Input>,
    /// The number of steps.
    pub steps: usize,
    /// The weights file, which must not exist yet.
    pub out: &'a Path,
}

/// Trains the prose model on the CPU, and writes its weights. Returns the number of sentences that it learnt from.
pub fn pretrain_prose(job: PretrainProse<'_>, mut context: &Context) -> Result<usize, Error> {
    let PretrainProse { complete, partial, steps, out } = job;
    if out.exists() {
        return Err(DestinationError::NotAStart(out.into()).into());
    }
    let mut sets = Vec::new();
    for (inputs, is_complete) in [(complete, true), (partial, false)] {
        for input in inputs {
            let mut documents = Vec::new();
            input.documents(None, context, &mut |document| documents.push(document))?;
            if documents.iter().all(|document| document.relations.is_empty()) {
                return Err(InputError::PlainText(input.name).into());
            }
            sets.push(AnnotatedSet { documents, is_complete });
        }
    }
    let selected = block_on(device::select(DeviceChoice::Cpu))?;
    let encoder = ModelFiles::open(MINILM, context)?;
    let model = ProseModel::untrained(encoder.contents(), &Weights::from_bytes(DOMAINS)?, &selected.device)?;
    let model = block_on(model.train(&sets, steps, &mut context))?;
    files::write(out, &block_on(model.to_bytes())?)?;
    Ok(sets.iter().map(|set| set.documents.len()).sum())
}
