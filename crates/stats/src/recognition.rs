//! Decides whether an instance that looks like a known relation can be said to hold it.
//!
//! A high likeness is not enough, since a new relation can closely resemble a known one, as "born on" does "founded
//! on". Two further tests guard against such look-alikes:
//!
//! 1. The known relation must be *present* in the pool. The instances that look like it, its *supporters*, must have
//!    the same mean as it. The mean of a look-alike misses it by a little.
//! 2. The instance's own *evidence* must be strong.
//!
//! The constants were chosen on FewRel's known relations, with a quarter of them held out at a time, and on the demo
//! corpus.

use crate::{
    Bounds, Matrix, Whitening,
    likeness::{MIN_INNER_COSINE, Resemblance, directions, resemblances},
    matrix::squared_norm,
};

/// A supporter of a known relation has a likeness to it above this.
const SUPPORTER_LIKENESS: f32 = 0.65;
/// A supporter's cosine with the relation's mean exceeds its cosine with any other mean by more than this.
const SUPPORTER_LEAD: f32 = 0.05;
/// A relation with fewer supporters is not present.
const LEAST_SUPPORTERS: usize = 5;
/// The least cosine between the supporters' mean and the relation's, once the noise of both is allowed for.
const LEAST_COSINE: f32 = 0.97;
/// The largest offset that is allowed. The offset is the share of the supporters' variation about the relation's mean
/// that they all have in common.
const LARGEST_OFFSET: f32 = 0.005;
/// A mean of n instances is noisy, so the allowed offset grows by this over n for each of the two means.
const OFFSET_ALLOWANCE: f32 = 0.35;
/// An encoder that has trained on many instances draws look-alikes nearer to its relations. So the allowed offset
/// shrinks once a relation has more known instances than this.
const MANY_KNOWN: f32 = 100.0;
/// The share of the allowed offset that is left for a relation with very many known instances.
const STRICTEST: f32 = 0.4;
/// The share that is left if the means are of a sample of what the encoder has trained on. It is smaller still, since
/// the noise of such a mean widens the allowed offset without making look-alikes any less near.
const LEFT_FOR_A_SAMPLE: f32 = 0.2;

/// The weight in an instance's [`evidence`] of its log odds against the second-nearest relation. Its likeness has the
/// weight 1.
const LEAD_WEIGHT: f32 = 0.085;
/// The weight of its closeness: its cosine with the known mean, divided by its mean cosine with its neighbours.
const CLOSENESS_WEIGHT: f32 = 0.15;
/// The weight of [`Bounds::new`], which is subtracted.
const BOUND_WEIGHT: f32 = 0.7;
/// The cap on closeness. In a small pool an instance has no near neighbours, which would inflate it.
const MAX_CLOSENESS: f32 = 2.0;
/// The least evidence of a known instance. Of the instances that reach it, nine in ten hold the relation.
const LEAST_EVIDENCE: f32 = 0.81;

/// How an instance compares with the known relations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recognition {
    /// The nearest known relation.
    pub class: usize,
    /// An estimate of the cosine between the mean of the instance's own relation and that one's.
    /// It is near 1 if the two are the same relation.
    pub likeness: f32,
    /// Whether the instance can be said to hold that relation.
    pub is_known: bool,
}

impl Whitening {
    /// Compares each of the `vectors` with the known relations. The `company` is a sample of the pool, in which each
    /// vector finds its neighbours. The result for one vector does not depend on the other `vectors`.
    ///
    /// `means_are_of_a_sample` says that the encoder has trained on far more instances than the means were taken from.
    pub fn recognise(
        &self,
        vectors: &Matrix,
        company: &Matrix,
        bounds: &Bounds,
        means_are_of_a_sample: bool,
    ) -> Vec<Recognition> {
        let [points, company, means] = [vectors, company, &self.class_means].map(|rows| rows.matmul(&self.map));
        let present = present_relations(&company, &means, &bounds.mean_noise, means_are_of_a_sample);
        let distances = points.squared_distances(&means);
        let recognise = |(found, distances): (Resemblance, &[f32])| {
            let Resemblance { class, likeness, .. } = found;
            let is_known =
                present[class] && likeness >= bounds.known && evidence(&found, distances, bounds) >= LEAST_EVIDENCE;
            Recognition { class, likeness, is_known }
        };
        resemblances(&points, &company, &means).into_iter().zip(distances.iter()).map(recognise).collect()
    }
}

