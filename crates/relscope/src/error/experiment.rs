//! Failures of experiments, and of comparisons between their systems.

use std::path::PathBuf;

use relscope_experiment::{ComparisonError, PlanError, TaskError};

/// Why an experiment or a comparison of systems failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExperimentError {
    /// The plan is neither a file nor built in.
    #[error("there is no file {name:?}. Give a plan's file, or one of: {known}")]
    NoSuchPlan {
        /// The name that was given.
        name: String,
        /// The names of the built-in plans.
        known: String,
    },
    /// The plan is wrong.
    #[error("cannot use the plan {name:?}: {cause}")]
    Plan {
        /// The plan's file or name.
        name: String,
        /// What is wrong with the plan.
        cause: PlanError,
    },
    /// A task's data lacks the relations that the task needs.
    #[error(transparent)]
    Task(#[from] TaskError),
    /// A worker was given the number of a run that the plan lacks.
    #[error(
        "there is no run {number}: the plan has {count}, numbered from 0. Has it changed since the work was handed out?"
    )]
    NoSuchRun {
        /// The number that was given.
        number: usize,
        /// How many runs the plan has.
        count: usize,
    },
    /// One of the experiment's runs failed.
    #[error("in the run {name}: {cause}")]
    InRun {
        /// The run's task, scale, row and seed.
        name: String,
        /// Why the run failed.
        cause: Box<crate::Error>,
    },
    /// A Markdown page lacks the comments that mark the place of a table.
    #[error("{page:?} has no place for the table. Give it the lines <!-- {name} --> and <!-- /{name} -->")]
    NoMarks {
        /// The page.
        page: PathBuf,
        /// The table's name.
        name: String,
    },
    /// A file of scores does not allow a comparison.
    #[error("cannot compare the systems in {path:?}: {cause}")]
    Comparison {
        /// The file.
        path: PathBuf,
        /// What is wrong with the file.
        cause: ComparisonError,
    },
}
