use std::{
    io,
    path::{Path, PathBuf},
};

use relscope_classify::{DataError, VectorsError};
use relscope_config::SettingsError;
use relscope_corpus::{MappingError, ReadError};
use relscope_experiment::{ComparisonError, PlanError, TaskError};
use relscope_learn::LearnError;
use relscope_model::ModelError;
use relscope_run::{CorrectionError, prepare::PrepareError};

/// Why a job failed. Each message is whole: it names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is neither a file nor a data set.
    #[error("there is no file {0:?}. Check the path, or give demo or a name that `relscope datasets` lists")]
    NoSuchInput(String),
    /// A folder has nothing to read.
    #[error("the folder {0:?} holds no file. Put your texts in it, or check the path")]
    EmptyFolder(PathBuf),
    /// A data set is not at hand, lacks a split, or cannot be used.
    #[error("cannot read {title}: {problem}")]
    DataSet {
        /// Its name.
        title: &'static str,
        /// What is wrong and what to do.
        problem: String,
    },
    /// Plain text was given where labels are needed.
    #[error(
        "{0:?} reads as plain text, which has no labels. Give a table or records with a text, two entities and a label"
    )]
    PlainText(String),
    /// Plain text gave no pair of entities.
    #[error(
        "no sentence of {input:?} has two entities. If it is a table or annotated text, give its --format. If it is in another language or field, give another --entity-model. {steps}"
    )]
    NoPairs {
        /// The input's name.
        input: String,
        /// What was done with it.
        steps: String,
    },
    /// A file or folder could not be read.
    #[error("cannot read {path:?}: {cause}. {}", reading_remedy(.cause))]
    Read {
        /// What was being read.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file or folder could not be written.
    #[error("cannot write {path:?}: {cause}. Choose a place that you may write to and that has room")]
    Write {
        /// What was being written.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file's content is wrong.
    #[error("cannot use {path:?}: {cause}")]
    Content {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: ReadError,
    },
    /// There is nothing to score by.
    #[error("no row of {0:?} has a \"label\" that names a relation, so there is nothing to score. Add gold labels")]
    NoLabels(PathBuf),
    /// FewRel is not at hand and could not be downloaded.
    #[error(
        "cannot get FewRel's {file}: {cause}. Download it from https://github.com/thunlp/FewRel into a folder named fewrel, and set RELSCOPE_DATA to the folder above that"
    )]
    FewRel {
        /// Which of its files.
        file: &'static str,
        /// What went wrong.
        cause: String,
    },
    /// There are no known relations to learn from.
    #[error(
        "this encoder needs known relations to pre-train on. Give --known FILE, or leave out --encoder and --layer to use the shipped block. FewRel's would also do, but relscope {0}"
    )]
    NoKnown(Box<Error>),
    /// The known relations do not allow a calibration.
    #[error("cannot calibrate: {0}")]
    Calibration(String),
    /// A folder holds no finished run.
    #[error(
        "{0:?} holds no finished run. Give the --out folder of `relscope discover` or `classify`, once that has ended"
    )]
    NoRun(PathBuf),
    /// A classifier's folder was given where clusters are needed.
    #[error("{0:?} holds a classifier, which has no clusters. Its test sets' labels are in its predictions.jsonl")]
    NoClusters(PathBuf),
    /// Writing the result would replace what it is made from.
    #[error("{0:?} is also an input, which the result would replace. Choose another --out, or read from a copy")]
    OwnInput(PathBuf),
    /// A run would replace a file of the user's.
    #[error("{folder:?} already has a {name}, which is no part of a relscope run. Move it, or choose another --out")]
    NotOurs {
        /// The run folder.
        folder: PathBuf,
        /// The file's name.
        name: String,
    },
    /// Something other than a plain file is where one is to be written.
    #[error("cannot write {path:?}: it is {kind}. Put a plain file in its place, or choose another --out")]
    NotAFile {
        /// Where the file was to go.
        path: PathBuf,
        /// What is there.
        kind: &'static str,
    },
    /// Pre-trained weights would replace some other file.
    #[error("{0:?} exists and is not a file that `relscope pretrain` wrote. Choose another --out")]
    NotAStart(PathBuf),
    /// A discovery has no labels to learn from yet.
    #[error("no cluster of {0:?} has been named, so it has no labels. Name some with `relscope correct --name`")]
    Unnamed(String),
    /// Labelled data cannot be learnt from or scored.
    #[error(transparent)]
    Data(#[from] DataError),
    /// A mapping is neither a file nor built in.
    #[error("there is no file {0:?}. Give a mapping's TOML file, science, or none")]
    NoSuchMapping(PathBuf),
    /// A mapping is wrong.
    #[error("cannot use the mapping {path:?}: {cause}")]
    Mapping {
        /// Its file.
        path: PathBuf,
        /// What is wrong with it.
        cause: MappingError,
    },
    /// Word vectors are not at hand.
    #[error(
        "there is no file {0:?}. Give a fastText or GloVe text file, or put one .vec or .txt file in a folder of that name in $RELSCOPE_DATA"
    )]
    NoSuchVectors(String),
    /// A file of word vectors is wrong.
    #[error("cannot use the vectors in {path:?}: {cause}")]
    Vectors {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: VectorsError,
    },
    /// A CNN's weights do not belong on these vectors.
    #[error(
        "{given:?}, of width {width}, is not the file of width {expected} that the run was trained on. Give --vectors the place of {own:?} as it was then"
    )]
    OtherVectors {
        /// The file that was loaded.
        given: String,
        /// What the run called its own.
        own: String,
        /// The width of the first.
        width: usize,
        /// That of the second.
        expected: usize,
    },
    /// One of a run's files is wrong.
    #[error("cannot use {path:?}: {cause}")]
    RunFolder {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// Saving would undo what another command has saved.
    #[error("another command has changed {0:?} meanwhile, so nothing was saved. Run this one again")]
    Changed(PathBuf),
    /// A run's weights do not belong on this encoder.
    #[error(
        "{given:?} is not the encoder that the run was trained on. Give --encoder the place of {own:?} as it was then"
    )]
    OtherEncoder {
        /// The hub name or folder that was loaded.
        given: String,
        /// What the run called its own.
        own: String,
    },
    /// A run has no model to use again.
    #[error(
        "a run of {0} keeps no model, so it can neither place new instances nor be trained further. Use a recipe of CaPL, such as default"
    )]
    NoModel(&'static str),
    /// An experiment is neither a file nor built in.
    #[error("there is no file {name:?}. Give a plan's file, or one of: {known}")]
    NoSuchPlan {
        /// What was asked for.
        name: String,
        /// The built-in plans.
        known: String,
    },
    /// An experiment's plan is wrong.
    #[error("cannot use the plan {name:?}: {cause}")]
    Plan {
        /// Its file or name.
        name: String,
        /// What is wrong with it.
        cause: PlanError,
    },
    /// A worker was given a run that the plan lacks.
    #[error(
        "there is no run {number}: the plan has {count}, numbered from 0. Has it changed since the work was handed out?"
    )]
    NoSuchRun {
        /// What was asked for.
        number: usize,
        /// How many there are.
        count: usize,
    },
    /// One of an experiment's runs failed.
    #[error("in the run {name}: {cause}")]
    InRun {
        /// Its task, scale, row and seed.
        name: String,
        /// Why.
        cause: Box<Error>,
    },
    /// A page has no place for a table.
    #[error("{page:?} has no place for the table. Give it the lines <!-- {name} --> and <!-- /{name} -->")]
    NoMarks {
        /// The page.
        page: PathBuf,
        /// The table's name.
        name: String,
    },
    /// An experiment's table would replace some other file.
    #[error("{0:?} is in the way of a table, and is not as relscope wrote it. Move it, and run this again")]
    NotATable(PathBuf),
    /// A file of scores is wrong.
    #[error("cannot compare the systems in {path:?}: {cause}")]
    Comparison {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: ComparisonError,
    },
    /// A task's data does not serve.
    #[error(transparent)]
    Task(#[from] TaskError),
    /// A report would replace some other file.
    #[error("{0:?} exists and is not a report. Choose another --out")]
    NotAReport(PathBuf),
    /// A correction was refused.
    #[error(transparent)]
    Correction(#[from] CorrectionError),
    /// A model's files could not be found.
    #[error("cannot get the model {name:?}: {problem}")]
    Hub {
        /// The hub name or folder.
        name: String,
        /// What went wrong and what to do.
        problem: String,
    },
    /// A model's files are wrong.
    #[error("cannot load the model {name:?}: {cause}")]
    Encoder {
        /// The hub name or folder.
        name: String,
        /// What is wrong with it.
        cause: ModelError,
    },
    /// A file of starting weights is wrong.
    #[error("cannot start from {path:?}: {cause}")]
    Start {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: LearnError,
    },
    /// Writing the result would replace something else.
    #[error("{path:?} {holds}. Choose another --out, or pass --overwrite to replace it")]
    Occupied {
        /// The folder or file.
        path: PathBuf,
        /// What is there.
        holds: String,
    },
    /// The settings are wrong.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The data cannot be split as the settings ask.
    #[error(transparent)]
    Split(#[from] PrepareError),
    /// The device or the encoder failed.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// Training failed or was stopped.
    #[error(transparent)]
    Learn(#[from] LearnError),
    /// The results could not be passed on.
    #[error("cannot write the output: {0}")]
    Output(io::Error),
}

impl Error {
    /// Whether the monitor stopped the job.
    pub fn is_stop(&self) -> bool {
        matches!(self, Self::Learn(LearnError::Stopped))
    }

    /// Whether one record is at fault, so that skipping bad records would let the job go on.
    pub fn is_one_record(&self) -> bool {
        let cause = match self {
            Self::Content { cause: ReadError::Record { .. }, .. } => return true,
            Self::Model(cause) | Self::Learn(LearnError::Model(cause)) => cause,
            _ => return false,
        };
        matches!(cause, ModelError::EmptyEntity { .. } | ModelError::LongEntities { .. })
    }

    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Read { path: path.into(), cause }
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.into(), cause }
    }
}

fn reading_remedy(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::OutOfMemory => "Allow the command more memory",
        _ => "Check that it is a file that you may read",
    }
}

/// The innermost cause of an error, which for a failed request is the telling one.
pub(crate) fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
