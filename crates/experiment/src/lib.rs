//! Experiments, free of Burn and of files.
//!
//! A [`Plan`] crosses [`Task`]s, rows and seeds into [`Run`]s at some [`Scale`]. Each run leaves a
//! [`Record`], and the records of a task make a [`Table`]. A [`Comparison`] tests whether one row
//! is better than another. A [`Study`] does the same for supervised classifiers.

macro_rules! built_in {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/plans/", $name, ".toml")))),*]
    };
}

mod comparison;
pub mod cost;
mod grid;
mod naming;
mod pictures;
mod plan;
mod record;
mod scale;
pub mod slurm;
mod study;
mod systems;
mod table;
mod task;
pub mod written;

pub use comparison::{Comparison, ComparisonError, Pair, Verdict};
pub use grid::{Grid, splice};
pub use plan::{Plan, PlanError, Row, Run, Variation};
pub use record::{Cloud, Record, RecordError, Request, Sizes, summary};
pub use scale::Scale;
pub use study::{Mix, Question, Science, Study, StudyRecord, StudyRow, SubDomain, Trial, study_summary};
pub use table::Table;
pub use task::{Pick, Relations, Task, TaskError};

/// The name and the text of each plan and study that comes with relscope.
pub fn built_in_plans() -> impl Iterator<Item = (&'static str, &'static str)> {
    Plan::BUILT_IN.iter().chain(Study::BUILT_IN).copied()
}

/// The names of the [built-in plans](built_in_plans), as a list for people.
pub fn built_in_names() -> String {
    Vec::from_iter(built_in_plans().map(|(name, _)| name)).join(", ")
}
