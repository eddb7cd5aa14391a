//! The loop, in the paper's order. [`training`] has its steps and [`labelling`] its clustering.

mod labelling;
mod sketch;
mod training;

use relscope_model::{Block, Pieces};
use relscope_run::{Event, Settings};
use relscope_stats::{Matrix, Rng, Whitening};

use crate::{
    About, Checkpoint, Encoding, LearnError, Network, Observer, Optimiser, Task, Weights, checkpoint::Stage,
    pseudo_label::PseudoLabels, weights::VERSION,
};

/// Where the trained block's first weights come from.
pub enum Origin {
    /// The encoder's own block.
    Encoder(Box<Block>),
    /// A block that relscope has trained, with its classifier and whitening.
    Pretrained(Box<Weights>),
}

/// What a finished run found.
#[derive(Clone, Debug, PartialEq)]
pub struct Discovery {
    /// The cluster of each novel instance, in their order.
    pub clusters: Vec<usize>,
    /// Eq. 2 for each novel instance, `[novel, k]`.
    pub probabilities: Matrix,
    /// All that is needed to place other sentences.
    pub weights: Weights,
    /// The state after the last epoch.
    pub checkpoint: Checkpoint,
}

/// A run of CaPL.
pub struct Capl<'a> {
    encoding: Encoding<'a>,
    task: &'a Task,
    settings: &'a Settings,
    network: Network,
    optimiser: Optimiser,
    stage: Stage,
    /// The block as it began, which the anchor term holds it near.
    first_block: Block,
    /// The classifier's relations.
    classes: Vec<String>,
    /// For each known instance, an index into `classes`.
    labels: Vec<usize>,
    /// A whitening that came with the block, and the relations that it was fitted on.
    given_whitening: Option<(Whitening, Vec<String>)>,
    pretrain_epochs: usize,
    /// What to tell the observer before the first step.
    notes: Vec<String>,
}

impl<'a> Capl<'a> {
    /// Sets a run up. A pre-trained block keeps its classifier if that has all of the task's known
    /// relations, and its whitening if it is not pre-trained any further.
    pub fn new(
        encoding: Encoding<'a>,
        origin: Origin,
        task: &'a Task,
        settings: &'a Settings,
    ) -> Result<Self, LearnError> {
        settings.check()?;
        let encoder = encoding.encoder;
        let (mut network, mut classes, given_whitening) = match origin {
            Origin::Encoder(block) => (Network { block: *block, classifier: None, centres: None }, Vec::new(), None),
            Origin::Pretrained(weights) => {
                let Weights { about, parameters, whitening, .. } = *weights;
                if !about.fits(encoder) {
                    return Err(LearnError::ForeignStart { encoder: about.encoder, layer: about.layer });
                }
                let network = Network::load(&parameters, about.classes.len(), encoder)?;
                (network, about.classes, whitening.map(|whitening| (whitening, about.whitening_classes)))
            }
        };

        let output_of = |name: &String| classes.iter().position(|class| class == name);
        let labels = match task.classes.iter().map(output_of).collect::<Option<Vec<usize>>>() {
            Some(outputs) => task.labels.iter().map(|&label| outputs[label]).collect(),
            None => {
                classes.clone_from(&task.classes);
                network.reset_classifier(classes.len(), encoder, &mut Rng::new(settings.seed.into(), "classifier"))?;
                task.labels.clone()
            }
        };
        let pretrain_epochs = if task.known.is_empty() { 0 } else { settings.pretrain_epochs };
        let given_whitening = given_whitening.filter(|_| pretrain_epochs == 0);

        let mut notes = Vec::from_iter(Pieces::cut_note(task.all()));
        if task.known.is_empty() {
            notes.push("There are no labelled sentences for eq. 1, so a term that holds the block near its start takes that place".into());
        }
        Ok(Self {
            encoding,
            task,
            settings,
            first_block: network.block.clone(),
            network,
            optimiser: Optimiser::new(settings.learning_rate),
            stage: Stage::default(),
            classes,
            labels,
            given_whitening,
            pretrain_epochs,
            notes,
        })
    }

