//! The phrases that set each cluster apart. It needs no list of stop words, and so no language.

use std::collections::{BTreeSet, HashMap};

use unicode_segmentation::UnicodeSegmentation;

use crate::Sentence;

/// A phrase has at most this many words.
const MAX_WORDS: usize = 3;
/// Before the first entity and after the last, only this many words are looked at.
const CONTEXT_WORDS: usize = 4;
/// How many phrases a cluster gets.
const PHRASES_KEPT: usize = 5;
/// A phrase that scores less than this share of the best score is not kept.
const LEAST_SHARE: f64 = 0.05;
/// Added to a phrase's share of the other clusters, so that a rare one does not win by being absent there.
const SMOOTHING: f64 = 0.01;
/// What a word of an entity counts for beside the words around it.
const ENTITY_WEIGHT: f64 = 0.4;

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Phrase {
    words: Vec<String>,
    in_entity: bool,
}

/// Up to five phrases for each list of `members`, the most telling first.
///
/// A phrase scores p ln(p / q), where p is the share of the cluster's sentences that have it and q
/// that of all other sentences.
pub fn distinctive(sentences: &[Sentence], members: &[Vec<usize>]) -> Vec<Vec<String>> {
    let count = |members: &Vec<usize>| {
        let mut counts = HashMap::<Phrase, usize>::new();
        for phrase in members.iter().flat_map(|&member| phrases(&sentences[member])) {
            *counts.entry(phrase).or_default() += 1;
        }
        counts
    };
    let by_cluster: Vec<_> = members.iter().map(count).collect();
    let mut overall = HashMap::<&Phrase, usize>::new();
    for (phrase, count) in by_cluster.iter().flatten() {
        *overall.entry(phrase).or_default() += count;
    }

    let best = |(counts, members): (&HashMap<Phrase, usize>, &Vec<usize>)| {
        let others = (sentences.len() - members.len()).max(1) as f64;
        let score = |(phrase, &count): (&Phrase, &usize)| {
            let p = count as f64 / members.len() as f64;
            let q = (overall[phrase] - count) as f64 / others;
            let weight = if phrase.in_entity { ENTITY_WEIGHT } else { 1.0 } * readability(&phrase.words);
            (weight * p * (p / (q + SMOOTHING)).ln(), phrase.words.clone())
        };
        let repeated = counts.iter().filter(|(_, count)| **count >= members.len().min(2));
        choose(repeated.map(score).filter(|(score, _)| *score > 0.0).collect())
    };
    by_cluster.iter().zip(members).map(best).collect()
}

/// A factor on a phrase's score for how good a name it makes. It prefers long words and longer phrases, so that "born
/// in" ranks above "born", and "born" above "in".
fn readability(words: &[String]) -> f64 {
    let longest = join(words).split(' ').map(str::len).max().unwrap_or(0);
    (longest as f64 / 5.0).min(1.0).powi(3) * (1.0 + 0.2 * (words.len() - 1) as f64)
}

/// The best phrases that do not repeat each other.
fn choose(mut scored: Vec<(f64, Vec<String>)>) -> Vec<String> {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    let mut chosen: Vec<Vec<String>> = Vec::new();
    let least = scored.first().map_or(0.0, |(best, _)| best * LEAST_SHARE);
    for (_, words) in scored.into_iter().take_while(|(score, _)| *score >= least) {
        let longest = words.iter().max_by_key(|word| word.len());
        if !chosen.iter().flatten().any(|word| Some(word) == longest) {
            chosen.push(words);
        }
        if chosen.len() == PHRASES_KEPT {
            break;
        }
    }
    chosen.iter().map(|words| join(words)).collect()
}

/// Joins words with spaces. Chinese and Japanese, whose words are single characters here, are joined without.
fn join(words: &[String]) -> String {
    let unspaced = |word: &String| word.chars().all(|character| ('\u{3040}'..='\u{9fff}').contains(&character));
    words.join(if words.iter().all(unspaced) { "" } else { " " })
}

/// The distinct phrases of a sentence: those between and beside its entities, and the entities' own words.
fn phrases(sentence: &Sentence) -> BTreeSet<Phrase> {
    let words = |text: &str| -> Vec<String> { text.unicode_words().map(str::to_lowercase).collect() };
    let parts = sentence.parts();
    let mut found = BTreeSet::new();
    for (index, part) in parts.iter().enumerate() {
        let in_entity = part.in_head || part.in_tail;
        let all = words(part.text);
        let near = match index {
            _ if in_entity => &all[..],
            0 => &all[all.len().saturating_sub(CONTEXT_WORDS)..],
            last if last + 1 == parts.len() => &all[..all.len().min(CONTEXT_WORDS)],
            _ => &all[..],
        };
        let runs = (1..=if in_entity { 1 } else { MAX_WORDS }).flat_map(|length| near.windows(length));
        let worded = runs.filter(|run| run.iter().all(|word| word.chars().any(char::is_alphabetic)));
        found.extend(worded.map(|run| Phrase { words: run.to_vec(), in_entity }));
    }
    found
}
