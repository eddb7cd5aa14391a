//! The innermost loop for AVX-512, whose registers hold the tiles of four panels at once.
//!
//! Each sum is taken in the same order as with AVX2, so the results are the same to the bit.

use std::ops::Range;

use super::{COLUMNS, Line, ROWS};

/// How many panels are multiplied at once.
const PANELS: usize = 4;

/// One pass over a `span` of the inner dimension, which adds `tiles × panels` to a result of this `shape`.
pub(super) struct Pass<'a> {
    pub tiles: &'a [[f32; ROWS]],
    pub panels: &'a [Line],
    pub depth: usize,
    pub span: Range<usize>,
    pub shape: [usize; 2],
    pub stride: usize,
}

impl Pass<'_> {
    /// Multiplies as many whole groups of panels as there are, if the processor has AVX-512. Returns how many panels it
    /// has done.
    #[allow(unsafe_code)]
    pub fn run(self, result: &mut [f32]) -> usize {
        // pulp offers these instructions only with a feature that would also rebuild Burn.
        if is_x86_feature_detected!("avx512f") {
            // SAFETY: the function asks for nothing but the feature that was just found.
            unsafe { self.with_avx512(result) }
        } else {
            0
        }
    }

    #[target_feature(enable = "avx512f")]
    fn with_avx512(self, result: &mut [f32]) -> usize {
        let Self { tiles, panels, depth, span, shape: [rows, columns], stride } = self;
        let groups = columns / (PANELS * COLUMNS);
        for (group, panels) in panels.chunks_exact(PANELS * depth).take(groups).enumerate() {
            let panels = std::array::from_fn(|panel| &panels[panel * depth..][span.clone()]);
            for (first, tile) in (0..rows).step_by(ROWS).zip(tiles.chunks_exact(span.len())) {
                for (row, sums) in (first..rows).zip(multiply(tile, panels)) {
                    let line = &mut result[row * stride + group * PANELS * COLUMNS..];
                    for (value, sum) in line.iter_mut().zip(sums.as_flattened()) {
                        *value += sum;
                    }
                }
            }
        }
        groups * PANELS
    }
}

#[target_feature(enable = "avx512f")]
#[inline(never)]
fn multiply(left: &[[f32; ROWS]], [a, b, c, d]: [&[Line]; PANELS]) -> [[[f32; COLUMNS]; PANELS]; ROWS] {
    use std::arch::x86_64::{__m512, _mm512_fmadd_ps, _mm512_set1_ps, _mm512_setzero_ps};
    let mut sums = [[_mm512_setzero_ps(); PANELS]; ROWS];
    for ((((left, a), b), c), d) in left.iter().zip(a).zip(b).zip(c).zip(d) {
        #[allow(unsafe_code)]
        // SAFETY: both types are 256 bytes of floats, of which any bits are valid.
        let right: [__m512; PANELS] = unsafe { std::mem::transmute([a.0, b.0, c.0, d.0]) };
        for (sums, &left) in sums.iter_mut().zip(left) {
            for (sum, right) in sums.iter_mut().zip(right) {
                *sum = _mm512_fmadd_ps(_mm512_set1_ps(left), right, *sum);
            }
        }
    }
    #[allow(unsafe_code)]
    // SAFETY: as above.
    unsafe {
        std::mem::transmute(sums)
    }
}
