//! The encoder's part in placing new instances among a finished run's clusters.

use relscope_model::{Encoder, MemoryCache, ModelError, TokenizedInstance, TrainableLayers};
use relscope_stats::Matrix;

use crate::{CachedEncoder, LearnError};

/// The relation vectors of `instances` under each of several sets of trained `layers`. The frozen layers run once for
/// all of them, and their output is not kept.
///
/// [`Weights::points`](crate::Weights::points) maps the vectors into the space of a run's centres, and
/// [`Outcome::place`](relscope_run::Outcome::place) then gives them their clusters.
pub async fn relation_vectors(
    encoder: &Encoder,
    layers: &[TrainableLayers],
    instances: &[TokenizedInstance],
) -> Result<Vec<Matrix>, LearnError> {
    let mut cache = MemoryCache::default();
    let mut encoder = CachedEncoder::new(encoder, &mut cache);
    encoder.fill(instances, &mut Vec::new()).await?;

    let instances: Vec<&TokenizedInstance> = instances.iter().collect();
    let mut all = Vec::new();
    for layers in layers {
        let vectors = encoder.vectors(layers, &instances, &mut Vec::new()).await?;
        if !vectors.is_finite() {
            return Err(ModelError::NotFinite.into());
        }
        all.push(vectors);
    }
    Ok(all)
}
