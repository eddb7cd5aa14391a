//! The two systems that learn relations by predicting one entity from the other: VAE and EType+.

use burn::tensor::{
    Tensor,
    activation::{log_sigmoid, log_softmax},
};
use relscope_model::tensor::{read, rows};
use relscope_stats::{Matrix, Numbering, Rng};

use super::Surface;
use crate::{
    LearnError, MethodContext, MethodOutput, Observer, Optimiser,
    loss::{mean, sum},
    net::Net,
};

/// The size of an entity's vector.
const SIZE: usize = 10;
/// How many false entities are tried in each of the two slots.
const NEGATIVES: usize = 5;
/// Each loss is a mean over this many terms for an instance: its links, and its entropy twice.
const TERMS: f64 = 2.0 * (NEGATIVES + 2) as f64;
const STOP_WORDS: &str = "a an and are as at be been but by for from had has have he her his in is it its of on or \
                          s she that the their they this to was were which who with";

/// What sets the two apart, besides their features and optimisers.
struct Weights {
    /// Of the entropy of each instance's q. Below 0 it is a bonus.
    entropy: f64,
    /// Of the negative entropy of a batch's mean q, which spreads instances over the clusters.
    dispersion: f64,
    /// Of the squared weights of the features.
    squares: f64,
    /// What each epoch multiplies the learning rate by.
    decay: f64,
}

/// Two entities, the one of them that is being predicted, and whether they are an instance's own.
struct Link {
    instance: usize,
    entities: [usize; 2],
    slot: usize,
    is_true: bool,
}

impl MethodContext<'_> {
    pub(super) async fn vae(&mut self, observer: &mut impl Observer) -> Result<MethodOutput, LearnError> {
        let features = |Surface { types: [head, tail], names, between, .. }: &Surface| {
            let telling = |word: &&String| {
                !word.contains(char::is_numeric) && !STOP_WORDS.split_whitespace().any(|stop| stop == *word)
            };
            let whole = [format!("{head} {tail}"), head.clone(), tail.clone(), between.join(" ")];
            let fixed = whole.into_iter().chain(names.clone()).enumerate();
            fixed.chain(between.iter().filter(telling).map(|word| (usize::MAX, word.clone()))).collect()
        };
        let share = self.settings.training.batch_size as f64 / self.task.pool.len() as f64;
        let weights = Weights { entropy: -0.1, dispersion: 0.0, squares: 0.1 * share.min(1.0) / TERMS, decay: 1.0 };
        self.predict_links(features, weights, Optimiser::adagrad(self.settings.training.learning_rate), observer).await
    }

    pub(super) async fn etype_plus(&mut self, observer: &mut impl Observer) -> Result<MethodOutput, LearnError> {
        let features = |surface: &Surface| surface.types.iter().cloned().enumerate().collect();
        let weights = Weights { entropy: 0.01, dispersion: 0.02, squares: 5e-6, decay: 0.5f64.powf(0.25) };
        self.predict_links(features, weights, Optimiser::new(self.settings.training.learning_rate), observer).await
    }

    /// Trains q(r|x), a softmax over an instance's `features`, each of which is a kind and a value.
    async fn predict_links(
        &mut self,
        features: fn(&Surface) -> Vec<(usize, String)>,
        weights: Weights,
        optimiser: Optimiser,
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError> {
        let (task, settings, surfaces) = (self.task, self.settings, self.surfaces);
        let pool = || task.pool.iter().map(|&instance| &surfaces[instance]);
        let (seen, names) =
            (Numbering::of(pool().flat_map(features)), Numbering::of(pool().flat_map(|one| &one.names)));
        let numbered = |surface| Vec::from_iter(features(surface).iter().filter_map(|feature| seen.get(feature)));
        let features = Vec::from_iter(surfaces.iter().map(numbered));
        let pairs = Vec::from_iter(pool().map(|one| one.names.each_ref().map(|name| names.get(&name).unwrap_or(0))));
        let replacements = Replacements::of(&pairs, names.count());

        let net = self.link_net(seen.count(), names.count());
        let mut training =
            self.train(net, optimiser, [settings.training.epochs, pairs.len().div_ceil(settings.training.batch_size)])?;
        for epoch in training.epochs() {
            training.optimiser.rate = settings.training.learning_rate * weights.decay.powi(epoch as i32 - 1);
            let mut rng = self.rng("links", epoch);
            for members in rng.permutation(pairs.len()).chunks(settings.training.batch_size) {
                let net = training.net.for_step();
                let log_q = log_q(&net, &Vec::from_iter(members.iter().map(|&one| &features[task.pool[one]][..])));
                let links = replacements.links(members.iter().map(|&member| pairs[member]), &mut rng);
                let q = log_q.clone().exp();
                let (entropy, shares) = (-mean((q.clone() * log_q).sum_dim(1)), q.clone().mean_dim(0));
                let loss = (entropy * (2.0 * weights.entropy) - likelihood(&net, q, &links) / members.len() as f64)
                    / TERMS
                    + sum(shares.clone() * (shares + 1e-5).log()) * weights.dispersion
                    + sum(net.get("features").square()) * weights.squares;
                training.step(net, loss, observer).await?;
            }
            training.end_epoch(observer).await?;
        }
        let mut q = Matrix::zeros(0, self.given_k());
        for chunk in Vec::from_iter(features.iter().map(Vec::as_slice)).chunks(256) {
            q = q.vstack(&read(log_q(&training.net, chunk).exp()).await?);
        }
        Ok(MethodOutput::from_probabilities(q.clone(), &q))
    }

    fn link_net(&self, features: usize, entities: usize) -> Net {
        let (mut net, mut rng, k) =
            (Net::new(None, &self.encoder.encoder.device), self.rng("weights", 0), self.given_k());
        net.set("features", Matrix::from_fn(features, k, |_, _| rng.uniform(0.001)));
        net.set("bias", Matrix::zeros(1, k));
        net.set("entities", Matrix::from_fn(entities, SIZE, |_, _| rng.uniform(0.01)));
        net.set("entity_bias", Matrix::zeros(entities, 1));
        // For each relation: a matrix, a vector for the head and one for the tail.
        net.set("relations", Matrix::from_fn(k, SIZE * (SIZE + 2), |_, _| rng.normal() * 0.1f32.sqrt()));
        net
    }
}

