//! Scores of a clustering against gold labels, and the area under a ROC curve.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// How well a clustering matches gold labels. Each score is 1 for a perfect match.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// The mean share of an instance's cluster that has its label.
    pub b3_precision: f64,
    /// The mean share of an instance's label that is in its cluster.
    pub b3_recall: f64,
    /// The harmonic mean of B³ precision and B³ recall.
    pub b3_f1: f64,
    /// How far each cluster holds only one label.
    pub homogeneity: f64,
    /// How far each label lies in only one cluster.
    pub completeness: f64,
    /// The harmonic mean of homogeneity and completeness.
    pub v_measure: f64,
    /// The adjusted Rand index: 0 at chance, and negative below it.
    pub ari: f64,
    /// The mean of B³ F1, V-measure and ARI.
    pub average: f64,
}

impl Scores {
    /// Scores `(label, cluster)` pairs. Returns `None` if there are none.
    pub fn of<L: Ord + Clone, C: Ord + Clone>(pairs: impl IntoIterator<Item = (L, C)>) -> Option<Self> {
        let mut cells = BTreeMap::<(L, C), f64>::new();
        let mut labels = BTreeMap::<L, f64>::new();
        let mut clusters = BTreeMap::<C, f64>::new();
        for (label, cluster) in pairs {
            *labels.entry(label.clone()).or_default() += 1.0;
            *clusters.entry(cluster.clone()).or_default() += 1.0;
            *cells.entry((label, cluster)).or_default() += 1.0;
        }
        if cells.is_empty() {
            return None;
        }
        let n: f64 = cells.values().sum();

        let mut b3_precision = 0.0;
        let mut b3_recall = 0.0;
        let mut mutual_information = 0.0;
        for ((label, cluster), count) in &cells {
            b3_precision += count * count / clusters[cluster];
            b3_recall += count * count / labels[label];
            mutual_information += count / n * (count * n / (labels[label] * clusters[cluster])).ln();
        }
        b3_precision /= n;
        b3_recall /= n;
        let explained = |entropy: f64| if entropy > 0.0 { (mutual_information / entropy).clamp(0.0, 1.0) } else { 1.0 };
        let homogeneity = explained(entropy(labels.values(), n));
        let completeness = explained(entropy(clusters.values(), n));

        let both = pairs_within(cells.values());
        let by_label = pairs_within(labels.values());
        let by_cluster = pairs_within(clusters.values());
        let ari = if both == by_label && both == by_cluster {
            1.0
        } else {
            let by_chance = by_label * by_cluster / (n * (n - 1.0) / 2.0);
            (both - by_chance) / ((by_label + by_cluster) / 2.0 - by_chance)
        };

        let b3_f1 = harmonic_mean(b3_precision, b3_recall);
        let v_measure = harmonic_mean(homogeneity, completeness);
        let average = (b3_f1 + v_measure + ari) / 3.0;
        Some(Self { b3_precision, b3_recall, b3_f1, homogeneity, completeness, v_measure, ari, average })
    }

    /// The name that each score has in files.
    pub const KEYS: [&str; 8] =
        ["b3_precision", "b3_recall", "b3_f1", "homogeneity", "completeness", "v_measure", "ari", "average"];

    /// Each score beside its [key](Self::KEYS).
    pub fn named(&self) -> [(&'static str, f64); 8] {
        let Self { b3_precision, b3_recall, b3_f1, homogeneity, completeness, v_measure, ari, average } = *self;
        let scores = [b3_precision, b3_recall, b3_f1, homogeneity, completeness, v_measure, ari, average];
        std::array::from_fn(|index| (Self::KEYS[index], scores[index]))
    }
}

/// The chance that a positive case scores above a negative one, with ties counted as half: the area
/// under the ROC curve. `None` unless there are both.
pub fn auroc(cases: impl IntoIterator<Item = (f32, bool)>) -> Option<f64> {
    let mut cases: Vec<(f32, bool)> = cases.into_iter().collect();
    cases.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut positives = 0.0;
    let mut negatives = 0.0;
    let mut wins = 0.0;
    for tied in cases.chunk_by(|a, b| a.0 == b.0) {
        let tied_positives = tied.iter().filter(|(_, positive)| *positive).count() as f64;
        let tied_negatives = tied.len() as f64 - tied_positives;
        wins += tied_positives * (negatives + tied_negatives / 2.0);
        positives += tied_positives;
        negatives += tied_negatives;
    }
    (positives * negatives > 0.0).then(|| wins / (positives * negatives))
}

fn entropy<'a>(sizes: impl Iterator<Item = &'a f64>, n: f64) -> f64 {
    sizes.map(|size| size / n * (n / size).ln()).sum()
}

/// The number of pairs of items that share a group, given the sizes of the groups.
fn pairs_within<'a>(sizes: impl Iterator<Item = &'a f64>) -> f64 {
    sizes.map(|size| size * (size - 1.0) / 2.0).sum()
}

fn harmonic_mean(a: f64, b: f64) -> f64 {
    if a + b > 0.0 { 2.0 * a * b / (a + b) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::auroc;

    #[test]
    fn auroc_counts_ties_as_half() {
        assert_eq!(auroc([(0.4, true), (0.1, false), (0.4, false), (0.8, true)]), Some(3.5 / 4.0));
        assert_eq!(auroc([(0.4, true)]), None);
    }
}
