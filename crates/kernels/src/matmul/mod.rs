//! Matrix multiplication. Both sides are packed into panels that the innermost loop reads sequentially, while a tile of
//! the result stays in registers.

#[cfg(target_arch = "x86_64")]
mod wide;

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use crate::{
    MatrixView,
    rows::zeros,
    simd::{dispatch, vectorised},
};

/// A tile's rows and columns: as many sums as there are registers for.
const TILE: [usize; 2] = if cfg!(target_arch = "wasm32") { [4, 8] } else { [6, 16] };
const ROWS: usize = TILE[0];
const COLUMNS: usize = TILE[1];
/// How many steps of the innermost loop are unrolled. A browser would load the values of all unrolled steps at once,
/// and run out of registers.
const UNROLL: usize = if cfg!(target_arch = "wasm32") { 1 } else { 4 };
/// The largest block of the left side has this many rows and columns, so that it stays in the second-level cache.
const BLOCK_ROWS: usize = 144;
const BLOCK_COLUMNS: usize = 384;

/// One row of a panel of the right side. A load from it never straddles cache lines.
#[derive(Clone, Copy, Default)]
#[cfg_attr(target_arch = "wasm32", repr(align(32)))]
#[cfg_attr(not(target_arch = "wasm32"), repr(align(64)))]
struct Line([f32; COLUMNS]);

/// `left × right`, with `bias` added to each row.
///
/// # Panics
/// If the shapes do not fit together.
pub fn matmul(left: MatrixView<'_>, right: MatrixView<'_>, bias: Option<&[f32]>) -> Vec<f32> {
    let rows = left.rows;
    let depth = left.columns;
    let columns = right.columns;
    assert!(depth == right.rows && bias.is_none_or(|bias| bias.len() == columns), "the shapes must fit together");
    let mut result = zeros(rows * columns);
    let write_bias = |rows: &mut [f32]| {
        if let Some(bias) = bias {
            for row in rows.chunks_exact_mut(columns.max(1)) {
                row.copy_from_slice(bias);
            }
        }
    };
    if result.is_empty() || depth == 0 {
        write_bias(&mut result);
        return result;
    }
    let mut panels: Vec<Line> =
        rayon::iter::repeat_n(Line::default(), columns.div_ceil(COLUMNS) * depth).with_min_len(4096).collect();
    // Neighbouring panels are filled together, so that a row of the source is read in long runs.
    const GROUP: usize = 12;
    panels.par_chunks_mut(GROUP * depth).enumerate().for_each(|(group, panels)| {
        let first = group * GROUP * COLUMNS;
        pack_right(right.columns(first..columns.min(first + GROUP * COLUMNS)), panels);
    });

    // Every thread gets the same number of blocks.
    let blocks = rows.div_ceil(BLOCK_ROWS).next_multiple_of(rayon::current_num_threads());
    let height = rows.div_ceil(blocks).next_multiple_of(ROWS);
    result.par_chunks_mut(height * columns).enumerate().with_max_len(1).for_each(|(block, result)| {
        write_bias(result);
        let left = left.rows(block * height..rows.min((block + 1) * height));
        dispatch(Block { left, panels: &panels, columns, result, stride: columns, tiles: &mut Vec::new() });
    });
    result
}

/// Multiplies many small matrices on one thread, and keeps its buffers from one to the next.
#[derive(Default)]
pub(crate) struct Multiplier {
    panels: Vec<Line>,
    tiles: Vec<[f32; ROWS]>,
}

impl Multiplier {
    /// Adds `left × right`, neither of them empty, to `result`, whose rows start `stride` apart.
    pub fn add(&mut self, left: MatrixView<'_>, right: MatrixView<'_>, result: &mut [f32], stride: usize) {
        self.panels.resize(right.columns.div_ceil(COLUMNS) * right.rows, Line::default());
        pack_right(right, &mut self.panels);
        dispatch(Block { left, panels: &self.panels, columns: right.columns, result, stride, tiles: &mut self.tiles });
    }
}

fn pack_right(right: MatrixView<'_>, panels: &mut [Line]) {
    vectorised(
        #[inline(always)]
        || pack(right, panels, |line| &mut line.0),
    );
}

