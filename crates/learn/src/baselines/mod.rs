//! The other systems of the paper's Table 1, each written from its authors' description.
//!
//! All keep to CaPL's protocol: held-out instances are never trained on or clustered. Where one
//! departs from its source, its [recipe](relscope_config::RecipeInfo::substitutes) says so.

mod autoencoder;
mod links;
mod rocore;
mod rsn;
mod selfore;
mod siamese;
mod surface;
mod types;

use burn::tensor::activation::softmax;
use relscope_config::{Recipe, RecipeKind, Settings, SettingsError};
use relscope_model::{Linear, TokenizedInstance, TrainableLayers, tensor::read};
use relscope_run::{Corrections, Event, Findings, Geometry, Labelling, Mark, Place, Status};
use relscope_stats::{Matrix, Rng, map, stability};
pub use surface::Surface;

use crate::{CachedEncoder, Checkpoint, LearnError, Network, Observer, Optimiser, Task, net::Net, training::Training};

/// A run of one of the systems.
pub struct Baseline<'a> {
    encoding: CachedEncoder<'a>,
    task: &'a Task,
    settings: &'a Settings,
    /// One for each novel instance, if the system is [`RecipeKind::Typed`].
    surfaces: &'a [Surface],
    block: TrainableLayers,
    /// What came with the block, if it was pre-trained.
    classifier: Option<Linear>,
    resumed: Option<Checkpoint>,
}

/// What a system makes of the novel instances.
struct Sorted {
    /// How it represents each, for the map.
    vectors: Matrix,
    geometry: Geometry,
}

impl Sorted {
    /// For a system that has no centres. Each cluster becomes a corner of a simplex, so that an
    /// instance's nearest centre is its likeliest cluster.
    fn by_probability(vectors: Matrix, probabilities: &Matrix) -> Self {
        // Far enough apart for eq. 2 to give a corner nearly everything.
        const LENGTH: f32 = 16.0;
        let [n, k] = probabilities.shape();
        let points = Matrix::from_fn(n, k, |row, cluster| probabilities.row(row)[cluster] * LENGTH);
        let centres = Matrix::from_fn(k, k, |row, cluster| f32::from(row == cluster) * LENGTH);
        Self { vectors, geometry: Geometry { points, centres } }
    }
}

impl<'a> Baseline<'a> {
    /// Sets up the system that the settings' recipe names, starting from the encoder's own `block`.
    pub fn new(
        encoding: CachedEncoder<'a>,
        block: TrainableLayers,
        task: &'a Task,
        surfaces: &'a [Surface],
        settings: &'a Settings,
    ) -> Result<Self, LearnError> {
        Self::check(settings, task.pool.len())?;
        match settings.recipe.info().kind {
            RecipeKind::Supervised if task.known.is_empty() => return Err(LearnError::TooFewKnown(0)),
            RecipeKind::Typed => assert_eq!(surfaces.len(), task.novel.len(), "each novel instance needs its surface"),
            _ => {}
        }
        Ok(Self { encoding, task, settings, surfaces, block, classifier: None, resumed: None })
    }

    /// Refuses settings that the system cannot follow on a pool of this size.
    pub fn check(settings: &Settings, pool_size: usize) -> Result<(), SettingsError> {
        let (name, about) = (settings.recipe.name(), settings.recipe.info());
        if about.kind == RecipeKind::Capl {
            return Err(SettingsError::value("recipe", name, "it is a recipe for CaPL, and not a baseline"));
        }
        if settings.clusters_for(pool_size)?.is_none() && !about.counts_clusters {
            return Err(SettingsError::value("clusters", "auto", format!("{name} cannot estimate K. Give -k N")));
        }
        Ok(())
    }

    /// Starts from the block and the classifier that [`Capl::learn`](crate::Capl::learn) gave on this task.
    pub fn after(&mut self, pretraining: &Checkpoint) -> Result<(), LearnError> {
        let network = Network::load(&pretraining.parameters, self.task.classes.len(), self.encoding.encoder)?;
        (self.block, self.classifier) = (network.block, network.classifier);
        Ok(())
    }

