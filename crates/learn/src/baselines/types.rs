//! The two systems that train nothing: EType and RW-HAC.

use std::collections::HashMap;

use relscope_run::Geometry;
use relscope_stats::{Matrix, Numbering, Projection, ward};

use super::Surface;
use crate::{LearnError, MethodContext, MethodOutput};

/// Elsahar et al.'s weights for the words on the path between the entities, and for the rest.
const ON_PATH: f32 = 1.85;
const OFF_PATH: f32 = 0.02;

impl MethodContext<'_> {
    /// One cluster for each pair of types.
    pub(super) fn etype(&self) -> MethodOutput {
        let pairs = self.one_hot(|surface| surface.types.clone());
        MethodOutput::from_probabilities(pairs.clone(), &pairs)
    }

    /// Ward's clusters of four blocks of features, each of which is reduced by a PCA of its own.
    pub(super) fn rw_hac(&self) -> Result<MethodOutput, LearnError> {
        let blocks = [
            (self.weighted_words()?, 10),
            (self.one_hot(|surface| surface.types[0].clone()), 2),
            (self.one_hot(|surface| surface.types[1].clone()), 2),
            (self.one_hot(|surface| surface.types.clone()), 4),
        ];
        let (pool, mut rng) = (&self.task.pool, self.rng("clustering", 0));
        let reduced =
            blocks.map(|(block, size)| Projection::fit(&block.select(pool), None, size, &mut rng).apply(&block));
        let points = Matrix::hstack(&reduced);
        let centres = ward::centres(&points.select(pool), self.given_k(), &mut rng);
        Ok(MethodOutput { vectors: points.clone(), geometry: Geometry { points, centres } })
    }

    fn one_hot<T: Eq + std::hash::Hash>(&self, value: impl Fn(&Surface) -> T) -> Matrix {
        let values = Numbering::of(self.surfaces.iter().map(&value));
        let numbers = Vec::from_iter(self.surfaces.iter().map(|surface| values.get(&value(surface))));
        Matrix::from_fn(numbers.len(), values.count(), |row, column| f32::from(numbers[row] == Some(column)))
    }

    /// Each sentence's weighted mean word, with the entities replaced by their types.
    fn weighted_words(&self) -> Result<Matrix, LearnError> {
        let (encoder, mut pieces) = (self.encoder.encoder, HashMap::new());
        let mut bags = Vec::new();
        for Surface { types, between, outside, .. } in self.surfaces {
            let words = (between.len() + outside.len() + types.len()) as f32;
            let on_path = between.iter().map(|word| (word, ON_PATH / between.len() as f32));
            let mut bag = Vec::new();
            for (word, weight) in on_path.chain(outside.iter().chain(types).map(|word| (word, OFF_PATH / words))) {
                if !pieces.contains_key(word) {
                    pieces.insert(word, encoder.tokenizer.ids(word)?);
                }
                bag.extend(pieces[word].iter().map(|&id| (id as usize, weight / pieces[word].len() as f32)));
            }
            bags.push(bag);
        }
        Ok(encoder.frozen.words().weighted_sums(&bags))
    }
}