/// Copies `source` into panels of `N` columns, each panel row after row. Where the last one
/// overhangs, it holds values whose products are never used.
#[inline(always)]
fn pack<T, const N: usize>(source: MatrixView<'_>, panels: &mut [T], values: impl Fn(&mut T) -> &mut [f32; N]) {
    let depth = source.rows;
    if source.by_rows {
        for row in 0..depth {
            let (whole, rest) = source.line(row).as_chunks::<N>();
            for (panel, line) in whole.iter().enumerate() {
                *values(&mut panels[panel * depth + row]) = *line;
            }
            if !rest.is_empty() {
                values(&mut panels[whole.len() * depth + row])[..rest.len()].copy_from_slice(rest);
            }
        }
    } else {
        for (index, panel) in panels.chunks_exact_mut(depth).enumerate() {
            let columns: [&[f32]; N] =
                std::array::from_fn(|column| &source.line((index * N + column).min(source.columns - 1))[..depth]);
            for (row, line) in (0..depth).zip(panel) {
                for (value, column) in values(line).iter_mut().zip(columns) {
                    *value = column[row];
                }
            }
        }
    }
}

/// Some rows of a product, to be added to `result`.
struct Block<'a> {
    left: MatrixView<'a>,
    panels: &'a [Line],
    columns: usize,
    result: &'a mut [f32],
    stride: usize,
    /// Room for the left side's panels.
    tiles: &'a mut Vec<[f32; ROWS]>,
}

impl WithSimd for Block<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match S::F32_LANES {
            8 => self.run::<S, { COLUMNS / 8 }>(simd),
            4 => self.run::<S, { COLUMNS / 4 }>(simd),
            _ => self.run::<S, COLUMNS>(simd),
        }
    }
}

impl Block<'_> {
    /// Multiplies the block. `VECTORS` SIMD vectors make up one [`Line`].
    #[inline(always)]
    fn run<S: Simd, const VECTORS: usize>(self, simd: S) {
        let Self { left, panels, columns, result, stride, tiles } = self;
        let step = left.columns.div_ceil(left.columns.div_ceil(BLOCK_COLUMNS));
        for first in (0..left.columns).step_by(step) {
            let span = first..left.columns.min(first + step);
            tiles.resize(left.rows.div_ceil(ROWS) * span.len(), [0.0; ROWS]);
            pack(left.columns(span.clone()).transposed(), tiles, |line| line);
            #[cfg(target_arch = "x86_64")]
            let done = if S::F32_LANES == 8 {
                let shape = [left.rows, columns];
                wide::Pass { tiles, panels, depth: left.columns, span: span.clone(), shape, stride }.run(result)
            } else {
                0
            };
            #[cfg(not(target_arch = "x86_64"))]
            let done = 0;
            for (column, panel) in (0..columns).step_by(COLUMNS).zip(panels.chunks_exact(left.columns)).skip(done) {
                for (row, rows) in (0..left.rows).step_by(ROWS).zip(tiles.chunks_exact(span.len())) {
                    let sums = tile::<S, VECTORS>(simd, rows, &panel[span.clone()]);
                    let corner = &mut result[row * stride + column..];
                    add_tile(simd, sums, corner, stride, [ROWS.min(left.rows - row), COLUMNS.min(columns - column)]);
                }
            }
        }
    }
}

/// One tile of the product, from a panel of each side.
#[inline(always)]
fn tile<S: Simd, const VECTORS: usize>(simd: S, left: &[[f32; ROWS]], right: &[Line]) -> [[S::f32s; VECTORS]; ROWS] {
    let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
    let (left_groups, left_rest) = left.as_chunks::<UNROLL>();
    let (right_groups, right_rest) = right.as_chunks::<UNROLL>();
    for (left, right) in left_groups.iter().zip(right_groups) {
        for step in 0..UNROLL {
            add_outer_product(simd, &mut sums, &left[step], &right[step]);
        }
    }
    for (left, right) in left_rest.iter().zip(right_rest) {
        add_outer_product(simd, &mut sums, left, right);
    }
    sums
}

#[inline(always)]
fn add_outer_product<S: Simd, const VECTORS: usize>(
    simd: S,
    sums: &mut [[S::f32s; VECTORS]; ROWS],
    left: &[f32; ROWS],
    right: &Line,
) {
    let right: [S::f32s; VECTORS] = bytemuck::cast(right.0);
    for (sums, &left) in sums.iter_mut().zip(left) {
        for (sum, right) in sums.iter_mut().zip(right) {
            *sum = simd.mul_add_e_f32s(simd.splat_f32s(left), right, *sum);
        }
    }
}

