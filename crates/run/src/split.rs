//! The division of instances into known ones, the pool and a held-out test set.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use relscope_corpus::Instance;
use relscope_stats::Rng;

/// The instances of one run, by the part that they play in it.
#[derive(Clone, Debug, Default)]
pub struct Split {
    /// Labelled instances of the known relations. There may be none.
    pub known: Vec<Instance>,
    /// The instances to sort, in the order of their file.
    pub novel: Vec<Instance>,
    /// For each novel instance, whether it is kept out of training and clustering, for the test.
    /// The others are the *pool*.
    pub held_out: Vec<bool>,
}

/// Why instances could not be split as asked.
#[derive(Debug, thiserror::Error)]
pub enum SplitError {
    /// A limit for each relation needs every instance's relation.
    #[error("instance {0:?} has no label, so instances cannot be limited per relation. Label it, or drop the limit")]
    Unlabelled(String),
    /// There were no instances to begin with.
    #[error("there is no instance to sort. Give at least one")]
    Empty,
    /// Every instance of the pool was left out.
    #[error("no instance is left to sort. Mend those that were left out")]
    NoPool,
    /// The test set would leave no pool.
    #[error("cannot hold out {wanted} of {available} novel instances. Hold out fewer")]
    HeldOut {
        /// The size of the test set.
        wanted: usize,
        /// The number of novel instances.
        available: usize,
    },
}

impl Split {
    /// Holds out `test_size` novel instances by a seeded shuffle that does not look at labels.
    pub fn new(known: Vec<Instance>, novel: Vec<Instance>, test_size: usize, seed: u64) -> Result<Self, SplitError> {
        if test_size > 0 && test_size >= novel.len() {
            return Err(SplitError::HeldOut { wanted: test_size, available: novel.len() });
        }
        let mut held_out = vec![false; novel.len()];
        for index in Rng::new(seed, "held out").sample(novel.len(), test_size) {
            held_out[index] = true;
        }
        Ok(Self { known, novel, held_out })
    }

    /// Scales a benchmark down to at most `limit` pool instances of each relation. The test set
    /// stays whole.
    pub fn cap_pool(&mut self, limit: usize, seed: u64) -> Result<(), SplitError> {
        let keep = within_limit(&self.novel, limit, seed, |index| self.held_out[index])?;
        self.keep_novel(&keep);
        Ok(())
    }

    /// Removes each known instance that has the text and spans of a novel one, since training
    /// would learn that one's label from it. Returns how many went.
    pub fn drop_shared(&mut self) -> usize {
        fn key(instance: &Instance) -> (&str, Range<usize>, Range<usize>) {
            (&instance.text, instance.head.chars(), instance.tail.chars())
        }
        let novel: HashSet<_> = self.novel.iter().map(key).collect();
        let before = self.known.len();
        self.known.retain(|instance| !novel.contains(&key(instance)));
        before - self.known.len()
    }

    /// Keeps the instances, known and novel, that are `usable`.
    pub fn retain(&mut self, mut usable: impl FnMut(&Instance) -> bool) -> Result<(), SplitError> {
        self.known.retain(&mut usable);
        let keep: Vec<bool> = self.novel.iter().map(usable).collect();
        self.keep_novel(&keep);
        if self.pool_size() > 0 { Ok(()) } else { Err(SplitError::NoPool) }
    }

    /// Keeps the novel instances whose place in `keep` is true.
    pub fn keep_novel(&mut self, keep: &[bool]) {
        retain(&mut self.novel, keep);
        retain(&mut self.held_out, keep);
    }

    /// The number of novel instances that are not held out.
    pub fn pool_size(&self) -> usize {
        self.held_out.iter().filter(|&&held_out| !held_out).count()
    }
}

/// Keeps a seeded choice of at most `limit` instances of each relation, in their order.
pub fn cap_per_label(instances: &mut Vec<Instance>, limit: usize, seed: u64) -> Result<(), SplitError> {
    let keep = within_limit(instances, limit, seed, |_| false)?;
    retain(instances, &keep);
    Ok(())
}

/// For each instance, whether it is among a seeded choice of at most `limit` of its relation. An `exempt` instance is
/// always kept, and does not count.
fn within_limit(
    instances: &[Instance],
    limit: usize,
    seed: u64,
    exempt: impl Fn(usize) -> bool,
) -> Result<Vec<bool>, SplitError> {
    let mut keep = vec![true; instances.len()];
    let mut counts = HashMap::<&str, usize>::new();
    for index in Rng::new(seed, "per relation").permutation(instances.len()) {
        let instance = &instances[index];
        if !exempt(index) {
            let label = instance.gold().ok_or_else(|| SplitError::Unlabelled(instance.id.to_string()))?;
            let count = counts.entry(label).or_default();
            *count += 1;
            keep[index] = *count <= limit;
        }
    }
    Ok(keep)
}

fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
    let mut keep = keep.iter();
    items.retain(|_| keep.next() == Some(&true));
}

#[cfg(test)]
mod tests {
    use relscope_corpus::demo;

    use super::*;

    fn split(seed: u64) -> Split {
        Split::new(Vec::new(), demo::novel().instances().collect(), 100, seed).unwrap()
    }

    #[test]
    fn the_test_set_follows_the_seed() {
        assert_eq!(split(1).held_out, split(1).held_out);
        assert_ne!(split(1).held_out, split(2).held_out);
        assert_eq!(split(1).pool_size(), split(1).novel.len() - 100);
    }

    #[test]
    fn capping_the_pool_leaves_the_test_set_whole() {
        let test_ids = |split: &Split| -> Vec<String> {
            let held_out = split.novel.iter().zip(&split.held_out).filter(|(_, held_out)| **held_out);
            held_out.map(|(instance, _)| instance.id.to_string()).collect()
        };
        let mut capped = split(1);
        capped.cap_pool(5, 1).unwrap();
        assert_eq!(capped.pool_size(), 8 * 5);
        assert_eq!(test_ids(&capped), test_ids(&split(1)));
    }
}
