//! The loop, in the paper's order. [`training`] has its steps, [`labelling`] its clustering, and
//! [`explaining`] what it reports for teaching.

mod explaining;
mod labelling;
mod sketch;
mod training;

use relscope_config::{RecipeKind, Settings, SettingsError};
use relscope_model::TrainableLayers;
use relscope_run::{Corrections, Event, Findings, Geometry, Moment};
use relscope_stats::{Bounds, Matrix, Rng, Whitening, kmeans::Pin};

use crate::{
    CachedEncoder, Checkpoint, LearnError, Network, Observer, Optimiser, Task, Weights, WeightsMetadata,
    checkpoint::Stage, pseudo_label::PseudoLabels, weights::VERSION,
};

/// Where the trained block's first weights come from.
pub enum InitialWeights {
    /// The encoder's own block.
    Encoder(Box<TrainableLayers>),
    /// A block that relscope has trained, with its classifier and whitening.
    Pretrained(Box<Weights>),
}

/// What a finished run found.
#[derive(Clone, Debug, PartialEq)]
pub struct Discovery {
    /// The novel instances and the centres, from which their clusters follow.
    pub geometry: Geometry,
    /// Which instances look known. The clusters are not described yet, since that takes the text.
    pub findings: Findings,
    /// What gives other sentences their clusters. [`Checkpoint::pretrained`] gives them their marks.
    pub weights: Weights,
    /// The state after the last epoch.
    pub checkpoint: Checkpoint,
}

/// What the known relations give to compare vectors with.
#[derive(Clone)]
struct Reference {
    whitening: Whitening,
    /// The relations that it was fitted on.
    classes: Vec<String>,
    bounds: Option<Bounds>,
}

/// A run of CaPL.
pub struct Capl<'a> {
    encoding: CachedEncoder<'a>,
    task: &'a Task,
    settings: &'a Settings,
    network: Network,
    optimiser: Optimiser,
    stage: Stage,
    /// The block as it began, which the anchor term holds it near.
    first_block: TrainableLayers,
    /// The classifier's relations.
    classes: Vec<String>,
    /// For each known instance, an index into `classes`.
    labels: Vec<usize>,
    /// What came with the block, unless it is pre-trained any further.
    given: Option<Reference>,
    /// The weights as they were before joint training, once it has begun.
    pretrained: Option<Weights>,
    corrections: Corrections,
    /// Their pins, as members of the pool.
    pins: Vec<Pin>,
    pretrain_epochs: usize,
    /// What to tell the observer before the first step.
    notes: Vec<String>,
}

impl<'a> Capl<'a> {
    /// Sets a run up. A pre-trained block keeps its classifier if that has all of the task's known
    /// relations, and its whitening if it is not pre-trained any further.
    pub fn new(
        encoding: CachedEncoder<'a>,
        origin: InitialWeights,
        task: &'a Task,
        settings: &'a Settings,
    ) -> Result<Self, LearnError> {
        if settings.recipe.info().kind != RecipeKind::Capl {
            let rule = "it is another system than CaPL, and only discover and experiment run those";
            return Err(SettingsError::value("recipe", settings.recipe.name(), rule).into());
        }
        let encoder = encoding.encoder;
        let (mut network, mut classes, given) = match origin {
            InitialWeights::Encoder(block) => {
                (Network { block: *block, classifier: None, centres: None }, Vec::new(), None)
            }
            InitialWeights::Pretrained(weights) => {
                let network = weights.network(encoder)?;
                let Weights { about, whitening, bounds, .. } = *weights;
                let given =
                    whitening.map(|whitening| Reference { whitening, classes: about.whitening_classes, bounds });
                (network, about.classes, given)
            }
        };

        let output_of = |name: &String| classes.iter().position(|class| class == name);
        let labels = match task.classes.iter().map(output_of).collect::<Option<Vec<usize>>>() {
            Some(outputs) => task.labels.iter().map(|&label| outputs[label]).collect(),
            None => {
                classes.clone_from(&task.classes);
                network.reset_classifier(classes.len(), encoder, &mut settings.rng("classifier"));
                task.labels.clone()
            }
        };
        let pretrain_epochs = if task.known.is_empty() { 0 } else { settings.training.pretrain_epochs };

        let mut notes = task.notes();
        if task.known.is_empty() && settings.training.epochs > 0 {
            notes.push("There are no labelled sentences for eq. 1, so a term that holds the block near its start takes that place".into());
        }
        Ok(Self {
            encoding,
            task,
            settings,
            first_block: network.block.clone(),
            network,
            optimiser: Optimiser::new(settings.training.learning_rate),
            stage: Stage::default(),
            classes,
            labels,
            given: given.filter(|_| pretrain_epochs == 0),
            pretrained: None,
            corrections: Corrections::default(),
            pins: Vec::new(),
            pretrain_epochs,
            notes,
        })
    }

