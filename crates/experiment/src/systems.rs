//! Grouping the records of single seeds into systems, for a group's summary.

use serde_json::{Map, Value};

/// One seed's result, as a group's summary lists it.
pub(crate) trait SeedResult {
    /// Its row's name, and its seed.
    fn key(&self) -> (&str, u32);

    /// What a summary calls its row.
    fn label(&self) -> String;

    /// Whether the two differ by their seeds alone.
    fn is_like(&self, other: &Self) -> bool;

    /// Its seed and its scores.
    fn entry(&self) -> Value;
}

/// A JSON object that maps each row to its runs. Runs that share a row's name but not its settings or data are listed
/// apart, under `row (2)` and so on.
pub(crate) fn by_system<'a, R: SeedResult + 'a>(records: impl IntoIterator<Item = &'a R>) -> Value {
    let mut records: Vec<&R> = records.into_iter().collect();
    records.sort_by_key(|record| record.key());
    let mut systems: Vec<Vec<&R>> = Vec::new();
    for record in records {
        match systems.iter_mut().find(|seeds| seeds[0].is_like(record)) {
            Some(seeds) => seeds.push(record),
            None => systems.push(vec![record]),
        }
    }

    let mut summary = Map::new();
    for (index, seeds) in systems.iter().enumerate() {
        let label = seeds[0].label();
        let namesakes = systems[..index].iter().filter(|earlier| earlier[0].label() == label).count();
        let name = if namesakes == 0 { label } else { format!("{label} ({})", namesakes + 1) };
        summary.insert(name, seeds.iter().map(|record| record.entry()).collect());
    }
    summary.into()
}
