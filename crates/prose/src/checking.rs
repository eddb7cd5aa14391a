//! The chance that a triple with a built-in relation, or with one that the user has asked for, is right.

use relscope_corpus::Statement;

use crate::{mention::Mention, pairs::RelatedPair};

// `docs/prose.md` says how the weights of this logistic regression were fitted.
const BIAS: f32 = -0.68;
/// The weight of the pair head's log-odds.
const CLASSIFIER_WEIGHT: f32 = 0.37;
/// The weight of the entailment model's log-odds.
const ENTAILMENT_WEIGHT: f32 = 0.71;
/// The weight of the logarithm of the tagger's certainty about the less certain of the two mentions.
const BOUNDARY_WEIGHT: f32 = 1.1;
/// What a pair gets if it [is outdone](RelatedPair::is_outdone).
const OUTDONE_WEIGHT: f32 = -0.63;
/// The weight of the logarithm of the number of characters between the two mentions.
const GAP_WEIGHT: f32 = -0.33;
/// What stands in for the entailment model where there is none. Only a pair that the head is sure of then passes.
const ASSUMED_ENTAILMENT: f32 = 0.85;
/// Probabilities are kept this far from 0 and 1, so that one very sure model cannot overrule the other.
const MARGIN: f32 = 0.01;

/// The sentence in which a `pattern` says something of these entities.
pub fn hypothesis(pattern: &str, head: &str, tail: &str) -> String {
    let parts: Vec<String> = pattern.split("{head}").map(|part| part.replace("{tail}", tail)).collect();
    parts.join(head) + "."
}

/// The chance that a named `pair` of these `mentions` is right, given the probability that its sentence entails it, if
/// that is known.
pub fn confidence(pair: &RelatedPair, mentions: &[Mention], entailment: Option<f32>) -> f32 {
    let earlier = &mentions[pair.head.min(pair.tail)];
    let later = &mentions[pair.head.max(pair.tail)];
    let sum = BIAS
        + CLASSIFIER_WEIGHT * log_odds(pair.probability)
        + ENTAILMENT_WEIGHT * log_odds(entailment.unwrap_or(ASSUMED_ENTAILMENT))
        + BOUNDARY_WEIGHT * earlier.certainty.min(later.certainty).max(MARGIN).ln()
        + OUTDONE_WEIGHT * f32::from(pair.is_outdone)
        + GAP_WEIGHT * (later.chars.start.saturating_sub(earlier.chars.end) as f32).ln_1p();
    sigmoid(sum)
}

/// A `statement` that was made without the entailment model, now with the probability that its sentence entails it.
pub fn with_entailment(statement: &Statement, entailment: f32) -> Statement {
    let before = (statement.confidence / (1.0 - statement.confidence)).ln();
    let change = ENTAILMENT_WEIGHT * (log_odds(entailment) - log_odds(ASSUMED_ENTAILMENT));
    Statement { confidence: sigmoid(before + change), entailment: Some(entailment), ..statement.clone() }
}

fn log_odds(probability: f32) -> f32 {
    let probability = probability.clamp(MARGIN, 1.0 - MARGIN);
    (probability / (1.0 - probability)).ln()
}

/// The probability that has these `log_odds`.
pub fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}
