//! What a cluster's pattern says of one instance, and how far its sentence bears that out.

use serde::{Deserialize, Serialize};

use super::{Marking, Pattern, lexicon::Entry, words::Words};
use crate::Sentence;

/// The entailment model reads at most this many words before the first entity, and as many after the last.
const CONTEXT_WORDS: usize = 12;

// `docs/triples.md` says how the weights of this logistic regression were fitted.
/// The weight of the entailment model's log-odds.
const ENTAILMENT_WEIGHT: f32 = 0.19;
/// What a claim gets if one of its pattern's phrases leads straight to the second entity.
const PHRASE_WEIGHT: f32 = 2.0;
/// The weight of the log-odds that the instance holds its cluster's main relation.
const BELONGING_WEIGHT: f32 = 1.13;
/// The share of suggested names that state their cluster's main relation.
const RIGHT_NAMES: f32 = 0.7;
/// What stands in for the chance of holding the main relation, in plain text. It gives a confidence of about 0.85.
const LIKELY_IN_PLAIN_TEXT: f32 = 0.3;
/// The same in a mixed cluster, unless the pair is of two people. The names of other things are too often cut short or
/// are not the phrase's subject, so it gives about 0.6.
const DOUBTFUL_IN_PLAIN_TEXT: f32 = 0.12;
/// A claim that is entailed with less than this probability has only that as its confidence.
const MIN_ENTAILMENT: f32 = 0.5;
/// Probabilities are kept this far from 0 and 1.
const MARGIN: f32 = 0.01;

/// A triple that is yet to be compared with its sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    /// The relation's name.
    pub relation: String,
    /// Whether the triple runs from the instance's tail to its head.
    pub is_reversed: bool,
    /// The part of the sentence that should support the triple, with names in place of pronouns.
    pub premise: String,
    /// The triple as a sentence, which should follow from the premise. It is `None` if the premise cannot support it,
    /// as when the direction is unclear.
    pub hypothesis: Option<String>,
    /// Whether one of the pattern's phrases leads straight to the second entity.
    pub has_phrase: bool,
    /// For a pair from plain text, what stands in for the chance that it holds its cluster's main relation. Its claim
    /// rests on its own words, and not on the clustering.
    belonging: Option<f32>,
}

/// The entailment model's verdict on a [`Claim`], as a run file keeps it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// The claim's hypothesis. After a correction the instance may have another, and then the verdict is void.
    pub hypothesis: String,
    /// The probability that the premise entails it.
    pub entailment: f32,
}

impl Claim {
    /// What a `pattern` says of a `sentence`.
    pub fn new(pattern: &Pattern, sentence: &Sentence) -> Self {
        let entry = Entry::of(pattern.predicate());
        let reading = entry.read(&Words::of(sentence));
        let has_phrase = reading.is_some_and(|reading| reading.is_adjacent);
        let by_words = reading.map(|reading| reading.head_is_subject != pattern.head_is_subject());
        let by_cluster = match pattern.marking {
            Marking::Same => Some(false),
            Marking::Reversed => Some(true),
            Marking::Both => None,
        };
        // The entailment model hardly tells a statement from its reverse, so it has no say in the direction.
        let is_reversed = if entry.inverse.is_none() {
            Some(false)
        } else if has_phrase {
            by_words
        } else {
            by_cluster.filter(|&usual| by_words.is_none_or(|own| own == usual))
        };

        let [head, tail] = sentence.names();
        let [head, tail] = if is_reversed == Some(true) { [tail, head] } else { [head, tail] };
        // Most pairs from plain text are no instance of their cluster's relation, and the entailment model is too quick
        // to accept them, so their own words must have it too.
        let is_unnamed_pair = sentence.found.as_ref().is_some_and(|found| !found.statement.is_supported());
        let is_doubtful = is_unnamed_pair && !has_phrase;
        Self {
            relation: pattern.name.clone(),
            is_reversed: is_reversed == Some(true),
            premise: premise(sentence),
            hypothesis: (is_reversed.is_some() && !is_doubtful).then(|| pattern.stated_of([&head, &tail])),
            has_phrase,
            belonging: is_unnamed_pair.then_some(LIKELY_IN_PLAIN_TEXT),
        }
    }

    /// What a mixed cluster says of a `sentence`. That is the claim of the first of its `patterns` whose phrase it has.
    pub(crate) fn of_any(patterns: &[Pattern], sentence: &Sentence) -> Option<Self> {
        let mut claim = patterns.iter().map(|pattern| Self::new(pattern, sentence)).find(|claim| claim.has_phrase)?;
        if sentence.found.as_ref().is_some_and(|found| found.types.iter().any(|kind| kind.as_deref() != Some("PER"))) {
            claim.belonging = Some(DOUBTFUL_IN_PLAIN_TEXT);
        }
        Some(claim)
    }

    /// The chance that the triple is right.
    ///
    /// `entailment` is the probability that the premise entails it, and `belonging` the chance that the instance holds its
    /// cluster's main relation. `is_vouched_for` says whether the user gave or confirmed the relation's name.
    pub fn confidence(&self, entailment: f32, belonging: Option<f32>, is_vouched_for: bool) -> f32 {
        // The model accepts too much for its assent to weigh heavily. Its refusals, as of a negated sentence, are sound.
        if entailment < MIN_ENTAILMENT {
            return entailment;
        }
        let log_odds = |probability: f32| {
            let probability = probability.clamp(MARGIN, 1.0 - MARGIN);
            (probability / (1.0 - probability)).ln()
        };
        let sum = ENTAILMENT_WEIGHT * log_odds(entailment)
            + BELONGING_WEIGHT * self.belonging.or(belonging).map_or(0.0, log_odds)
            + PHRASE_WEIGHT * f32::from(self.has_phrase);
        let name_is_right = if is_vouched_for || self.has_phrase { 1.0 } else { RIGHT_NAMES };
        name_is_right / (1.0 + (-sum).exp())
    }
}

/// The entities of a `sentence` and the words around them, with each entity's name in place of a pronoun.
fn premise(sentence: &Sentence) -> String {
    let (text, spans) = sentence.with_names();
    let stretch = |from: usize, to: usize| String::from_iter(text.chars().take(to).skip(from));
    let (start, end) = (spans[0].start.min(spans[1].start), spans[0].end.max(spans[1].end));
    let (before, after) = (stretch(0, start), stretch(end, usize::MAX));
    let from = before.rmatch_indices(' ').nth(CONTEXT_WORDS).map_or(0, |(at, _)| at + 1);
    let to = after.match_indices(' ').nth(CONTEXT_WORDS).map_or(after.len(), |(at, _)| at);
    [&before[from..], &stretch(start, end), &after[..to]].concat()
}
