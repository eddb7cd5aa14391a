//! Decides which of a sentence's mentions are related, in which direction, and by which of the lexicon's relations.

use std::collections::HashSet;

use relscope_model::{Dropout, ModelError, tensor::read};

use crate::{
    ProseModel,
    lexicon::{LEXICON, NONE, NamedRelation},
    mention::Mention,
    network::Pair,
    resolved::ResolvedSentence,
    sentence::TokenizedSentence,
};

/// A pair is kept if the probability that it holds any relation is at least this.
pub const MIN_RELATED: f32 = 0.3;
/// It gets the name of its likeliest relation if that one's probability is at least this.
const MIN_NAMED: f32 = 0.2;
/// The longest phrase that [joins](are_joined) two names.
const MAX_JOINING_WORDS: usize = 6;

/// Two mentions of a sentence that the pair head takes to be related.
#[derive(Clone, Debug)]
pub struct RelatedPair {
    /// The index of the head among the sentence's mentions.
    pub head: usize,
    /// The index of the tail.
    pub tail: usize,
    /// The probability of its `relation`, or without one, that of any relation.
    pub probability: f32,
    pub relation: Option<&'static NamedRelation>,
    /// Whether a likelier pair has the same relation and shares its head or its tail. Where two pairs claim one
    /// birthplace or one author, one of them is often wrong.
    pub is_outdone: bool,
}

impl ProseModel {
    /// The related pairs of each of the `sentences`, which come with their mentions.
    pub(crate) async fn related_pairs(
        &self,
        sentences: &[(&ResolvedSentence, &[Mention])],
    ) -> Result<Vec<Vec<RelatedPair>>, ModelError> {
        let mut tokenized = Vec::new();
        let mut pairs = Vec::new();
        // For each of those pairs, the index of its sentence and those of its two mentions.
        let mut origins = Vec::new();
        for (index, &(resolved, mentions)) in sentences.iter().enumerate() {
            let Some(sentence) = TokenizedSentence::new(&resolved.text, &self.encoder.tokenizer)? else { continue };
            let words: Vec<_> = resolved.spans.iter().map(|span| sentence.words_at(span)).collect();
            for (head, tail) in ordered_pairs(mentions) {
                if let (Some(head_words), Some(tail_words)) = (words[head].clone(), words[tail].clone()) {
                    pairs.push(Pair { sentence: tokenized.len(), head: head_words, tail: tail_words });
                    origins.push((index, head, tail));
                }
            }
            tokenized.push(sentence);
        }
        let mut related = vec![Vec::new(); sentences.len()];
        if pairs.is_empty() {
            return Ok(related);
        }

        let tokenized: Vec<_> = tokenized.iter().collect();
        let encoded = self.network.encode(self.frozen_states(&tokenized), &tokenized, &mut Dropout::off());
        let probabilities = read(self.network.classes(&encoded, &pairs, &mut Dropout::off())).await?;
        for ((index, head, tail), classes) in origins.into_iter().zip(probabilities.iter()) {
            let (resolved, mentions) = sentences[index];
            if 1.0 - classes[NONE] >= MIN_RELATED || are_joined(head, tail, resolved, mentions) {
                related[index].push(judge(head, tail, mentions, classes));
            }
        }
        Ok(related
            .into_iter()
            .zip(sentences)
            .map(|(pairs, &(_, mentions))| keep_best(mark_outdone(&pairs, mentions), mentions))
            .collect())
    }
}

/// Every ordered pair of mentions that stand for different entities.
pub fn ordered_pairs(mentions: &[Mention]) -> impl Iterator<Item = (usize, usize)> {
    let all = (0..mentions.len()).flat_map(|head| (0..mentions.len()).map(move |tail| (head, tail)));
    all.filter(|&(head, tail)| mentions[head].entity != mentions[tail].entity)
}

/// Whether two names follow each other with only a short phrase between them, as in "Ada married Bo". The pair head
/// tends to miss relations that are unlike those it has learnt, and they are the ones that discovery is for.
fn are_joined(head: usize, tail: usize, resolved: &ResolvedSentence, mentions: &[Mention]) -> bool {
    if tail != head + 1 || !mentions[head].kind.is_name() || !mentions[tail].kind.is_name() {
        return false;
    }
    let between: String =
        resolved.text.chars().take(resolved.spans[tail].start).skip(resolved.spans[head].end).collect();
    let words: Vec<&str> = between.split_whitespace().collect();
    // Words of up to three letters are mostly "and", "or" and prepositions, which say little alone.
    words.len() <= MAX_JOINING_WORDS
        && words.iter().all(|word| word.chars().all(char::is_alphabetic))
        && words.iter().any(|word| word.len() > 3)
}

/// What the probabilities of its `classes` make of an ordered pair. A relation must suit the kinds of both entities.
fn judge(head: usize, tail: usize, mentions: &[Mention], classes: &[f32]) -> RelatedPair {
    let suits = |relation: &NamedRelation| {
        relation.head.contains(&mentions[head].kind) && relation.tail.contains(&mentions[tail].kind)
    };
    let suitable = LEXICON.relations().filter(|(_, relation)| suits(relation));
    let (probability, relation) = match suitable.max_by(|one, other| classes[one.0].total_cmp(&classes[other.0])) {
        Some((class, relation)) if classes[class] >= MIN_NAMED => (classes[class], Some(relation)),
        _ => (1.0 - classes[NONE], None),
    };
    RelatedPair { head, tail, probability, relation, is_outdone: false }
}

/// The `pairs`, with those marked that [are outdone](RelatedPair::is_outdone).
fn mark_outdone(pairs: &[RelatedPair], mentions: &[Mention]) -> Vec<RelatedPair> {
    let name = |pair: &RelatedPair| pair.relation.map(|relation| &relation.name);
    let differ = |one: usize, other: usize| mentions[one].entity != mentions[other].entity;
    let outdoes = |rival: &RelatedPair, pair: &RelatedPair| {
        let claims_the_tail = rival.tail == pair.tail && differ(rival.head, pair.head);
        let claims_the_head = rival.head == pair.head && differ(rival.tail, pair.tail);
        name(rival) == name(pair) && rival.probability > pair.probability && (claims_the_tail || claims_the_head)
    };
    let marked =
        |pair: &RelatedPair| RelatedPair { is_outdone: pairs.iter().any(|rival| outdoes(rival, pair)), ..pair.clone() };
    pairs.iter().map(marked).collect()
}

/// Keeps one pair for each two entities, whichever way round: the likeliest that has a name, or else the likeliest.
fn keep_best(mut pairs: Vec<RelatedPair>, mentions: &[Mention]) -> Vec<RelatedPair> {
    pairs.sort_by(|one, other| {
        other.relation.is_some().cmp(&one.relation.is_some()).then(other.probability.total_cmp(&one.probability))
    });
    let mut seen = HashSet::new();
    pairs.retain(|pair| {
        let (head, tail) = (&mentions[pair.head].entity, &mentions[pair.tail].entity);
        seen.insert((head.min(tail), head.max(tail)))
    });
    pairs.sort_by_key(|pair| (pair.head, pair.tail));
    pairs
}
