//! A dense matrix in host memory, with the few operations that clustering needs.

use std::ops::Range;

use nalgebra::{DMatrix, DMatrixView};
use relscope_kernels::{MatrixView, matmul};
use serde::{Deserialize, Serialize};

/// A search for nearest rows holds at most this many distances at a time.
const MAX_DISTANCES: usize = 1 << 22;

/// A row-major matrix in host memory. A set of vectors has one in each row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Vec<f32>,
}

/// A matrix as it is stored, before its shape has been checked against its values.
#[derive(Deserialize)]
struct Unchecked {
    rows: usize,
    columns: usize,
    values: Vec<f32>,
}

impl TryFrom<Unchecked> for Matrix {
    type Error = String;

    fn try_from(Unchecked { rows, columns, values }: Unchecked) -> Result<Self, String> {
        if columns > 0 && rows.checked_mul(columns) == Some(values.len()) {
            Ok(Self { rows, columns, values })
        } else {
            Err(format!("a matrix of {rows} by {columns} has {} values", values.len()))
        }
    }
}

impl Matrix {
    /// Wraps `values`, given row after row.
    ///
    /// # Panics
    /// If there are not `rows * columns` of them.
    pub fn new(rows: usize, columns: usize, values: Vec<f32>) -> Self {
        assert_eq!(rows * columns, values.len(), "values must fill the matrix");
        Self { rows, columns, values }
    }

    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self::new(rows, columns, vec![0.0; rows * columns])
    }

    /// Calls `value(row, column)` for each cell, row after row.
    pub fn from_fn(rows: usize, columns: usize, mut value: impl FnMut(usize, usize) -> f32) -> Self {
        let values = (0..rows * columns).map(|i| value(i / columns, i % columns));
        Self::new(rows, columns, values.collect())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// `[rows, columns]`.
    pub fn shape(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    /// All values, row after row.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// All values, row after row.
    pub fn into_values(self) -> Vec<f32> {
        self.values
    }

    /// Whether it is free of NaN and infinities.
    pub fn is_finite(&self) -> bool {
        self.values.iter().all(|value| value.is_finite())
    }

    /// One row.
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// One row, mutably.
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.columns..][..self.columns]
    }

    /// The rows in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[f32]> {
        (0..self.rows).map(|row| self.row(row))
    }

    /// The rows in order, mutably.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.values.chunks_exact_mut(self.columns.max(1))
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let mut values = Vec::with_capacity(rows.len() * self.columns);
        for &row in rows.iter() {
            values.extend_from_slice(self.row(row));
        }
        Self::new(rows.len(), self.columns, values)
    }

    /// This matrix with the rows of `other` below it. Both must have the same width.
    pub fn vstack(&self, other: &Self) -> Self {
        Self::new(self.rows + other.rows, self.columns, [self.values(), other.values()].concat())
    }

    /// The `blocks` side by side. All must have the same number of rows.
    pub fn hstack(blocks: &[Self]) -> Self {
        let rows = blocks.first().map_or(0, Self::rows);
        let values = (0..rows).flat_map(|row| blocks.iter().flat_map(move |block| block.row(row))).copied();
        Self::new(rows, blocks.iter().map(Self::columns).sum(), values.collect())
    }

    /// A row for each bag: the weighted sum of the rows that the bag lists as `(row, weight)`.
    pub fn weighted_sums(&self, bags: &[Vec<(usize, f32)>]) -> Self {
        let mut sums = Self::zeros(bags.len(), self.columns);
        for (sum, bag) in sums.iter_mut().zip(bags) {
            for &(row, weight) in bag {
                for (sum, value) in sum.iter_mut().zip(self.row(row)) {
                    *sum += weight * value;
                }
            }
        }
        sums
    }

    /// The weighted L1 distance, Σ `weights`·|a − b|, from each row to each row of `others`.
    pub fn weighted_distances(&self, others: &Self, weights: &[f32]) -> Self {
        let mut distances = Self::zeros(self.rows, others.rows);
        let columns = others.transposed();
        for (distances, row) in distances.iter_mut().zip(self.iter()) {
            for ((value, weight), column) in row.iter().zip(weights).zip(columns.iter()) {
                for (sum, other) in distances.iter_mut().zip(column) {
                    *sum += weight * (value - other).abs();
                }
            }
        }
        distances
    }

    /// Rows and columns swapped.
    pub fn transposed(&self) -> Self {
        // A few rows at a time, so that both sides are read and written in whole cache lines.
        const BAND: usize = 16;
        let mut result = Self::zeros(self.columns, self.rows);
        for first in (0..self.rows).step_by(BAND) {
            for (column, line) in result.iter_mut().enumerate() {
                for (row, value) in (first..).zip(line[first..].iter_mut().take(BAND)) {
                    *value = self.values[row * self.columns + column];
                }
            }
        }
        result
    }

    /// The product of `[n, m]` and `[m, k]`.
    pub fn matmul(&self, other: &Self) -> Self {
        Self::new(self.rows, other.columns, matmul(self.view(), other.view(), None))
    }

    /// The dot product of each row with each row of `others`: from `[n, m]` and `[k, m]` to `[n, k]`.
    pub fn matmul_nt(&self, others: &Self) -> Self {
        Self::new(self.rows, others.rows, matmul(self.view(), others.view().transposed(), None))
    }

    /// The dot product of each column with each column of `others`: from `[m, n]` and `[m, k]` to `[n, k]`.
    pub fn matmul_tn(&self, others: &Self) -> Self {
        Self::new(self.columns, others.columns, matmul(self.view().transposed(), others.view(), None))
    }

    /// The mean row of each of `count` groups, `[count, columns]`. An empty group gets zeros.
    pub fn group_means(&self, groups: &[usize], count: usize) -> Self {
        self.weighted_group_means(groups, &vec![1; self.rows], count)
    }

    /// The weighted mean row of each of `count` groups. An empty group gets zeros.
    pub(crate) fn weighted_group_means(&self, groups: &[usize], weights: &[usize], count: usize) -> Self {
        let mut sums = vec![0.0f64; count * self.columns];
        let mut sizes = vec![0usize; count];
        for ((row, &group), &weight) in self.iter().zip(groups).zip(weights) {
            sizes[group] += weight;
            for (sum, &value) in sums[group * self.columns..].iter_mut().zip(row) {
                *sum += weight as f64 * f64::from(value);
            }
        }
        Self::from_fn(count, self.columns, |group, column| {
            (sums[group * self.columns + column] / sizes[group].max(1) as f64) as f32
        })
    }

    /// The mean row, `[1, columns]`.
    pub fn mean(&self) -> Self {
        self.group_means(&vec![0; self.rows], 1)
    }

    /// The column of each row's largest value. Among equals it is the first.
    pub fn argmax_rows(&self) -> Vec<usize> {
        let largest = |row: &[f32]| (0..row.len()).min_by(|&a, &b| row[b].total_cmp(&row[a])).unwrap_or(0);
        self.iter().map(largest).collect()
    }

    /// Subtracts the single row of `origin` from every row.
    pub(crate) fn centred_on(&self, origin: &Self) -> Self {
        self.minus_rows(origin, |_| 0)
    }

    /// Subtracts row `pick(i)` of `other` from each row `i`.
    pub(crate) fn minus_rows(&self, other: &Self, pick: impl Fn(usize) -> usize) -> Self {
        let mut result = self.clone();
        for (index, row) in result.iter_mut().enumerate() {
            for (value, offset) in row.iter_mut().zip(other.row(pick(index))) {
                *value -= offset;
            }
        }
        result
    }

    /// The squared distance from each row to each row of `others`, by a matrix product.
    pub fn squared_distances(&self, others: &Self) -> Self {
        self.squared_distances_of(0..self.rows, others)
    }

    /// For each row, the nearest row of `others` and the squared distance to it. Among equals it is the first.
    pub(crate) fn nearest_rows(&self, others: &Self) -> Vec<(usize, f32)> {
        let band = (MAX_DISTANCES / others.rows.max(1)).max(1);
        let mut nearest = Vec::with_capacity(self.rows);
        for first in (0..self.rows).step_by(band) {
            for row in self.squared_distances_of(first..self.rows.min(first + band), others).iter() {
                let best = (0..row.len()).min_by(|&a, &b| row[a].total_cmp(&row[b])).unwrap_or(0);
                nearest.push((best, row[best]));
            }
        }
        nearest
    }

    fn squared_distances_of(&self, rows: Range<usize>, others: &Self) -> Self {
        let values = &self.values[rows.start * self.columns..rows.end * self.columns];
        let products = matmul(MatrixView::new(values, [rows.len(), self.columns]), others.view().transposed(), None);
        let mut distances = Self::new(rows.len(), others.rows, products);
        let other_norms: Vec<f32> = others.iter().map(squared_norm).collect();
        for (row, point) in distances.iter_mut().zip(rows) {
            let norm = squared_norm(self.row(point));
            for (value, other_norm) in row.iter_mut().zip(&other_norms) {
                *value = (norm + other_norm - 2.0 * *value).max(0.0);
            }
        }
        distances
    }

    fn view(&self) -> MatrixView<'_> {
        MatrixView::new(&self.values, self.shape())
    }

    /// A view for nalgebra, which is column-major: each row of this matrix is a column of the view.
    pub(crate) fn as_columns(&self) -> DMatrixView<'_, f32> {
        DMatrixView::from_slice(&self.values, self.columns, self.rows)
    }

    /// The inverse of [`Self::as_columns`].
    pub(crate) fn from_columns(columns: DMatrix<f32>) -> Self {
        Self::new(columns.ncols(), columns.nrows(), columns.data.into())
    }
}

