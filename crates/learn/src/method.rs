//! The seam for discovery methods other than CaPL. The [baselines](crate::baselines) all go through it.
//!
//! A [`Method`] only has to say where the novel instances and its centres lie. Reading, tokenising, caching the frozen
//! layers, scoring, maps, cluster names, corrections and exports are the same for every method.

use burn::{module::Module, tensor::Device};
use relscope_config::{Settings, SettingsError};
use relscope_model::{Linear, TokenizedInstance, TrainableLayers};
use relscope_run::{Corrections, Event, Findings, Geometry, Mark, Status};
use relscope_stats::{Matrix, Rng, map, stability};

use crate::{
    CachedEncoder, CaplModel, Checkpoint, InitialWeights, LearnError, Observer, Optimiser, Task, analysis,
    baselines::Surface,
    training::{Schedule, Training},
};

/// A way of sorting novel instances into relations. `examples/custom_method.rs` in the crate `relscope` shows one.
#[allow(async_fn_in_trait, reason = "a run stays on one thread, as it must in a browser")]
pub trait Method {
    /// The name under which runs record the method. A run is known by it too, so it should mention any constant that
    /// you vary.
    fn name(&self) -> String;

    /// Sorts the novel instances. Only those of the [pool](MethodContext::pool) may be trained on or clustered.
    async fn fit(
        &self,
        context: &mut MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError>;
}

/// What a [`Method`] makes of the novel instances, held out or not.
pub struct MethodOutput {
    /// How the method represents each instance. The map and the clusters' stability are computed from this.
    pub vectors: Matrix,
    /// Each instance belongs to the centre that is nearest to its point.
    pub geometry: Geometry,
}

impl MethodOutput {
    /// The result of a method that has found `centres`, `[k, d]`, among its `vectors`, `[novel, d]`.
    pub fn from_centres(vectors: Matrix, centres: Matrix) -> Self {
        Self { geometry: Geometry { points: vectors.clone(), centres }, vectors }
    }

    /// The result of a method that has no centres, but `probabilities`, `[novel, k]`. Each cluster becomes a corner
    /// of a simplex, so that an instance's nearest centre is its likeliest cluster.
    pub fn from_probabilities(vectors: Matrix, probabilities: &Matrix) -> Self {
        // The corners lie far enough apart for eq. 2 to give an instance at one of them nearly everything.
        const LENGTH: f32 = 16.0;
        let [n, k] = probabilities.shape();
        let points = Matrix::from_fn(n, k, |row, cluster| probabilities.row(row)[cluster] * LENGTH);
        let centres = Matrix::from_fn(k, k, |row, cluster| f32::from(row == cluster) * LENGTH);
        Self { vectors, geometry: Geometry { points, centres } }
    }

    /// Why this cannot be a result for so many `novel` instances, if it cannot.
    fn fault(&self, novel: usize) -> Option<String> {
        let Geometry { points, centres } = &self.geometry;
        if self.vectors.rows() != novel || points.rows() != novel {
            Some(format!("it must have a row for each of the {novel} novel instances"))
        } else if centres.rows() == 0 || centres.columns() != points.columns() {
            Some("it must have at least one centre, with as many dimensions as the points".into())
        } else if ![&self.vectors, points, centres].into_iter().all(Matrix::is_finite) {
            Some("some of its numbers are NaN or infinite".into())
        } else {
            None
        }
    }
}

/// What a method may have besides its task and its settings.
#[derive(Default)]
pub struct MethodOptions<'a> {
    /// The words and entity types of each novel instance, for a method that sorts by types.
    pub surfaces: &'a [Surface],
    /// The result of [`Trainer::pretrain_checkpoint`](crate::Trainer::pretrain_checkpoint) on the same task.
    pub pretraining: Option<Checkpoint>,
    /// A checkpoint of this very run, to go on from.
    pub resume: Option<Checkpoint>,
}

/// All that a [`Method`] may see. The novel instances' gold labels are not in it.
pub struct MethodContext<'a> {
    encoder: CachedEncoder<'a>,
    task: &'a Task,
    settings: &'a Settings,
    surfaces: &'a [Surface],
    layers: TrainableLayers,
    /// The classifier of the known relations, if the layers were pre-trained on this task.
    classifier: Option<Linear>,
    resumed: Option<Checkpoint>,
}

impl<'a> MethodContext<'a> {
    /// Sets up a run of a method.
    pub fn new(
        encoder: CachedEncoder<'a>,
        initial: &InitialWeights,
        task: &'a Task,
        settings: &'a Settings,
        options: MethodOptions<'a>,
    ) -> Result<Self, LearnError> {
        let model = match options.pretraining {
            Some(checkpoint) => {
                // Pre-training keeps the classifier of initial weights that know all of the task's relations. If that one has
                // further outputs, they do not match the task's labels, so the method does not get it.
                let kept_another = task.labels_among(initial.classes()).is_some() && initial.classes() != task.classes;
                let outputs = if kept_another { 0 } else { task.classes.len() };
                CaplModel::load(&checkpoint.parameters, outputs, encoder.encoder)?
            }
            None => CaplModel { classifier: None, ..initial.model(encoder.encoder)? },
        };
        Ok(Self {
            encoder,
            task,
            settings,
            surfaces: options.surfaces,
            layers: model.layers,
            classifier: model.classifier,
            resumed: options.resume,
        })
    }