/// log q(r|x) for instances with these features.
fn log_q(net: &Net, instances: &[&[usize]]) -> Tensor<2> {
    // The first feature is always gathered, with no owner, so that there is something to gather.
    let all = Vec::from_iter([0].into_iter().chain(instances.iter().flat_map(|features| features.iter().copied())));
    let (mut owners, mut start) = (Matrix::zeros(instances.len(), all.len()), 1);
    for (row, features) in owners.iter_mut().zip(instances) {
        row[start..][..features.len()].fill(1.0);
        start += features.len();
    }
    log_softmax(net.input(owners).matmul(rows(net.get("features"), &all)) + net.get("bias"), 1)
}

/// The summed log-likelihood of telling the true `links` from the false ones, given each instance's `q`.
fn likelihood(net: &Net, q: Tensor<2>, links: &[Link]) -> Tensor<2> {
    let pick = |tensor, index: &dyn Fn(&Link) -> usize| rows(tensor, &Vec::from_iter(links.iter().map(index)));
    let [head, tail] = [0, 1].map(|slot| pick(net.get("entities"), &|link| link.entities[slot]));
    let spread = |source: fn(usize) -> usize| {
        net.input(Matrix::from_fn(SIZE, SIZE * SIZE, |row, column| f32::from(source(column) == row)))
    };
    let outer =
        head.clone().matmul(spread(|column| column / SIZE)) * tail.clone().matmul(spread(|column| column % SIZE));
    let relations = pick(q.matmul(net.get("relations")), &|link| link.instance);
    let scores = (Tensor::cat(vec![outer, head, tail], 1) * relations).sum_dim(1)
        + pick(net.get("entity_bias"), &|link| link.entities[link.slot]);
    let signs = Matrix::from_fn(links.len(), 1, |row, _| if links[row].is_true { 1.0 } else { -1.0 });
    sum(log_sigmoid(scores * net.input(signs)))
}

/// Draws false entities by their frequency to the power of 0.75. It holds the running total of those.
struct Replacements(Vec<f64>);

impl Replacements {
    fn of(pairs: &[[usize; 2]], entities: usize) -> Self {
        let mut counts = vec![0.0f64; entities];
        pairs.iter().flatten().for_each(|&entity| counts[entity] += 1.0);
        let mut total = 0.0;
        let running = counts.into_iter().map(|count| {
            total += count.powf(0.75);
            total
        });
        Self(running.collect())
    }

    fn links(&self, pairs: impl Iterator<Item = [usize; 2]>, rng: &mut Rng) -> Vec<Link> {
        let (mut links, last) = (Vec::new(), self.0.len() - 1);
        for (instance, own) in pairs.enumerate() {
            for slot in 0..2 {
                links.push(Link { instance, entities: own, slot, is_true: true });
                for _ in 0..NEGATIVES {
                    let (mut entities, drawn) = (own, rng.unit() * self.0[last]);
                    entities[slot] = self.0.partition_point(|&total| total <= drawn).min(last);
                    links.push(Link { instance, entities, slot, is_true: false });
                }
            }
        }
        links
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use futures::executor::block_on;

    use super::*;

    #[test]
    fn a_link_is_scored_by_the_mean_relation_under_q() {
        let (mut net, mut rng) = (Net::new(None, &Device::flex()), Rng::new(0, "test"));
        let mut draw = |rows, columns| Matrix::from_fn(rows, columns, |_, _| rng.uniform(0.5));
        let (u, b, c) = (draw(3, SIZE), draw(3, 1), draw(2, SIZE * (SIZE + 2)));
        [("entities", &u), ("entity_bias", &b), ("relations", &c)]
            .iter()
            .for_each(|(name, m)| net.set(name, (*m).clone()));
        let (q, head, tail) = ([0.25, 0.75], u.row(2), u.row(0));
        let psi = |c: &[f32]| -> f32 {
            let row = |i: usize| (0..SIZE).map(|j| c[i * SIZE + j] * tail[j]).sum::<f32>();
            (0..SIZE).map(|i| head[i] * (row(i) + c[SIZE * SIZE + i]) + tail[i] * c[SIZE * (SIZE + 1) + i]).sum()
        };
        let score = q[0] * psi(c.row(0)) + q[1] * psi(c.row(1)) + b.row(0)[0];
        let link = Link { instance: 0, entities: [2, 0], slot: 1, is_true: false };
        let found = block_on(read(likelihood(&net, net.input(Matrix::new(1, 2, q.into())), &[link]))).unwrap();
        assert!((found.values()[0] + score.exp().ln_1p()).abs() < 1e-5);
    }
}
