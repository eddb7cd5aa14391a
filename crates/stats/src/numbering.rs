use std::{collections::HashMap, hash::Hash};

/// Numbers things from 0, by their first appearance.
#[derive(Clone, Debug)]
pub struct Numbering<T>(HashMap<T, usize>);

impl<T: Eq + Hash> Numbering<T> {
    /// Numbers these.
    pub fn of(things: impl IntoIterator<Item = T>) -> Self {
        let mut numbers = HashMap::new();
        for thing in things {
            let next = numbers.len();
            numbers.entry(thing).or_insert(next);
        }
        Self(numbers)
    }

    /// The number of a thing that was among them.
    pub fn get(&self, thing: &T) -> Option<usize> {
        self.0.get(thing).copied()
    }

    /// How many differ.
    pub fn count(&self) -> usize {
        self.0.len()
    }
}

/// The same clusters, numbered from 0 in the order in which they first appear.
pub fn by_first_appearance(clusters: &[usize]) -> Vec<usize> {
    let numbers = Numbering::of(clusters).0;
    clusters.iter().map(|cluster| numbers[cluster]).collect()
}
