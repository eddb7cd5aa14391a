//! RoCORE: k-means in a code that gathers each known relation gives hard labels, which a classifier learns in pairs.

use burn::tensor::{
    Tensor,
    activation::{log_softmax, relu},
};
use relscope_model::Dropout;
use relscope_stats::{Matrix, kmeans};

use super::autoencoder;
use crate::{
    LearnError, MethodContext, MethodOutput, Observer, Optimiser,
    capl::equations,
    loss::{detach, mean},
    net::Net,
};

/// Epochs in which only the autoencoder learns. They come before the settings' own.
const WARM_UP: usize = 10;
const CODE: [usize; 3] = [512, 512, 256];
const CENTRE_WEIGHT: f64 = 0.005;
const SQUARES_WEIGHT: f64 = 1e-5;
/// Instances of different clusters are pushed until their KL divergence is this.
const MARGIN: f64 = 2.0;

impl MethodContext<'_> {
    pub(super) async fn rocore(&mut self, observer: &mut impl Observer) -> Result<MethodOutput, LearnError> {
        self.encode(observer).await?;
        let (task, settings, net) = (self.task, self.settings, self.rocore_net());
        let total = [WARM_UP + settings.training.epochs, task.known.len().div_ceil(settings.training.batch_size)];
        let mut training = self.train(net, Optimiser::new(settings.training.learning_rate), total)?;
        training.warm_up = WARM_UP;
        let pool = Vec::from_iter((0..task.pool.len()).map(|member| self.member(member)));
        let instances = [Vec::from_iter(&task.known), pool];
        let mut vectors = Vec::new();
        for epoch in training.epochs() {
            // Until the first epoch after the warm-up has ended, the block is as it began.
            if vectors.is_empty() || epoch > WARM_UP + 1 {
                vectors.clear();
                for side in &instances {
                    vectors.push(self.encoder.vectors(training.net.top(), side, observer).await?);
                }
            }
            let means =
                autoencoder::codes(&training.net, &vectors[0]).await?.group_means(&task.labels, task.classes.len());
            let mut clusters = Vec::new();
            if epoch > WARM_UP {
                let codes = autoencoder::codes(&training.net, &vectors[1]).await?;
                clusters =
                    kmeans::fit(&codes, self.given_k(), settings.clustering.restarts, &self.rng("clustering", epoch))
                        .clusters;
            }
            let mut rng = self.rng("batches", epoch);
            for (step, known) in rng.permutation(task.known.len()).chunks(settings.training.batch_size).enumerate() {
                let (net, members) =
                    (training.net.for_step(), rng.sample_floyd(task.pool.len(), settings.training.batch_size));
                let labels = Vec::from_iter(known.iter().map(|&index| task.labels[index]));
                let loss = if epoch <= WARM_UP {
                    let sides = [vectors[0].select(known), vectors[1].select(&members)].map(|side| net.input(side));
                    code_loss(&net, sides, means.select(&labels))
                } else {
                    let mut dropout = Dropout::new(settings.training.dropout, self.rng("dropout", epoch).fork(step));
                    let mut encode = |side: usize, chosen: &[usize]| {
                        let batch = self
                            .encoder
                            .tracked_batch(&Vec::from_iter(chosen.iter().map(|&index| instances[side][index])))?;
                        let [vectors] = net.top().views(&batch, &mut dropout);
                        Ok::<_, LearnError>(vectors)
                    };
                    let [old, new] = [encode(0, known)?, encode(1, &members)?];
                    let clusters = Vec::from_iter(members.iter().map(|&member| clusters[member]));
                    code_loss(&net, [old.clone(), new.clone()].map(detach), means.select(&labels))
                        + equations::cross_entropy(net.layer("known").forward(old), &labels)
                        + pairwise(&net, net.layer("novel").forward(new), &clusters)
                };
                training.step(net, loss, observer).await?;
            }
            training.end_epoch(observer).await?;
        }
        self.classify(&training.net, observer).await
    }

    fn rocore_net(&self) -> Net {
        let (encoder, mut rng) = (self.encoder.encoder, self.rng("weights", 0));
        let (mut net, size) = (Net::new(Some(self.layers.clone()), &encoder.device), encoder.vector_size());
        autoencoder::draw(&mut net, [size, CODE[0], CODE[1], CODE[2]], &mut rng);
        net.draw_layer("novel", [size, self.given_k()], &mut rng);
        match &self.classifier {
            Some(classifier) => net.set_layer("known", classifier.clone()),
            None => net.draw_layer("known", [size, self.task.classes.len()], &mut rng),
        }
        net
    }
}

/// What the autoencoder learns from: rebuilding a known and a novel batch, and drawing the known one's codes to their `means`.
fn code_loss(net: &Net, sides: [Tensor<2>; 2], means: Matrix) -> Tensor<2> {
    let [[codes, known], [_, novel]] = sides.map(|vectors| autoencoder::rebuild(net, vectors));
    let distance = mean((codes - net.input(means)).square().sum_dim(1));
    (known + novel) / 2.0 + distance * (CENTRE_WEIGHT / 2.0) + autoencoder::squares(net) * SQUARES_WEIGHT
}

/// Over all pairs, both KL divergences if the two share a cluster, and otherwise their shortfalls from the margin.
fn pairwise(net: &Net, logits: Tensor<2>, clusters: &[usize]) -> Tensor<2> {
    let log_p = log_softmax(logits, 1);
    let fixed = detach(log_p.clone());
    let divergences = (fixed.clone().exp() * fixed.clone()).sum_dim(1) - fixed.exp().matmul(log_p.transpose());
    let n = clusters.len();
    let [same, other] = [true, false]
        .map(|same| net.input(Matrix::from_fn(n, n, |a, b| f32::from((clusters[a] == clusters[b]) == same))));
    mean(divergences.clone() * same + relu(-divergences + MARGIN) * other) * 2.0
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
        let (p, clusters) = ([[0.9f32, 0.1], [0.6, 0.4], [0.01, 0.99]], [0, 0, 1]);
        let term = |a: usize, b: usize| match divergence(&p[a], &p[b]) {
            kl if clusters[a] == clusters[b] => kl,
            kl => (2.0 - kl).max(0.0),
        };
        let expected = (0..9).map(|pair| term(pair / 3, pair % 3) + term(pair % 3, pair / 3)).sum::<f32>() / 9.0;
        let net = Net::new(None, &Device::flex()).for_step();
        let found = pairwise(&net, net.input(Matrix::from_fn(3, 2, |row, column| p[row][column].ln())), &clusters);
        assert!((block_on(read(found.inner())).unwrap().values()[0] - expected).abs() < 1e-5);
    }
}
