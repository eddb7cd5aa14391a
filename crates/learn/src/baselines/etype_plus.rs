//! EType+ (Tran, Le and Ananiadou, 2020).

use relscope_config::Recipe;

use super::{
    link_prediction::{Feature, LinkPrediction},
    shared::name_with_changes,
    surface::Surface,
};
use crate::{LearnError, Method, MethodContext, MethodOutput, Observer, Optimiser};

/// Learns a relation classifier over the entities' types alone, by how well its relation predicts one entity from
/// the other.
#[derive(Clone, Debug, PartialEq)]
pub struct EtypePlus {
    /// The size of an entity's embedding.
    pub entity_size: usize,
    /// How many false entities are tried in place of the head, and as many in place of the tail.
    pub negatives: usize,
    /// The weight of the skewness loss, which is the entropy of each instance's distribution over relations.
    pub skewness_weight: f64,
    /// The weight of the dispersion loss, which spreads a batch's instances over the relations.
    pub dispersion_weight: f64,
    /// The weight of the classifier's squared weights.
    pub l2_weight: f64,
    /// What each epoch multiplies the learning rate by.
    pub learning_rate_decay: f64,
}

impl Default for EtypePlus {
    fn default() -> Self {
        Self {
            entity_size: 10,
            negatives: 5,
            skewness_weight: 0.01,
            dispersion_weight: 0.02,
            l2_weight: 5e-6,
            learning_rate_decay: 0.5f64.powf(0.25),
        }
    }
}

impl Method for EtypePlus {
    fn name(&self) -> String {
        name_with_changes(Recipe::EtypePlus, self)
    }

    async fn fit(
        &self,
        context: &mut MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError> {
        let link_prediction = LinkPrediction {
            features,
            entity_size: self.entity_size,
            negatives: self.negatives,
            entropy_weight: self.skewness_weight,
            dispersion_weight: self.dispersion_weight,
            l2_weight: self.l2_weight,
            learning_rate_decay: self.learning_rate_decay,
        };
        link_prediction.fit(Optimiser::new(context.settings().training.learning_rate), context, observer).await
    }
}

fn features(surface: &Surface) -> Vec<Feature> {
    vec![Feature::HeadType(surface.head_type.clone()), Feature::TailType(surface.tail_type.clone())]
}
