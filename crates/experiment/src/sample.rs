//! The two ways in which a task draws a small pool from a large data set.

use std::collections::BTreeMap;

use relscope_corpus::Instance;
use relscope_stats::Rng;
use serde::{Deserialize, Serialize};

/// How a task's pool is drawn from its novel data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sample {
    /// At most this many instances of each relation. A relation with fewer than half as many is left out.
    Even(usize),
    /// Whole sentences with all of their pairs, until there are this many instances. Relations keep their unequal
    /// sizes, and pairs that hold no relation stay in.
    Natural(usize),
}

impl Sample {
    /// Draws from the `instances`, and keeps their order.
    pub(crate) fn draw(self, instances: Vec<Instance>, mut rng: Rng) -> Vec<Instance> {
        let mut chosen = Vec::new();
        match self {
            Self::Even(size) => {
                for members in groups(&instances, |instance| instance.gold().unwrap_or_default()) {
                    if 2 * members.len() >= size {
                        chosen.extend(rng.sample(members.len(), size).into_iter().map(|index| members[index]));
                    }
                }
            }
            Self::Natural(size) => {
                let sentences = groups(&instances, |instance| &instance.text);
                for sentence in rng.permutation(sentences.len()) {
                    if chosen.len() < size {
                        chosen.extend(&sentences[sentence]);
                    }
                }
            }
        }
        chosen.sort_unstable();
        chosen.into_iter().map(|index| instances[index].clone()).collect()
    }
}

/// The positions of the `instances`, grouped by a `key`.
fn groups(instances: &[Instance], key: impl Fn(&Instance) -> &str) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<&str, Vec<usize>>::new();
    for (index, instance) in instances.iter().enumerate() {
        groups.entry(key(instance)).or_default().push(index);
    }
    groups.into_values().collect()
}

#[cfg(test)]
mod tests {
    use relscope_stats::tally;

    use super::*;

    /// Forty instances of one relation, ten of a second and two of a third, with four to a sentence.
    fn draw(sample: Sample) -> Vec<Instance> {
        let labels = [["common"; 40].as_slice(), &["scarce"; 10], &["rare"; 2]].concat();
        let instance = |(index, label): (usize, &&str)| {
            Instance::new("", &format!("sentence {}", index / 4), 0..1, 2..3).unwrap().labelled(label)
        };
        sample.draw(labels.iter().enumerate().map(instance).collect(), Rng::new(0, "test"))
    }

    #[test]
    fn an_even_sample_caps_each_relation_and_drops_the_rarest() {
        let drawn = draw(Sample::Even(12));
        let sizes = tally(drawn.iter().filter_map(Instance::gold));
        assert_eq!((sizes["common"], sizes["scarce"], sizes.len()), (12, 10, 2));
    }

    #[test]
    fn a_natural_sample_has_whole_sentences() {
        let drawn = draw(Sample::Natural(18));
        let sizes = tally(drawn.iter().map(|instance| &instance.text));
        assert_eq!(sizes.into_values().collect::<Vec<_>>(), [4; 5]);
    }
}
