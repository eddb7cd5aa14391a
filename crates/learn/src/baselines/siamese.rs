//! What RSN and RSN-BERT share: a learnt distance between two sentences, and Louvain's clusters under it.

use burn::tensor::{
    Tensor,
    activation::{log_sigmoid, sigmoid},
};
use relscope_model::{
    Dropout, TokenizedInstance,
    tensor::{read, rows},
};
use relscope_stats::{Matrix, Rng, by_first_appearance, louvain};

use crate::{
    LearnError, MethodContext, MethodOutput, Observer, Optimiser,
    loss::{detach, mean},
    net::Net,
};

/// Of every hundred labelled pairs, this many have one relation.
const SAME_PERCENT: usize = 6;
const UNLABELLED_WEIGHT: f64 = 0.03;
/// The length of the adversarial change to each row of a tower's input.
const PERTURBATION: f64 = 0.02;
/// At most this many members of the pool make the graph.
const MAX_NODES: usize = 1600;
/// A community of this size or less joins a larger one.
const SMALL: usize = 5;

/// One side of the siamese net, cut where virtual adversarial training perturbs it.
pub trait Tower {
    /// What is perturbed, for a step.
    fn lower(
        &self,
        run: &MethodContext<'_>,
        net: &Net,
        sentences: &[&TokenizedInstance],
        dropout: &mut Dropout,
    ) -> Result<Tensor<2>, LearnError>;

    /// From that to a row for each sentence.
    fn upper(&self, net: &Net, sentences: &[&TokenizedInstance], lower: Tensor<2>) -> Tensor<2>;

    /// A row for each novel instance, without dropout.
    async fn represent(
        &self,
        run: &MethodContext<'_>,
        net: &Net,
        observer: &mut impl Observer,
    ) -> Result<Matrix, LearnError>;
}

/// One step's sentences, and pairs of them: the labelled ones, and then as many unlabelled ones.
struct Pairs<'a> {
    sentences: Vec<&'a TokenizedInstance>,
    sides: [Vec<usize>; 2],
    /// For each labelled pair, 1 if its relations differ.
    differ: Vec<f32>,
}

impl<'a> MethodContext<'a> {
    /// Trains `net`, whose `tower` gives rows of this `size`.
    pub(super) async fn siamese(
        &mut self,
        tower: impl Tower,
        (mut net, size): (Net, usize),
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError> {
        let (task, settings) = (self.task, self.settings);
        net.draw_layer("distance", [size, 1], &mut self.rng("distance", 0));
        let mut relations = vec![Vec::new(); task.classes.len()];
        task.labels.iter().enumerate().for_each(|(index, &label)| relations[label].push(index));
        let steps = task.known.len().div_ceil(settings.training.batch_size);
        let mut training =
            self.train(net, Optimiser::new(settings.training.learning_rate), [settings.training.epochs, steps])?;
        for epoch in training.epochs() {
            for step in 0..steps {
                let mut rng = self.rng("pairs", epoch).fork(step);
                let (net, pairs) = (training.net.for_step(), self.pairs(&relations, &mut rng));
                let lower = tower.lower(
                    self,
                    &net,
                    &pairs.sentences,
                    &mut Dropout::new(settings.training.dropout, rng.fork(0)),
                )?;
                let loss = pairs.loss(&tower, [&net, &training.net.for_step()], lower, &mut rng);
                training.step(net, loss, observer).await?;
            }
            training.end_epoch(observer).await?;
        }
        let vectors = tower.represent(self, &training.net, observer).await?;
        let distance = training.net.layer("distance");
        let (weights, bias) = (read(distance.weight).await?, read(distance.bias).await?.values()[0]);
        let mut rng = self.rng("clustering", 0);
        let nodes = Vec::from_iter(rng.sample(task.pool.len(), MAX_NODES).into_iter().map(|member| task.pool[member]));
        let distances = vectors.weighted_distances(&vectors.select(&nodes), weights.values());
        let clusters = communities(&distances, &nodes, -bias, &mut rng);
        let k = clusters.iter().max().map_or(1, |last| last + 1);
        let one_hot = Matrix::from_fn(clusters.len(), k, |row, cluster| f32::from(clusters[row] == cluster));
        Ok(MethodOutput::from_probabilities(vectors, &one_hot))
    }

    /// Known sentences come in couples of one relation. All other pairs are drawn among the same sentences.
    fn pairs(&self, relations: &[Vec<usize>], rng: &mut Rng) -> Pairs<'a> {
        let (task, couples) = (self.task, self.settings.training.batch_size.min(self.task.known.len()).div_ceil(2));
        let mut known = Vec::new();
        for _ in 0..couples {
            let relation = &relations[rng.index(relations.len())];
            let couple = rng.sample_floyd(relation.len(), 2);
            known.extend([couple[0], couple[couple.len() - 1]].map(|index| relation[index]));
        }
        let differs = |[a, b]: &[usize; 2]| task.labels[known[*a]] != task.labels[known[*b]];
        let mut pairs = Vec::from_iter((0..couples).map(|couple| [2 * couple, 2 * couple + 1]));
        let others = couples * (100 - SAME_PERCENT) / SAME_PERCENT;
        pairs.extend((0..4 * others).map(|_| [0, 1].map(|_| rng.index(known.len()))).filter(differs).take(others));
        let differ = Vec::from_iter(pairs.iter().map(|pair| f32::from(differs(pair))));
        let members = rng.sample_floyd(task.pool.len(), self.settings.training.batch_size);
        for _ in 0..differ.len() {
            let (first, n) = (rng.index(members.len()), members.len());
            pairs.push([first, (first + 1 + rng.index(n - 1)) % n].map(|member| known.len() + member));
        }
        let known = known.iter().map(|&index| &task.known[index]);
        Pairs {
            sentences: known.chain(members.iter().map(|&member| self.member(member))).collect(),
            sides: [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).collect()),
            differ,
        }
    }
}

