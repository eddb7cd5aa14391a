//! Louvain's communities (Blondel et al. 2008), for a graph that is small enough to hold as a matrix.

use crate::{Matrix, Rng, by_first_appearance};

/// The community of each node, numbered by first appearance. `weights` is symmetric and not negative.
pub fn communities(weights: &Matrix, rng: &mut Rng) -> Vec<usize> {
    let mut graph = weights.clone();
    let mut found: Vec<_> = (0..weights.rows()).collect();
    loop {
        let moved = by_first_appearance(&move_nodes(&graph, rng));
        let count = moved.iter().max().map_or(0, |last| last + 1);
        if count == graph.rows() {
            return by_first_appearance(&found);
        }
        for community in found.iter_mut() {
            *community = moved[*community];
        }
        let mut merged = Matrix::zeros(count, count);
        for (row, &from) in graph.iter().zip(&moved) {
            for (weight, &to) in row.iter().zip(&moved) {
                merged.row_mut(from)[to] += weight;
            }
        }
        graph = merged;
    }
}

/// Moves each node to the neighbouring community that raises the modularity most, until none moves.
fn move_nodes(graph: &Matrix, rng: &mut Rng) -> Vec<usize> {
    let degrees: Vec<_> = graph.iter().map(|row| row.iter().map(|&weight| f64::from(weight)).sum::<f64>()).collect();
    let n = graph.rows();
    let total_degree = degrees.iter().sum::<f64>();
    let mut communities: Vec<usize> = (0..n).collect();
    let mut totals = degrees.clone();
    let mut settled = total_degree == 0.0;
    while !settled {
        settled = true;
        for node in rng.permutation(n) {
            let mut links = vec![0.0; n];
            for (other, &weight) in graph.row(node).iter().enumerate().filter(|&(other, _)| other != node) {
                links[communities[other]] += f64::from(weight);
            }
            let own = communities[node];
            totals[own] -= degrees[node];
            let gain = |community: usize| links[community] - totals[community] * degrees[node] / total_degree;
            let mut best = own;
            for (community, &link) in links.iter().enumerate() {
                if link > 0.0 && gain(community) > gain(best) + 1e-9 {
                    best = community;
                }
            }
            totals[best] += degrees[node];
            communities[node] = best;
            settled &= best == own;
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
        assert_eq!(communities(&ring(6), &mut Rng::new(0, "test")), (0..30).map(|node| node / 5).collect::<Vec<_>>());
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
