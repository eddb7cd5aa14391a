//! How well predicted labels match gold ones.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// A classifier's scores on one test set, each from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LabelScores {
    /// The plain mean of the scored labels' F1.
    pub macro_f1: f64,
    /// F1 over all instances of the scored labels together.
    pub micro_f1: f64,
    /// The share of all instances that are right.
    pub accuracy: f64,
    /// Each label that is gold or predicted at least once, sorted.
    pub labels: Vec<LabelScore>,
    /// The confusion matrix, in the order of `labels`. Rows are gold labels, and columns are predictions.
    pub confusion: Vec<Vec<usize>>,
}

/// One label's scores. A score that is undefined is 0, as in scikit-learn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LabelScore {
    /// Its name.
    pub label: String,
    /// The share of its predictions that are right.
    pub precision: f64,
    /// The share of its gold instances that were found.
    pub recall: f64,
    /// The harmonic mean of precision and recall.
    pub f1: f64,
    /// How many gold instances it has.
    pub support: usize,
}

impl LabelScores {
    /// Scores `[gold, predicted]` pairs. The label `unscored` is left out of both F1 means: predicting it rightly earns
    /// nothing, while predicting it in place of another label still costs that label recall.
    pub fn of(pairs: &[[&str; 2]], unscored: &str) -> Self {
        let names: BTreeSet<&str> = pairs.iter().flatten().copied().collect();
        let names: Vec<&str> = names.into_iter().collect();
        let mut confusion = vec![vec![0; names.len()]; names.len()];
        for pair in pairs {
            let [gold, predicted] = pair.map(|name| names.partition_point(|&other| other < name));
            confusion[gold][predicted] += 1;
        }
        let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        let mut labels = Vec::new();
        let mut right = 0;
        let mut scored_right = 0;
        let mut scored_gold_and_predicted = 0;
        for (index, &name) in names.iter().enumerate() {
            let hits = confusion[index][index];
            let support = confusion[index].iter().sum();
            let predicted = confusion.iter().map(|row| row[index]).sum();
            let precision = share(hits, predicted);
            let recall = share(hits, support);
            let f1 = share(2 * hits, support + predicted);
            labels.push(LabelScore { label: name.into(), precision, recall, f1, support });
            right += hits;
            if name != unscored {
                scored_right += hits;
                scored_gold_and_predicted += support + predicted;
            }
        }
        let scored: Vec<_> = labels.iter().filter(|score| score.label != unscored).map(|score| score.f1).collect();
        Self {
            macro_f1: scored.iter().fold(0.0, |sum, f1| sum + f1) / scored.len().max(1) as f64,
            micro_f1: share(2 * scored_right, scored_gold_and_predicted),
            accuracy: share(right, pairs.len()),
            labels,
            confusion,
        }
    }

    /// The `[gold, predicted]` pairs that the confusion matrix counts.
    pub fn pairs(&self) -> impl Iterator<Item = [&str; 2]> {
        self.labels.iter().zip(&self.confusion).flat_map(|(gold, counts)| {
            let cells = self.labels.iter().zip(counts);
            cells.flat_map(|(predicted, &count)| {
                std::iter::repeat_n([gold.label.as_str(), predicted.label.as_str()], count)
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_that_is_only_predicted_counts_as_zero_and_the_unscored_one_not_at_all() {
        let pairs = [["a", "a"], ["a", "a"], ["a", "none"], ["b", "b"], ["b", "c"], ["none", "b"], ["none", "none"]];
        let scores = LabelScores::of(&pairs, "none");
        assert_eq!(scores.confusion, [[2, 0, 0, 1], [0, 1, 1, 0], [0; 4], [0, 1, 0, 1]]);
        assert_eq!((scores.labels[0].precision, scores.labels[0].recall), (1.0, 2.0 / 3.0));
        assert_eq!([scores.macro_f1, scores.micro_f1, scores.accuracy], [(0.8 + 0.5) / 3.0, 0.6, 4.0 / 7.0]);
        assert_eq!(LabelScores::of(&pairs, "").micro_f1, 4.0 / 7.0);
        assert_eq!(LabelScores::of(&scores.pairs().collect::<Vec<_>>(), "none"), scores);
        assert_eq!(LabelScores::of(&[], "").macro_f1, 0.0);
    }
}
