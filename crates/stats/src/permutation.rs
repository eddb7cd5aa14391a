//! A two-sided permutation test of whether two sets of scores come from one system.
//!
//! If they do, every partition of the scores into two sides of these sizes was as likely as the observed one. So the
//! share of partitions that favour the leader at least as much is a p-value, whatever the scores' distribution and
//! however few they are. A lead is measured by Welch's t, which allows for one side having the larger variance.

use crate::Rng;

/// The bounds on how many partitions a test tries.
const MIN_PARTITIONS: f64 = 2e4;
const MAX_PARTITIONS: f64 = 2e6;
/// Two numbers that differ by less than this share are taken for equal ones that were rounded differently.
const ROUNDING: f64 = 1e-9;

/// The test at one error rate.
#[derive(Clone, Copy, Debug)]
pub struct PermutationTest {
    alpha: f64,
    /// If there are more possible partitions than this, this many are drawn at random.
    partitions: usize,
}

impl PermutationTest {
    /// A test that finds a difference between equal systems with a chance of at most `alpha`, counting both directions.
    pub fn new(alpha: f64) -> Self {
        // A sample of partitions can only show a p-value that is well above one over its size.
        let partitions = (100.0 / alpha).clamp(MIN_PARTITIONS, MAX_PARTITIONS) as usize;
        Self { alpha, partitions }
    }

    /// Whether the p-value `p` shows a difference.
    pub fn is_significant(&self, p: f64) -> bool {
        p <= self.alpha * (1.0 + ROUNDING)
    }

    /// The lowest p-value that `n` scores against `m` others can have.
    pub fn least_p(&self, n: usize, m: usize) -> f64 {
        2.0 / possible_partitions(n, m).min(self.partitions as f64 + 1.0)
    }

    /// The fewest scores on each side with which the test can find a difference, or `None` if no number is enough.
    pub fn scores_needed(&self) -> Option<usize> {
        // Twenty a side have more possible partitions than are ever tried, so further scores lower no p-value.
        (2..=20).find(|&count| self.is_significant(self.least_p(count, count)))
    }

    /// The two-sided p-value of the difference between `a` and `b`, which need at least two scores each.
    pub fn p_value(&self, a: &[f64], b: &[f64]) -> f64 {
        if mean(a) < mean(b) {
            return self.p_value(b, a);
        }
        // In sorted order, the same scores always add up to the same bits.
        let mut tagged: Vec<_> = a.iter().map(|&score| (score, true)).collect();
        tagged.extend(b.iter().map(|&score| (score, false)));
        tagged.sort_by(|left, right| left.0.total_cmp(&right.0));
        let (scores, mut partition): (Vec<f64>, Vec<bool>) = tagged.into_iter().unzip();
        let least_t = welch_t(&scores, &partition) * (1.0 - ROUNDING) - ROUNDING;

        let mut as_large = 0;
        let mut tried = 0;
        let mut count = |partition: &[bool]| {
            tried += 1;
            if welch_t(&scores, partition) >= least_t {
                as_large += 1;
            }
        };
        if possible_partitions(a.len(), b.len()) <= self.partitions as f64 {
            partition.sort_unstable();
            count(&partition);
            while advance(&mut partition) {
                count(&partition);
            }
        } else {
            // Counting the real partition among the random ones keeps the error rate (Phipson and Smyth 2010).
            count(&partition);
            let mut rng = Rng::new(0, "permutation test");
            for _ in 0..self.partitions {
                for last in 1..partition.len() {
                    partition.swap(last, rng.index(last + 1));
                }
                count(&partition);
            }
        }
        // Either side might have been the leader, which doubles the chance.
        (2.0 * f64::from(as_large) / f64::from(tried)).min(1.0)
    }
}

/// The number of ways to choose `n` of `n + m` scores.
fn possible_partitions(n: usize, m: usize) -> f64 {
    let mut ways = 1.0;
    for count in 1..=n {
        ways = ways * (m + count) as f64 / count as f64;
    }
    ways
}

/// Steps to the next partition in lexicographic order. Returns false if this one is the last.
fn advance(partition: &mut [bool]) -> bool {
    let Some(place) = partition.windows(2).rposition(|pair| !pair[0] && pair[1]) else {
        return false;
    };
    partition.swap(place, place + 1);
    partition[place + 1..].sort_unstable();
    true
}

