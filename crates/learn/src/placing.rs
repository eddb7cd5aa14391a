//! Applies trained weights to sentences: a run's own at its end, and new ones later.

use relscope_corpus::NO_RELATION;
use relscope_model::{Encoder, TrainableLayers};
use relscope_run::{Mark, Status};
use relscope_stats::{Bounds, Matrix, Recognition};

use crate::{LearnError, Network, Weights, network::CLASSIFIER};

impl Weights {
    /// Their block, on top of `encoder`, which must be the one that it was trained on.
    pub fn block(&self, encoder: &Encoder) -> Result<TrainableLayers, LearnError> {
        Ok(self.network(encoder)?.block)
    }

    pub(crate) fn network(&self, encoder: &Encoder) -> Result<Network, LearnError> {
        if !self.about.fits(encoder) {
            return Err(LearnError::ForeignStart { encoder: self.about.encoder.clone(), layer: self.about.layer });
        }
        Ok(Network::load(&self.parameters, self.about.classes.len(), encoder)?)
    }

    /// The block's relation `vectors` in the space of the centres.
    pub fn points(&self, vectors: &Matrix) -> Matrix {
        crate::pseudo_label::place(&self.projection, vectors.clone())
    }

    /// Whether each of the block's relation `vectors` looks known or new. Without
    /// [bounds](Self::bounds) none looks known.
    pub fn marks(&self, vectors: &Matrix) -> Vec<Mark> {
        let unrelated = self.unrelated(vectors);
        let (Some(whitening), Some(bounds)) = (&self.whitening, &self.bounds) else {
            let mark =
                |unrelated| Mark { status: if unrelated { Status::NoRelation } else { Status::New }, nearest: None };
            return unrelated.into_iter().map(mark).collect();
        };
        let mark = |(found, unrelated): (Recognition, bool)| Mark {
            status: status(found, bounds, unrelated),
            nearest: Some((self.about.whitening_classes[found.class].clone(), found.likeness)),
        };
        let company = self.company.as_ref().unwrap_or(vectors);
        whitening.recognise(vectors, company, bounds).into_iter().zip(unrelated).map(mark).collect()
    }

    /// For each vector, whether the classifier's answer is that there is no relation. Such
    /// instances have no mean that they could be near to.
    fn unrelated(&self, vectors: &Matrix) -> Vec<bool> {
        let [weight, bias] = ["weight", "bias"].map(|part| self.parameters.get(&format!("{CLASSIFIER}.{part}")));
        let class = self.about.classes.iter().position(|class| class == NO_RELATION);
        let (Some(class), Some(weight), Some(bias)) = (class, weight, bias) else { return vec![false; vectors.rows()] };
        let mut scores = vectors.matmul_nt(weight);
        for row in scores.iter_mut() {
            row.iter_mut().zip(bias.values()).for_each(|(score, bias)| *score += bias);
        }
        scores.argmax_rows().into_iter().map(|best| best == class).collect()
    }
}

/// `unrelated` says whether the classifier finds no relation in the instance.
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
