//! What RSN and RSN-BERT share: a learnt distance between two sentences, and Louvain's clusters under that distance.

use burn::{
    module::Module,
    tensor::{
        Tensor,
        activation::{log_sigmoid, sigmoid},
    },
};
use relscope_model::{
    Dropout, Linear, TokenizedInstance,
    tensor::{read, select_rows, upload},
};
use relscope_stats::{Matrix, Rng, by_first_appearance, louvain};

use super::shared::select;
use crate::{
    LearnError, MethodContext, MethodOutput, Observer, Optimiser, Task,
    loss::{detach, mean},
    training::Schedule,
};

/// The hyperparameters that [`Rsn`](super::Rsn) and [`RsnBert`](super::RsnBert) share.
#[derive(Clone, Debug, PartialEq)]
pub struct SiameseTraining {
    /// The percentage of the labelled pairs whose two sentences have the same relation, from 1 to 100.
    pub same_relation_percent: usize,
    /// The weight of the unlabelled pairs' loss.
    pub unlabelled_weight: f64,
    /// The length of the adversarial perturbation of each input vector.
    pub perturbation: f64,
    /// The most members of the pool that are nodes of the graph which Louvain's method clusters.
    pub max_nodes: usize,
    /// The size up to which a community is dissolved into the larger ones.
    pub small_community: usize,
}

impl Default for SiameseTraining {
    fn default() -> Self {
        Self {
            same_relation_percent: 6,
            unlabelled_weight: 0.03,
            perturbation: 0.02,
            max_nodes: 1600,
            small_community: 5,
        }
    }
}

/// A network that embeds sentences, cut in two at the point where virtual adversarial training perturbs it.
pub(super) trait SiameseModel: Module {
    /// Computes the vectors that are perturbed, for a training step on these `sentences`.
    fn inputs(
        &self,
        context: &MethodContext<'_>,
        sentences: &[&TokenizedInstance],
        dropout: &mut Dropout,
    ) -> Result<Tensor<2>, LearnError>;

    /// Turns the [`inputs`](Self::inputs) of the `sentences` into one embedding for each sentence.
    fn embed(&self, sentences: &[&TokenizedInstance], inputs: Tensor<2>) -> Tensor<2>;

    /// The layer that maps the absolute difference of two embeddings to the logit that their relations differ.
    fn distance(&self) -> &Linear;

    /// Embeds every novel instance, without dropout.
    async fn embed_novel(
        &self,
        context: &MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<Matrix, LearnError>;
}

/// A new [distance layer](SiameseModel::distance) for embeddings of this `size`.
pub(super) fn init_distance(size: usize, context: &MethodContext<'_>) -> Linear {
    Linear::init([size, 1], &mut context.rng("distance", 0), context.device())
}

/// The sentences of one step, and pairs of them. The labelled pairs come first, and then as many unlabelled ones.
struct PairBatch<'a> {
    sentences: Vec<&'a TokenizedInstance>,
    /// The first sentence of each pair, as an index into `sentences`.
    left: Vec<usize>,
    /// The second sentence of each pair, as an index into `sentences`.
    right: Vec<usize>,
    /// For each labelled pair, 1 if its relations differ and 0 if they are the same.
    labels: Vec<f32>,
}

impl PairBatch<'_> {
    /// The logit that each pair's relations differ, given the `inputs` of the sentences.
    fn logits(&self, model: &impl SiameseModel, inputs: Tensor<2>) -> Tensor<2> {
        let embeddings = model.embed(&self.sentences, inputs);
        let left = select_rows(embeddings.clone(), &self.left);
        let right = select_rows(embeddings, &self.right);
        model.distance().forward((left - right).abs())
    }
}