    /// Runs `method`, and maps and reports its clusters. No instance is marked as known.
    pub async fn discover(
        mut self,
        method: &impl Method,
        observer: &mut impl Observer,
    ) -> Result<(Geometry, Findings), LearnError> {
        if self.resumed.is_none() {
            for note in self.task.notes() {
                observer.event(Event::Note(note)).await?;
            }
        }
        let output = method.fit(&mut self, observer).await?;
        if let Some(fault) = output.fault(self.task.novel.len()) {
            return Err(LearnError::MethodOutput { method: method.name(), fault });
        }
        let MethodOutput { vectors, geometry } = output;

        let members = analysis::mapped_members(self.task, self.settings);
        let rows: Vec<usize> = members.into_iter().map(|member| self.task.pool[member]).collect();
        let positions = map::layout(&vectors.select(&rows), map::MapStart::Fresh, &mut self.rng("map", 0));
        let placement = Corrections::default().place(&geometry, self.settings.capl.alpha);
        let epoch = self.settings.training.epochs;
        let labelling = analysis::labelling(self.task, self.settings, epoch, placement, &positions);
        observer.event(Event::Labelled(labelling)).await?;

        let findings = Findings {
            presence_tested: true,
            assessment: None,
            known: Vec::new(),
            marks: vec![Mark { status: Status::Unsure, nearest: None }; self.task.novel.len()],
            reclusterings: stability::recluster(&vectors, geometry.centres.rows(), &self.rng("stability", 0)),
            ..Findings::default()
        };
        Ok((geometry, findings))
    }

    /// The run's settings.
    pub fn settings(&self) -> &'a Settings {
        self.settings
    }

    /// The tokenised instances, and the labels of the known ones.
    pub fn task(&self) -> &'a Task {
        self.task
    }

    /// The indices of the novel instances that may be trained on and clustered. The others are the test set.
    pub fn pool(&self) -> &'a [usize] {
        &self.task.pool
    }

    /// K, as the settings give it. It fails if they leave K to be estimated, which only CaPL does.
    pub fn k(&self) -> Result<usize, LearnError> {
        let k = self.settings.clusters_for(self.task.pool.len())?;
        Ok(k.ok_or_else(|| SettingsError::value("clusters", "auto", "this method needs a number"))?)
    }

    /// The encoder's trainable layers as the run starts them. A method that trains them works on its own copy.
    pub fn layers(&self) -> &TrainableLayers {
        &self.layers
    }

    /// The classifier of the known relations, if the layers were pre-trained on this task.
    pub fn pretrained_classifier(&self) -> Option<&Linear> {
        self.classifier.as_ref()
    }

    /// The words and entity types of each novel instance. It fails if the run was not given them.
    pub fn surfaces(&self) -> Result<&'a [Surface], LearnError> {
        if self.surfaces.len() == self.task.novel.len() { Ok(self.surfaces) } else { Err(LearnError::NoEntityTypes) }
    }

    /// Begins to train `model`, or takes it up where the run's last checkpoint left it. A run's checkpoints hold one
    /// model, so a method calls this once.
    pub fn begin_training<M: Module>(
        &mut self,
        model: M,
        optimiser: Optimiser,
        schedule: Schedule,
    ) -> Result<Training<M>, LearnError> {
        let resumed = self.resumed.take();
        Training::new(model, optimiser, schedule, resumed, self.device())
    }

    /// The frozen layers with their cache, which makes batches for the trainable layers after [`Self::encode`].
    pub fn encoder(&self) -> &CachedEncoder<'a> {
        &self.encoder
    }

    /// The device that the encoder is on.
    pub fn device(&self) -> &'a Device {
        &self.encoder.encoder.device
    }

    /// Runs the frozen layers over every instance that the cache lacks.
    pub async fn encode(&mut self, observer: &mut impl Observer) -> Result<(), LearnError> {
        self.encoder.fill(self.task.all(), observer).await?;
        self.encoder.keep_on_device(self.task.all())
    }

    /// Encodes the instances, and returns the relation vector of each novel one under [`Self::layers`], `[novel, d]`.
    pub async fn relation_vectors(&mut self, observer: &mut impl Observer) -> Result<Matrix, LearnError> {
        self.encode(observer).await?;
        let novel: Vec<&TokenizedInstance> = self.task.novel.iter().collect();
        self.encoder.vectors(&self.layers, &novel, observer).await
    }

    /// The stream of random numbers for one `purpose` in one `epoch`. It follows from the run's seed.
    pub fn rng(&self, purpose: &str, epoch: usize) -> Rng {
        self.settings.rng(purpose).fork(epoch)
    }
}
