//! Consecutive numbers for distinct values, in the order of their first appearance.

use std::{collections::HashMap, hash::Hash};

/// Numbers things from 0, by their first appearance.
#[derive(Clone, Debug)]
pub struct Numbering<T>(HashMap<T, usize>);

impl<T: Eq + Hash> Numbering<T> {
    /// Numbers the distinct values among `things`.
    pub fn of(things: impl IntoIterator<Item = T>) -> Self {
        let mut numbers = HashMap::new();
        for thing in things {
            let next = numbers.len();
            numbers.entry(thing).or_insert(next);
        }
        Self(numbers)
    }

    /// The number of `thing`, if it was among those that were numbered.
    pub fn get(&self, thing: &T) -> Option<usize> {
        self.0.get(thing).copied()
    }

    /// The number of distinct things.
    pub fn count(&self) -> usize {
        self.0.len()
    }
}

/// The number of each of the `things`, counted from 0 in the order in which distinct ones first appear.
pub fn by_first_appearance<T: Eq + Hash>(things: &[T]) -> Vec<usize> {
    let numbers = Numbering::of(things).0;
    things.iter().map(|thing| numbers[thing]).collect()
}