    /// Goes on from a checkpoint of a run with the same encoder, origin, task and settings.
    pub fn resume(&mut self, checkpoint: Checkpoint) -> Result<(), LearnError> {
        let encoder = self.encoding.encoder;
        self.network = Network::load(&checkpoint.parameters, self.classes.len(), encoder)?;
        self.optimiser.restore(checkpoint.moments, &encoder.device);
        self.stage = checkpoint.stage;
        self.notes.clear();
        Ok(())
    }

    /// The whole method: pre-trains, then alternates pseudo-labelling and joint training.
    pub async fn discover(mut self, observer: &mut impl Observer) -> Result<Discovery, LearnError> {
        let Settings { epochs, refresh_epochs, .. } = *self.settings;
        let k = self.settings.clusters_for(self.task.pool.len())?;
        self.encode_and_pretrain(observer).await?;
        loop {
            let (labels, whitening) = self.label(k, observer).await?;
            if self.stage.trained >= epochs {
                let empty = (0..k).filter(|cluster| !labels.clusters.contains(cluster)).count();
                if empty > 0 {
                    let note = format!("{empty} of the {k} clusters are empty: too few instances differ");
                    observer.event(Event::Note(note)).await?;
                }
                return self.finish(labels, whitening).await;
            }
            let last = self.stage.trained.saturating_add(refresh_epochs).min(epochs);
            self.train_jointly(self.stage.trained + 1..=last, &labels, observer).await?;
            self.stage.trained = last;
            self.offer_checkpoint(observer).await?;
        }
    }

    /// Eq. 1 alone, and then the whitening by every known instance: a start for other runs.
    pub async fn pretrain(mut self, observer: &mut impl Observer) -> Result<Weights, LearnError> {
        if self.task.known.is_empty() {
            return Err(LearnError::TooFewKnown(0));
        }
        self.encode_and_pretrain(observer).await?;
        let known: Vec<usize> = (0..self.task.known.len()).collect();
        let vectors = self.vectors(&known, &[], observer).await?;
        let whitening = self.fit_whitening(&known, &vectors);
        self.weights(whitening.map(|whitening| (whitening, self.task.classes.clone()))).await
    }

    async fn encode_and_pretrain<O: Observer>(&mut self, observer: &mut O) -> Result<(), LearnError> {
        for note in std::mem::take(&mut self.notes) {
            observer.event(Event::Note(note)).await?;
        }
        let mut filling = self.encoding.filling(self.task.all());
        if O::WANTS_SKETCH {
            self.sketch(&mut filling, observer).await?;
        }
        self.encoding.fill_some(self.task.all(), &mut filling, observer).await?;
        self.encoding.keep_on_device(self.task.all())?;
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
        whitening: Option<(Whitening, Vec<String>)>,
    ) -> Result<Discovery, LearnError> {
        let PseudoLabels { projection, centres, clusters, probabilities, .. } = labels;
        let weights = Weights { projection, centres: Some(centres), ..self.weights(whitening).await? };
        Ok(Discovery { clusters, probabilities, weights, checkpoint: self.checkpoint().await? })
    }

    async fn weights(&self, whitening: Option<(Whitening, Vec<String>)>) -> Result<Weights, LearnError> {
        let (whitening, whitening_classes) = whitening.unzip();
        let about = About {
            version: VERSION,
            encoder: self.settings.encoder.clone().unwrap_or_default(),
            lineage: self.encoding.encoder.lineage.clone(),
            layer: self.encoding.encoder.layer,
            classes: self.classes.clone(),
            whitening_classes: whitening_classes.unwrap_or_default(),
        };
        Ok(Weights { about, parameters: self.network.read().await?, whitening, projection: None, centres: None })
    }

    async fn checkpoint(&self) -> Result<Checkpoint, LearnError> {
        Ok(Checkpoint {
            stage: self.stage.clone(),
            parameters: self.network.read().await?,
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
        Rng::new(self.settings.seed.into(), purpose).at(epoch)
    }
}
