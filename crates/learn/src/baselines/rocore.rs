//! RoCORE (Zhao et al., 2021).

use burn::{
    module::Module,
    tensor::{
        Tensor,
        activation::{log_softmax, relu},
    },
};
use relscope_config::Recipe;
use relscope_model::{Dropout, Linear, TokenizedInstance, TrainableLayers, tensor::upload};
use relscope_stats::{Matrix, kmeans};

use super::{
    autoencoder::Autoencoder,
    shared::{classify_novel, name_with_changes, pool_instances, require_known, select},
};
use crate::{
    LearnError, Method, MethodContext, MethodOutput, Observer, Optimiser,
    capl::equations::cross_entropy,
    loss::{detach, mean},
    training::Schedule,
};

/// Learns a code in which each known relation gathers round its mean, and runs k-means on the pool in that code.
/// A classifier then learns the hard labels that this gives, as pairs of instances that do or do not share a cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Rocore {
    /// The number of epochs in which only the autoencoder learns. They come before the epochs of the settings.
    pub warm_up_epochs: usize,
    /// The output sizes of the autoencoder's encoding layers. The last is the size of the code.
    pub autoencoder_sizes: [usize; 3],
    /// The weight of the centre loss, which draws a known instance's code to the mean of its relation.
    pub centre_weight: f64,
    /// The weight of the autoencoder's squared weights.
    pub l2_weight: f64,
    /// Instances of different clusters are pushed apart until their KL divergence reaches this margin.
    pub margin: f64,
}

impl Default for Rocore {
    fn default() -> Self {
        Self {
            warm_up_epochs: 10,
            autoencoder_sizes: [512, 512, 256],
            centre_weight: 0.005,
            l2_weight: 1e-5,
            margin: 2.0,
        }
    }
}

/// Everything that RoCORE trains. The fields' names are the tensors' names in checkpoints.
#[derive(Module, Debug)]
struct RocoreModel {
    layers: TrainableLayers,
    /// The autoencoder's encoding layers.
    encode: Vec<Linear>,
    /// The autoencoder's decoding layers.
    decode: Vec<Linear>,
    /// The classifier of the pool's clusters.
    novel: Linear,
    /// The classifier of the known relations.
    known: Linear,
}

impl RocoreModel {
    /// The autoencoder, which shares its parameters with this model.
    fn autoencoder(&self) -> Autoencoder {
        Autoencoder { encode: self.encode.clone(), decode: self.decode.clone() }
    }
}

impl Method for Rocore {
    fn name(&self) -> String {
        name_with_changes(Recipe::Rocore, self)
    }

    async fn fit(
        &self,
        context: &mut MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError> {
        require_known(context)?;
        let k = context.k()?;
        context.encode(observer).await?;
        let task = context.task();
        let settings = &context.settings().training;
        let known: Vec<&TokenizedInstance> = task.known.iter().collect();
        let pool = pool_instances(context);
        let schedule = Schedule {
            warm_up_epochs: self.warm_up_epochs,
            ..Schedule::passes(self.warm_up_epochs + settings.epochs, known.len(), settings.batch_size)
        };
        let model = self.init_model(context, k);
        let mut training = context.begin_training(model, Optimiser::new(settings.learning_rate), schedule)?;

        let mut known_vectors = Matrix::zeros(0, 0);
        let mut pool_vectors = Matrix::zeros(0, 0);
        let epochs = training.epochs();
        for epoch in epochs.clone() {
            let is_warm_up = epoch <= self.warm_up_epochs;
            // The encoder does not change before the first epoch after the warm-up, so its vectors stay valid until then.
            if epoch == *epochs.start() || epoch > self.warm_up_epochs + 1 {
                known_vectors = context.encoder().vectors(&training.model.layers, &known, observer).await?;
                pool_vectors = context.encoder().vectors(&training.model.layers, &pool, observer).await?;
            }
            let known_codes = training.model.autoencoder().read_codes(&known_vectors).await?;
            let class_means = known_codes.group_means(&task.labels, task.classes.len());
            let mut clusters = Vec::new();
            if !is_warm_up {
                let codes = training.model.autoencoder().read_codes(&pool_vectors).await?;
                let restarts = context.settings().clustering.restarts;
                clusters = kmeans::fit(&codes, k, restarts, &context.rng("clustering", epoch)).clusters;
            }

            let mut rng = context.rng("batches", epoch);
            for (step, known_batch) in rng.permutation(known.len()).chunks(settings.batch_size).enumerate() {
                let pool_batch = rng.sample_floyd(pool.len(), settings.batch_size);
                let labels = select(&task.labels, known_batch);
                let means = class_means.select(&labels);
                let model = training.tracked();
                let loss = if is_warm_up {
                    let device = model.novel.device();
                    let known = upload(known_vectors.select(known_batch), &device);
                    let novel = upload(pool_vectors.select(&pool_batch), &device);
                    self.autoencoder_loss(&model.autoencoder(), known, novel, means)
                } else {
                    let mut dropout = Dropout::new(settings.dropout, context.rng("dropout", epoch).fork(step));
                    let batch = context.encoder().tracked_batch(&select(&known, known_batch))?;
                    let [known] = model.layers.views(&batch, &mut dropout);
                    let batch = context.encoder().tracked_batch(&select(&pool, &pool_batch))?;
                    let [novel] = model.layers.views(&batch, &mut dropout);
                    self.autoencoder_loss(&model.autoencoder(), detach(known.clone()), detach(novel.clone()), means)
                        + cross_entropy(model.known.forward(known), &labels)
                        + self.pairwise_loss(model.novel.forward(novel), &select(&clusters, &pool_batch))
                };
                training.step(model, loss, observer).await?;
            }
            training.end_epoch(observer).await?;
        }
        classify_novel(context, &training.model.layers, &training.model.novel, observer).await
    }
}

impl Rocore {
    fn init_model(&self, context: &MethodContext<'_>, k: usize) -> RocoreModel {
        let device = context.device();
        let size = context.encoder().encoder.vector_size();
        let mut rng = context.rng("weights", 0);
        let Autoencoder { encode, decode } = Autoencoder::init(size, self.autoencoder_sizes, &mut rng, device);
        let novel = Linear::init([size, k], &mut rng, device);
        let known = match context.pretrained_classifier() {
            Some(classifier) => classifier.clone(),
            None => Linear::init([size, context.task().classes.len()], &mut rng, device),
        };
        RocoreModel { layers: context.layers().clone(), encode, decode, novel, known }
    }

