//! The paper's Figure 3: a few known and a few novel relations, as a trained model places them.

use std::collections::BTreeMap;

use relscope_config::Settings;
use relscope_corpus::Instance;
use relscope_experiment::Cloud;
use relscope_learn::Weights;
use relscope_run::Split;
use relscope_stats::{Matrix, map};

use crate::{Context, Error, encoder::LoadedEncoder};

/// How many known relations are shown, and how many novel ones.
const RELATIONS: usize = 5;
/// At most this many instances of a relation are shown.
const INSTANCES: usize = 250;

/// Lays out a seeded sample of the `split` by t-SNE, from the vectors that the trained `weights` give it.
pub fn draw(
    model: &LoadedEncoder,
    weights: &Weights,
    split: &Split,
    settings: &Settings,
    context: &Context,
) -> Result<Vec<Cloud>, Error> {
    let mut rng = settings.rng("figure");
    let mut clouds = Vec::new();
    let mut instances = Vec::new();
    for (known, side) in [(true, &split.known), (false, &split.novel)] {
        let mut relations = BTreeMap::<&str, Vec<&Instance>>::new();
        for instance in side {
            relations.entry(instance.gold().unwrap_or_default()).or_default().push(instance);
        }
        let relations: Vec<_> = relations.into_iter().collect();
        for index in rng.sample(relations.len(), RELATIONS) {
            let (name, members) = &relations[index];
            let chosen = rng.sample(members.len(), INSTANCES);
            instances.extend(chosen.iter().map(|&member| members[member]));
            clouds.push(Cloud { relation: (*name).into(), known, places: vec![[0.0; 2]; chosen.len()] });
        }
    }

    let mut values = Vec::new();
    model.embed(&[Some(weights)], &instances, settings, context, |_, vectors| {
        values.extend_from_slice(vectors[0].values());
        Ok(())
    })?;
    let vectors = Matrix::new(instances.len(), model.encoder.vector_size(), values);
    let layout = map::layout(&vectors, map::MapStart::Fresh, &mut rng);
    for (place, at) in clouds.iter_mut().flat_map(|cloud| &mut cloud.places).zip(layout) {
        *place = at;
    }
    Ok(clouds)
}
