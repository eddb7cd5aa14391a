//! Cuts points into many small groups, so that a few typical members can speak for the rest.

use crate::{Matrix, Projection, Rng, kmeans, ward};

/// The members of about `count` groups, the largest group first. In each, the nearest to its centre come first.
pub fn of(points: &Matrix, count: usize, rng: &mut Rng) -> Vec<Vec<usize>> {
    let (points, count) = (Projection::narrow(points.clone(), rng), count.clamp(1, points.rows()));
    let kmeans::Clustering { centres, clusters, .. } =
        kmeans::from_centres(&points, ward::centres(&points, count, rng));
    let distance = |point: usize| crate::matrix::distance(points.row(point), centres.row(clusters[point]));
    let mut order: Vec<(f32, usize)> = (0..points.rows()).map(|point| (distance(point), point)).collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut groups = vec![Vec::new(); count];
    order.into_iter().for_each(|(_, point)| groups[clusters[point]].push(point));
    groups.retain(|group| !group.is_empty());
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_groups_and_central_members_come_first() {
        let points = Matrix::new(5, 1, vec![50.0, 0.0, 1.0, 3.0, 52.0]);
        assert_eq!(of(&points, 2, &mut Rng::new(0, "test")), [vec![2, 1, 3], vec![0, 4]]);
        assert_eq!(of(&points, 9, &mut Rng::new(0, "test")).len(), 5);
    }
}
