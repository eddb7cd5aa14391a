//! SelfORE: each round clusters the pool, and trains the whole encoder to tell those clusters apart.

use relscope_model::{Dropout, tensor::read};
use relscope_run::{Event, Phase};
use relscope_stats::{Matrix, Rng, kmeans, soft};

use super::autoencoder;
use crate::{LearnError, MethodContext, MethodOutput, Observer, Optimiser, capl::equations, net::Net};

const CODE: [usize; 3] = [500, 500, 200];
/// Passes over the pool: for the autoencoder, for its clusters, and for the classifier while the encoder is frozen.
const PASSES: [usize; 3] = [20, 10, 3];
/// The batch size and Adam's step size in those passes.
const BATCH: usize = 256;
const RATE: f64 = 1e-3;

impl MethodContext<'_> {
    pub(super) async fn selfore(&mut self, observer: &mut impl Observer) -> Result<MethodOutput, LearnError> {
        self.encode(observer).await?;
        let (settings, encoder, n) = (self.settings, self.encoder.encoder, self.task.pool.len());
        let mut net = Net::new(Some(self.layers.clone()), &encoder.device);
        net.draw_layer("novel", [encoder.vector_size(), self.given_k()], &mut self.rng("weights", 0));
        let steps = n.div_ceil(settings.training.batch_size);
        let mut training =
            self.train(net, Optimiser::new(settings.training.learning_rate), [settings.training.epochs, steps])?;
        let pool = Vec::from_iter((0..n).map(|member| self.member(member)));
        for round in training.epochs() {
            let (vectors, mut rng) =
                (self.encoder.vectors(training.net.top(), &pool, observer).await?, self.rng("round", round));
            let clusters = self.adaptive_clusters(&vectors, &mut rng, observer).await?;
            let labels = |members: &[usize]| Vec::from_iter(members.iter().map(|&member| clusters[member]));

            // Clusters are numbered anew in each round, so the classifier and the optimiser are new too.
            let mut head = Net::new(None, &encoder.device);
            head.draw_layer("novel", [vectors.columns(), self.given_k()], &mut rng);
            let mut optimiser = Optimiser::new(RATE);
            for _ in 0..PASSES[2] {
                pass(&mut head, &mut optimiser, rng.permutation(n), |net, members| {
                    equations::cross_entropy(
                        net.layer("novel").forward(net.input(vectors.select(members))),
                        &labels(members),
                    )
                });
            }
            training.net.set_layer("novel", head.layer("novel"));
            training.optimiser = Optimiser::new(settings.training.learning_rate);
            for (step, members) in rng.permutation(n).chunks(settings.training.batch_size).enumerate() {
                training.optimiser.rate = settings.training.learning_rate * (1.0 - step as f64 / steps as f64);
                let (net, batch) =
                    (training.net.for_step(), Vec::from_iter(members.iter().map(|&member| pool[member])));
                let [vectors] = net.top().views(
                    &self.encoder.tracked_batch(&batch)?,
                    &mut Dropout::new(settings.training.dropout, rng.fork(step)),
                );
                let loss = equations::cross_entropy(net.layer("novel").forward(vectors), &labels(members));
                training.step(net, loss, observer).await?;
            }
            training.end_epoch(observer).await?;
        }
        self.classify(&training.net, observer).await
    }

    /// k-means in an autoencoder's code, which then learns with the centres to make its assignment sharper.
    async fn adaptive_clusters(
        &self,
        vectors: &Matrix,
        rng: &mut Rng,
        observer: &mut impl Observer,
    ) -> Result<Vec<usize>, LearnError> {
        let ([n, size], mut net) = (vectors.shape(), Net::new(None, &self.encoder.encoder.device));
        autoencoder::draw(&mut net, [size, CODE[0], CODE[1], CODE[2]], rng);
        let progress = |done| Event::Progress { phase: Phase::Labelling, done, total: PASSES[0] + PASSES[1] };
        let mut optimiser = Optimiser::new(RATE);
        for done in 0..PASSES[0] {
            pass(&mut net, &mut optimiser, rng.permutation(n), |net, members| {
                let [_, error] = autoencoder::rebuild(net, net.input(vectors.select(members)));
                error
            });
            observer.event(progress(done + 1)).await?;
        }
        let mut codes = autoencoder::codes(&net, vectors).await?;
        let mut centres = kmeans::fit(&codes, self.given_k(), self.settings.clustering.restarts, rng).centres;
        net.set("centres", centres.clone());
        // Adam at the autoencoder's rate would undo the code in a few steps.
        let mut optimiser = Optimiser::new(RATE / 10.0);
        for done in 0..PASSES[1] {
            let targets = soft::sharpen(&soft::student_t(&codes, &centres, 1.0));
            pass(&mut net, &mut optimiser, rng.permutation(n), |net, members| {
                let codes = autoencoder::encode(net, net.input(vectors.select(members)));
                let log_q = equations::log_soft_assign(codes, net.get("centres"), 1.0);
                -(net.input(targets.select(members)) * log_q).sum_dim(1).mean_dim(0)
            });
            (codes, centres) = (autoencoder::codes(&net, vectors).await?, read(net.get("centres")).await?);
            observer.event(progress(PASSES[0] + done + 1)).await?;
        }
        Ok(kmeans::assign(&codes, centres).clusters)
    }
}

/// One pass of a small net over the pool in this `order`.
fn pass(
    net: &mut Net,
    optimiser: &mut Optimiser,
    order: Vec<usize>,
    loss: impl Fn(&Net, &[usize]) -> burn::tensor::Tensor<2>,
) {
    for members in order.chunks(BATCH) {
        let tracked = net.for_step();
        let loss = loss(&tracked, members);
        optimiser.step(net, tracked, loss);
    }
}
