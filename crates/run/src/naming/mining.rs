//! Draws the patterns that a cluster may have from the lexicon, and from the phrases that connect its entities.

use relscope_stats::commonest;

use super::{
    Pattern,
    lexicon::{Entry, LEXICON},
    pattern::votes,
    words::{self, ARTICLES, FORMS_OF_BE, PREPOSITIONS, Words},
};
use crate::Sentence;

/// At most this many members of each cluster are read, at even steps.
const MAX_MEMBERS: usize = 120;
/// How many of a cluster's own phrases are weighed against the lexicon.
const OWN_PHRASES: usize = 3;
/// A cluster has at most this many candidates for its main relation.
const MAX_MAIN: usize = 3;
/// At most this many relations are listed as stated by some of its members.
const MAX_STATED: usize = 12;
/// It takes this many marked pairs for that. In plain text one is enough, since its phrases are tested more strictly.
const MIN_STATING: usize = 3;
/// A candidate needs at least this score, and at least this part of the best one's.
const MIN_SCORE: f32 = 0.1;
const MIN_PART_OF_BEST: f32 = 0.3;
/// What the score of a cluster's own phrase counts for. The lexicon's wordings tend to read better.
const OWN_WEIGHT: f32 = 0.7;
/// A hint counts for this much of a phrase that stands between the entities.
const HINT_WEIGHT: f32 = 0.5;
/// Added to a relation's share of the other clusters, so that a rare one does not win by being absent there.
const SMOOTHING: f32 = 0.02;

/// A pattern that may fit a cluster.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The pattern.
    pub pattern: Pattern,
    /// How well its phrases set the cluster apart from the others. That is p ln(p / q), where p is the share of the
    /// cluster's sentences that have one, and q that of all other sentences.
    pub score: f32,
    /// For each member that was read, whether one of its phrases leads straight to the second entity.
    pub(super) stated_in: Vec<bool>,
}

/// What a cluster's words suggest.
#[derive(Clone, Debug)]
pub struct Candidates {
    /// The patterns that may be its main one, the highest score first. If the words leave a pattern's direction open, it
    /// comes in both.
    pub main: Vec<Candidate>,
    /// The patterns that some of its members state, the commonest first.
    pub stated: Vec<Pattern>,
}

/// Whether the `sentences` are in English, which is the language of the lexicon and of the entailment model.
pub fn is_english(sentences: &[Sentence]) -> bool {
    // Several other languages have "a", "in", "is" and "was" too.
    let marks_english =
        |word: &String| ["the", "and", "of", "by", "with", "from", "at", "for"].contains(&word.as_str());
    let sample: Vec<&Sentence> = sentences.iter().step_by(sentences.len().div_ceil(MAX_MEMBERS).max(1)).collect();
    let is_telling = |sentence: &Sentence| {
        let words = Words::of(sentence);
        let has_phrase = |entry: &Entry| entry.read_between(&words).is_some();
        words::split(&sentence.text).iter().any(marks_english) || LEXICON.iter().any(has_phrase)
    };
    2 * sample.iter().filter(|sentence| is_telling(sentence)).count() > sample.len()
}

/// The candidates for each list of `members`.
pub fn candidates(sentences: &[Sentence], members: &[Vec<usize>]) -> Vec<Candidates> {
    let read = |members: &Vec<usize>| -> Vec<Words> {
        let sample = members.iter().step_by(members.len().div_ceil(MAX_MEMBERS).max(1));
        sample.map(|&member| Words::of(&sentences[member])).collect()
    };
    let clusters: Vec<Vec<Words>> = members.iter().map(read).collect();
    let weigh = |entry: &Entry| clusters.iter().map(|cluster| evidence(entry, cluster)).collect::<Vec<_>>();
    let lexicon: Vec<(&Entry, Vec<f32>)> = LEXICON.iter().map(|entry| (entry, weigh(entry))).collect();
    let all: usize = clusters.iter().map(Vec::len).sum();

    let is_plain_text = sentences.iter().any(|sentence| sentence.found.is_some());

    let mut found = Vec::new();
    for (number, cluster) in clusters.iter().enumerate() {
        let score = |evidence: &[f32]| {
            let share = evidence[number] / cluster.len().max(1) as f32;
            let elsewhere = (evidence.iter().sum::<f32>() - evidence[number]) / (all - cluster.len()).max(1) as f32;
            if share > 0.0 { share * (share / (elsewhere + SMOOTHING)).ln() } else { 0.0 }
        };
        let listed = best(lexicon.iter().map(|(entry, evidence)| (*entry, score(evidence))).collect());
        let own = own_phrases(cluster, &listed);
        let scored = own.iter().map(|entry| (entry, OWN_WEIGHT * score(&weigh(entry))));
        let stated = stated(LEXICON.iter().chain(&own), cluster, if is_plain_text { 1 } else { MIN_STATING });
        let chosen = if is_plain_text {
            // The pairs that are left in plain text are of many kinds, so a main relation must be that of most.
            let main = stated.first().filter(|(_, count)| 2 * count >= cluster.len());
            Vec::from_iter(main.map(|&(entry, _)| (entry, 1.0)))
        } else {
            best(listed.iter().copied().chain(scored).collect())
        };
        let mut main = Vec::new();
        for (entry, score) in chosen {
            for head_is_subject in directions(entry, cluster) {
                let pattern = Pattern::new(entry, head_is_subject, cluster);
                main.push(Candidate { pattern, score, stated_in: stated_in(entry, cluster) });
            }
        }
        let pattern = |&(entry, _): &(&Entry, usize)| Pattern::new(entry, directions(entry, cluster)[0], cluster);
        found.push(Candidates { main, stated: stated.iter().map(pattern).collect() });
    }
    found
}