impl SiameseTraining {
    /// Trains `model` on pairs, and clusters the novel instances under the distance that it has learnt.
    pub(super) async fn fit(
        &self,
        model: impl SiameseModel,
        context: &mut MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError> {
        let task = context.task();
        let settings = &context.settings().training;
        let mut known_by_relation = vec![Vec::new(); task.classes.len()];
        for (index, &label) in task.labels.iter().enumerate() {
            known_by_relation[label].push(index);
        }
        let schedule = Schedule::passes(settings.epochs, task.known.len(), settings.batch_size);
        let mut training = context.begin_training(model, Optimiser::new(settings.learning_rate), schedule)?;
        for epoch in training.epochs() {
            for step in 0..schedule.steps_per_epoch {
                let mut rng = context.rng("pairs", epoch).fork(step);
                let pairs = self.draw_pairs(task, &known_by_relation, settings.batch_size, &mut rng);
                let model = training.tracked();
                let mut dropout = Dropout::new(settings.dropout, rng.fork(0));
                let inputs = model.inputs(context, &pairs.sentences, &mut dropout)?;
                let loss = self.loss(&model, &training.tracked(), &pairs, inputs, &mut rng);
                training.step(model, loss, observer).await?;
            }
            training.end_epoch(observer).await?;
        }
        self.cluster(&training.model, context, observer).await
    }

    /// Draws known sentences in couples that share a relation. The pairs whose relations differ are drawn among those
    /// same sentences, and the unlabelled pairs among a batch of the pool.
    fn draw_pairs<'a>(
        &self,
        task: &'a Task,
        known_by_relation: &[Vec<usize>],
        batch_size: usize,
        rng: &mut Rng,
    ) -> PairBatch<'a> {
        let mut pairs = PairBatch { sentences: Vec::new(), left: Vec::new(), right: Vec::new(), labels: Vec::new() };
        let couples = batch_size.min(task.known.len()).div_ceil(2);
        let mut known = Vec::new();
        for couple in 0..couples {
            let relation = &known_by_relation[rng.index(known_by_relation.len())];
            // A relation with only one sentence pairs it with itself.
            let drawn = rng.sample_floyd(relation.len(), 2);
            known.extend([relation[drawn[0]], relation[drawn[drawn.len() - 1]]]);
            pairs.left.push(2 * couple);
            pairs.right.push(2 * couple + 1);
            pairs.labels.push(0.0);
        }

        let wanted = couples * (100 - self.same_relation_percent) / self.same_relation_percent;
        // The attempts are limited, since all the known sentences that were drawn may have the same relation.
        for _ in 0..4 * wanted {
            if pairs.labels.len() == couples + wanted {
                break;
            }
            let left = rng.index(known.len());
            let right = rng.index(known.len());
            if task.labels[known[left]] != task.labels[known[right]] {
                pairs.left.push(left);
                pairs.right.push(right);
                pairs.labels.push(1.0);
            }
        }