    /// Goes on from a checkpoint of this very run.
    pub fn resume(&mut self, checkpoint: Checkpoint) {
        self.resumed = Some(checkpoint);
    }

    /// Trains the system and sorts the novel instances. No instance is marked as known.
    pub async fn discover(mut self, observer: &mut impl Observer) -> Result<(Geometry, Findings), LearnError> {
        if self.resumed.is_none() {
            for note in self.task.notes() {
                observer.event(Event::Note(note)).await?;
            }
        }
        let Sorted { vectors, geometry } = match self.settings.recipe {
            Recipe::Vae => self.vae(observer).await?,
            Recipe::RwHac => self.rw_hac()?,
            Recipe::Etype => self.etype(),
            Recipe::EtypePlus => self.etype_plus(observer).await?,
            Recipe::Selfore => self.selfore(observer).await?,
            Recipe::Rsn => self.rsn(observer).await?,
            Recipe::RsnBert => self.rsn_bert(observer).await?,
            Recipe::Rocore => self.rocore(observer).await?,
            other => unreachable!("{} has no system here", other.name()),
        };
        let shown = self.rng("map sample", 0).sample(self.task.pool.len(), self.settings.map_points);
        let shown = Vec::from_iter(shown.into_iter().map(|member| self.task.pool[member]));
        let places = map::layout(&vectors.select(&shown), map::MapStart::Fresh, &mut self.rng("map", 0));
        let map = shown.into_iter().zip(places).map(|(instance, at)| Place { instance, at }).collect();
        let placement = Corrections::default().place(&geometry, self.settings.capl.alpha);
        let (epoch, confidence) = (self.settings.training.epochs, placement.confidence());
        observer.event(Event::Labelled(Labelling { epoch, confidence, clusters: placement.clusters, map })).await?;
        let findings = Findings {
            presence_tested: true,
            known: Vec::new(),
            marks: vec![Mark { status: Status::Unsure, nearest: None }; self.task.novel.len()],
            reclusterings: stability::recluster(&vectors, geometry.centres.rows(), &self.rng("stability", 0)),
            clusters: Vec::new(),
        };
        Ok((geometry, findings))
    }

    /// K, for a system that does not count clusters itself.
    fn k(&self) -> usize {
        self.settings.clusters.and_then(|clusters| clusters.count()).expect("`check` has asked for it")
    }

    fn member(&self, member: usize) -> &'a TokenizedInstance {
        &self.task.novel[self.task.pool[member]]
    }

    /// Runs the frozen blocks, for a system that uses the encoder.
    async fn encode(&mut self, observer: &mut impl Observer) -> Result<(), LearnError> {
        self.encoding.fill(Vec::from_iter(self.task.all()), observer).await?;
        self.encoding.keep_on_device(self.task.all())
    }

    /// Sorts the novel instances by the layer "novel" on top of the encoder.
    async fn classify(&self, net: &Net, observer: &mut impl Observer) -> Result<Sorted, LearnError> {
        let vectors = self.encoding.vectors(net.top(), &Vec::from_iter(&self.task.novel), observer).await?;
        let probabilities = read(softmax(net.layer("novel").forward(net.input(vectors.clone())), 1)).await?;
        Ok(Sorted::by_probability(vectors, &probabilities))
    }

    /// Begins to train `net` for `[epochs, steps]`, or takes it up where the checkpoint left it.
    fn train(&mut self, net: Net, optimiser: Optimiser, total: [usize; 2]) -> Result<Training, LearnError> {
        Training::new(net, optimiser, total, self.resumed.take())
    }

    fn rng(&self, purpose: &str, epoch: usize) -> Rng {
        self.settings.rng(purpose).fork(epoch)
    }
}
