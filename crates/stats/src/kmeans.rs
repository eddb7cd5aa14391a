//! Lloyd's k-means. It can start from an earlier assignment, which keeps cluster ids in place
//! from one epoch to the next.

use crate::{Matrix, Rng, matrix::distance};

const MAX_ITERATIONS: usize = 100;
/// The weight of a pinned point in the mean of its cluster. Other points have the weight 1.
const PIN_WEIGHT: usize = 10;

/// Points grouped around centres.
#[derive(Clone, Debug)]
pub struct Clustering {
    /// `[k, d]`.
    pub centres: Matrix,
    /// The cluster of each point, which is a row of `centres`.
    pub clusters: Vec<usize>,
    /// The cost by which restarts are compared. For plain k-means it is the sum of the squared distances from the
    /// points to their centres.
    pub inertia: f64,
}

impl Clustering {
    /// The same clusters, numbered so that most points keep the number that they had `earlier`.
    pub fn numbered_like(self, earlier: &[usize]) -> Self {
        let numbers = crate::renumbering(&self.clusters, self.centres.rows(), earlier);
        let mut order: Vec<usize> = (0..numbers.len()).collect();
        order.sort_by_key(|&centre| numbers[centre]);
        let clusters = self.clusters.iter().map(|&cluster| numbers[cluster]).collect();
        Self { centres: self.centres.select(&order), clusters, ..self }
    }
}

/// A point that may only go to some of the centres.
#[derive(Clone, Debug)]
pub struct Pin {
    /// The point's row.
    pub point: usize,
    /// The centres that it may go to. There is at least one.
    pub centres: Vec<usize>,
}

/// The best of `restarts` (at least one) runs from k-means++ seeds. `k` is from 1 to the number of points.
pub fn fit(points: &Matrix, k: usize, restarts: usize, rng: &Rng) -> Clustering {
    let run = |restart| from_centres(points, seeds(points, k, &mut rng.fork(restart)));
    let mut best = run(0);
    for restart in 1..restarts {
        let next = run(restart);
        if next.inertia < best.inertia {
            best = next;
        }
    }
    best
}

/// Runs to convergence from the means of an earlier assignment.
pub fn from_clusters(points: &Matrix, clusters: &[usize], k: usize) -> Clustering {
    from_centres(points, centres_of(points, clusters, k))
}

/// Runs to convergence from the means of an earlier assignment, while the `pins` keep to their centres. The `closed`
/// centres take only points that are pinned to them.
pub fn pinned(points: &Matrix, clusters: &[usize], k: usize, pins: &[Pin], closed: &[usize]) -> Clustering {
    converge(points, weighted_centres(points, clusters, k, pins), pins, closed)
}

/// Runs to convergence from the given centres.
pub fn from_centres(points: &Matrix, centres: Matrix) -> Clustering {
    converge(points, centres, &[], &[])
}

fn converge(points: &Matrix, centres: Matrix, pins: &[Pin], closed: &[usize]) -> Clustering {
    let k = centres.rows();
    let step = |centres| {
        let mut next = assign_open(points, centres, closed);
        for pin in pins {
            next.clusters[pin.point] = nearest_of(points.row(pin.point), &next.centres, &pin.centres);
        }
        next
    };
    let mut current = step(centres);
    for _ in 0..MAX_ITERATIONS {
        let next = step(weighted_centres(points, &current.clusters, k, pins));
        let settled = next.clusters == current.clusters;
        current = next;
        if settled {
            break;
        }
    }
    current
}

/// Gives each point to its nearest centre, and leaves the centres where they are.
pub fn assign(points: &Matrix, centres: Matrix) -> Clustering {
    assign_open(points, centres, &[])
}

/// Gives each point to its nearest centre that is not `closed`. At least one centre must be open.
pub fn assign_open(points: &Matrix, centres: Matrix, closed: &[usize]) -> Clustering {
    let open: Vec<usize> = (0..centres.rows()).filter(|centre| !closed.contains(centre)).collect();
    let mut clusters = Vec::with_capacity(points.rows());
    let mut inertia = 0.0;
    for (nearest, squared_distance) in points.nearest_rows(&centres.select(&open)) {
        clusters.push(open[nearest]);
        inertia += f64::from(squared_distance);
    }
    Clustering { centres, clusters, inertia }
}

/// Which of the `allowed` rows of `centres` is nearest to `point`.
///
/// # Panics
/// If none is allowed.
pub fn nearest_of(point: &[f32], centres: &Matrix, allowed: &[usize]) -> usize {
    let gap = |centre: usize| distance(point, centres.row(centre));
    allowed.iter().copied().min_by(|&a, &b| gap(a).total_cmp(&gap(b))).expect("some centre is allowed")
}

/// The mean of each cluster. An empty cluster gets one of the points that lie farthest from their own centres.
pub fn centres_of(points: &Matrix, clusters: &[usize], k: usize) -> Matrix {
    weighted_centres(points, clusters, k, &[])
}

