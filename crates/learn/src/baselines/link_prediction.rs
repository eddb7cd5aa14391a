//! The training that VAE and EType+ share, in which relations are learnt by predicting one entity from the other.
//!
//! A log-linear classifier gives each instance a distribution q over relations. A link predictor scores a pair of
//! entities under the mean relation of q, and learns to tell the instance's own pair from pairs with a false entity.

use burn::{
    module::{Module, Param},
    tensor::{
        Device, Tensor,
        activation::{log_sigmoid, log_softmax},
    },
};
use relscope_model::tensor::{read, select_rows, upload, upload_parameter};
use relscope_stats::{Matrix, Numbering, Rng};

use super::surface::Surface;
use crate::{
    LearnError, MethodContext, MethodOutput, Observer, Optimiser,
    loss::{mean, sum},
    training::Schedule,
};

/// How many instances are classified at once after training.
const CHUNK: usize = 256;

/// A binary feature of an instance.
#[derive(PartialEq, Eq, Hash)]
pub enum Feature {
    TypePair(String),
    HeadType(String),
    TailType(String),
    HeadName(String),
    TailName(String),
    /// All the words between the entities, taken together.
    Phrase(String),
    /// One of the words between the entities.
    Word(String),
}

/// What sets VAE and EType+ apart, besides their optimisers.
pub struct LinkPrediction {
    /// Lists an instance's features.
    pub features: fn(&Surface) -> Vec<Feature>,
    pub entity_size: usize,
    /// How many false entities are tried in each of the two slots.
    pub negatives: usize,
    /// The weight of the entropy of each instance's q. A negative weight rewards entropy.
    pub entropy_weight: f64,
    /// The weight of the negative entropy of a batch's mean q, which spreads instances over the clusters.
    pub dispersion_weight: f64,
    /// The weight of the classifier's squared weights.
    pub l2_weight: f64,
    /// What each epoch multiplies the learning rate by.
    pub learning_rate_decay: f64,
}

/// The number of terms that an instance has in the loss, which is their mean. Each of its two slots has a true link,
/// the false links, and the entropy.
pub fn terms_per_instance(negatives: usize) -> f64 {
    2.0 * (negatives + 2) as f64
}

