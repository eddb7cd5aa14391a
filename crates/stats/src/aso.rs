//! The measure of almost stochastic order (del Barrio et al. 2018; Dror, Shlomov and Reichart 2019).

use std::f64::consts::SQRT_2;

use crate::Rng;

/// Quantile functions are compared at the inner ends of this many equal steps.
const STEPS: usize = 200;
const BOOTSTRAP_ROUNDS: usize = 1000;

/// The violation ratio: the share of the squared distance between two quantile functions that lies where `b` is above
/// `a`. It is 0 if `a` is nowhere below `b`, 1 if it is nowhere above, and 0.5 if they are the same.
pub fn violation(a: &[f64], b: &[f64]) -> f64 {
    let [a, b] = [a, b].map(|scores| {
        let mut sorted = scores.to_vec();
        sorted.sort_by(f64::total_cmp);
        sorted
    });
    let quantile = |sorted: &[f64], step: usize| sorted[(sorted.len() * step).div_ceil(STEPS) - 1];
    let mut violating = 0.0;
    let mut total = 0.0;
    for step in 1..STEPS {
        let gap = quantile(&b, step) - quantile(&a, step);
        violating += gap.max(0.0).powi(2);
        total += gap * gap;
    }
    if total > 0.0 { violating / total } else { 0.5 }
}

/// ε_min, an upper bound on the [`violation`] ratio: that ratio plus its bootstrapped standard deviation times the
/// normal quantile of `alpha`. Neither list may be empty.
///
/// The bound describes the scores and is not a significance test. Between equal systems it is below 0.5 far more often
/// than `alpha`.
pub fn bound(a: &[f64], b: &[f64], alpha: f64, rng: &mut Rng) -> f64 {
    let mut draw = |scores: &[f64]| scores.iter().map(|_| scores[rng.index(scores.len())]).collect::<Vec<_>>();
    let ratios: Vec<_> = (0..BOOTSTRAP_ROUNDS).map(|_| violation(&draw(a), &draw(b))).collect();
    let mean = ratios.iter().sum::<f64>() / ratios.len() as f64;
    let spread = (ratios.iter().map(|ratio| (ratio - mean).powi(2)).sum::<f64>() / ratios.len() as f64).sqrt();
    (violation(a, b) + upper_quantile(alpha) * spread).clamp(0.0, 1.0)
}

/// Bonferroni's `alpha` for each pair, when every two of `systems` are compared at this overall `confidence`.
pub fn corrected_alpha(confidence: f64, systems: usize) -> f64 {
    (1.0 - confidence) / (systems * systems.saturating_sub(1) / 2).max(1) as f64
}

/// The value that a standard normal variable exceeds with probability `alpha`.
pub fn upper_quantile(alpha: f64) -> f64 {
    // Bisection, until the two ends agree to the last bit.
    let mut low: f64 = -40.0;
    let mut high = 40.0;
    for _ in 0..64 {
        let middle = low.midpoint(high);
        if libm::erfc(middle / SQRT_2) / 2.0 > alpha {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_violation_weighs_gaps_by_their_squares() {
        assert_eq!([violation(&[3., 4.], &[1., 2.]), violation(&[1., 2.], &[3., 4.])], [0.0, 1.0]);
        assert_eq!(violation(&[1., 2.], &[2., 1.]), 0.5);
        // b leads by 1 on 100 grid points, and trails by 2 on 99.
        assert_eq!(violation(&[0., 4.], &[1., 2.]), 100.0 / (100.0 + 99.0 * 4.0));
    }

    #[test]
    fn six_systems_share_their_alpha_among_fifteen_pairs() {
        assert!((upper_quantile(corrected_alpha(0.95, 2)) - 1.644_853_6).abs() < 1e-6);
        assert!((upper_quantile(corrected_alpha(0.95, 6)) - 2.713_052).abs() < 1e-5);
    }

    #[test]
    fn the_bound_grows_with_the_confidence() {
        let a = [0.70, 0.74, 0.75, 0.78, 0.80, 0.81];
        let b = [0.68, 0.69, 0.72, 0.73, 0.75, 0.79];
        let [loose, strict] = [0.05, 0.001].map(|alpha| bound(&a, &b, alpha, &mut Rng::new(0, "test")));
        assert!(violation(&a, &b) < loose && loose < strict, "{loose} {strict}");
        assert_eq!(bound(&[3., 4.], &[1., 2.], 0.001, &mut Rng::new(0, "test")), 0.0);
    }

    #[test]
    fn the_bound_is_deepsigs_within_the_bootstraps_noise() {
        let a = [0.70, 0.74, 0.75, 0.78, 0.80, 0.81, 0.72, 0.77];
        let b = [0.68, 0.69, 0.72, 0.73, 0.75, 0.83, 0.71, 0.74];
        let mut rng = Rng::new(0, "test");
        let mean = (0..8).map(|_| bound(&a, &b, 0.05, &mut rng)).sum::<f64>() / 8.0;
        // Eight seeds of deepsig 1.2.8 have a mean of 0.440 and a standard deviation of 0.014.
        assert!((mean - 0.440).abs() < 0.02, "{mean}");
    }
}
