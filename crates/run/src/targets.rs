//! The pool's training targets, p of eq. 3. They are worked out here, without Burn, so that the playground's page can
//! show the very numbers that training uses.

use relscope_config::{LossSettings, Settings};
use relscope_stats::{Matrix, soft};
use serde::{Deserialize, Serialize};

/// All that the pool's targets follow from. Rows and lists are in the order of the pool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Nearness {
    /// The squared distance to each centre, `[pool, k]`.
    pub distances: Matrix,
    /// For each member, the members that its target is averaged over. It is empty if targets are not averaged.
    pub neighbours: Vec<Vec<usize>>,
    /// Each pinned member with its centre.
    pub pinned: Vec<[usize; 2]>,
}

impl Nearness {
    /// The targets, `[pool, k]`: the soft labels of eq. 2, [adjusted](Self::adjust) as the `settings` ask.
    pub fn targets(&self, settings: &Settings) -> Matrix {
        self.adjust(soft::at_distances(self.distances.clone(), settings.capl.alpha as f32), &settings.loss)
    }

    /// Hardens the pool's soft `labels`, or smooths and sharpens them, as the `settings` ask. A pinned member's label
    /// then goes wholly to its centre.
    pub fn adjust(&self, mut labels: Matrix, settings: &LossSettings) -> Matrix {
        if settings.hard_labels {
            labels = soft::harden(&labels);
        } else {
            if !self.neighbours.is_empty() {
                labels = soft::smooth(&labels, &self.neighbours);
            }
            if settings.sharpen {
                labels = soft::sharpen(&labels);
            }
        }
        for &[member, centre] in &self.pinned {
            labels.row_mut(member).fill(0.0);
            labels.row_mut(member)[centre] = 1.0;
        }
        labels
    }
}
