//! A borrowed matrix with strides, which matrix products take.

use std::ops::Range;

/// A matrix that lies in a slice, perhaps transposed or with gaps. One of its strides is 1.
#[derive(Clone, Copy, Debug)]
pub struct MatrixView<'a> {
    values: &'a [f32],
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    /// The distance in `values` from the start of one line to the next. A line is a row or a column.
    stride: usize,
    /// Whether the lines are rows (row-major) and not columns.
    pub(crate) by_rows: bool,
}

impl<'a> MatrixView<'a> {
    /// The first `rows` rows of `values`.
    ///
    /// # Panics
    /// If there are too few values.
    pub fn new(values: &'a [f32], [rows, columns]: [usize; 2]) -> Self {
        Self { values: &values[..rows * columns], rows, columns, stride: columns, by_rows: true }
    }

    /// Rows and columns swapped, without a copy.
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, by_rows: !self.by_rows, ..self }
    }

    /// A view of a range of rows, which must not be empty.
    pub(crate) fn rows(self, range: Range<usize>) -> Self {
        let skipped = range.start * if self.by_rows { self.stride } else { 1 };
        Self { values: &self.values[skipped..], rows: range.len(), ..self }
    }

    /// A view of a range of columns, which must not be empty.
    pub(crate) fn columns(self, range: Range<usize>) -> Self {
        self.transposed().rows(range).transposed()
    }

    /// One row of a row-major view, or one column of a column-major view.
    #[inline(always)]
    pub(crate) fn line(&self, index: usize) -> &'a [f32] {
        &self.values[index * self.stride..][..if self.by_rows { self.columns } else { self.rows }]
    }
}
