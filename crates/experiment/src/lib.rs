//! Experiments, free of Burn and of files.
//!
//! A [`Plan`] crosses [`Task`]s, rows and seeds into [`Run`]s at some [`Scale`]. Each run leaves a
//! [`Record`], and the records of a task make a [`Table`]. A [`Comparison`] tests whether one row
//! is better than another.

mod comparison;
pub mod cost;
mod plan;
mod record;
mod scale;
pub mod slurm;
mod table;
mod task;

pub use comparison::{Comparison, ComparisonError};
pub use plan::{Plan, PlanError, Row, Run, Variation};
pub use record::{Cloud, Record, RecordError, Request, Sizes, summary};
pub use scale::Scale;
pub use table::{Table, splice};
pub use task::{Pick, Relations, Task, TaskError};
