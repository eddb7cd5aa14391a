use serde_json::Value;

/// One seed's result, as a group's summary lists it.
pub(crate) trait ListedSystem {
    /// Its row's name, and its seed.
    fn key(&self) -> (&str, u32);

    /// What a summary calls its row.
    fn label(&self) -> String;

    /// Whether the two differ by their seeds alone.
    fn is_like(&self, other: &Self) -> bool;

    /// Its seed and its scores.
    fn entry(&self) -> Value;
}

/// Maps each row to its runs. Those that share a row's name but not its settings or data stand apart, under
/// `row (2)` and so on.
pub(crate) fn by_system<'a, R: ListedSystem + 'a>(records: impl IntoIterator<Item = &'a R>) -> Value {
    let mut records = Vec::from_iter(records);
    records.sort_by_key(|record| record.key());
    let mut systems = Vec::<(&R, String, Vec<Value>)>::new();
    for record in records {
        let (row, run) = (record.label(), record.entry());
        let namesakes = systems.iter().filter(|(first, ..)| first.label() == row).count();
        match systems.iter_mut().find(|(first, ..)| first.is_like(record)) {
            Some((.., runs)) => runs.push(run),
            None if namesakes == 0 => systems.push((record, row, vec![run])),
            None => systems.push((record, format!("{row} ({})", namesakes + 1), vec![run])),
        }
    }
    systems.into_iter().map(|(_, name, runs)| (name, runs)).collect()
}
