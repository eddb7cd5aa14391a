//! Rows to be scored, which need only a `label` and a `cluster`.

use super::{
    Output, ReadError, ReadOptions,
    json::{Fields, Row, Rows},
    text,
};
use crate::Key;

/// One row to be scored.
#[derive(Clone, Debug)]
pub struct Assignment {
    /// The gold label, if the row has one.
    pub label: Option<Key>,
    /// The cluster.
    pub cluster: Key,
    /// Whether a run marked it as part of its test set.
    pub held_out: bool,
}

/// Reads JSON Lines, or a JSON list, of rows that have a `cluster`.
pub fn read_assignments(bytes: &[u8]) -> Result<Vec<Assignment>, ReadError> {
    let text = text::decode(bytes, &mut Output::new(&ReadOptions::default(), &mut drop))?;
    let read = |row: Result<Row<'_>, ReadError>| {
        let row = row?;
        assignment(&row).map_err(|problem| ReadError::Record { line: row.line, problem })
    };
    let assignments: Vec<Assignment> = Rows::new(&text)?.map(read).collect::<Result<_, _>>()?;
    if assignments.is_empty() { Err(ReadError::Empty) } else { Ok(assignments) }
}

fn assignment(row: &Row<'_>) -> Result<Assignment, String> {
    let mut fields = Fields::of(row.value, "a row")?;
    let label = fields.key("label")?.filter(|label| !label.as_str().is_empty());
    let cluster =
        fields.key("cluster")?.ok_or(r#""cluster" is missing. Add it, or score a run's assignments.jsonl"#)?;
    let held_out = fields.take("held_out").is_some_and(|value| value.get() == "true");
    Ok(Assignment { label, cluster, held_out })
}
