//! The one source of random numbers.

/// The seeded generator (SplitMix64) behind splits, shuffles, initial weights, dropout and k-means.
///
/// Burn's own random state is global and differs between back ends. This one gives the same
/// numbers on every device and target.
#[derive(Clone, Debug)]
pub struct Rng(u64);

impl Rng {
    /// The stream for one `purpose` in the run with this `seed`. The text of `purpose` is part of the seed, so
    /// rewording it changes the results.
    pub fn new(seed: u64, purpose: &str) -> Self {
        purpose.bytes().fold(Self(seed), |rng, byte| rng.fork(byte.into()))
    }

    /// An independent stream for an epoch, a step or a restart, so that a resumed run needs no
    /// saved random state.
    pub fn fork(&self, index: usize) -> Self {
        Self(Self(self.clone().bits() ^ index as u64).bits())
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        z ^ (z >> 31)
    }

    /// Uniform in `[0, 1)`.
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Uniform between `-bound` and `bound`.
    pub fn uniform(&mut self, bound: f32) -> f32 {
        (self.unit() * 2.0 - 1.0) as f32 * bound
    }

    /// Standard normal.
    pub fn normal(&mut self) -> f32 {
        ((-2.0 * (1.0 - self.unit()).ln()).sqrt() * (std::f64::consts::TAU * self.unit()).cos()) as f32
    }

    /// Uniform in `0..n`.
    pub fn index(&mut self, n: usize) -> usize {
        ((u128::from(self.bits()) * n as u128) >> 64) as usize
    }

    /// The position of one of the `weights`, drawn in proportion to it. There must be at least one.
    pub fn weighted_index(&mut self, weights: &[f64]) -> usize {
        let mut left = self.unit() * weights.iter().sum::<f64>();
        for (position, weight) in weights.iter().enumerate() {
            left -= weight;
            if left < 0.0 {
                return position;
            }
        }
        weights.len() - 1
    }

    /// `0..n` in random order.
    pub fn permutation(&mut self, n: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..n).collect();
        for last in (1..n).rev() {
            order.swap(last, self.index(last + 1));
        }
        order
    }

    /// At most `count` distinct members of `0..n`, in ascending order.
    pub fn sample(&mut self, n: usize, count: usize) -> Vec<usize> {
        let mut chosen = self.permutation(n);
        chosen.truncate(count);
        chosen.sort_unstable();
        chosen
    }

    /// At most `count` distinct members of `0..n` in ascending order, by Floyd's algorithm. Its time does not grow with
    /// `n`, and it draws other members than [`Self::sample`] does.
    pub fn sample_floyd(&mut self, n: usize, count: usize) -> Vec<usize> {
        let mut chosen = std::collections::BTreeSet::new();
        for last in n.saturating_sub(count)..n {
            if !chosen.insert(self.index(last + 1)) {
                chosen.insert(last);
            }
        }
        chosen.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_published_splitmix64_sequence() {
        let mut rng = Rng(0);
        assert_eq!([rng.bits(), rng.bits()], [0xE220_A839_7B1D_CDAF, 0x6E78_9E6A_A1B9_65F4]);
    }

    #[test]
    fn streams_differ_by_seed_purpose_and_index() {
        let streams =
            [Rng::new(0, "a"), Rng::new(1, "a"), Rng::new(0, "b"), Rng::new(0, "a").fork(0), Rng::new(0, "a").fork(1)];
        let firsts: std::collections::HashSet<_> = streams.map(|mut rng| rng.bits()).into();
        assert_eq!(firsts.len(), 5);
    }

    #[test]
    fn a_sample_holds_no_member_twice() {
        for draw in [Rng::sample, Rng::sample_floyd] {
            let mut rng = Rng::new(3, "test");
            assert_eq!(draw(&mut rng, 5, 9), [0, 1, 2, 3, 4]);
            let sample = draw(&mut rng, 100, 30);
            assert_eq!(sample.len(), 30);
            assert!(sample.windows(2).all(|pair| pair[0] < pair[1]));
            assert!(sample[0] < 70 && sample[29] > 29);
        }
    }
}
