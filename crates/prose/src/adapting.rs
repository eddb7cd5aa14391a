//! Lets the pair head learn from a user's answers which pairs hold no relation.
//!
//! Only the last layer's weights for the class "none" change, which a few dozen answers can support. The change is a
//! logistic regression on the hidden layer, whose offset is the head's own log-odds.

use relscope_corpus::LabelKind;
use relscope_model::{Dropout, ModelError, tensor::read};
use relscope_run::{Outcome, Sentence};
use relscope_stats::Matrix;

use crate::{
    ProseModel, checking::sigmoid, lexicon::NONE, network::Pair, pairs::MIN_RELATED, sentence::TokenizedSentence,
};

/// How many sentences go through the model at once.
const CHUNK: usize = 32;
/// The steps of gradient descent, and the size of each.
const STEPS: usize = 300;
const LEARNING_RATE: f32 = 3.0;
/// The weight of the penalty on the change's squared length, beside the sum of the examples' losses.
const PENALTY: f32 = 0.1;
/// The head's own log-odds are kept within this, and then count for [`OWN_WEIGHT`]. So answers can overrule it in a field
/// that it does not know.
const MAX_LOG_ODDS: f32 = 4.0;
const OWN_WEIGHT: f32 = 0.3;
/// A pair is only dropped if its likeness to the unrelated answers lowers its log-odds by at least this much.
const MIN_FALL: f32 = 0.5;

/// What the pair head makes of a pair.
#[derive(Clone, Debug)]
pub struct PairFeatures {
    /// The log-odds that the pair holds any relation.
    pub log_odds: f32,
    /// The head's hidden layer, scaled to length 1.
    hidden: Vec<f32>,
}

/// A change to the pair head's weights for the class "none".
#[derive(Clone, Debug, PartialEq)]
pub struct Adaptation {
    weights: Vec<f32>,
    /// What the weights make of the mean hidden layer. Subtracting it centres the pairs.
    centre: f32,
    bias: f32,
}

impl ProseModel {
    /// The features of each sentence's pair, unless the sentence is too long to read.
    pub async fn pair_features(&self, sentences: &[Sentence]) -> Result<Vec<Option<PairFeatures>>, ModelError> {
        let mut features = vec![None; sentences.len()];
        for (chunk, features) in sentences.chunks(CHUNK).zip(features.chunks_mut(CHUNK)) {
            let (mut tokenized, mut pairs, mut origins) = (Vec::new(), Vec::new(), Vec::new());
            for (index, sentence) in chunk.iter().enumerate() {
                let (text, spans) = sentence.with_names();
                if let Some(sentence) = TokenizedSentence::new(&text, &self.encoder.tokenizer)?
                    && let [Some(head), Some(tail)] = spans.map(|span| sentence.words_at(&span))
                {
                    pairs.push(Pair { sentence: tokenized.len(), head, tail });
                    tokenized.push(sentence);
                    origins.push(index);
                }
            }
            if pairs.is_empty() {
                continue;
            }
            let tokenized: Vec<_> = tokenized.iter().collect();
            let encoded = self.network.encode(self.frozen_states(&tokenized), &tokenized, &mut Dropout::off());
            let hidden = self.network.hidden(&encoded, &pairs, &mut Dropout::off());
            let classes = read(self.network.classes_of(hidden.clone())).await?;
            for ((index, hidden), classes) in origins.into_iter().zip(read(hidden).await?.iter()).zip(classes.iter()) {
                let length = dot(hidden, hidden).sqrt().max(f32::MIN_POSITIVE);
                features[index] = Some(PairFeatures {
                    log_odds: ((1.0 - classes[NONE]).max(f32::EPSILON) / classes[NONE].max(f32::EPSILON)).ln(),
                    hidden: hidden.iter().map(|value| value / length).collect(),
                });
            }
        }
        Ok(features)
    }

