//! Approximate k nearest neighbours, by random projection trees.
//!
//! A large set is halved again and again along random directions, and points are only compared within the leaves that
//! remain. Several such trees together find nearly all true neighbours.

use rayon::prelude::*;

use crate::{Matrix, Rng};

/// A set of at most this size is searched exactly, which costs about what the trees would.
pub const MAX_EXACT: usize = 4096;
const TREES: usize = 8;
/// The largest leaf of a tree.
const MAX_PART: usize = 1024;
/// Distances are taken for this many points at a time, which bounds memory.
const CHUNK: usize = 256;

/// A squared distance, and the point at that distance.
type Candidate = (f32, usize);

/// The `count` nearest points of each point, which include the point itself. `count` is from 1 to the number of points.
pub fn nearest(points: &Matrix, count: usize, rng: &mut Rng) -> Vec<Vec<usize>> {
    let n = points.rows();
    let (trees, max_part) = if n <= MAX_EXACT { (1, n) } else { (TREES, MAX_PART.max(2 * count)) };
    let mut found: Vec<Vec<Candidate>> = vec![Vec::new(); n];
    for _ in 0..trees {
        for part in split(points, (0..n).collect(), max_part, rng) {
            for (&point, candidates) in part.iter().zip(within(points, &part, count)) {
                let best = &mut found[point];
                best.extend(candidates);
                best.sort_unstable_by(closer);
                best.dedup();
                best.truncate(count);
            }
        }
    }
    found.into_iter().map(|best| best.into_iter().map(|(_, point)| point).collect()).collect()
}

/// Halves `members` along the line through two of them, until no part has more than `max_part`.
fn split(points: &Matrix, mut members: Vec<usize>, max_part: usize, rng: &mut Rng) -> Vec<Vec<usize>> {
    if members.len() <= max_part {
        return vec![members];
    }
    let from = points.row(members[rng.index(members.len())]);
    let to = points.row(members[rng.index(members.len())]);
    let along = |point: usize| points.row(point).iter().zip(from).zip(to).map(|((x, a), b)| x * (b - a)).sum();
    let mut order: Vec<Candidate> = members.iter().map(|&point| (along(point), point)).collect();
    order.sort_unstable_by(closer);
    members = order.into_iter().map(|(_, point)| point).collect();
    let upper = members.split_off(members.len() / 2);
    [members, upper].into_iter().flat_map(|half| split(points, half, max_part, rng)).collect()
}

/// For each member of `part`, the `count` nearest members.
fn within(points: &Matrix, part: &[usize], count: usize) -> Vec<Vec<Candidate>> {
    let members = points.select(part);
    let best = |distances: &[f32]| {
        let mut candidates: Vec<Candidate> = distances.iter().copied().zip(part.iter().copied()).collect();
        candidates.select_nth_unstable_by(count - 1, closer);
        candidates[..count].to_vec()
    };
    let search = |chunk| points.select(chunk).squared_distances(&members).iter().map(best).collect::<Vec<_>>();
    part.par_chunks(CHUNK).flat_map_iter(search).collect()
}

fn closer(a: &Candidate, b: &Candidate) -> std::cmp::Ordering {
    a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::matrix::blobs;

    #[test]
    fn a_large_set_is_cut_into_bounded_parts_and_keeps_nearly_all_neighbours() {
        let (points, _) = blobs(16, 400);
        let mut rng = Rng::new(0, "test");
        let all: Vec<usize> = (0..points.rows()).collect();
        assert!(all.len() > MAX_EXACT);
        assert!(split(&points, all.clone(), MAX_PART, &mut rng).iter().all(|part| part.len() == 800));

        let mut shared = 0;
        for (found, exact) in nearest(&points, 10, &mut rng).iter().zip(within(&points, &all, 10)) {
            assert_eq!(HashSet::<&usize>::from_iter(found).len(), 10);
            shared += exact.iter().filter(|(_, point)| found.contains(point)).count();
        }
        assert!(shared as f64 > 0.98 * 10.0 * all.len() as f64, "{shared}");
    }
}
