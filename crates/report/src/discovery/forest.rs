//! Lays a graph out as trees that read from left to right, so that no label covers another.

use std::collections::VecDeque;

/// A node's place in a tree. The places of one tree are listed from the top down, each before its children.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub node: usize,
    /// The number of edges between it and the root.
    pub depth: usize,
    /// Its line in the drawing. A first child shares its parent's.
    pub line: usize,
    /// The edge that leads to it and the line of its parent, unless it is the root.
    pub parent: Option<(usize, usize)>,
    /// Whether the node has a place of its own elsewhere. An edge that closes a cycle ends in such a copy.
    pub is_copy: bool,
}

/// An edge as its nearer end sees it.
#[derive(Clone, Copy)]
struct Branch {
    edge: usize,
    node: usize,
    is_copy: bool,
}

/// One tree for each connected part of a graph, the part with the best-connected node first. `edges` has the two nodes
/// of each edge. Every edge is in exactly one place.
pub fn trees(nodes: usize, edges: &[[usize; 2]]) -> Vec<Vec<Place>> {
    let mut incident = vec![Vec::new(); nodes];
    for (edge, &[head, tail]) in edges.iter().enumerate() {
        incident[head].push((edge, tail));
        incident[tail].push((edge, head));
    }
    let mut roots: Vec<usize> = (0..nodes).collect();
    roots.sort_by_key(|&node| std::cmp::Reverse(incident[node].len()));

    let mut is_reached = vec![false; nodes];
    let mut is_drawn = vec![false; edges.len()];
    let mut branches = vec![Vec::new(); nodes];
    let mut trees = Vec::new();
    for root in roots {
        if std::mem::replace(&mut is_reached[root], true) {
            continue;
        }
        // A search by breadth keeps the tree shallow.
        let mut waiting = VecDeque::from([root]);
        while let Some(parent) = waiting.pop_front() {
            for &(edge, node) in &incident[parent] {
                if !std::mem::replace(&mut is_drawn[edge], true) {
                    let is_copy = std::mem::replace(&mut is_reached[node], true);
                    branches[parent].push(Branch { edge, node, is_copy });
                    if !is_copy {
                        waiting.push_back(node);
                    }
                }
            }
        }
        trees.push(places(root, &branches));
    }
    trees
}

/// The places of the tree below `root`, given each node's `branches`.
fn places(root: usize, branches: &[Vec<Branch>]) -> Vec<Place> {
    let mut placed = Vec::new();
    let mut line = 0;
    let mut waiting = vec![Place { node: root, depth: 0, line, parent: None, is_copy: false }];
    while let Some(place) = waiting.pop() {
        let children = if place.is_copy { &[][..] } else { &branches[place.node] };
        for &Branch { edge, node, is_copy } in children.iter().rev() {
            waiting.push(Place { node, depth: place.depth + 1, line, parent: Some((edge, line)), is_copy });
        }
        placed.push(Place { line, ..place });
        line += usize::from(children.is_empty());
    }
    placed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_ends_in_a_copy_and_each_part_has_its_own_tree() {
        let trees = trees(6, &[[4, 5], [0, 1], [2, 0], [1, 2], [0, 3]]);
        let summary = |tree: &[Place]| {
            tree.iter().map(|place| (place.node, place.depth, place.line, place.is_copy)).collect::<Vec<_>>()
        };
        let first = [(0, 0, 0, false), (1, 1, 0, false), (2, 2, 0, true), (2, 1, 1, false), (3, 1, 2, false)];
        assert_eq!((summary(&trees[0]), trees.len()), (first.to_vec(), 2));
        assert_eq!(trees[1][1].parent, Some((0, 0)));
    }
}
