//! One sentence's way through equations 2 to 6, from the run's own distances.

use relscope_stats::{Matrix, soft};

use super::{frame::Frame, timeline::RunData};

/// The numbers of one sentence at one step.
pub struct LossBreakdown {
    /// The α that the soft labels were worked out with.
    pub alpha: f64,
    /// The indices of the centres, the nearest first.
    pub order: Vec<usize>,
    /// The squared distance to each centre.
    pub distances: Vec<f32>,
    /// The soft label of eq. 2.
    pub soft: Vec<f32>,
    /// The sentence's part in the next epoch's loss. The steps before the soft labels have none.
    pub training: Option<ConsistencyTerms>,
}

/// One sentence's terms of the consistency loss.
pub struct ConsistencyTerms {
    /// The target p, and the soft labels q and q′ of the two dropout views.
    pub labels: [Vec<f32>; 3],
    /// KL[p‖q], KL[p‖q′] and KL[q‖q′].
    pub terms: [f32; 3],
    /// How many sentences p is averaged over.
    pub neighbours: usize,
    /// Whether p comes from the visitor's pin.
    pub pinned: bool,
    /// The epoch that trains on these terms, from 1.
    pub epoch: usize,
    /// The ramp's weight ω in that epoch.
    pub ramp: f64,
}

impl LossBreakdown {
    /// Works a sentence through, with `alpha` in place of the run's own if it is given.
    /// Returns `None` if the frame has no trace, or the sentence is held out.
    pub fn of(data: &RunData, frame: &Frame, sentence: usize, alpha: Option<f64>) -> Option<Self> {
        let trace = frame.trace.as_ref()?;
        let row = data.pool.binary_search(&sentence).ok()?;
        let alpha = alpha.unwrap_or(data.header.settings.capl.alpha);
        let settings = data.header.settings.with(|settings| settings.capl.alpha = alpha).ok()?;
        let soft_label = |distances: &Matrix| soft::at_distances(distances.select(&[row]), alpha as f32).into_values();
        let training = trace.views.as_ref().map(|[first, second]| {
            let p = trace.nearness.targets(&settings).row(row).to_vec();
            let q = soft_label(first);
            let q2 = soft_label(second);
            let epoch = frame.labelling.epoch.saturating_add(1);
            ConsistencyTerms {
                terms: [soft::divergence(&p, &q), soft::divergence(&p, &q2), soft::divergence(&q, &q2)],
                labels: [p, q, q2],
                neighbours: trace.nearness.neighbours.get(row).map_or(1, Vec::len),
                pinned: trace.nearness.pinned.iter().any(|&[pinned, _]| pinned == row),
                epoch,
                ramp: soft::ramp(epoch, settings.capl.ramp_epochs, settings.capl.lambda),
            }
        });
        let distances = trace.nearness.distances.row(row).to_vec();
        let mut order: Vec<usize> = (0..distances.len()).collect();
        order.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        Some(Self { alpha, order, distances, soft: soft_label(&trace.nearness.distances), training })
    }

    /// The probability of the likeliest cluster, less that of the next.
    pub fn margin(&self) -> f32 {
        self.soft[self.order[0]] - self.order.get(1).map_or(0.0, |&second| self.soft[second])
    }
}
