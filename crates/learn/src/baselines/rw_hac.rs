//! RW-HAC (Elsahar et al., 2017).

use std::collections::HashMap;

use relscope_config::Recipe;
use relscope_model::Encoder;
use relscope_stats::{Matrix, Projection, ward};

use super::{
    shared::name_with_changes,
    surface::{Surface, one_hot},
};
use crate::{LearnError, Method, MethodContext, MethodOutput, Observer};

/// Clusters re-weighted word embeddings and entity types with Ward's linkage. It trains nothing.
///
/// Each of its four groups of features is reduced by a PCA of its own. The words between the entities stand in for
/// the dependency path.
#[derive(Clone, Debug, PartialEq)]
pub struct RwHac {
    /// The weight that the words between the entities share.
    pub on_path_weight: f32,
    /// The weight of each other word, before it is divided by the number of words in the sentence.
    pub off_path_weight: f32,
    /// How many principal components of the sentence's embedding are kept.
    pub word_components: usize,
    /// How many principal components of each entity's type are kept.
    pub type_components: usize,
    /// How many principal components of the pair of types are kept.
    pub type_pair_components: usize,
}

impl Default for RwHac {
    fn default() -> Self {
        Self {
            on_path_weight: 1.85,
            off_path_weight: 0.02,
            word_components: 10,
            type_components: 2,
            type_pair_components: 4,
        }
    }
}

impl Method for RwHac {
    fn name(&self) -> String {
        name_with_changes(Recipe::RwHac, self)
    }

    async fn fit(&self, context: &mut MethodContext<'_>, _: &mut impl Observer) -> Result<MethodOutput, LearnError> {
        let surfaces = context.surfaces()?;
        let pool = context.pool();
        let mut rng = context.rng("clustering", 0);
        let mut reduce = |features: Matrix, components| {
            Projection::fit(&features.select(pool), None, components, &mut rng).apply(&features)
        };
        let points = Matrix::hstack(&[
            reduce(self.sentence_embeddings(surfaces, context.encoder().encoder)?, self.word_components),
            reduce(one_hot(surfaces, |surface| &surface.head_type), self.type_components),
            reduce(one_hot(surfaces, |surface| &surface.tail_type), self.type_components),
            reduce(one_hot(surfaces, Surface::type_pair), self.type_pair_components),
        ]);
        let centres = ward::centres(&points.select(pool), context.k()?, &mut rng);
        Ok(MethodOutput::from_centres(points, centres))
    }
}

impl RwHac {
    /// The weighted sum of each sentence's word embeddings, in which the entities are replaced by their types.
    /// A word's embedding is the mean of its pieces' rows in the encoder's table.
    fn sentence_embeddings(&self, surfaces: &[Surface], encoder: &Encoder) -> Result<Matrix, LearnError> {
        let mut pieces_of = HashMap::new();
        let mut sentences = Vec::new();
        for Surface { head_type, tail_type, between, outside, .. } in surfaces {
            let on_path_weight = self.on_path_weight / between.len() as f32;
            let off_path_weight = self.off_path_weight / (between.len() + outside.len() + 2) as f32;
            let on_path = between.iter().map(|word| (word, on_path_weight));
            let off_path = outside.iter().chain([head_type, tail_type]).map(|word| (word, off_path_weight));
            let mut weighted_pieces = Vec::new();
            for (word, weight) in on_path.chain(off_path) {
                if !pieces_of.contains_key(word) {
                    pieces_of.insert(word, encoder.tokenizer.ids(word)?);
                }
                let pieces = &pieces_of[word];
                weighted_pieces.extend(pieces.iter().map(|&id| (id as usize, weight / pieces.len() as f32)));
            }
            sentences.push(weighted_pieces);
        }
        Ok(encoder.frozen.words().weighted_sums(&sentences))
    }
}
