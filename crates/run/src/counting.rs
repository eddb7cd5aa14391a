//! The estimate of K, and the calibration of its penalty on relations whose number is known.

use relscope_config::Settings;
use relscope_stats::{
    Matrix, Projection, Rng, Whitening,
    count::{Curve, Penalty},
};
use serde::Serialize;

/// How many trial pools are drawn from each set of held-out relations.
const POOLS: usize = 24;
/// A trial pool takes from this many instances of each relation up to [`CountingTrial::MAX_INSTANCES`].
const MIN_INSTANCES: usize = 40;
/// The penalties that are tried, from 0 to 0.25, in steps of one over `PENALTY_STEPS`.
const PENALTIES: std::ops::RangeInclusive<i32> = 0..=50;
const PENALTY_STEPS: f64 = 200.0;

/// Vectors that also read the blanked sentence have a flatter curve, which the whole of ln k would tip towards two.
const BLANKED_GROWTH: f64 = 0.4;

/// The penalty that these `settings` put on the curve.
pub fn penalty(settings: &Settings) -> Penalty {
    let growth = if settings.model.reads_blanked() { BLANKED_GROWTH } else { 1.0 };
    Penalty { weight: settings.cluster_penalty, growth }
}

/// The silhouette curve that K is estimated from. It is measured in the whitened space, whichever space the recipe
/// clusters in.
pub fn curve(vectors: &Matrix, whitening: Option<&Whitening>, settings: &Settings, rng: &mut Rng) -> Curve {
    let projection = Projection::fit(vectors, whitening, settings.clustering.components, rng).onto_sphere(1.0);
    Curve::of(&projection.apply(vectors), rng)
}

/// A pool whose number of relations is known.
#[derive(Clone, Debug)]
pub struct CountingTrial {
    relations: usize,
    curve: Curve,
    /// The [`Penalty::growth`] that suits its vectors.
    growth: f64,
}

impl CountingTrial {
    /// The most instances of a relation that [`Self::draw`] has a use for.
    pub const MAX_INSTANCES: usize = 150;

    /// Draws pools of different sizes from two or more `relations`, each a list of rows of `vectors`.
    /// Neither the model nor the whitening may have seen them.
    pub fn draw(
        vectors: &Matrix,
        relations: &[Vec<usize>],
        whitening: Option<&Whitening>,
        settings: &Settings,
        rng: &mut Rng,
    ) -> Vec<Self> {
        let pool = |number: usize| {
            let count = 2 + (number + 1) * (relations.len() - 2) / POOLS;
            let size = MIN_INSTANCES + rng.index(Self::MAX_INSTANCES - MIN_INSTANCES + 1);
            let mut rows = Vec::new();
            for members in rng.sample(relations.len(), count).into_iter().map(|index| &relations[index]) {
                rows.extend(rng.sample(members.len(), size).into_iter().map(|index| members[index]));
            }
            let curve = curve(&vectors.select(&rows), whitening, settings, rng);
            Self { relations: count, curve, growth: penalty(settings).growth }
        };
        (0..POOLS).map(pool).collect()
    }
}

/// How well one penalty counts the relations of some trials.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Calibration {
    /// The value of the setting `cluster_penalty`.
    pub cluster_penalty: f64,
    /// The number of trials.
    pub pools: usize,
    /// The number of trials whose estimate is within a quarter of the truth.
    pub within_a_quarter: usize,
    /// The mean of |ln(estimate / truth)|.
    pub error: f64,
}

impl Calibration {
    /// Measures how well this penalty counts the relations of the `trials`.
    pub fn of(cluster_penalty: f64, trials: &[CountingTrial]) -> Self {
        let ratio = |CountingTrial { relations, curve, growth }: &CountingTrial| {
            curve.count(Penalty { weight: cluster_penalty, growth: *growth }).best as f64 / *relations as f64
        };
        let ratios = || trials.iter().map(ratio);
        Self {
            cluster_penalty,
            pools: trials.len(),
            within_a_quarter: ratios().filter(|ratio| (0.75..=1.25).contains(ratio)).count(),
            error: ratios().map(|ratio| ratio.ln().abs()).sum::<f64>() / trials.len() as f64,
        }
    }

    /// The penalty with the least error. Of several such, it is the one nearest to the `present` penalty.
    pub fn best(trials: &[CountingTrial], present: f64) -> Self {
        let rank = |tried: &Self| (tried.error, (tried.cluster_penalty - present).abs());
        let mut best = Self::of(present, trials);
        for step in PENALTIES {
            let next = Self::of(f64::from(step) / PENALTY_STEPS, trials);
            if rank(&next) < rank(&best) {
                best = next;
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calibration_finds_the_penalty_that_levels_a_rising_curve() {
        // Steep up to the truth, and then rising by 0.08 for each step of ln K.
        let trial = |relations: usize| {
            let height = |k: usize| (k as f64 / relations as f64).ln() * if k < relations { 0.3 } else { 0.08 };
            CountingTrial { relations, curve: Curve((2..20).map(|k| (k, height(k))).collect()), growth: 1.0 }
        };
        let trials = [trial(6), trial(9)];
        assert_eq!(Calibration::of(0.035, &trials).within_a_quarter, 0);
        let best = Calibration::best(&trials, 0.035);
        assert!(best.cluster_penalty > 0.08 && best.within_a_quarter == 2, "{best:?}");
    }
}
