//! Cuts points into many small groups, so that a label for one typical member can stand for its whole group.

use crate::{Matrix, Projection, Rng, kmeans, ward};

/// One cut makes at most this many groups. Its time grows with their number times that of the points.
const MAX_AT_ONCE: usize = 512;
/// For more groups, the points are first cut into this many parts, and each part is then cut by itself.
const PARTS: usize = 32;

/// Clusters `points` into about `count` groups, and returns the members of each. The largest group comes first, and
/// within a group the members that are nearest to its centre.
pub fn of(points: &Matrix, count: usize, rng: &mut Rng) -> Vec<Vec<usize>> {
    let mut groups = cut_in_stages(&Projection::narrow(points.clone(), rng), count.clamp(1, points.rows()), rng);
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}

fn cut_in_stages(points: &Matrix, count: usize, rng: &mut Rng) -> Vec<Vec<usize>> {
    if count <= MAX_AT_ONCE {
        return cut(points, count, rng);
    }
    let parts = cut(points, PARTS, rng);
    if parts.len() == 1 {
        // The points are all the same, so no cut would part them.
        return parts;
    }
    let mut groups = Vec::new();
    for part in parts {
        let share = (count as u64 * part.len() as u64).div_ceil(points.rows() as u64) as usize;
        for group in cut_in_stages(&points.select(&part), share, rng) {
            groups.push(group.into_iter().map(|member| part[member]).collect());
        }
    }
    groups
}

/// Clusters `points` into at most `count` groups, none of them empty.
fn cut(points: &Matrix, count: usize, rng: &mut Rng) -> Vec<Vec<usize>> {
    let kmeans::Clustering { centres, clusters, .. } = kmeans::from_centres(points, ward::centres(points, count, rng));
    let distance = |point: usize| crate::matrix::distance(points.row(point), centres.row(clusters[point]));
    let mut order: Vec<(f32, usize)> = (0..points.rows()).map(|point| (distance(point), point)).collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut groups = vec![Vec::new(); count];
    for (_, point) in order {
        groups[clusters[point]].push(point);
    }
    groups.retain(|group| !group.is_empty());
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

    #[test]
    fn many_groups_are_cut_in_stages_and_hold_each_point_once() {
        let (points, labels) = crate::matrix::blobs(4, 500);
        let groups = of(&points, 2 * MAX_AT_ONCE, &mut Rng::new(0, "test"));
        assert!((2 * MAX_AT_ONCE..2 * MAX_AT_ONCE + PARTS).contains(&groups.len()), "{}", groups.len());
        assert!(groups.iter().all(|group| group.iter().all(|&member| labels[member] == labels[group[0]])));
        let mut members = groups.concat();
        members.sort_unstable();
        assert!(members.into_iter().eq(0..2000));
        assert_eq!(of(&Matrix::zeros(600, 2), 600, &mut Rng::new(0, "test")).len(), 1);
    }
}
