//! Ward's agglomerative clustering, which gives k-means a better start than random seeds do.

use crate::{Matrix, Rng, by_first_appearance, matrix::distance};

/// Ward needs every pairwise distance, so a larger set is sampled down to this size.
pub const MAX_POINTS: usize = 5000;

/// The means of Ward's `k` clusters, `[k, d]`. `k` is from 1 to the number of points.
pub fn centres(points: &Matrix, k: usize, rng: &mut Rng) -> Matrix {
    let sample = points.select(&rng.sample(points.rows(), MAX_POINTS.max(k)));
    sample.group_means(&clusters(&sample, k), k)
}

/// The cluster of each point when the tree is cut into `k`, numbered by first appearance.
pub fn clusters(points: &Matrix, k: usize) -> Vec<usize> {
    Tree::new(points).cut(k)
}

/// Ward's dendrogram, which can be cut into any number of clusters.
pub(crate) struct Tree(kodama::Dendrogram<f32>);

impl Tree {
    pub fn new(points: &Matrix) -> Self {
        let n = points.rows();
        let mut distances = Vec::with_capacity(n * (n - 1) / 2);
        for a in 0..n {
            distances.extend((a + 1..n).map(|b| distance(points.row(a), points.row(b))));
        }
        Self(kodama::linkage(&mut distances, n, kodama::Method::Ward))
    }

    pub fn cut(&self, k: usize) -> Vec<usize> {
        let n = self.0.len() + 1;
        // Merge `i` makes node `n + i`. Going through the merges backwards hands each root down.
        let mut roots: Vec<usize> = (0..2 * n - k).collect();
        for (index, merge) in self.0.steps()[..n - k].iter().enumerate().rev() {
            roots[merge.cluster1] = roots[n + index];
            roots[merge.cluster2] = roots[n + index];
        }
        by_first_appearance(&roots[..n])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::blobs;

    #[test]
    fn cuts_the_tree_at_any_height() {
        let (points, labels) = blobs(3, 2);
        assert_eq!(clusters(&points, 3), labels);
        assert_eq!(clusters(&points, 1), [0; 6]);
        assert_eq!(clusters(&points, 6), [0, 1, 2, 3, 4, 5]);
    }
}
