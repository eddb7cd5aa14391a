//! Entity types, for the systems that sort by them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::ErrorKind,
};

use futures::executor::block_on;
use relscope_config::{DeviceChoice, sha256};
use relscope_corpus::{Entity, Instance};
use relscope_learn::baselines::Surface;
use relscope_model::Mention;
use relscope_run::{Event, Phase};

use crate::{Context, Error, ModelFiles, files, program};

/// How many sentences are tagged between two reports of progress.
const GROUP: usize = 128;
/// The type of an entity in which the tagger sees none.
const NO_TYPE: &str = "O";

/// The mentions in each sentence, by the sentence's hash.
type Tagged = BTreeMap<String, Vec<Mention>>;

/// The words and entity types of each instance. An entity without a type of its own gets that of the mention which it
/// overlaps most, as `entity_model` finds them. If that was needed, a note is added to `events`.
pub fn surfaces(
    instances: &[Instance],
    entity_model: &str,
    device: DeviceChoice,
    events: &mut Vec<Event>,
    context: &Context,
) -> Result<Vec<Surface>, Error> {
    let is_untyped = |instance: &&Instance| instance.head.kind().is_none() || instance.tail.kind().is_none();
    let untyped: Vec<_> = instances.iter().filter(is_untyped).map(|instance| instance.text.as_str()).collect();
    let mut tagged = Tagged::new();
    if !untyped.is_empty() {
        let note = format!("{} instances lack entity types, so {entity_model} supplies them", untyped.len());
        context.note(&note);
        events.push(Event::Note(note));
        tagged = tag(&untyped, entity_model, device, context)?;
    }
    let surface = |instance: &Instance| {
        let mentions = tagged.get(&key(&instance.text)).map_or(&[][..], Vec::as_slice);
        let types =
            [&instance.head, &instance.tail].map(|entity| entity.kind().unwrap_or_else(|| kind(entity, mentions)));
        Surface::new(&instance.unlabelled(), types)
    };
    Ok(instances.iter().map(surface).collect())
}

/// The type of the mention that overlaps the entity most.
fn kind(entity: &Entity, mentions: &[Mention]) -> String {
    let overlap =
        |Mention { chars, .. }: &&Mention| chars.end.min(entity.end).saturating_sub(chars.start.max(entity.start));
    let best = mentions.iter().filter(|mention| overlap(mention) > 0).max_by_key(overlap);
    best.map_or(NO_TYPE, |mention| &mention.kind).into()
}

/// The key under which a sentence's mentions are cached.
fn key(text: &str) -> String {
    sha256([text])[..24].into()
}

/// Finds the mentions in those `texts` that the cache lacks. If the job is stopped, what was done so far is kept.
fn tag(texts: &[&str], name: &str, device: DeviceChoice, context: &Context) -> Result<Tagged, Error> {
    let model = ModelFiles::open(name, context)?;
    let made_by = sha256([program::hash()?, &model.contents().hash()]);
    let path = context.cache.join("entities").join(format!("{}.json", &made_by[..24]));
    // A damaged cache is made again. One that cannot be read just now must not be overwritten.
    let mut tagged: Tagged = match fs::read(&path) {
        Ok(bytes) => serde_json::from_slice(&bytes).unwrap_or_default(),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Tagged::new(),
        Err(cause) => return Err(Error::reading(&path)(cause)),
    };
    let missing: BTreeSet<&str> = texts.iter().copied().filter(|text| !tagged.contains_key(&key(text))).collect();
    let missing: Vec<&str> = missing.into_iter().collect();
    if missing.is_empty() {
        return Ok(tagged);
    }
    let mut done = 0;
    let outcome = super::tagging::with_tagger(&model, name, device, context, |tagger| {
        for group in missing[done..].chunks(GROUP) {
            context.progress(Phase::Encoding, done, missing.len());
            context.stop_if_asked()?;
            tagged.extend(group.iter().map(|text| key(text)).zip(block_on(tagger.find(group))?));
            done += group.len();
        }
        Ok(())
    });
    files::write(&path, serde_json::json!(tagged).to_string().as_bytes())?;
    outcome?;
    context.progress(Phase::Encoding, missing.len(), missing.len());
    Ok(tagged)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entity_takes_the_type_that_it_overlaps_most() {
        let mentions = [(0..3, "PER"), (4..12, "ORG")].map(|(chars, kind)| Mention { chars, kind: kind.into() });
        let kind = |chars| kind(&Entity::at("Ada Orl Bank lends", chars).unwrap(), &mentions);
        assert_eq!([kind(0..5), kind(0..12), kind(13..18)], ["PER", "ORG", NO_TYPE]);
    }
}
