//! Rows to be scored, which need only a `label` and a `cluster`.

use super::{
    ReadError,
    json::{self, Fields, Row},
    text,
};
use crate::Key;

/// The gold label, if any, and the cluster of each row.
pub fn read_assignments(bytes: &[u8]) -> Result<Vec<(Option<Key>, Key)>, ReadError> {
    let text = text::decode(bytes)?;
    let rows = json::rows(&text)?;
    if rows.is_empty() {
        return Err(ReadError::Empty);
    }
    rows.iter().map(|row| assignment(row).map_err(|problem| row.error(problem))).collect()
}

fn assignment(row: &Row<'_>) -> Result<(Option<Key>, Key), String> {
    let mut fields = Fields::of(row.value, "a row")?;
    let label = fields.key("label")?.filter(|label| !label.as_str().is_empty());
    let cluster =
        fields.key("cluster")?.ok_or(r#""cluster" is missing. Add it, or score a run's assignments.jsonl"#)?;
    Ok((label, cluster))
}