fn weighted_centres(points: &Matrix, clusters: &[usize], k: usize, pins: &[Pin]) -> Matrix {
    let mut weights = vec![1; points.rows()];
    for pin in pins {
        weights[pin.point] = PIN_WEIGHT;
    }
    let mut centres = points.weighted_group_means(clusters, &weights, k);
    let mut is_empty = vec![true; k];
    for &cluster in clusters {
        is_empty[cluster] = false;
    }
    if is_empty.contains(&true) {
        let errors: Vec<f32> =
            points.iter().zip(clusters).map(|(point, &cluster)| distance(point, centres.row(cluster))).collect();
        let mut farthest: Vec<usize> = (0..points.rows()).collect();
        farthest.sort_by(|&a, &b| errors[b].total_cmp(&errors[a]));
        for (cluster, point) in (0..k).filter(|&cluster| is_empty[cluster]).zip(farthest) {
            centres.row_mut(cluster).copy_from_slice(points.row(point));
        }
    }
    centres
}

/// Greedy k-means++: each seed is the best of a few candidates drawn by squared distance.
pub(crate) fn seeds(points: &Matrix, k: usize, rng: &mut Rng) -> Matrix {
    let total = |costs: &[f32]| costs.iter().map(|&cost| f64::from(cost)).sum::<f64>();
    let tries = 2 + (k as f64).ln() as usize;
    let mut chosen = vec![rng.index(points.rows())];
    let mut costs = points.squared_distances(&points.select(&chosen)).into_values();
    while chosen.len() < k {
        let sum = total(&costs);
        let mut draw = || {
            let mut left = rng.unit() * sum;
            let reached = costs.iter().position(|&cost| {
                left -= f64::from(cost);
                left < 0.0
            });
            reached.unwrap_or(0)
        };
        let candidates: Vec<usize> = (0..tries).map(|_| draw()).collect();
        let mut lowered = points.squared_distances(&points.select(&candidates)).transposed();
        for row in lowered.iter_mut() {
            for (new, old) in row.iter_mut().zip(&costs) {
                *new = new.min(*old);
            }
        }
        let by_cost = |&a: &usize, &b: &usize| total(lowered.row(a)).total_cmp(&total(lowered.row(b)));
        let best = (0..tries).min_by(by_cost).unwrap_or(0);
        chosen.push(candidates[best]);
        costs = lowered.row(best).to_vec();
    }
    points.select(&chosen)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Scores, matrix::blobs};

    #[test]
    fn finds_separate_groups() {
        let (points, labels) = blobs(6, 20);
        let found = fit(&points, 6, 3, &Rng::new(0, "test"));
        assert_eq!(Scores::of(labels.iter().zip(&found.clusters)).unwrap().ari, 1.0);
    }

    #[test]
    fn a_warm_start_keeps_ids_and_mends_mistakes() {
        let (points, labels) = blobs(4, 20);
        let mut start = labels.clone();
        start[..4].rotate_left(1);
        assert_eq!(from_clusters(&points, &start, 4).clusters, labels);
    }

    #[test]
    fn a_pin_stays_and_draws_its_neighbours() {
        let points = Matrix::new(6, 1, vec![0.0, 1.0, 4.0, 4.2, 9.0, 10.0]);
        let start = [0, 0, 0, 0, 1, 1];
        assert_eq!(pinned(&points, &start, 2, &[], &[]).clusters, start);
        assert_eq!(
            pinned(&points, &[0, 0, 0, 1, 1, 1], 2, &[Pin { point: 3, centres: vec![1] }], &[]).clusters,
            [0, 0, 1, 1, 1, 1]
        );
    }

    #[test]
    fn a_closed_centre_has_only_its_pins() {
        let points = Matrix::new(6, 1, vec![0.0, 1.0, 4.0, 4.2, 9.0, 10.0]);
        let start = [0, 0, 0, 1, 2, 2];
        let found = pinned(&points, &start, 3, &[Pin { point: 3, centres: vec![1] }], &[1]);
        assert_eq!((found.clusters.as_slice(), found.centres.row(1)), (&start[..], &[4.2][..]));
    }

    #[test]
    fn an_empty_cluster_is_filled() {
        let (points, labels) = blobs(3, 10);
        let merged: Vec<usize> = labels.iter().map(|&label| label.min(1)).collect();
        let found = from_clusters(&points, &merged, 3);
        assert_eq!(Scores::of(labels.iter().zip(&found.clusters)).unwrap().ari, 1.0);
    }

    #[test]
    fn identical_points_give_finite_centres() {
        let found = fit(&Matrix::new(4, 1, vec![2.0; 4]), 3, 2, &Rng::new(0, "test"));
        assert_eq!(found.centres.values(), [2.0; 3]);
    }
}
