//! The keys that a run adds to each record, and how the records' own keys make way for them.

use relscope_corpus::{Instance, spare_key};

/// The keys that a run adds to a record.
pub const ADDED_KEYS: [&str; 14] = [
    "cluster",
    "cluster_name",
    "name_suggested",
    "probabilities",
    "confidence",
    "outlier",
    "status",
    "nearest_known",
    "likeness",
    "pinned",
    "reversed",
    "held_out",
    "head_node",
    "tail_node",
];

/// Renames the records' own keys that a run would overwrite, and returns a note for each.
pub fn make_room(records: &mut [Instance]) -> Vec<String> {
    make_room_for(&ADDED_KEYS, records)
}

/// Renames the records' own keys that are among `keys`, and returns a note for each.
pub fn make_room_for(keys: &[&str], records: &mut [Instance]) -> Vec<String> {
    let mut notes = Vec::new();
    for &key in keys {
        let kept_as = spare_key(key.into(), |key| records.iter().any(|record| record.extra.contains_key(key)));
        if kept_as != key {
            notes.push(format!("The input has its own {key:?}, which is kept as {kept_as:?}"));
            for record in &mut *records {
                if let Some(value) = record.extra.shift_remove(key) {
                    record.extra.insert(kept_as.clone(), value);
                }
            }
        }
    }
    notes
}
