use std::{cmp::Reverse, collections::BTreeMap};

/// How often each value occurs.
pub fn tally<T: Ord>(values: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    values.into_iter().for_each(|value| *counts.entry(value).or_default() += 1);
    counts
}

/// Each value with its count, the commonest first and equals in their own order.
pub fn commonest<T: Ord>(values: impl IntoIterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = Vec::from_iter(tally(values));
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts
}
