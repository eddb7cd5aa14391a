//! RSN-BERT: the relational siamese network of Wu et al. (2019), with a transformer in place of its CNN.

use burn::{module::Module, tensor::Tensor};
use relscope_config::Recipe;
use relscope_model::{
    Dropout, Linear, TokenizedInstance, TrainableLayers,
    tensor::{read, upload},
};
use relscope_stats::Matrix;

use super::{
    shared::{name_with_changes, require_known},
    siamese::{SiameseModel, SiameseTraining, init_distance},
};
use crate::{LearnError, Method, MethodContext, MethodOutput, Observer};

/// Learns a distance between the encoder's relation vectors from the known relations, and clusters the pool under it
/// with Louvain's method. It finds its own number of clusters.
#[derive(Clone, Debug, PartialEq)]
pub struct RsnBert {
    /// The size of the embedding that a dense layer makes of a relation vector.
    pub embedding_size: usize,
    /// How the distance is trained and the pool is clustered.
    pub siamese: SiameseTraining,
}

impl Default for RsnBert {
    fn default() -> Self {
        Self { embedding_size: 512, siamese: SiameseTraining::default() }
    }
}

impl Method for RsnBert {
    fn name(&self) -> String {
        name_with_changes(Recipe::RsnBert, self)
    }

    async fn fit(
        &self,
        context: &mut MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError> {
        require_known(context)?;
        context.encode(observer).await?;
        let shape = [context.encoder().encoder.vector_size(), self.embedding_size];
        let model = RsnBertModel {
            layers: context.layers().clone(),
            dense: Linear::init(shape, &mut context.rng("weights", 0), context.device()),
            distance: init_distance(self.embedding_size, context),
        };
        self.siamese.fit(model, context, observer).await
    }
}

/// Everything that RSN-BERT trains. The fields' names are the tensors' names in checkpoints.
#[derive(Module, Debug)]
struct RsnBertModel {
    layers: TrainableLayers,
    dense: Linear,
    distance: Linear,
}

impl SiameseModel for RsnBertModel {
    fn inputs(
        &self,
        context: &MethodContext<'_>,
        sentences: &[&TokenizedInstance],
        dropout: &mut Dropout,
    ) -> Result<Tensor<2>, LearnError> {
        let [relation_vectors] = self.layers.views(&context.encoder().tracked_batch(sentences)?, dropout);
        Ok(relation_vectors)
    }

    fn embed(&self, _: &[&TokenizedInstance], relation_vectors: Tensor<2>) -> Tensor<2> {
        self.dense.forward(relation_vectors)
    }

    fn distance(&self) -> &Linear {
        &self.distance
    }

    async fn embed_novel(
        &self,
        context: &MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<Matrix, LearnError> {
        let novel: Vec<&TokenizedInstance> = context.task().novel.iter().collect();
        let relation_vectors = context.encoder().vectors(&self.layers, &novel, observer).await?;
        Ok(read(self.dense.forward(upload(relation_vectors, context.device()))).await?)
    }
}