        let members = rng.sample_floyd(task.pool.len(), batch_size);
        for _ in 0..pairs.labels.len() {
            let left = rng.index(members.len());
            let right = (left + 1 + rng.index(members.len() - 1)) % members.len();
            pairs.left.push(known.len() + left);
            pairs.right.push(known.len() + right);
        }
        pairs.sentences.extend(known.iter().map(|&index| &task.known[index]));
        pairs.sentences.extend(members.iter().map(|&member| task.pool_member(member)));
        pairs
    }

    /// The cross-entropy of the labelled pairs, the entropy of the unlabelled ones, and the adversarial term of both.
    ///
    /// The worst perturbation is found by a backward pass through `spare`, a second tracked copy of `model`, so that
    /// it leaves the model's own graph alone.
    fn loss<M: SiameseModel>(
        &self,
        model: &M,
        spare: &M,
        pairs: &PairBatch<'_>,
        inputs: Tensor<2>,
        rng: &mut Rng,
    ) -> Tensor<2> {
        let device = model.distance().device();
        let logits = pairs.logits(model, inputs.clone());
        let fixed_logits = detach(logits.clone());
        let p = detach(sigmoid(logits.clone()));
        let divergence_from_clean =
            |logits| binary_cross_entropy(p.clone(), logits) - binary_cross_entropy(p.clone(), fixed_logits.clone());

        // One step of power iteration, from a random direction, finds the direction that changes the output most.
        let [rows, width] = inputs.dims();
        let noise = upload(Matrix::from_fn(rows, width, |_, _| rng.uniform(1.0)), &device);
        let noise = detach(self.scaled_to_perturbation(noise)).require_grad();
        let noisy_logits = pairs.logits(spare, detach(inputs.clone()) + noise.clone());
        let gradients = mean(divergence_from_clean(noisy_logits)).backward();
        let direction = noise.grad(&gradients).expect("the divergence depends on the noise");
        let perturbation = self.scaled_to_perturbation(direction).autodiff();

        // The cross-entropy of an unlabelled pair against its own prediction is the entropy of that prediction.
        let labelled = pairs.labels.len();
        let labels = upload(Matrix::new(labelled, 1, pairs.labels.clone()), &device);
        let targets = Tensor::cat(vec![labels, sigmoid(logits.clone().narrow(0, labelled, labelled))], 0);
        let terms =
            binary_cross_entropy(targets, logits) + divergence_from_clean(pairs.logits(model, inputs + perturbation));
        mean(terms.clone().narrow(0, 0, labelled)) + mean(terms.narrow(0, labelled, labelled)) * self.unlabelled_weight
    }

    /// Scales each row to the length of a perturbation. A row of zeros stays as it is.
    fn scaled_to_perturbation(&self, rows: Tensor<2>) -> Tensor<2> {
        // A gradient may be so small that its squares underflow, so it is first divided by its L1 norm.
        let rows = rows.clone() / (rows.abs().sum_dim(1) + 1e-30);
        rows.clone() * self.perturbation / (rows.square().sum_dim(1).sqrt() + 1e-12)
    }

    /// Clusters the novel instances under the trained `model`'s distance.
    async fn cluster(
        &self,
        model: &impl SiameseModel,
        context: &MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError> {
        let embeddings = model.embed_novel(context, observer).await?;
        let weights = read(model.distance().weight.val()).await?;
        let bias = read(model.distance().bias.val()).await?.values()[0];
        let mut rng = context.rng("clustering", 0);
        let nodes = select(context.pool(), &rng.sample(context.pool().len(), self.max_nodes));
        let distances = embeddings.weighted_distances(&embeddings.select(&nodes), weights.values());
        // Below this distance the logit is negative, so the model takes the two relations for the same.
        let clusters = self.communities(&distances, &nodes, -bias, &mut rng);
        let k = clusters.iter().max().map_or(1, |last| last + 1);
        let one_hot = Matrix::from_fn(clusters.len(), k, |row, cluster| f32::from(clusters[row] == cluster));
        Ok(MethodOutput::from_probabilities(embeddings, &one_hot))
    }

    /// Returns the cluster of each instance, given its `distances` to the `nodes`, which are some of the instances.
    ///
    /// Two nodes share an edge if their distance is below `threshold`. A node of a large community stays in it. Every
    /// other instance joins the community of the nearest such node.
    fn communities(&self, distances: &Matrix, nodes: &[usize], threshold: f32, rng: &mut Rng) -> Vec<usize> {
        let n = nodes.len();
        let edges = Matrix::from_fn(n, n, |a, b| f32::from(a != b && distances.row(nodes[a])[b] < threshold));
        let community_of = louvain::communities(&edges, rng);
        let mut sizes = vec![0; n];
        for &community in &community_of {
            sizes[community] += 1;
        }
        // If all communities are small, the largest of them count as large.
        let least_size = sizes.iter().copied().max().unwrap_or(0).min(self.small_community + 1);
        let kept_nodes: Vec<usize> = (0..n).filter(|&node| sizes[community_of[node]] >= least_size).collect();
        let nearest_community = |distances: &[f32]| {
            let nearest = kept_nodes.iter().min_by(|&&a, &&b| distances[a].total_cmp(&distances[b]));
            nearest.map_or(0, |&node| community_of[node])
        };
        let mut clusters: Vec<usize> = distances.iter().map(nearest_community).collect();
        for &node in &kept_nodes {
            clusters[nodes[node]] = community_of[node];
        }
        by_first_appearance(&clusters)
    }
}

/// The binary cross-entropy of each of the `logits` against its target probability `p`.
fn binary_cross_entropy(p: Tensor<2>, logits: Tensor<2>) -> Tensor<2> {
    -(log_sigmoid(logits.clone()) + (p - 1.0) * logits)
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use futures::executor::block_on;

    use super::*;

    #[test]
    fn the_cross_entropy_is_that_of_a_coin() {
        let column = |values: [f32; 2]| upload(Matrix::new(2, 1, values.into()), &Device::flex());
        let found = block_on(read(binary_cross_entropy(column([1.0, 0.25]), column([2.0, -1.0])))).unwrap();
        let expected = [-0.880_797f32.ln(), -0.25 * 0.268_941f32.ln() - 0.75 * 0.731_059f32.ln()];
        assert!(found.values().iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{found:?}");
    }

    #[test]
    fn small_communities_and_held_out_instances_join_their_nearest() {
        let places = [[0.0; 6].as_slice(), &[10.0; 6], &[7.0, 7.0], &[2.0]].concat();
        let distances = Matrix::from_fn(15, 14, |a, b| f32::abs(places[a] - places[b]));
        let nodes: Vec<usize> = (0..14).collect();
        let clusters = SiameseTraining::default().communities(&distances, &nodes, 1.0, &mut Rng::new(0, "test"));
        assert_eq!(clusters, [[0; 6].as_slice(), &[1; 8], &[0]].concat());
    }
}
