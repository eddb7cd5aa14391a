//! Checks triples against their own sentences, and gives each the chance that it is right.

use std::collections::HashMap;

use relscope_corpus::{Entity, Instance};
use relscope_model::{Entailment, ModelError};
use relscope_stats::commonest;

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
/// Probabilities are kept this far from 0 and 1, so that one very sure model cannot overrule the other.
const MARGIN: f32 = 0.01;

/// The sentence in which a `pattern` says something of these entities.
pub fn hypothesis(pattern: &str, head: &str, tail: &str) -> String {
    let parts: Vec<String> = pattern.split("{head}").map(|part| part.replace("{tail}", tail)).collect();
    parts.join(head) + "."
}

/// The chance that a named `pair` of these `mentions` is right, given the probability that its sentence entails it.
pub fn confidence(pair: &RelatedPair, mentions: &[Mention], entailment: f32) -> f32 {
    let log_odds = |probability: f32| {
        let probability = probability.clamp(MARGIN, 1.0 - MARGIN);
        (probability / (1.0 - probability)).ln()
    };
    let earlier = &mentions[pair.head.min(pair.tail)];
    let later = &mentions[pair.head.max(pair.tail)];
    let sum = BIAS
        + CLASSIFIER_WEIGHT * log_odds(pair.probability)
        + ENTAILMENT_WEIGHT * log_odds(entailment)
        + BOUNDARY_WEIGHT * earlier.certainty.min(later.certainty).max(MARGIN).ln()
        + OUTDONE_WEIGHT * f32::from(pair.is_outdone)
        + GAP_WEIGHT * (later.chars.start.saturating_sub(earlier.chars.end) as f32).ln_1p();
    1.0 / (1.0 + (-sum).exp())
}

/// For each record, the probability that its sentence entails the relation with the name that a user gave.
///
/// The name is tried as a verb and as a noun. From "Ada married Bo in Keld" the entailment model also accepts that Ada
/// married Keld, so a record gets 0 unless its entities have the commonest types among the records of that name.
pub async fn check_names(entailment: &Entailment, named: &[(&Instance, &str)]) -> Result<Vec<f32>, ModelError> {
    let types = |record: &Instance| [record.head.kind(), record.tail.kind()];
    let mut usual_types = HashMap::new();
    for ((name, types), _) in commonest(named.iter().map(|&(record, name)| (name, types(record)))) {
        usual_types.entry(name).or_insert(types);
    }
    let mut claims = Vec::new();
    let mut checked = Vec::new();
    for (index, &(record, name)) in named.iter().enumerate() {
        if types(record) == usual_types[name] {
            let (head, words, tail) = (record.head.name(), name.replace('_', " "), record.tail.name());
            let hypotheses = [format!("{head} {words} {tail}."), format!("The {words} of {head} is {tail}.")];
            claims.extend(hypotheses.map(|hypothesis| [with_entity_names(record), hypothesis]));
            checked.push(index);
        }
    }
    let mut entailed = vec![0.0; named.len()];
    for (index, both) in checked.into_iter().zip(entailment.of(&claims).await?.chunks(2)) {
        entailed[index] = both[0].max(both[1]);
    }
    Ok(entailed)
}

/// A record's sentence, with the name of each of its two entities in place of a pronoun or a short name.
fn with_entity_names(record: &Instance) -> String {
    let mut characters: Vec<char> = record.text.chars().collect();
    let mut entities: [&Entity; 2] = [&record.head, &record.tail];
    entities.sort_by_key(|entity| entity.start);
    let [earlier, later] = entities;
    if earlier.end <= later.start {
        for entity in [later, earlier] {
            let ending = if ["his", "her"].contains(&&*entity.text.to_lowercase()) { "'s" } else { "" };
            characters.splice(entity.chars(), entity.name().chars().chain(ending.chars()));
        }
    }
    characters.into_iter().collect()
}