impl Pairs<'_> {
    /// Cross-entropy on the labelled pairs, entropy on the others, and the adversarial term on both.
    /// `spare` is a second copy of `net`, through which the worst perturbation is found.
    fn loss(&self, tower: &impl Tower, [net, spare]: [&Net; 2], lower: Tensor<2>, rng: &mut Rng) -> Tensor<2> {
        let logits = |net: &Net, lower| {
            let vectors = tower.upper(net, &self.sentences, lower);
            let [a, b] = self.sides.each_ref().map(|side| rows(vectors.clone(), side));
            net.layer("distance").forward((a - b).abs())
        };
        let n = self.differ.len();
        let weighted =
            |terms: Tensor<2>| mean(terms.clone().narrow(0, 0, n)) + mean(terms.narrow(0, n, n)) * UNLABELLED_WEIGHT;
        let clean = logits(net, lower.clone());
        let (fixed, p) = (detach(clean.clone()), detach(sigmoid(clean.clone())));
        let divergence = |logits| cross_entropy(p.clone(), logits) - cross_entropy(p.clone(), fixed.clone());

        let [count, width] = lower.dims();
        let probe = detach(shortened(net.input(Matrix::from_fn(count, width, |_, _| rng.uniform(1.0))))).require_grad();
        let gradients = mean(divergence(logits(spare, detach(lower.clone()) + probe.clone()))).backward();
        let worst = Tensor::from_inner(shortened(probe.grad(&gradients).expect("the divergence depends on the probe")));

        let labels = net.input(Matrix::new(n, 1, self.differ.clone()));
        let targets = Tensor::cat(vec![labels, sigmoid(clean.clone().narrow(0, n, n))], 0);
        weighted(cross_entropy(targets, clean) + divergence(logits(net, lower + worst)))
    }
}

/// The binary cross-entropy of each of `logits` against its probability `p`.
fn cross_entropy(p: Tensor<2>, logits: Tensor<2>) -> Tensor<2> {
    -(log_sigmoid(logits.clone()) + (p - 1.0) * logits)
}

/// Each row at the length of a perturbation, unless it is zero.
fn shortened(rows: Tensor<2>) -> Tensor<2> {
    // A gradient may be so small that its squares vanish.
    let rows = rows.clone() / (rows.abs().sum_dim(1) + 1e-30);
    rows.clone() * PERTURBATION / (rows.square().sum_dim(1).sqrt() + 1e-12)
}

/// The cluster of each instance, from its `distances` to the `nodes`. Two nodes are joined if theirs
/// is below `threshold`. Any instance that is not in a large community joins its nearest node that is.
fn communities(distances: &Matrix, nodes: &[usize], threshold: f32, rng: &mut Rng) -> Vec<usize> {
    let n = nodes.len();
    let edges = Matrix::from_fn(n, n, |a, b| f32::from(a != b && distances.row(nodes[a])[b] < threshold));
    let (found, mut sizes) = (louvain::communities(&edges, rng), vec![0; n]);
    found.iter().for_each(|&community| sizes[community] += 1);
    let least = sizes.iter().copied().max().unwrap_or(0).min(SMALL + 1);
    let large = Vec::from_iter((0..n).filter(|&node| sizes[found[node]] >= least));
    let nearest =
        |row: &[f32]| large.iter().copied().min_by(|&a, &b| row[a].total_cmp(&row[b])).map_or(0, |node| found[node]);
    let mut clusters = Vec::from_iter(distances.iter().map(nearest));
    large.iter().for_each(|&node| clusters[nodes[node]] = found[node]);
    by_first_appearance(&clusters)
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use futures::executor::block_on;

    use super::*;

    #[test]
    fn the_cross_entropy_is_that_of_a_coin() {
        let net = Net::new(None, &Device::flex());
        let [p, logits] = [[1.0, 0.25], [2.0, -1.0]].map(|values| net.input(Matrix::new(2, 1, values.into())));
        let found = block_on(read(cross_entropy(p, logits))).unwrap();
        let expected = [-0.880_797f32.ln(), -0.25 * 0.268_941f32.ln() - 0.75 * 0.731_059f32.ln()];
        assert!(found.values().iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{found:?}");
    }

    #[test]
    fn small_communities_and_held_out_instances_join_their_nearest() {
        let places = [[0.0; 6].as_slice(), &[10.0; 6], &[7.0, 7.0], &[2.0]].concat();
        let distances = Matrix::from_fn(15, 14, |a, b| f32::abs(places[a] - places[b]));
        let clusters = communities(&distances, &Vec::from_iter(0..14), 1.0, &mut Rng::new(0, "test"));
        assert_eq!(clusters, [[0; 6].as_slice(), &[1; 8], &[0]].concat());
    }
}
