//! Pairs of words that are chosen at random, as examples of what holds no relation at all.

use std::ops::Range;

use relscope_corpus::Instance;
use relscope_stats::Rng;

/// The sentence of `instance` with two of its words, chosen at random, as the entities. It needs two words.
pub(super) fn random_pair(instance: &Instance, rng: &mut Rng) -> Option<Instance> {
    let words = words(&instance.text);
    match rng.permutation(words.len())[..] {
        [head, tail, ..] => Instance::new("random", &instance.text, words[head].clone(), words[tail].clone()),
        _ => None,
    }
}

/// The code points of each run of letters and digits.
fn words(text: &str) -> Vec<Range<usize>> {
    let characters: Vec<char> = text.chars().collect();
    let mut words = Vec::new();
    let mut start = 0;
    for run in characters.chunk_by(|one, next| one.is_alphanumeric() == next.is_alphanumeric()) {
        if run[0].is_alphanumeric() {
            words.push(start..start + run.len());
        }
        start += run.len();
    }
    words
}