pub(crate) fn squared_norm(vector: &[f32]) -> f32 {
    vector.iter().map(|value| value * value).sum()
}

pub(crate) fn distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
}

/// `groups` tight groups of `size` points each, far apart, with the group of each point.
#[cfg(test)]
pub(crate) fn blobs(groups: usize, size: usize) -> (Matrix, Vec<usize>) {
    let mut rng = crate::Rng::new(1, "blobs");
    let labels: Vec<usize> = (0..groups * size).map(|point| point % groups).collect();
    let points = Matrix::from_fn(labels.len(), groups + 3, |point, axis| {
        rng.uniform(1.0) + if axis == labels[point] { 10.0 } else { 0.0 }
    });
    (points, labels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_and_distances_match_worked_examples() {
        let a = Matrix::new(2, 3, vec![1., 2., 3., 4., 5., 6.]);
        let b = Matrix::new(3, 1, vec![1., 0., -1.]);
        assert_eq!(a.matmul(&b), Matrix::new(2, 1, vec![-2., -2.]));
        assert_eq!(a.transposed().values(), [1., 4., 2., 5., 3., 6.]);
        assert_eq!(a.squared_distances(&b.transposed()).values(), [20., 83.]);
        assert_eq!(a.matmul_tn(&a.matmul(&b)).values(), [-10., -14., -18.]);
        assert_eq!(a.mean().values(), [2.5, 3.5, 4.5]);
    }

    #[test]
    fn nearest_rows_are_found_across_bands() {
        let line = Matrix::from_fn(2100, 1, |row, _| row as f32);
        assert!(line.rows() * line.rows() > MAX_DISTANCES);
        assert!(line.nearest_rows(&line).into_iter().eq((0..2100).map(|row| (row, 0.0))));
    }
}
