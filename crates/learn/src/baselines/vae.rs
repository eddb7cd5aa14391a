//! The discrete-state variational autoencoder of Marcheggiani and Titov (2016).

use relscope_config::Recipe;

use super::{
    link_prediction::{Feature, LinkPrediction, terms_per_instance},
    shared::name_with_changes,
    surface::Surface,
};
use crate::{LearnError, Method, MethodContext, MethodOutput, Observer, Optimiser, optimiser::AdaGrad};

const STOP_WORDS: &str = "a an and are as at be been but by for from had has have he her his in is it its of on or \
                          s she that the their they this to was were which who with";

/// Learns a relation classifier over lexical features, by how well its relation predicts one entity from the other.
/// It is trained with AdaGrad.
#[derive(Clone, Debug, PartialEq)]
pub struct Vae {
    /// The size of an entity's embedding.
    pub entity_size: usize,
    /// How many false entities are tried in place of the head, and as many in place of the tail.
    pub negatives: usize,
    /// The weight of the reward for the entropy of each instance's distribution over relations.
    pub entropy_bonus: f64,
    /// The weight of the classifier's squared weights in the loss of a whole epoch.
    pub l2_weight: f64,
}

impl Default for Vae {
    fn default() -> Self {
        Self { entity_size: 10, negatives: 5, entropy_bonus: 0.1, l2_weight: 0.1 }
    }
}

impl Method for Vae {
    fn name(&self) -> String {
        name_with_changes(Recipe::Vae, self)
    }

    async fn fit(
        &self,
        context: &mut MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError> {
        let settings = &context.settings().training;
        let batch_share = (settings.batch_size as f64 / context.pool().len() as f64).min(1.0);
        let link_prediction = LinkPrediction {
            features,
            entity_size: self.entity_size,
            negatives: self.negatives,
            entropy_weight: -self.entropy_bonus,
            dispersion_weight: 0.0,
            l2_weight: self.l2_weight * batch_share / terms_per_instance(self.negatives),
            learning_rate_decay: 1.0,
        };
        link_prediction.fit(Optimiser::with_rule(settings.learning_rate, AdaGrad), context, observer).await
    }
}

fn features(surface: &Surface) -> Vec<Feature> {
    let mut features = vec![
        Feature::TypePair(format!("{} {}", surface.head_type, surface.tail_type)),
        Feature::HeadType(surface.head_type.clone()),
        Feature::TailType(surface.tail_type.clone()),
        Feature::Phrase(surface.between.join(" ")),
        Feature::HeadName(surface.head_name.clone()),
        Feature::TailName(surface.tail_name.clone()),
    ];
    for word in &surface.between {
        let is_stop_word = STOP_WORDS.split_whitespace().any(|stop_word| stop_word == word);
        if !is_stop_word && !word.contains(char::is_numeric) {
            features.push(Feature::Word(word.clone()));
        }
    }
    features
}