    /// The loss for rebuilding a batch of `known` and a batch of `novel` vectors, and for drawing each known
    /// vector's code to its row of `means`.
    fn autoencoder_loss(
        &self,
        autoencoder: &Autoencoder,
        known: Tensor<2>,
        novel: Tensor<2>,
        means: Matrix,
    ) -> Tensor<2> {
        let known = autoencoder.reconstruct(known);
        let novel = autoencoder.reconstruct(novel);
        let distance = mean((known.codes - upload(means, &autoencoder.device())).square().sum_dim(1));
        (known.error + novel.error) / 2.0
            + distance * (self.centre_weight / 2.0)
            + autoencoder.squared_weights() * self.l2_weight
    }

    /// The mean loss of all pairs in a batch. A pair that shares a cluster pays its KL divergences in both directions.
    /// Any other pair pays the amounts by which they fall short of the margin.
    fn pairwise_loss(&self, logits: Tensor<2>, clusters: &[usize]) -> Tensor<2> {
        let device = logits.device();
        let log_p = log_softmax(logits, 1);
        // Row a and column b hold KL[p_a‖p_b], in which p_a is a constant.
        let fixed = detach(log_p.clone());
        let divergences = (fixed.clone().exp() * fixed.clone()).sum_dim(1) - fixed.exp().matmul(log_p.transpose());
        let n = clusters.len();
        let same = upload(Matrix::from_fn(n, n, |a, b| f32::from(clusters[a] == clusters[b])), &device);
        let different = upload(Matrix::from_fn(n, n, |a, b| f32::from(clusters[a] != clusters[b])), &device);
        mean(divergences.clone() * same + relu(-divergences + self.margin) * different) * 2.0
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use futures::executor::block_on;
    use relscope_model::tensor::read;
    use relscope_stats::soft::divergence;

    use super::*;

    #[test]
    fn pairs_are_pulled_together_or_pushed_to_the_margin() {
        let p = [[0.9f32, 0.1], [0.6, 0.4], [0.01, 0.99]];
        let clusters = [0, 0, 1];
        let term = |a: usize, b: usize| {
            let kl = divergence(&p[a], &p[b]);
            if clusters[a] == clusters[b] { kl } else { (2.0 - kl).max(0.0) }
        };
        let expected = (0..9).map(|pair| term(pair / 3, pair % 3) + term(pair % 3, pair / 3)).sum::<f32>() / 9.0;
        let logits = upload(Matrix::from_fn(3, 2, |row, column| p[row][column].ln()), &Device::flex().autodiff());
        let found = Rocore::default().pairwise_loss(logits, &clusters);
        assert!((block_on(read(found.inner())).unwrap().values()[0] - expected).abs() < 1e-5);
    }
}
