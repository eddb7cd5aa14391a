//! Looks for the relations that the user has asked for by their patterns.

use relscope_corpus::Statement;
use relscope_model::{Entailment, ModelError};

use crate::{
    Kind, Pattern, checking,
    mention::Mention,
    pairs::{RelatedPair, ordered_pairs},
    resolved::ResolvedSentence,
};

/// A sentence's pairs are only tried if it entails the pattern in general with at least this probability.
const MIN_IN_GENERAL: f32 = 0.5;
/// The pair head knows nothing of a user's relation, so it is taken to give even odds.
const EVEN_ODDS: f32 = 0.5;

/// The pairs of a sentence that hold the relation of a `pattern`, each with its statement.
pub async fn find(
    pattern: &Pattern,
    sentence: &ResolvedSentence,
    mentions: &[Mention],
    entailment: &Entailment,
) -> Result<Vec<(RelatedPair, Statement)>, ModelError> {
    // The entailment model hardly tells a statement from its reverse, so the entities must come in the pattern's order.
    let head_comes_first = pattern.text.find("{head}") < pattern.text.find("{tail}");
    let suits = |&(head, tail): &(usize, usize)| {
        (head < tail) == head_comes_first && [mentions[head].kind, mentions[tail].kind] == pattern.kinds
    };
    let candidates: Vec<_> = ordered_pairs(mentions).filter(suits).collect();
    let claim = |head: &str, tail: &str| [sentence.text.clone(), checking::hypothesis(&pattern.text, head, tail)];
    let [any_head, any_tail] = pattern.kinds.map(Kind::in_general);
    if candidates.is_empty() || entailment.of(&[claim(any_head, any_tail)]).await?[0] < MIN_IN_GENERAL {
        return Ok(Vec::new());
    }

    let claims: Vec<_> =
        candidates.iter().map(|&(head, tail)| claim(&sentence.names[head], &sentence.names[tail])).collect();
    let mut found = Vec::new();
    for (&(head, tail), entailed) in candidates.iter().zip(entailment.of(&claims).await?) {
        let pair = RelatedPair { head, tail, probability: EVEN_ODDS, relation: None, is_outdone: false };
        let confidence = checking::confidence(&pair, mentions, Some(entailed));
        let statement =
            Statement { relation: Some(pattern.name()), confidence, classifier: EVEN_ODDS, entailment: Some(entailed) };
        if statement.is_supported() {
            found.push((pair, statement));
        }
    }
    Ok(found)
}