impl LinkPrediction {
    /// Trains on the pool, and sorts all novel instances by q.
    pub async fn fit(
        &self,
        optimiser: Optimiser,
        context: &mut MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError> {
        let settings = &context.settings().training;
        let pool = context.pool();
        let data = self.number(context.surfaces()?, pool);
        let sampler = NegativeSampler::new(&data.pool_pairs, data.entity_count);
        let k = context.k()?;
        let model = LinkModel::init(&data, self.entity_size, k, &mut context.rng("weights", 0), context.device());
        let schedule = Schedule::passes(settings.epochs, pool.len(), settings.batch_size);
        let mut training = context.begin_training(model, optimiser, schedule)?;
        for epoch in training.epochs() {
            training.optimiser.rate = settings.learning_rate * self.learning_rate_decay.powi(epoch as i32 - 1);
            let mut rng = context.rng("links", epoch);
            for members in rng.permutation(pool.len()).chunks(settings.batch_size) {
                let features: Vec<&[usize]> = members.iter().map(|&member| &data.features[pool[member]][..]).collect();
                let pairs = members.iter().map(|&member| data.pool_pairs[member]);
                let links = sampler.links(pairs, self.negatives, &mut rng);
                let model = training.tracked();
                let loss = self.loss(&model, &features, &links);
                training.step(model, loss, observer).await?;
            }
            training.end_epoch(observer).await?;
        }

        let features: Vec<&[usize]> = data.features.iter().map(Vec::as_slice).collect();
        let mut q = Matrix::zeros(0, k);
        for chunk in features.chunks(CHUNK) {
            q = q.vstack(&read(training.model.log_q(chunk).exp()).await?);
        }
        Ok(MethodOutput::from_probabilities(q.clone(), &q))
    }

    /// Numbers the features and the entities that occur in the `pool`.
    fn number(&self, surfaces: &[Surface], pool: &[usize]) -> LinkData {
        let members = || pool.iter().map(|&index| &surfaces[index]);
        let features = Numbering::of(members().flat_map(self.features));
        let entities = Numbering::of(members().flat_map(|member| [&member.head_name, &member.tail_name]));
        let seen_features =
            |surface| (self.features)(surface).iter().filter_map(|feature| features.get(feature)).collect();
        let entity = |name: &String| entities.get(&name).expect("every name in the pool has a number");
        LinkData {
            features: surfaces.iter().map(seen_features).collect(),
            feature_count: features.count(),
            pool_pairs: members()
                .map(|member| EntityIds { head: entity(&member.head_name), tail: entity(&member.tail_name) })
                .collect(),
            entity_count: entities.count(),
        }
    }

    /// The loss of a batch of instances that have these `features` and `links`.
    fn loss(&self, model: &LinkModel, features: &[&[usize]], links: &[ScoredLink]) -> Tensor<2> {
        let log_q = model.log_q(features);
        let q = log_q.clone().exp();
        let entropy = -mean((q.clone() * log_q).sum_dim(1));
        let mean_q = q.clone().mean_dim(0);
        let entropy_term = entropy * (2.0 * self.entropy_weight);
        let link_term = model.log_likelihood(q, links) / features.len() as f64;
        (entropy_term - link_term) / terms_per_instance(self.negatives)
            + sum(mean_q.clone() * (mean_q + 1e-5).log()) * self.dispersion_weight
            + sum(model.features.val().square()) * self.l2_weight
    }
}

/// The novel instances as numbers.
struct LinkData {
    /// The features of each novel instance, without any that no member of the pool has.
    features: Vec<Vec<usize>>,
    feature_count: usize,
    /// The entities of each member of the pool.
    pool_pairs: Vec<EntityIds>,
    entity_count: usize,
}

#[derive(Clone, Copy)]
struct EntityIds {
    head: usize,
    tail: usize,
}

/// A pair of entities that the link predictor scores for one instance.
struct ScoredLink {
    /// The instance's position in its batch.
    instance: usize,
    pair: EntityIds,
    /// The entity of the pair that is being predicted from the other.
    predicted: usize,
    /// Whether the pair is the instance's own.
    is_true: bool,
}

/// The classifier and the link predictor. The fields' names are the tensors' names in checkpoints.
#[derive(Module, Debug)]
struct LinkModel {
    /// The classifier's weights, `[features, k]`.
    features: Param<Tensor<2>>,
    /// The classifier's bias, `[1, k]`.
    bias: Param<Tensor<2>>,
    /// The entities' embeddings, `[entities, size]`.
    entities: Param<Tensor<2>>,
    /// What is added to a link's score for the predicted entity, `[entities, 1]`.
    entity_bias: Param<Tensor<2>>,
    /// For each relation a matrix, a vector for the head and a vector for the tail: `[k, size × (size + 2)]`.
    relations: Param<Tensor<2>>,
}

impl LinkModel {
    fn init(data: &LinkData, size: usize, k: usize, rng: &mut Rng, device: &Device) -> Self {
        let parameter = |values| upload_parameter(values, device);
        Self {
            features: parameter(Matrix::from_fn(data.feature_count, k, |_, _| rng.uniform(0.001))),
            bias: parameter(Matrix::zeros(1, k)),
            entities: parameter(Matrix::from_fn(data.entity_count, size, |_, _| rng.uniform(0.01))),
            entity_bias: parameter(Matrix::zeros(data.entity_count, 1)),
            relations: parameter(Matrix::from_fn(k, size * (size + 2), |_, _| rng.normal() * 0.1f32.sqrt())),
        }
    }

    /// The logarithm of q for `instances` that have these features, `[instances, k]`.
    fn log_q(&self, instances: &[&[usize]]) -> Tensor<2> {
        // The features' weights are gathered, and a matrix of zeros and ones sums them for each instance.
        // Feature 0 is gathered first and belongs to no instance, so that there is always something to gather.
        let mut gathered = vec![0];
        gathered.extend(instances.iter().copied().flatten());
        let mut membership = Matrix::zeros(instances.len(), gathered.len());
        let mut start = 1;
        for (row, features) in membership.iter_mut().zip(instances) {
            row[start..][..features.len()].fill(1.0);
            start += features.len();
        }
        let membership = upload(membership, &self.features.device());
        log_softmax(membership.matmul(select_rows(self.features.val(), &gathered)) + self.bias.val(), 1)
    }

