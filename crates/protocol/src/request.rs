use relscope_config::{DeviceChoice, Settings};
use relscope_corpus::ReadOptions;
use relscope_run::{Moment, Sentence};
use relscope_site::{Asset, PackedModel, SiteEncoder};
use serde::{Deserialize, Serialize};

/// What the page tells the model's worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkerRequest {
    /// Begin a job, and go as far as the goal. The worker must be idle.
    Start(Box<Job>, Goal),
    /// Change how far the present job goes.
    Until(Goal),
}

/// How far a run goes before it waits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// To its end.
    #[default]
    End,
    /// Until this step is over.
    Moment(Moment),
    /// No further than it is.
    Here,
}

/// One piece of work for the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    /// A run. It goes on from the checkpoint, if one comes with it.
    Discover {
        /// The model and the settings.
        setup: ModelSetup,
        /// What to run on.
        data: JobData,
        /// Whether to send a checkpoint after each epoch, and the run's files at its end.
        kept: bool,
    },
    /// More epochs for a corrected run, whose run file, records, weights and checkpoint come with it.
    /// It sends a checkpoint after each epoch, and goes on from one that comes back as [`PROGRESS`](crate::file::PROGRESS).
    Refine {
        /// The model, and the device.
        setup: ModelSetup,
        /// How many.
        epochs: usize,
    },
    /// Finds where a sentence lies among a finished run's points.
    Place {
        /// That run's model.
        setup: ModelSetup,
        /// Its weights.
        weights: FileSource,
        /// The sentence.
        sentence: Sentence,
    },
    /// Finds and pairs the entities of the plain texts that come with it, and adds them to its records.
    Tag {
        /// The entity finder.
        model: PackedModel,
        /// Where it runs.
        device: DeviceChoice,
    },
    /// Downloads all that a run needs, and has a GPU compile its shaders.
    Prepare {
        /// The model and the settings.
        setup: ModelSetup,
        /// What the run will be on.
        data: JobData,
        /// Other files to keep.
        extras: Vec<Asset>,
    },
    /// Examines the devices, as `relscope doctor` does.
    Diagnose {
        /// With the CPU, the GPU is left alone.
        device: DeviceChoice,
    },
}

/// A model and how to run it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelSetup {
    /// One of the site's. Without it, a model folder's files come with the job.
    pub encoder: Option<SiteEncoder>,
    /// The settings. Their start is `hub` or `shipped`.
    pub settings: Settings,
}

/// Where a file is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileSource {
    /// On the site.
    Site(Asset),
    /// Among the files that come with the job, under this name.
    #[serde(rename = "parcel")]
    Attached(String),
}

impl FileSource {
    /// What has to be downloaded for it.
    pub fn asset(&self) -> Option<&Asset> {
        match self {
            Self::Site(asset) => Some(asset),
            Self::Attached(_) => None,
        }
    }
}

/// The records of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobData {
    /// Those of the known relations.
    pub known: Option<FileSource>,
    /// Those to sort.
    pub novel: FileSource,
    /// Who made them and on what terms.
    pub credit: Option<String>,
    /// What the run file should keep of how they were read.
    pub notes: Vec<String>,
    /// Whether they come from plain text, in which a model found the entities.
    pub entities_found: bool,
    /// Whether to leave out those that the encoder refuses.
    pub skip_bad: bool,
}

impl Job {
    /// The site's files that it reads.
    pub fn assets(&self) -> Vec<&Asset> {
        match self {
            Self::Discover { setup, data, .. } => setup.run_assets(data).collect(),
            Self::Prepare { setup, data, extras } => setup.run_assets(data).chain(extras).collect(),
            Self::Refine { setup, .. } => setup.frozen().collect(),
            Self::Place { setup, weights, .. } => setup.frozen().chain(weights.asset()).collect(),
            Self::Tag { model, .. } => model.assets().collect(),
            Self::Diagnose { .. } => Vec::new(),
        }
    }
}

impl ModelSetup {
    /// The pre-trained block that a run starts from, if it does.
    pub fn shipped(&self) -> Option<&Asset> {
        self.encoder.as_ref()?.shipped.as_ref().filter(|_| self.settings.start != relscope_config::Start::Hub)
    }

    fn frozen(&self) -> impl Iterator<Item = &Asset> {
        self.encoder.iter().flat_map(|encoder| encoder.model.assets())
    }

    fn run_assets<'a>(&'a self, data: &'a JobData) -> impl Iterator<Item = &'a Asset> {
        let block = self.shipped().or(self.encoder.as_ref().map(|encoder| &encoder.block));
        self.frozen().chain(block).chain(data.known.iter().chain([&data.novel]).filter_map(FileSource::asset))
    }
}

/// What the page asks the reader about the files that come with it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadRequest(pub ReadOptions);
