//! Draws the batches of a pre-training on several data sets.

use relscope_model::TokenizedInstance;
use relscope_stats::Rng;

use crate::{LearnError, Task};

/// A batch takes instances of a relation this many at a time. A relation with fewer is not trained on.
const GROUP_SIZE: usize = 3;
/// A set is drawn in proportion to its size to this power, so that the large ones do not drown the small.
const SET_POWER: f64 = 0.4;
/// A relation is drawn in proportion to its size to this power.
const RELATION_POWER: f64 = 0.5;

/// The instances of each relation of each data set.
pub(super) struct Sampler<'a>(Vec<Vec<Vec<&'a TokenizedInstance>>>);

impl<'a> Sampler<'a> {
    /// It fails if one of the `sets` has fewer than two relations that are large enough.
    pub fn new(sets: &'a [Task]) -> Result<Self, LearnError> {
        let mut grouped = Vec::new();
        for (set, number) in sets.iter().zip(1..) {
            let mut relations = vec![Vec::new(); set.classes.len()];
            for (instance, &label) in set.known.iter().zip(&set.labels) {
                relations[label].push(instance);
            }
            // Instances that hold no relation come last, and have nothing in common.
            relations.truncate(set.relations().len());
            relations.retain(|members| members.len() >= GROUP_SIZE);
            if relations.len() < 2 {
                return Err(LearnError::SmallSet { number, least: GROUP_SIZE });
            }
            grouped.push(relations);
        }
        Ok(Self(grouped))
    }

    /// About `size` instances from one set, and for each a number that stands for its relation.
    pub fn draw(&self, size: usize, rng: &mut Rng) -> (Vec<&'a TokenizedInstance>, Vec<usize>) {
        let set_sizes = self.0.iter().map(|relations| relations.iter().map(Vec::len).sum());
        let relations = &self.0[weighted_choice(set_sizes, SET_POWER, rng)];
        let mut instances = Vec::new();
        let mut labels = Vec::new();
        for _ in 0..(size / GROUP_SIZE).max(2) {
            let label = weighted_choice(relations.iter().map(Vec::len), RELATION_POWER, rng);
            let members = &relations[label];
            instances.extend(rng.sample_floyd(members.len(), GROUP_SIZE).into_iter().map(|index| members[index]));
            labels.extend([label; GROUP_SIZE]);
        }
        (instances, labels)
    }
}

/// The position of one of the `sizes`, drawn in proportion to its size to this `power`.
fn weighted_choice(sizes: impl Iterator<Item = usize>, power: f64, rng: &mut Rng) -> usize {
    rng.weighted_index(&sizes.map(|size| (size as f64).powf(power)).collect::<Vec<_>>())
}