/// Welch's t of the scores that `partition` marks, against the others. It is 0 if all scores are equal.
fn welch_t(scores: &[f64], partition: &[bool]) -> f64 {
    // Each array has the unmarked side and then the marked one.
    let mut counts = [0.0_f64; 2];
    let mut sums = [0.0_f64; 2];
    for (score, &mark) in scores.iter().zip(partition) {
        counts[usize::from(mark)] += 1.0;
        sums[usize::from(mark)] += score;
    }
    let means = [sums[0] / counts[0], sums[1] / counts[1]];
    let mut squares = [0.0_f64; 2];
    for (score, &mark) in scores.iter().zip(partition) {
        let gap = score - means[usize::from(mark)];
        squares[usize::from(mark)] += gap * gap;
    }
    let variance_of_mean = |side: usize| squares[side] / (counts[side] * (counts[side] - 1.0));
    let t = (means[1] - means[0]) / f64::sqrt(variance_of_mean(0) + variance_of_mean(1));
    if t.is_nan() { 0.0 } else { t }
}

fn mean(scores: &[f64]) -> f64 {
    scores.iter().sum::<f64>() / scores.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn p(a: &[f64], b: &[f64]) -> f64 {
        PermutationTest::new(0.05).p_value(a, b)
    }

    #[test]
    fn a_p_value_counts_the_partitions_in_both_directions() {
        assert_eq!(p(&[4., 5., 6.], &[1., 2., 3.]), 2.0 / 20.0);
        assert_eq!(p(&[1., 2., 3.], &[4., 5., 6.]), 2.0 / 20.0);
        // Of the triples of 1 to 6, four have a sum of 13 or more: 456, 356, 346 and 256.
        assert_eq!(p(&[0.3, 0.4, 0.6], &[0.1, 0.2, 0.5]), 8.0 / 20.0);
        assert_eq!(p(&[8., 9.], &[1., 2., 3., 4., 5.]), 2.0 / 21.0);
    }

    /// A simulation can only come near the error rate. This counts it.
    #[test]
    fn of_all_partitions_of_one_systems_scores_at_most_alpha_are_significant() {
        let test = PermutationTest::new(0.05);
        let mut rng = Rng::new(0, "test");
        for (n, m, wrong, all) in
            [(2, 2, 0, 6), (3, 3, 0, 20), (4, 4, 2, 70), (5, 5, 12, 252), (6, 6, 46, 924), (3, 9, 10, 220)]
        {
            let scores: Vec<_> = (0..n + m).map(|_| f64::from(rng.normal()).exp()).collect();
            let mut found = Vec::new();
            for marks in (0..1_u32 << (n + m)).filter(|marks| marks.count_ones() == n) {
                let side = |mark| {
                    let places = (0..scores.len()).filter(|place| (marks >> place) & 1 == mark);
                    places.map(|place| scores[place]).collect::<Vec<_>>()
                };
                found.push(test.is_significant(test.p_value(&side(1), &side(0))));
            }
            assert_eq!((found.iter().filter(|&&found| found).count(), found.len()), (wrong, all));
        }
    }

    #[test]
    fn scores_without_a_spread_have_a_p_value() {
        assert_eq!(p(&[0.1; 3], &[0.1; 7]), 1.0);
        assert_eq!(p(&[1.0; 4], &[0.0; 4]), 2.0 / 70.0);
        assert_eq!(p(&[f64::MAX; 4], &[f64::MAX; 4]), 1.0);
    }

    #[test]
    fn random_partitions_agree_with_all_partitions() {
        let a = [0.70, 0.74, 0.75, 0.78, 0.80, 0.81, 0.72, 0.77, 0.76];
        let b = [0.68, 0.69, 0.72, 0.73, 0.75, 0.83, 0.71, 0.74, 0.70];
        // There are 48,620 partitions, which only the stricter test tries in full.
        let exact = PermutationTest::new(0.001).p_value(&a, &b);
        let drawn = p(&a, &b);
        assert!(exact != drawn && (exact - drawn).abs() < 0.01, "{exact} {drawn}");
    }

    #[test]
    fn a_stricter_test_needs_more_scores() {
        let needed = |alpha| PermutationTest::new(alpha).scores_needed();
        assert_eq!([1.0 - 0.9, 0.05, 0.005, 1e-9].map(needed), [Some(3), Some(4), Some(6), None]);
    }
}
