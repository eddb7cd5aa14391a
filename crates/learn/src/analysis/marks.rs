//! Tells instances of the known relations from new ones, by their relation vectors.

use relscope_corpus::NO_RELATION;
use relscope_run::{Mark, Status};
use relscope_stats::{Bounds, Matrix, Recognition};

use crate::{Weights, capl_model::CLASSIFIER};

impl Weights {
    /// Whether each of these relation `vectors` looks known or new. Without
    /// [bounds](Self::bounds) none looks known.
    pub fn marks(&self, vectors: &Matrix) -> Vec<Mark> {
        let unrelated = self.unrelated(vectors);
        let mut marks = Vec::new();
        if let (Some(whitening), Some(bounds)) = (&self.whitening, &self.bounds) {
            let company = self.company.as_ref().unwrap_or(vectors);
            // Only a pre-training on several sets fits the probe, and it takes its means from a sample.
            let recognitions = whitening.recognise(vectors, company, bounds, self.randomness.is_some());
            for (found, unrelated) in recognitions.into_iter().zip(unrelated) {
                let nearest = (self.about.whitening_classes[found.class].clone(), found.likeness);
                marks.push(Mark { status: status(found, bounds, unrelated), nearest: Some(nearest) });
            }
        } else {
            for unrelated in unrelated {
                marks.push(Mark { status: if unrelated { Status::NoRelation } else { Status::New }, nearest: None });
            }
        }
        marks
    }

    /// For each vector, whether the classifier's answer is that there is no relation. Such
    /// instances have no mean that they could be near to.
    fn unrelated(&self, vectors: &Matrix) -> Vec<bool> {
        let [weight, bias] = ["weight", "bias"].map(|part| self.parameters.get(&format!("{CLASSIFIER}.{part}")));
        let class = self.about.classes.iter().position(|class| class == NO_RELATION);
        let (Some(class), Some(weight), Some(bias)) = (class, weight, bias) else { return vec![false; vectors.rows()] };
        let mut scores = vectors.matmul_nt(weight);
        for row in scores.iter_mut() {
            for (score, bias) in row.iter_mut().zip(bias.values()) {
                *score += bias;
            }
        }
        scores.argmax_rows().into_iter().map(|best| best == class).collect()
    }
}

/// An instance's status, from its nearest known relation. `unrelated` says whether the classifier finds no relation in the instance.
fn status(found: Recognition, bounds: &Bounds, unrelated: bool) -> Status {
    if unrelated {
        if found.likeness >= bounds.known { Status::Unsure } else { Status::NoRelation }
    } else if found.is_known {
        Status::Known
    } else if found.likeness > bounds.new {
        Status::Unsure
    } else {
        Status::New
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_recognition_the_bounds_and_the_classifier_decide_together() {
        let bounds = Bounds { new: 0.3, known: 0.5, mean_noise: Vec::new() };
        let cases = [(0.2, false), (0.4, false), (0.6, false), (0.6, true)].map(|(likeness, is_known)| Recognition {
            class: 0,
            likeness,
            is_known,
        });
        let all = |unrelated| cases.map(|found| status(found, &bounds, unrelated));
        assert_eq!(all(false), [Status::New, Status::Unsure, Status::Unsure, Status::Known]);
        assert_eq!(all(true), [Status::NoRelation, Status::NoRelation, Status::Unsure, Status::Unsure]);
    }
}
