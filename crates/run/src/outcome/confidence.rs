//! The chance that an instance holds its cluster's main relation, and whether it fits any cluster at all.
//!
//! Eq. 2 only compares an instance's distances, so it is near 1 even in a cluster that mixes relations. The confidence
//! is a logistic regression that also knows how well the cluster and the whole pool hold together.
//! `bench/quality/confidence.py` fits its weights on the development sets.

use relscope_stats::Matrix;

use super::Outcome;
use crate::Structure;

/// The log-odds of an instance for which every feature is 0.
const BIAS: f32 = -1.32;
/// The weight of an instance's margin: 1 less the ratio of its squared distances to its own centre and to the next.
const MARGIN_WEIGHT: f32 = 1.86;
/// The further weight of the margin in a pool whose groups lie well apart.
const CLEAR_MARGIN_WEIGHT: f32 = 1.41;
/// That further weight sets in as the pool's silhouette rises from the first of these to the second.
const CLARITY: [f32; 2] = [0.2, 0.35];
/// The weight of its cluster's stability.
const STABILITY_WEIGHT: f32 = 0.86;
/// An instance fits nowhere if it lies less than this share of the way from the middle of the pool to its centre.
const OUTLIER_REACH: f32 = 0.5;

/// How far an instance's cluster can be relied on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Certainty {
    /// The chance that the instance holds its cluster's main relation.
    pub confidence: f32,
    /// Whether it is far from every centre.
    pub is_outlier: bool,
}

impl Outcome {
    /// The [certainty](Self::certainties) of each of the run's own instances. A pinned one is certain, and a
    /// settled one has its statement's confidence.
    pub fn own_certainties(&self) -> Option<Vec<Certainty>> {
        let mut certainties = self.certainties(&self.geometry.points)?;
        for &instance in self.run.corrections.settled.keys() {
            let confidence =
                self.run.sentences[instance].found.as_ref().map_or(0.0, |found| found.statement.confidence);
            certainties[instance] = Certainty { confidence, is_outlier: false };
        }
        for &instance in self.run.corrections.pins.keys() {
            certainties[instance] = Certainty { confidence: 1.0, is_outlier: false };
        }
        Some(certainties)
    }

    /// The mean confidence and the number of outliers, as full sentences.
    pub fn certainty_in_words(&self) -> Option<String> {
        let all = self.own_certainties().filter(|_| self.findings().structure() != Some(Structure::None))?;
        let mean = all.iter().map(|certainty| certainty.confidence).sum::<f32>() / all.len() as f32;
        let outliers = all.iter().filter(|certainty| certainty.is_outlier).count();
        Some(format!(
            "About {:.0}% of the instances should hold their cluster's main relation. Outliers, which fit no cluster: {outliers}.",
            100.0 * mean
        ))
    }

    /// The certainty of each of the `points`, which are in the space of the centres, as if none were pinned.
    ///
    /// It is `None` for a run without a verdict on its structure, and for one that did not cluster in the whitened
    /// space, since the regression only holds there.
    pub fn certainties(&self, points: &Matrix) -> Option<Vec<Certainty>> {
        let findings = self.findings();
        let assessment = findings.assessment.filter(|_| self.run.header.settings.clustering.whiten)?;
        let corrections = &self.run.corrections;
        let centres = &self.geometry.centres;
        let open: Vec<usize> = (0..centres.rows()).filter(|&centre| !corrections.is_closed(centre)).collect();

        let clarity = ((assessment.silhouette - CLARITY[0]) / (CLARITY[1] - CLARITY[0])).clamp(0.0, 1.0);

        let mut certainties = Vec::new();
        for (point, distances) in points.iter().zip(points.squared_distances(centres).iter()) {
            let by_distance = |one: &usize, other: &usize| distances[*one].total_cmp(&distances[*other]);
            let own = open.iter().copied().min_by(by_distance)?;
            let cluster = corrections.owner(own);
            let rival = open.iter().copied().filter(|&centre| corrections.owner(centre) != cluster).min_by(by_distance);

            let margin = rival.map_or(0.0, |rival| 1.0 - distances[own] / distances[rival].max(f32::MIN_POSITIVE));
            let log_odds = BIAS
                + (MARGIN_WEIGHT + CLEAR_MARGIN_WEIGHT * clarity) * margin
                + STABILITY_WEIGHT * findings.clusters[cluster].stability;
            // A pool without structure has no relation that an instance could hold.
            let confidence =
                if assessment.structure == Structure::None { 0.0 } else { 1.0 / (1.0 + (-log_odds).exp()) };
            // The middle of the pool is the origin. A single centre lies there too, so it has no outliers.
            let centre = centres.row(own);
            let is_outlier = open.len() > 1 && dot(point, centre) < OUTLIER_REACH * dot(centre, centre);
            certainties.push(Certainty { confidence, is_outlier });
        }
        Some(certainties)
    }
}

fn dot(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}
