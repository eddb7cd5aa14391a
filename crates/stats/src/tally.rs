//! Counting how often values occur.

use std::{cmp::Reverse, collections::BTreeMap};

/// How often each value occurs.
pub fn tally<T: Ord>(values: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    counts
}

/// Each distinct value with its count, the commonest first. Values with equal counts are in ascending order.
pub fn commonest<T: Ord>(values: impl IntoIterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts: Vec<_> = tally(values).into_iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts
}
