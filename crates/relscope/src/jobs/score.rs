use std::path::Path;

use relscope_corpus::read_assignments;
use relscope_stats::Scores;

use crate::{Context, Error, input};

/// Scores the `cluster` of each row of a file against its `label`. Rows without a label are left
/// out, with a note.
pub fn score(path: &Path, context: &Context) -> Result<Scores, Error> {
    let rows = read_assignments(&input::read(path)?).map_err(|cause| Error::Content { path: path.into(), cause })?;
    let pairs: Vec<_> =
        rows.iter().filter_map(|(label, cluster)| Some((label.as_ref()?.as_str(), cluster.as_str()))).collect();
    if !pairs.is_empty() && pairs.len() < rows.len() {
        context.note(format!("{} of {} rows have no label and are not scored", rows.len() - pairs.len(), rows.len()));
    }
    Scores::of(pairs).ok_or_else(|| Error::NoLabels(path.into()))
}