    /// Goes on from a checkpoint of a run with the same encoder, origin, task and settings.
    pub fn resume(&mut self, checkpoint: Checkpoint) -> Result<(), LearnError> {
        let encoder = self.encoding.encoder;
        self.network = Network::load(&checkpoint.parameters, self.classes.len(), encoder)?;
        self.optimiser.restore(checkpoint.moments, &encoder.device);
        (self.stage, self.pretrained) = (checkpoint.stage, checkpoint.pretrained);
        self.notes.clear();
        Ok(())
    }

    /// Begins with what [`Self::learn`] gave, in place of its own pre-training.
    pub fn after(&mut self, pretraining: Checkpoint) -> Result<(), LearnError> {
        let notes = std::mem::take(&mut self.notes);
        self.resume(pretraining)?;
        self.notes = notes;
        Ok(())
    }

    /// Keeps to a user's merges, and learns from their pins as from labels. It is for a run that
    /// has been [resumed](Self::resume) from the end of the one that they correct.
    pub fn follow(&mut self, corrections: Corrections) {
        let k = self.stage.k.unwrap_or(0);
        let pin = |(instance, &cluster)| {
            let centres = Some(corrections.centres(cluster, k)).filter(|centres| !centres.is_empty())?;
            Some(Pin { point: self.task.pool.binary_search(instance).ok()?, centres })
        };
        self.pins = corrections.pins.iter().filter_map(pin).collect();
        self.corrections = corrections;
    }

    /// The whole method: pre-trains, then alternates pseudo-labelling and joint training.
    pub async fn discover(mut self, observer: &mut impl Observer) -> Result<Discovery, LearnError> {
        let (epochs, refresh_epochs, explain) =
            (self.settings.training.epochs, self.settings.capl.refresh_epochs, self.settings.explain);
        self.stage.k = self.stage.k.or(self.settings.clusters_for(self.task.pool.len())?);
        self.encode(observer).await?;
        if explain && self.stage.baseline.is_none() {
            self.explain_encoding(observer).await?;
        }
        self.learn_known(observer).await?;
        loop {
            let (vectors, reference) = self.measure(observer).await?;
            if self.pretrained.is_none() {
                self.judge(&vectors, reference.clone(), observer).await?;
                if explain {
                    self.baseline(Moment::Pretrained, vectors.clone(), observer).await?;
                }
            }
            let labels = self.label(vectors, reference.as_ref().map(|known| &known.whitening), observer).await?;
            let trained = self.stage.trained;
            let nearness = (explain || trained < epochs)
                .then(|| labels.nearness(&self.pins, self.settings, &mut self.rng("neighbours", trained + 1)));
            if let Some(nearness) = nearness.as_ref().filter(|_| explain) {
                self.trace(Moment::after(trained), &labels, nearness.clone(), observer).await?;
            }
            let Some(nearness) = nearness.filter(|_| trained < epochs) else {
                return self.finish(labels, reference, observer).await;
            };
            let last = trained.saturating_add(refresh_epochs).min(epochs);
            self.train_jointly(trained + 1..=last, &labels, &nearness.targets(self.settings), observer).await?;
            self.stage.trained = last;
            self.offer_checkpoint(observer).await?;
        }
    }

    /// Eq. 1 alone, and then the whitening by every known instance: a start for other runs.
    /// Also returns the relation vectors of the task's novel instances, if it has any.
    pub async fn pretrain(mut self, observer: &mut impl Observer) -> Result<(Weights, Matrix), LearnError> {
        if self.task.known.is_empty() {
            return Err(LearnError::TooFewKnown(0));
        }
        self.encode(observer).await?;
        self.learn_known(observer).await?;
        let known = self.known_sample(usize::MAX);
        let vectors =
            self.vectors(&Vec::from_iter(known.iter().map(|&index| &self.task.known[index])), observer).await?;
        let weights = self.weights(self.fit_reference(&known, &vectors, true)).await?;
        Ok((weights, self.vectors(&Vec::from_iter(&self.task.novel), observer).await?))
    }

