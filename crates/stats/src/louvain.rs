//! Louvain's communities (Blondel et al. 2008), for a graph that is small enough to hold as a matrix.

use crate::{Matrix, Rng, by_first_appearance};

/// The community of each node, numbered by first appearance. `weights` is symmetric and not negative.
pub fn communities(weights: &Matrix, rng: &mut Rng) -> Vec<usize> {
    let (mut graph, mut found) = (weights.clone(), Vec::from_iter(0..weights.rows()));
    loop {
        let moved = by_first_appearance(&move_nodes(&graph, rng));
        let count = moved.iter().max().map_or(0, |last| last + 1);
        if count == graph.rows() {
            return by_first_appearance(&found);
        }
        found.iter_mut().for_each(|community| *community = moved[*community]);
        let mut merged = Matrix::zeros(count, count);
        for (row, &from) in graph.iter().zip(&moved) {
            row.iter().zip(&moved).for_each(|(weight, &to)| merged.row_mut(from)[to] += weight);
        }
        graph = merged;
    }
}

/// Moves each node to the neighbouring community that raises the modularity most, until none moves.
fn move_nodes(graph: &Matrix, rng: &mut Rng) -> Vec<usize> {
    let degrees = Vec::from_iter(graph.iter().map(|row| row.iter().map(|&weight| f64::from(weight)).sum::<f64>()));
    let (n, all) = (graph.rows(), degrees.iter().sum::<f64>());
    let (mut communities, mut totals, mut settled) = (Vec::from_iter(0..n), degrees.clone(), all == 0.0);
    while !std::mem::replace(&mut settled, true) {
        for node in rng.permutation(n) {
            let mut links = vec![0.0; n];
            for (other, &weight) in graph.row(node).iter().enumerate().filter(|&(other, _)| other != node) {
                links[communities[other]] += f64::from(weight);
            }
            let own = communities[node];
            totals[own] -= degrees[node];
            let gain = |community: usize| links[community] - totals[community] * degrees[node] / all;
            let better = |best, next| if links[next] > 0.0 && gain(next) > gain(best) + 1e-9 { next } else { best };
            let best = (0..n).fold(own, better);
            totals[best] += degrees[node];
            (communities[node], settled) = (best, settled && best == own);
        }
    }
    communities
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Cliques of five in a ring, each joined to the next by one edge.
    fn ring(cliques: usize) -> Matrix {
        let n = 5 * cliques;
        let joined = |a: usize, b: usize| a != b && (a / 5 == b / 5 || (a + 1) % n == b || (b + 1) % n == a);
        Matrix::from_fn(n, n, |a, b| f32::from(joined(a, b)))
    }

    #[test]
    fn a_short_ring_falls_into_its_cliques() {
        assert_eq!(communities(&ring(6), &mut Rng::new(0, "test")), Vec::from_iter((0..30).map(|node| node / 5)));
    }

    #[test]
    fn a_long_ring_joins_neighbouring_cliques_in_a_second_pass() {
        // From 23 cliques on, pairs of them have the higher modularity.
        let found = communities(&ring(30), &mut Rng::new(0, "test"));
        assert!(found.chunks(5).all(|clique| clique.iter().all(|&community| community == clique[0])));
        assert!((15..=20).contains(&(found.iter().max().unwrap() + 1)), "{found:?}");
    }

    #[test]
    fn nodes_without_edges_stay_alone() {
        assert_eq!(communities(&Matrix::zeros(3, 3), &mut Rng::new(0, "test")), [0, 1, 2]);
    }
}