    /// Trains the pair head on the answers in a run on plain text, and marks the pairs that it then finds unrelated.
    /// Returns their number.
    pub async fn learn_from_answers(&self, outcome: &mut Outcome) -> Result<usize, ModelError> {
        let features = self.pair_features(&outcome.run().sentences).await?;
        let answers = Adaptation::answers(outcome);
        let examples: Vec<_> =
            features.iter().zip(&answers).filter_map(|(features, answer)| features.as_ref().zip(*answer)).collect();
        let settled = &outcome.run().corrections.settled;
        let open = |instance: usize| features[instance].as_ref().filter(|_| !settled.contains_key(&instance));
        let adaptation = Adaptation::fit(&examples, &(0..features.len()).filter_map(open).collect::<Vec<_>>());
        let is_dropped = |&instance: &usize| {
            answers[instance].is_none() && open(instance).is_some_and(|pair| adaptation.drops(pair))
        };
        let unrelated: Vec<usize> = (0..features.len()).filter(is_dropped).collect();
        outcome.set_unrelated(adaptation.to_values(), &unrelated);
        Ok(unrelated.len())
    }
}

impl Adaptation {
    /// Whether a run is on plain text, and has a pair of which the user has said that it holds no relation.
    pub fn is_due(outcome: &Outcome) -> bool {
        let is_plain_text = outcome.run().sentences.iter().any(|sentence| sentence.found.is_some());
        is_plain_text && Self::answers(outcome).contains(&Some(false))
    }

    /// For each instance, whether it is related, if a pin says so.
    fn answers(outcome: &Outcome) -> Vec<Option<bool>> {
        let corrections = &outcome.run().corrections;
        let is_relation = |cluster: &usize| {
            corrections.names.get(cluster).is_none_or(|name| LabelKind::of(name) != LabelKind::NoRelation)
        };
        let answer = |instance| corrections.pins.get(&instance).map(is_relation);
        (0..outcome.run().sentences.len()).map(answer).collect()
    }

    /// Learns from `examples` that each come with whether they are related. The hidden layers of all pairs have much in
    /// common, so they are centred and scaled by those of the `pool`.
    pub fn fit(examples: &[(&PairFeatures, bool)], pool: &[&PairFeatures]) -> Self {
        let all: Vec<&PairFeatures> = pool.iter().copied().chain(examples.iter().map(|&(pair, _)| pair)).collect();
        let width = all.first().map_or(0, |pair| pair.hidden.len());
        let mean = Matrix::from_fn(all.len(), width, |row, column| all[row].hidden[column]).mean().into_values();
        // The hidden layers have length 1, so this is their mean squared distance from their mean.
        let variance = (1.0 - dot(&mean, &mean)).max(f32::EPSILON);

        let mut adaptation = Self { weights: vec![0.0; width], centre: 0.0, bias: 0.0 };
        let step = LEARNING_RATE / examples.len().max(1) as f32;
        for _ in 0..STEPS {
            let mut slopes: Vec<f32> = adaptation.weights.iter().map(|weight| PENALTY * weight).collect();
            let mut bias_slope = PENALTY * adaptation.bias;
            for &(pair, is_related) in examples {
                let error = sigmoid(adaptation.log_odds(pair)) - f32::from(is_related);
                bias_slope += error;
                for ((slope, value), mean) in slopes.iter_mut().zip(&pair.hidden).zip(&mean) {
                    *slope += error * (value - mean) / variance;
                }
            }
            for (weight, slope) in adaptation.weights.iter_mut().zip(slopes) {
                *weight -= step * slope;
            }
            adaptation.bias -= step * bias_slope;
            adaptation.centre = dot(&adaptation.weights, &mean);
        }
        adaptation
    }

    /// The log-odds that a `pair` holds any relation, after this change.
    pub fn log_odds(&self, pair: &PairFeatures) -> f32 {
        OWN_WEIGHT * pair.log_odds.clamp(-MAX_LOG_ODDS, MAX_LOG_ODDS) + self.bias + self.shift(pair)
    }

    /// Whether this change makes a `pair` unrelated.
    pub fn drops(&self, pair: &PairFeatures) -> bool {
        sigmoid(self.log_odds(pair)) < MIN_RELATED && self.shift(pair) <= -MIN_FALL
    }

    /// The adaptation that a run file keeps as these `values`: the centre, the bias, and then the weights.
    pub fn from_values(values: &[f32]) -> Option<Self> {
        let [centre, bias, weights @ ..] = values else { return None };
        Some(Self { weights: weights.to_vec(), centre: *centre, bias: *bias })
    }

    fn to_values(&self) -> Vec<f32> {
        [&[self.centre, self.bias], self.weights.as_slice()].concat()
    }

    fn shift(&self, pair: &PairFeatures) -> f32 {
        dot(&self.weights, &pair.hidden) - self.centre
    }
}

fn dot(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}