/// Adds the first `rows` rows and `columns` columns of a tile to the result, which begins at `corner`.
#[inline(always)]
fn add_tile<S: Simd, const VECTORS: usize>(
    simd: S,
    sums: [[S::f32s; VECTORS]; ROWS],
    corner: &mut [f32],
    stride: usize,
    [rows, columns]: [usize; 2],
) {
    if [rows, columns] == TILE {
        for (row, sums) in sums.into_iter().enumerate() {
            let line: &mut [f32; COLUMNS] = corner[row * stride..].first_chunk_mut().expect("the tile lies inside");
            let mut values: [S::f32s; VECTORS] = bytemuck::cast(*line);
            for (value, sum) in values.iter_mut().zip(sums) {
                *value = simd.add_f32s(*value, sum);
            }
            *line = bytemuck::cast(values);
        }
    } else {
        let sums: [[f32; COLUMNS]; ROWS] = bytemuck::cast(sums);
        for (row, sums) in sums[..rows].iter().enumerate() {
            for (value, sum) in corner[row * stride..][..columns].iter_mut().zip(sums) {
                *value += sum;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small whole numbers, whose products and sums are exact.
    fn whole(count: usize, seed: usize) -> Vec<f32> {
        (0..count).map(|index| ((index * index + seed * index) % 23) as f32 - 11.0).collect()
    }

    #[test]
    fn equals_the_definition_at_every_edge_and_in_every_layout() {
        for [m, k, n] in
            [[1, 1, 1], [6, 4, 16], [7, 5, 17], [301, 9, 3], [13, 801, 150], [3, 0, 2], [0, 3, 2], [2, 3, 0]]
        {
            let a = whole(m * k, 1);
            let b = whole(k * n, 2);
            let bias = whole(n, 3);
            for [turn_a, turn_b] in [[false, false], [false, true], [true, false], [true, true]] {
                let view = |values, [rows, columns]: [usize; 2], turn| {
                    if turn {
                        MatrixView::new(values, [columns, rows]).transposed()
                    } else {
                        MatrixView::new(values, [rows, columns])
                    }
                };
                let term = |i, l, j| {
                    a[if turn_a { l * m + i } else { i * k + l }] * b[if turn_b { j * k + l } else { l * n + j }]
                };
                let cell = |cell| (0..k).map(|l| term(cell / n, l, cell % n)).sum::<f32>() + bias[cell % n];
                let found = matmul(view(&a, [m, k], turn_a), view(&b, [k, n], turn_b), Some(&bias));
                assert_eq!(found, (0..m * n).map(cell).collect::<Vec<_>>(), "{m} × {k} × {n}, {turn_a}, {turn_b}");
            }
        }
    }

    #[test]
    fn the_scalar_path_multiplies_the_same_cells() {
        let a = whole(7 * 9, 1);
        let b = whole(9 * 19, 2);
        let left = MatrixView::new(&a, [7, 9]);
        let right = MatrixView::new(&b, [9, 19]);
        let mut panels = vec![Line::default(); 19usize.div_ceil(COLUMNS) * 9];
        let mut result = vec![0.0; 7 * 19];
        pack_right(right, &mut panels);
        Block { left, panels: &panels, columns: 19, result: &mut result, stride: 19, tiles: &mut Vec::new() }
            .with_simd(pulp::Scalar::new());
        assert_eq!(result, matmul(left, right, None));
    }

    /// Narrow products never take the AVX-512 path, and wide ones do where there is one.
    #[test]
    fn a_column_does_not_depend_on_other_columns() {
        let [a, b] =
            [20 * 500, 500 * 150].map(|count| (0..count).map(|index| (index as f32).sin()).collect::<Vec<_>>());
        let left = MatrixView::new(&a, [20, 500]);
        let right = MatrixView::new(&b, [500, 150]);
        let wide = matmul(left, right, None);
        let expected: Vec<_> = wide.chunks(150).flat_map(|row| row[60..70].to_vec()).collect();
        assert_eq!(matmul(left, right.columns(60..70), None), expected);
    }

    #[test]
    fn a_row_does_not_depend_on_the_threads_or_on_other_rows() {
        let [a, b] =
            [200 * 500, 500 * 40].map(|count| (0..count).map(|index| (index as f32).sin()).collect::<Vec<_>>());
        let on = |threads, first: usize| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                matmul(MatrixView::new(&a[first * 500..], [200 - first, 500]), MatrixView::new(&b, [500, 40]), None)
            })
        };
        assert_eq!(on(1, 0)[7 * 40..], on(5, 7));
    }
}