/// The strength of the evidence that one instance holds its nearest relation, given its squared `distances` to the
/// known means.
fn evidence(found: &Resemblance, distances: &[f32], bounds: &Bounds) -> f32 {
    // In the whitened space this is the logarithm of the odds between that relation and the next likeliest.
    let rivals = distances.iter().enumerate().filter(|&(class, _)| class != found.class);
    let next_distance = rivals.map(|(_, &distance)| distance).fold(f32::MAX, f32::min);
    let lead = (next_distance - distances[found.class]).max(0.0) / 2.0;
    // An instance of a look-alike lies nearer to others of its own kind than to the known mean.
    let closeness = (found.cosine / found.neighbour_cosine.max(f32::EPSILON)).min(MAX_CLOSENESS);
    // Under an encoder that gives all instances a high likeness, an instance needs more.
    found.likeness + LEAD_WEIGHT * lead.ln_1p() + CLOSENESS_WEIGHT * closeness - BOUND_WEIGHT * bounds.new
}

/// For each of the known `means`, whether the `company` holds its relation.
fn present_relations(company: &Matrix, means: &Matrix, mean_noise: &[f32], is_strict: bool) -> Vec<bool> {
    let mut supporters = vec![Vec::new(); means.rows()];
    for (member, found) in resemblances(company, company, means).into_iter().enumerate() {
        if found.likeness > SUPPORTER_LIKENESS && found.cosine - found.rival_cosine > SUPPORTER_LEAD {
            supporters[found.class].push(member);
        }
    }

    let members = directions(company, means);
    let mean_directions = directions(means, means);
    let is_present = |(class, supporters): (usize, &Vec<usize>)| {
        let noise = mean_noise.get(class).copied().unwrap_or(0.0);
        supporters.len() >= LEAST_SUPPORTERS
            && share_the_mean(&members.select(supporters), &mean_directions.select(&[class]), noise, is_strict)
    };
    supporters.iter().enumerate().map(is_present).collect()
}

/// Whether the unit vectors of the `supporters` have their true mean in the direction of a known `mean`.
/// `noise` is the share of that mean's squared length which comes from sampling. If the test `is_strict`, the
/// allowed offset is [`LEFT_FOR_A_SAMPLE`].
fn share_the_mean(supporters: &Matrix, mean: &Matrix, noise: f32, is_strict: bool) -> bool {
    let count = supporters.rows() as f32;
    let average = supporters.mean();
    // The mean cosine between two different supporters is the squared length of their true mean.
    let inner_cosine = ((count * squared_norm(average.values()) - 1.0) / (count - 1.0)).clamp(MIN_INNER_COSINE, 0.99);
    // This much of that squared length lies along the known mean.
    let along = (average.matmul_nt(mean).values()[0].powi(2) / (1.0 - noise)).min(inner_cosine);

    // Training can stretch a relation's direction until its look-alikes have a high cosine with it too.
    // What they share across that direction still gives them away.
    let offset = (inner_cosine - along) / (1.0 - along);
    let one_over_known_count = noise * inner_cosine / (1.0 - inner_cosine);
    let allowed = LARGEST_OFFSET + OFFSET_ALLOWANCE * (1.0 / count + one_over_known_count);
    let scarcity = (MANY_KNOWN * one_over_known_count).min(1.0);
    let leniency = if is_strict { LEFT_FOR_A_SAMPLE } else { STRICTEST + (1.0 - STRICTEST) * scarcity };
    (along / inner_cosine).sqrt() >= LEAST_COSINE && offset <= leniency * allowed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    const WIDTH: usize = 200;

    /// Noisy instances around a mean that has these first coordinates.
    fn around(mean: &[f32], count: usize, rng: &mut Rng) -> Matrix {
        Matrix::from_fn(count, WIDTH, |_, axis| rng.uniform(0.15) + mean.get(axis).unwrap_or(&0.0))
    }

    #[test]
    fn a_look_alike_passes_the_bound_and_is_still_not_known() {
        let rng = &mut Rng::new(0, "test");
        let means: [&[f32]; 4] = [&[1.0], &[-1.0], &[0.0, 1.0], &[0.0, -1.0]];
        let known = means.iter().fold(Matrix::zeros(0, WIDTH), |all, mean| all.vstack(&around(mean, 60, rng)));
        let labels: Vec<_> = (0..240).map(|row| row / 60).collect();
        let whitening = Whitening::fit(&known, &labels, 4).unwrap();
        let bounds = Bounds::fit(&known, &labels, 4).unwrap();

        // The second relation is in the pool. The first is not, but one at 25° to it is.
        let pool = around(&[-1.0], 50, rng).vstack(&around(&[0.9, 0.0, 0.42], 50, rng));
        let found = whitening.recognise(&pool, &pool, &bounds, false);
        let (same, look_alike) = found.split_at(50);
        assert!(same.iter().filter(|one| one.class == 1 && one.is_known).count() >= 45);
        assert!(look_alike.iter().filter(|one| one.class == 0 && one.likeness >= bounds.known).count() >= 45);
        assert!(look_alike.iter().all(|one| !one.is_known));
        assert_eq!(whitening.recognise(&pool.select(&[7]), &pool, &bounds, false), [found[7]]);
    }
}