    /// Eq. 1 alone. Any run with the same known instances, encoder and [`Settings::pretraining`] can
    /// begin [after](Self::after) the result, and ends as it would have without it.
    pub async fn learn(mut self, observer: &mut impl Observer) -> Result<Checkpoint, LearnError> {
        self.encoding.fill(&self.task.known, observer).await?;
        self.encoding.keep_on_device(&self.task.known)?;
        self.learn_known(observer).await?;
        self.checkpoint().await
    }

    async fn encode<O: Observer>(&mut self, observer: &mut O) -> Result<(), LearnError> {
        for note in std::mem::take(&mut self.notes) {
            observer.event(Event::Note(note)).await?;
        }
        let mut filling = self.encoding.filling(self.task.all());
        if O::WANTS_SKETCH {
            self.sketch(&mut filling, observer).await?;
        }
        self.encoding.fill_some(self.task.all(), &mut filling, observer).await?;
        self.encoding.keep_on_device(self.task.all())
    }

    async fn learn_known(&mut self, observer: &mut impl Observer) -> Result<(), LearnError> {
        while self.stage.pretrained < self.pretrain_epochs {
            self.pretrain_epoch(self.stage.pretrained + 1, observer).await?;
            self.stage.pretrained += 1;
            self.offer_checkpoint(observer).await?;
        }
        Ok(())
    }

    async fn finish(
        self,
        labels: PseudoLabels,
        reference: Option<Reference>,
        observer: &mut impl Observer,
    ) -> Result<Discovery, LearnError> {
        if let Some(note) = labels.empty_note() {
            observer.event(Event::Note(note)).await?;
        }
        let PseudoLabels { projection, geometry, .. } = labels;
        let before = self.pretrained.as_ref().expect("the first labelling has kept them");
        let (centres, bounds) = (Some(geometry.centres.clone()), before.bounds.clone());
        let weights = Weights { projection, centres, bounds, ..self.weights(reference).await? };
        let findings = Findings {
            known: before.about.whitening_classes.clone(),
            marks: self.stage.marks.clone(),
            presence_tested: self.stage.presence_tested,
            reclusterings: self.stage.reclusterings.clone(),
            clusters: Vec::new(),
        };
        Ok(Discovery { geometry, findings, weights, checkpoint: self.checkpoint().await? })
    }

    async fn weights(&self, reference: Option<Reference>) -> Result<Weights, LearnError> {
        let bounds = reference.as_ref().and_then(|reference| reference.bounds.clone());
        let (whitening, whitening_classes) = reference.map(|known| (known.whitening, known.classes)).unzip();
        let about = WeightsMetadata {
            version: VERSION,
            encoder: self.settings.encoder.clone().unwrap_or_default(),
            encoder_path: self.encoding.encoder.path.clone(),
            lineage: self.encoding.encoder.lineage.clone(),
            layer: self.encoding.encoder.layer,
            parts: self.encoding.encoder.settings.parts(),
            classes: self.classes.clone(),
            whitening_classes: whitening_classes.unwrap_or_default(),
        };
        Ok(Weights {
            about,
            parameters: self.network.read().await?,
            whitening,
            bounds,
            company: None,
            projection: None,
            centres: None,
        })
    }

    async fn checkpoint(&self) -> Result<Checkpoint, LearnError> {
        Ok(Checkpoint {
            stage: self.stage.clone(),
            parameters: self.network.read().await?,
            pretrained: self.pretrained.clone(),
            moments: self.optimiser.read().await?,
        })
    }

    async fn offer_checkpoint<O: Observer>(&self, observer: &mut O) -> Result<(), LearnError> {
        if O::KEEPS_CHECKPOINTS {
            observer.checkpoint(self.checkpoint().await?).await?;
        }
        Ok(())
    }

    /// The random numbers for one `purpose` in one `epoch`.
    fn rng(&self, purpose: &str, epoch: usize) -> Rng {
        self.settings.rng(purpose).fork(epoch)
    }
}
