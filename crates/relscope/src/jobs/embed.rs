use std::io::Write;

use relscope_config::{Settings, Start};
use relscope_corpus::Key;
use serde::Serialize;

use super::usable;
use crate::{Context, Error, Input, files, model::Model};

#[derive(Serialize)]
struct Row<'a> {
    id: &'a Key,
    vector: &'a [f32],
}

/// Writes an `{"id", "vector"}` line for each instance of `input`: the untrained encoder's mean
/// head and then its mean tail, after the block `settings.model.layer`.
pub fn embed(input: &Input, mut settings: Settings, out: &mut dyn Write, context: &Context) -> Result<(), Error> {
    let mut instances = input.load(None, &mut Vec::new(), context)?;
    if !matches!(settings.start, Start::Auto | Start::Hub) {
        context.note("embed uses the untrained encoder, so the setting start has no effect");
    }
    settings = settings.with(|settings| settings.start = Start::Hub)?;
    let model = Model::load(&mut settings, true, context)?;
    if input.options.skip_bad {
        context.noting(&mut Vec::new(), |notes| usable::leave_out_refused(&mut instances, &model, &settings, notes));
    }
    model.each_chunk([None], &Vec::from_iter(&instances), &settings, context, |instances, [vectors]| {
        let rows = instances.iter().zip(vectors.iter()).map(|(instance, vector)| Row { id: &instance.id, vector });
        files::write_lines(rows, out)
    })
}