/// The few `scored` relations that are worth trying, the best first.
fn best(mut scored: Vec<(&Entry, f32)>) -> Vec<(&Entry, f32)> {
    scored.sort_by(|one, other| other.1.total_cmp(&one.1));
    scored.truncate(MAX_MAIN);
    let least = scored.first().map_or(0.0, |(_, best)| best * MIN_PART_OF_BEST).max(MIN_SCORE);
    scored.retain(|(_, score)| *score >= least);
    scored
}

/// Those `entries` that at least `least` of a cluster's sentences state, each with their number, the commonest first.
fn stated<'a>(entries: impl Iterator<Item = &'a Entry>, cluster: &[Words], least: usize) -> Vec<(&'a Entry, usize)> {
    let count = |entry: &Entry| stated_in(entry, cluster).into_iter().filter(|&is_stated| is_stated).count();
    let mut stated: Vec<_> = entries.map(|entry| (entry, count(entry))).filter(|(_, count)| *count >= least).collect();
    stated.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    stated.truncate(MAX_STATED);
    stated
}

/// For each of a cluster's sentences, whether one of an `entry`'s phrases leads straight to its second entity.
fn stated_in(entry: &Entry, cluster: &[Words]) -> Vec<bool> {
    cluster.iter().map(|sentence| entry.read_between(sentence).is_some_and(|reading| reading.is_adjacent)).collect()
}

/// How many of a cluster's sentences have one of an `entry`'s phrases.
fn evidence(entry: &Entry, cluster: &[Words]) -> f32 {
    let weight = |sentence: &Words| match entry.read(sentence) {
        Some(_) => 1.0,
        None if entry.is_hinted(sentence) => HINT_WEIGHT,
        None => 0.0,
    };
    cluster.iter().map(weight).sum()
}

/// Whether the head is the subject, for each direction that is worth trying.
fn directions(entry: &Entry, cluster: &[Words]) -> Vec<bool> {
    let [forward, backward] = [true, false].map(|head_is_subject| votes(entry, head_is_subject, cluster));
    // In plain text nobody has chosen which entity is the head, so each pair is turned to suit the pattern.
    if entry.inverse.is_none() || cluster.iter().any(|sentence| sentence.is_plain_text) {
        vec![true]
    } else if forward != backward {
        vec![forward > backward]
    } else {
        vec![true, false]
    }
}

/// The cluster's commonest connecting phrases as relations, without those that a `listed` relation has already.
fn own_phrases(cluster: &[Words], listed: &[(&Entry, f32)]) -> Vec<Entry> {
    let is_covered = |sentence: &Words| {
        listed.iter().any(|(entry, _)| entry.read(sentence).is_some_and(|reading| reading.is_adjacent))
    };
    let predicates = cluster.iter().filter(|sentence| !is_covered(sentence)).filter_map(predicate);
    let repeated = commonest(predicates).into_iter().filter(|(_, count)| *count >= cluster.len().min(2));
    repeated.take(OWN_PHRASES).map(|(predicate, _)| Entry::of(&predicate)).collect()
}

/// The phrase just before a sentence's second entity, as a predicate: "married", "was sold to" or "is a suburb of".
fn predicate(sentence: &Words) -> Option<String> {
    let mut words: Vec<&str> = sentence.between.iter().map(String::as_str).collect();
    words.pop_if(|last| ARTICLES.contains(last));
    let preposition = words.pop_if(|last| PREPOSITIONS.contains(last));
    let word = words.pop().filter(|word| !words::is_function_word(word) && word.chars().all(char::is_alphabetic))?;
    let follows = |list: &[&str]| words.last().is_some_and(|before| list.contains(before));
    // A word in -s that does not open its clause is mostly a plural noun, as in "the later films".
    let opens_a_clause = words.last().is_none_or(|before| ["and", "also", "that", "which", "who"].contains(before));
    let is_verb = !follows(&ARTICLES) && (word.ends_with("ed") || (word.ends_with('s') && opens_a_clause));
    Some(match preposition {
        None if is_verb => word.to_owned(),
        None => return None,
        Some(_) if sentence.is_plain_text && !word.ends_with("ed") => return None,
        Some(preposition) if preposition == "by" || follows(&FORMS_OF_BE) => format!("was {word} {preposition}"),
        Some(preposition) if is_verb && preposition != "of" => format!("{word} {preposition}"),
        Some(preposition) if word.ends_with("ing") => format!("is {word} {preposition}"),
        Some(preposition) => format!("is the {word} {preposition}"),
    })
}
