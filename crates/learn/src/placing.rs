//! Applies trained weights to sentences: a run's own at its end, and new ones later.

use relscope_corpus::NO_RELATION;
use relscope_model::{Encoder, Top};
use relscope_run::{Mark, Status};
use relscope_stats::{Bounds, Matrix};

use crate::{LearnError, Network, Weights, network::CLASSIFIER};

impl Weights {
    /// Their block, on top of `encoder`, which must be the one that it was trained on.
    pub fn block(&self, encoder: &Encoder) -> Result<Top, LearnError> {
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
        let (whitening, company) = (self.whitening.as_ref().filter(|_| self.bounds.is_some()), self.company.as_ref());
        let nearest = whitening.map(|whitening| whitening.nearest(vectors, company.unwrap_or(vectors)));
        let mark = |(row, unrelated): (usize, bool)| {
            let nearest = nearest.as_ref().map(|nearest| nearest[row]);
            Mark {
                status: status(nearest.map(|(_, likeness)| likeness).zip(self.bounds), unrelated),
                nearest: nearest.map(|(class, likeness)| (self.about.whitening_classes[class].clone(), likeness)),
            }
        };
        self.unrelated(vectors).into_iter().enumerate().map(mark).collect()
    }

    /// For each vector, whether the classifier's answer is that there is no relation. Such
    /// instances have no mean that they could be near to.
    fn unrelated(&self, vectors: &Matrix) -> Vec<bool> {
        let [weight, bias] = ["weight", "bias"].map(|part| self.parameters.get(&format!("{CLASSIFIER}.{part}")));
        let class = self.about.classes.iter().position(|class| class == NO_RELATION);
        let (Some(class), Some(weight), Some(bias)) = (class, weight, bias) else { return vec![false; vectors.rows()] };
        let mut scores = vectors.row_products(weight);
        for row in scores.iter_mut() {
            row.iter_mut().zip(bias.values()).for_each(|(score, bias)| *score += bias);
        }
        scores.largest_in_rows().into_iter().map(|best| best == class).collect()
    }
}

fn status(likeness: Option<(f32, Bounds)>, unrelated: bool) -> Status {
    match (likeness, unrelated) {
        (Some((likeness, bounds)), false) if likeness >= bounds.known => Status::Known,
        (Some((likeness, bounds)), true) if likeness >= bounds.known => Status::Unsure,
        (Some((likeness, bounds)), false) if likeness > bounds.new => Status::Unsure,
        (_, false) => Status::New,
        (_, true) => Status::NoRelation,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bounds_and_the_classifier_decide_together() {
        let all = |unrelated| [0.2, 0.4, 0.6].map(|at| status(Some((at, Bounds { new: 0.3, known: 0.5 })), unrelated));
        assert_eq!(all(false), [Status::New, Status::Unsure, Status::Known]);
        assert_eq!(all(true), [Status::NoRelation, Status::NoRelation, Status::Unsure]);
        assert_eq!(status(None, false), Status::New);
    }
}
