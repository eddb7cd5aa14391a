//! Small steps that several baselines have in common.

use std::fmt::Debug;

use burn::tensor::activation::softmax;
use relscope_config::Recipe;
use relscope_model::{
    Linear, TokenizedInstance, TrainableLayers,
    tensor::{read, upload},
};

use crate::{LearnError, MethodContext, MethodOutput, Observer};

/// The name of a baseline's `recipe`, followed by the baseline's hyperparameters if they are not the default ones.
pub fn name_with_changes<M: Default + PartialEq + Debug>(recipe: Recipe, method: &M) -> String {
    if *method == M::default() { recipe.name().into() } else { format!("{} with {method:?}", recipe.name()) }
}

/// Fails if the task has no known relations to learn from.
pub fn require_known(context: &MethodContext<'_>) -> Result<(), LearnError> {
    if context.task().known.is_empty() { Err(LearnError::TooFewKnown(0)) } else { Ok(()) }
}

/// The members of the pool, in their order.
pub fn pool_instances<'a>(context: &MethodContext<'a>) -> Vec<&'a TokenizedInstance> {
    context.pool().iter().map(|&index| &context.task().novel[index]).collect()
}

/// The entries of `values` at these `indices`.
pub fn select<T: Copy>(values: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| values[index]).collect()
}

/// Sorts the novel instances by a `classifier` of the relation vectors that these trained `layers` give.
pub async fn classify_novel(
    context: &MethodContext<'_>,
    layers: &TrainableLayers,
    classifier: &Linear,
    observer: &mut impl Observer,
) -> Result<MethodOutput, LearnError> {
    let novel: Vec<&TokenizedInstance> = context.task().novel.iter().collect();
    let vectors = context.encoder().vectors(layers, &novel, observer).await?;
    let probabilities = read(softmax(classifier.forward(upload(vectors.clone(), context.device())), 1)).await?;
    Ok(MethodOutput::from_probabilities(vectors, &probabilities))
}
