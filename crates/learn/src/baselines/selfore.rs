//! SelfORE (Hu et al., 2020).

use burn::{
    module::{Module, Param},
    tensor::Tensor,
};
use relscope_config::Recipe;
use relscope_model::{
    Dropout, Linear, TrainableLayers,
    tensor::{read, upload, upload_parameter},
};
use relscope_run::{Event, Phase};
use relscope_stats::{Matrix, Rng, kmeans, soft};

use super::{
    autoencoder::Autoencoder,
    shared::{classify_novel, name_with_changes, pool_instances, select},
};
use crate::{
    LearnError, Method, MethodContext, MethodOutput, Observer, Optimiser,
    capl::equations::{cross_entropy, log_soft_assign},
    training::Schedule,
};

/// Clusters the pool in each round, and trains the encoder to tell those clusters apart. A round is one epoch of
/// the settings.
///
/// Within a round, three small models are fitted to the pool's fixed relation vectors: an autoencoder, clusters in its
/// code, and a classifier of those clusters. Then the encoder and the classifier are trained together.
#[derive(Clone, Debug, PartialEq)]
pub struct Selfore {
    /// The output sizes of the autoencoder's encoding layers. The last is the size of the code.
    pub autoencoder_sizes: [usize; 3],
    /// How many passes over the pool train the autoencoder to rebuild the vectors.
    pub autoencoder_passes: usize,
    /// How many passes over the pool sharpen the clusters in the code.
    pub clustering_passes: usize,
    /// How many passes over the pool train the classifier while the encoder is frozen.
    pub classifier_passes: usize,
    /// The batch size in the passes of the three small models.
    pub pass_batch_size: usize,
    /// Adam's learning rate in the passes of the autoencoder and of the classifier.
    pub pass_learning_rate: f64,
    /// Adam's learning rate while the clusters are sharpened. The autoencoder's rate would undo the code in a few steps.
    pub clustering_learning_rate: f64,
}

impl Default for Selfore {
    fn default() -> Self {
        Self {
            autoencoder_sizes: [500, 500, 200],
            autoencoder_passes: 20,
            clustering_passes: 10,
            classifier_passes: 3,
            pass_batch_size: 256,
            pass_learning_rate: 1e-3,
            clustering_learning_rate: 1e-4,
        }
    }
}

/// What is kept from one round to the next. The fields' names are the tensors' names in checkpoints.
#[derive(Module, Debug)]
struct SelforeModel {
    layers: TrainableLayers,
    /// The classifier of the pool's clusters.
    novel: Linear,
}

/// An autoencoder with cluster centres in its code, as in deep embedded clustering.
#[derive(Module, Debug)]
struct CodeClusters {
    autoencoder: Autoencoder,
    centres: Param<Tensor<2>>,
}

impl Method for Selfore {
    fn name(&self) -> String {
        name_with_changes(Recipe::Selfore, self)
    }