    /// The summed log-likelihood of telling the true `links` from the false ones, given each instance's `q`.
    fn log_likelihood(&self, q: Tensor<2>, links: &[ScoredLink]) -> Tensor<2> {
        let device = q.device();
        let size = self.entities.dims()[1];
        let gather =
            |table, row: fn(&ScoredLink) -> usize| select_rows(table, &links.iter().map(row).collect::<Vec<_>>());
        let head = gather(self.entities.val(), |link| link.pair.head);
        let tail = gather(self.entities.val(), |link| link.pair.tail);
        // The outer product of head and tail, flattened: column `i × size + j` holds `head[i] × tail[j]`.
        let repeat = Matrix::from_fn(size, size * size, |row, column| f32::from(column / size == row));
        let tile = Matrix::from_fn(size, size * size, |row, column| f32::from(column % size == row));
        let outer = head.clone().matmul(upload(repeat, &device)) * tail.clone().matmul(upload(tile, &device));
        let relations = gather(q.matmul(self.relations.val()), |link| link.instance);
        let scores = (Tensor::cat(vec![outer, head, tail], 1) * relations).sum_dim(1)
            + gather(self.entity_bias.val(), |link| link.predicted);
        let signs = Matrix::from_fn(links.len(), 1, |row, _| if links[row].is_true { 1.0 } else { -1.0 });
        sum(log_sigmoid(scores * upload(signs, &device)))
    }
}

/// Draws false entities in proportion to their frequency to the power of 0.75.
struct NegativeSampler {
    /// The running total of the entities' weights.
    cumulative_weights: Vec<f64>,
}

impl NegativeSampler {
    fn new(pairs: &[EntityIds], entity_count: usize) -> Self {
        let mut counts = vec![0.0f64; entity_count];
        for pair in pairs {
            counts[pair.head] += 1.0;
            counts[pair.tail] += 1.0;
        }
        let mut cumulative_weights = Vec::new();
        let mut total = 0.0;
        for count in counts {
            total += count.powf(0.75);
            cumulative_weights.push(total);
        }
        Self { cumulative_weights }
    }

    fn draw(&self, rng: &mut Rng) -> usize {
        let last = self.cumulative_weights.len() - 1;
        let drawn = rng.unit() * self.cumulative_weights[last];
        self.cumulative_weights.partition_point(|&total| total <= drawn).min(last)
    }

    /// The links of instances with these `pairs`. Each entity has its true link and so many `negatives`.
    fn links(&self, pairs: impl Iterator<Item = EntityIds>, negatives: usize, rng: &mut Rng) -> Vec<ScoredLink> {
        let mut links = Vec::new();
        for (instance, pair) in pairs.enumerate() {
            links.push(ScoredLink { instance, pair, predicted: pair.head, is_true: true });
            for _ in 0..negatives {
                let head = self.draw(rng);
                links.push(ScoredLink { instance, pair: EntityIds { head, ..pair }, predicted: head, is_true: false });
            }
            links.push(ScoredLink { instance, pair, predicted: pair.tail, is_true: true });
            for _ in 0..negatives {
                let tail = self.draw(rng);
                links.push(ScoredLink { instance, pair: EntityIds { tail, ..pair }, predicted: tail, is_true: false });
            }
        }
        links
    }
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on;

    use super::*;

    #[test]
    fn a_link_is_scored_by_the_mean_relation_under_q() {
        const SIZE: usize = 10;
        let device = Device::flex();
        let mut rng = Rng::new(0, "test");
        let mut draw = |rows, columns| Matrix::from_fn(rows, columns, |_, _| rng.uniform(0.5));
        let entities = draw(3, SIZE);
        let entity_bias = draw(3, 1);
        let relations = draw(2, SIZE * (SIZE + 2));

        let q = [0.25, 0.75];
        let head = entities.row(2);
        let tail = entities.row(0);
        let score_under = |relation: &[f32]| -> f32 {
            let row = |i: usize| (0..SIZE).map(|j| relation[i * SIZE + j] * tail[j]).sum::<f32>();
            (0..SIZE)
                .map(|i| head[i] * (row(i) + relation[SIZE * SIZE + i]) + tail[i] * relation[SIZE * (SIZE + 1) + i])
                .sum()
        };
        let score = q[0] * score_under(relations.row(0)) + q[1] * score_under(relations.row(1)) + entity_bias.row(0)[0];

        let model = LinkModel {
            features: upload_parameter(Matrix::zeros(1, 2), &device),
            bias: upload_parameter(Matrix::zeros(1, 2), &device),
            entities: upload_parameter(entities, &device),
            entity_bias: upload_parameter(entity_bias, &device),
            relations: upload_parameter(relations, &device),
        };
        let link = ScoredLink { instance: 0, pair: EntityIds { head: 2, tail: 0 }, predicted: 0, is_true: false };
        let found =
            block_on(read(model.log_likelihood(upload(Matrix::new(1, 2, q.into()), &device), &[link]))).unwrap();
        assert!((found.values()[0] + score.exp().ln_1p()).abs() < 1e-5);
    }
}
