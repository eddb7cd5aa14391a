//! Shares the rows of a result out among threads.

use rayon::prelude::*;

use crate::simd::vectorised;

/// About how many values one task of a row-by-row kernel takes.
pub const TASK_VALUES: usize = 16 << 10;

/// A vector of zeros that all threads write together, since one thread alone would hold the others up.
pub fn zeros(count: usize) -> Vec<f32> {
    rayon::iter::repeat_n(0.0, count).with_min_len(4 * TASK_VALUES).collect()
}

/// Cuts `values` into consecutive pieces of these lengths.
pub fn pieces(mut values: &mut [f32], lengths: impl Iterator<Item = usize>) -> Vec<&mut [f32]> {
    lengths.map(|length| values.split_off_mut(..length).expect("the pieces fit")).collect()
}

/// The sum of the rows of `values`, which has `width` columns.
pub fn column_sums(values: &[f32], width: usize) -> Vec<f32> {
    const COLUMNS: usize = 192;
    let mut sums = vec![0.0; width];
    sums.par_chunks_mut(COLUMNS).enumerate().for_each(|(task, sums)| {
        vectorised(
            #[inline(always)]
            || {
                for row in values.chunks_exact(width) {
                    for (sum, value) in sums.iter_mut().zip(&row[task * COLUMNS..]) {
                        *sum += value;
                    }
                }
            },
        )
    });
    sums
}