    async fn fit(
        &self,
        context: &mut MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError> {
        let k = context.k()?;
        context.encode(observer).await?;
        let settings = &context.settings().training;
        let pool = pool_instances(context);
        let classifier_shape = [context.encoder().encoder.vector_size(), k];
        let novel = Linear::init(classifier_shape, &mut context.rng("weights", 0), context.device());
        let model = SelforeModel { layers: context.layers().clone(), novel };
        let schedule = Schedule::passes(settings.epochs, pool.len(), settings.batch_size);
        let mut training = context.begin_training(model, Optimiser::new(settings.learning_rate), schedule)?;
        for round in training.epochs() {
            let mut rng = context.rng("round", round);
            let vectors = context.encoder().vectors(&training.model.layers, &pool, observer).await?;
            let clusters = self.adaptive_clusters(context, &vectors, &mut rng, observer).await?;

            // Clusters are numbered anew in each round, so the classifier and the optimiser are new too.
            let classifier = Linear::init(classifier_shape, &mut rng, context.device());
            training.model.novel = self.fit_classifier(classifier, &vectors, &clusters, &mut rng);
            training.optimiser = Optimiser::new(settings.learning_rate);
            for (step, members) in rng.permutation(pool.len()).chunks(settings.batch_size).enumerate() {
                let share_done = step as f64 / schedule.steps_per_epoch as f64;
                training.optimiser.rate = settings.learning_rate * (1.0 - share_done);
                let model = training.tracked();
                let batch = context.encoder().tracked_batch(&select(&pool, members))?;
                let [vectors] = model.layers.views(&batch, &mut Dropout::new(settings.dropout, rng.fork(step)));
                let loss = cross_entropy(model.novel.forward(vectors), &select(&clusters, members));
                training.step(model, loss, observer).await?;
            }
            training.end_epoch(observer).await?;
        }
        classify_novel(context, &training.model.layers, &training.model.novel, observer).await
    }
}

impl Selfore {
    /// Returns the cluster of each of the `vectors`. It runs k-means in an autoencoder's code, and then trains the
    /// code and the centres together to make the assignment sharper.
    async fn adaptive_clusters(
        &self,
        context: &MethodContext<'_>,
        vectors: &Matrix,
        rng: &mut Rng,
        observer: &mut impl Observer,
    ) -> Result<Vec<usize>, LearnError> {
        let total = self.autoencoder_passes + self.clustering_passes;
        let progress = |done| Event::Progress { phase: Phase::Labelling, done, total };
        let mut autoencoder = Autoencoder::init(vectors.columns(), self.autoencoder_sizes, rng, context.device());
        let mut optimiser = Optimiser::new(self.pass_learning_rate);
        for pass in 1..=self.autoencoder_passes {
            self.train_pass(&mut autoencoder, &mut optimiser, &rng.permutation(vectors.rows()), |model, members| {
                model.reconstruct(upload(vectors.select(members), &model.device())).error
            });
            observer.event(progress(pass)).await?;
        }

        let mut codes = autoencoder.read_codes(vectors).await?;
        let mut centres = kmeans::fit(&codes, context.k()?, context.settings().clustering.restarts, rng).centres;
        let mut model = CodeClusters { autoencoder, centres: upload_parameter(centres.clone(), context.device()) };
        let mut optimiser = Optimiser::new(self.clustering_learning_rate);
        for pass in 1..=self.clustering_passes {
            let targets = soft::sharpen(&soft::student_t(&codes, &centres, 1.0));
            self.train_pass(&mut model, &mut optimiser, &rng.permutation(vectors.rows()), |model, members| {
                let device = model.autoencoder.device();
                let codes = model.autoencoder.codes(upload(vectors.select(members), &device));
                let log_q = log_soft_assign(codes, model.centres.val(), 1.0);
                -(upload(targets.select(members), &device) * log_q).sum_dim(1).mean_dim(0)
            });
            codes = model.autoencoder.read_codes(vectors).await?;
            centres = read(model.centres.val()).await?;
            observer.event(progress(self.autoencoder_passes + pass)).await?;
        }
        Ok(kmeans::assign(&codes, centres).clusters)
    }

    /// Trains a `classifier` to tell the `clusters` of fixed `vectors` apart.
    fn fit_classifier(&self, mut classifier: Linear, vectors: &Matrix, clusters: &[usize], rng: &mut Rng) -> Linear {
        let mut optimiser = Optimiser::new(self.pass_learning_rate);
        for _ in 0..self.classifier_passes {
            self.train_pass(&mut classifier, &mut optimiser, &rng.permutation(vectors.rows()), |model, members| {
                let logits = model.forward(upload(vectors.select(members), &model.device()));
                cross_entropy(logits, &select(clusters, members))
            });
        }
        classifier
    }

    /// Takes a small `model` through the pool once, in this `order`. `loss` gives the loss for some of its members.
    fn train_pass<M: Module>(
        &self,
        model: &mut M,
        optimiser: &mut Optimiser,
        order: &[usize],
        loss: impl Fn(&M, &[usize]) -> Tensor<2>,
    ) {
        for members in order.chunks(self.pass_batch_size) {
            let tracked = model.clone().train();
            let loss = loss(&tracked, members);
            optimiser.step(model, tracked, loss);
        }
    }
}
