//! The paper's Figure 3: a few known and a few novel relations, as a trained model places them.

use std::collections::BTreeMap;

use relscope_config::Settings;
use relscope_corpus::Instance;
use relscope_experiment::Cloud;
use relscope_learn::Weights;
use relscope_run::Split;
use relscope_stats::{Matrix, map};

use crate::{Context, Error, encoder::LoadedEncoder};

/// How many relations of each side are shown, and how many instances of each at most.
const RELATIONS: usize = 5;
const INSTANCES: usize = 250;

pub fn draw(
    model: &LoadedEncoder,
    weights: &Weights,
    split: &Split,
    settings: &Settings,
    context: &Context,
) -> Result<Vec<Cloud>, Error> {
    let (mut rng, mut shown) = (settings.rng("figure"), Vec::new());
    for (known, side) in [(true, &split.known), (false, &split.novel)] {
        let mut relations = BTreeMap::<&str, Vec<&Instance>>::new();
        side.iter()
            .for_each(|instance| relations.entry(instance.gold().unwrap_or_default()).or_default().push(instance));
        let relations = Vec::from_iter(relations);
        for (name, all) in rng.sample(relations.len(), RELATIONS).into_iter().map(|index| &relations[index]) {
            shown.push((
                *name,
                known,
                Vec::from_iter(rng.sample(all.len(), INSTANCES).into_iter().map(|index| all[index])),
            ));
        }
    }
    let instances = Vec::from_iter(shown.iter().flat_map(|(.., members)| members.iter().copied()));
    let mut values = Vec::new();
    model.embed(&[Some(weights)], &instances, settings, context, |_, vectors| {
        values.extend_from_slice(vectors[0].values());
        Ok(())
    })?;
    let vectors = Matrix::new(instances.len(), model.encoder.vector_size(), values);
    let mut places = map::layout(&vectors, map::MapStart::Fresh, &mut rng).into_iter();
    let cloud = |(name, known, members): (&str, bool, Vec<_>)| Cloud {
        relation: name.into(),
        known,
        places: places.by_ref().take(members.len()).collect(),
    };
    Ok(shown.into_iter().map(cloud).collect())
}
