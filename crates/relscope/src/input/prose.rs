//! Runs the built-in model for plain text, and the entailment model that checks what it finds.

use futures::executor::block_on;
use relscope_config::DeviceChoice;
use relscope_corpus::{Document, Instance};
use relscope_learn::Weights;
use relscope_model::{Entailment, device};
use relscope_prose::{Pattern, ProseModel, ProseReader};
use relscope_run::Phase;

use crate::{Context, Error, MINILM, ModelFiles, error::LoadError, fallback::OnDevice, start::DOMAINS};

/// What stands for the built-in model where an entity model is named.
pub const BUILT_IN_MODEL: &str = "built-in";
/// The model that checks whether a sentence supports a triple.
const ENTAILMENT_MODEL: &str = "cross-encoder/nli-MiniLM2-L6-H768";
/// `assets/README.md` describes this file, and has the command that made it.
const WEIGHTS: &[u8] = include_bytes!("../../assets/minilm-prose.safetensors");

/// Finds the entities of each document and the related pairs among them, the `wanted` relations first.
/// Returns a note that says what was found.
pub fn read(
    documents: &mut [Document],
    wanted: &[Pattern],
    device: DeviceChoice,
    context: &Context,
) -> Result<String, Error> {
    let encoder = ModelFiles::open(MINILM, context)?;
    let checker = ModelFiles::open(ENTAILMENT_MODEL, context)?;
    let start = Weights::from_bytes(DOMAINS)?;
    let progress = |done, total| {
        context.progress(Phase::Encoding, done, total);
        context.stop_if_asked()
    };
    block_on(device::select(device))?.or_on_cpu(context, |selected| {
        let model = ProseModel::untrained(encoder.contents(), &start, &selected.device)?.with_weights(WEIGHTS)?;
        let reader = ProseReader { model, entailment: load_entailment(&checker, selected)?, wanted: wanted.into() };
        if let Some(note) = reader.language_note(documents) {
            context.note(note);
        }
        Ok(block_on(reader.read(documents, progress))?.to_string())
    })
}

/// For each record, the probability that its sentence entails the relation with the given name.
pub fn check_names(named: &[(&Instance, &str)], context: &Context) -> Result<Vec<f32>, Error> {
    let checker = ModelFiles::open(ENTAILMENT_MODEL, context)?;
    block_on(device::select(DeviceChoice::Auto))?.or_on_cpu(context, |selected| {
        Ok(block_on(relscope_prose::check_names(&load_entailment(&checker, selected)?, named))?)
    })
}

fn load_entailment(files: &ModelFiles, selected: &device::Selected) -> Result<Entailment, Error> {
    let loaded = Entailment::load(files.contents(), &selected.device);
    Ok(loaded.map_err(|cause| LoadError::Encoder { name: ENTAILMENT_MODEL.into(), cause })?)
}
