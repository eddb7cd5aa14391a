//! How two groupings of the same items overlap, and which of their groups belong together.

use pathfinding::{kuhn_munkres::kuhn_munkres, matrix::Matrix as Weights};

/// A contingency table. A cell counts the items that are in one group of a first grouping (its row) and in one group of
/// a second (its column).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confusion {
    counts: Vec<Vec<usize>>,
    columns: usize,
}

impl Confusion {
    /// Counts `(row, column)` pairs in a table of the given shape. Pairs that lie outside the table are left out.
    pub fn of(pairs: impl IntoIterator<Item = (usize, usize)>, [rows, columns]: [usize; 2]) -> Self {
        let mut counts = vec![vec![0; columns]; rows];
        for (row, column) in pairs.into_iter().filter(|&(row, column)| row < rows && column < columns) {
            counts[row][column] += 1;
        }
        Self { counts, columns }
    }

    /// The counts of one row.
    pub fn row(&self, row: usize) -> &[usize] {
        &self.counts[row]
    }

    /// The column of each row in the one-to-one matching that keeps the most items together (the Hungarian algorithm).
    /// If there are more rows than columns, some rows get none.
    pub fn matched(&self) -> Vec<Option<usize>> {
        let rows = self.counts.len();
        let count = |row: usize, column: usize| self.counts[row][column] as i64;
        if rows == 0 || self.columns == 0 {
            return vec![None; rows];
        }
        if rows <= self.columns {
            let (_, columns) = kuhn_munkres(&Weights::from_fn(rows, self.columns, |(row, column)| count(row, column)));
            return columns.into_iter().map(Some).collect();
        }
        let (_, partners) = kuhn_munkres(&Weights::from_fn(self.columns, rows, |(column, row)| count(row, column)));
        (0..rows).map(|row| partners.iter().position(|&partner| partner == row)).collect()
    }
}

/// A new number for each of the `k` groups of `clusters`, so that most items keep the one that they had `earlier`.
pub fn renumbering(clusters: &[usize], k: usize, earlier: &[usize]) -> Vec<usize> {
    Confusion::of(clusters.iter().copied().zip(earlier.iter().copied()), [k, k])
        .matched()
        .into_iter()
        .flatten()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pairing_is_the_best_as_a_whole_and_not_row_by_row() {
        let pairs = [vec![(0, 0); 5], vec![(0, 1); 4], vec![(1, 0); 4]].concat();
        assert_eq!(Confusion::of(pairs.clone(), [2, 2]).matched(), [Some(1), Some(0)]);
        assert_eq!(Confusion::of(pairs, [3, 1]).matched(), [Some(0), None, None]);
    }

    #[test]
    fn a_renumbering_is_a_permutation_whatever_came_earlier() {
        assert_eq!(renumbering(&[0, 0, 1, 2], 3, &[2, 2, 0, 7]), [2, 0, 1]);
    }
}
