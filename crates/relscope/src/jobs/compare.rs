//! Significance tests between systems whose scores are in a file.

use std::path::Path;

use relscope_experiment::SystemComparison;

use crate::{Context, Error, error::ExperimentError, input};

/// Tests which of the systems in a JSON file are better than which others. See [`SystemComparison::of`].
pub fn compare(
    path: &Path,
    only: &[String],
    key: &str,
    confidence: f64,
    context: &Context,
) -> Result<SystemComparison, Error> {
    let comparison = SystemComparison::of(&input::bytes(path)?, only, key, confidence)
        .map_err(|cause| ExperimentError::Comparison { path: path.into(), cause })?;
    for warning in comparison.warnings.iter() {
        context.note(warning);
    }
    Ok(comparison)
}
