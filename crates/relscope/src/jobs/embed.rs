use std::io::Write;

use futures::executor::block_on;
use relscope_corpus::Key;
use relscope_learn::{Encoding, LearnError};
use relscope_model::{MemoryStore, ModelError, Pieces};
use relscope_run::{Phase, Settings, Start};
use serde::Serialize;

use crate::{Context, Error, files, load, model::Model};

/// How many instances are held in memory at once.
const CHUNK: usize = 512;

#[derive(Serialize)]
struct Row<'a> {
    id: &'a Key,
    vector: &'a [f32],
}

/// Writes an `{"id", "vector"}` line for each instance of `input`: the untrained encoder's mean
/// head and then its mean tail, after the block `settings.layer`.
pub fn embed(input: &str, mut settings: Settings, out: &mut dyn Write, context: &Context) -> Result<(), Error> {
    settings.check()?;
    let instances = load(input, context)?;
    if !matches!(std::mem::replace(&mut settings.start, Start::Hub), Start::Auto | Start::Hub) {
        context.note("embed uses the untrained encoder, so the setting start has no effect");
    }
    let Model { encoder, block, .. } = Model::load(&mut settings, true, context)?;
    let encode =
        |instance: &relscope_corpus::Instance| encoder.tokenizer.encode(&instance.unlabelled(), settings.max_pieces);
    let pieces: Vec<Pieces> = instances.iter().map(encode).collect::<Result<_, _>>()?;
    if let Some(note) = Pieces::cut_note(&pieces) {
        context.note(note);
    }

    for (number, (instances, chunk)) in instances.chunks(CHUNK).zip(pieces.chunks(CHUNK)).enumerate() {
        context.progress(Phase::Encoding, number * CHUNK, pieces.len());
        context.check_stop()?;
        let mut store = MemoryStore::default();
        let mut encoding = Encoding::new(&encoder, &mut store);
        let vectors = block_on(async {
            encoding.fill(chunk, &mut Vec::new()).await?;
            encoding.vectors(&block, &chunk.iter().collect::<Vec<_>>(), &mut Vec::new()).await
        })?;
        if !vectors.is_finite() {
            return Err(LearnError::Model(ModelError::NotFinite).into());
        }
        files::write_lines(
            instances.iter().zip(vectors.iter()).map(|(instance, vector)| Row { id: &instance.id, vector }),
            out,
        )?;
    }
    context.progress(Phase::Encoding, pieces.len(), pieces.len());
    Ok(())
}
