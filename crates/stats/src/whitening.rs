//! Whitening by the within-class covariance of labelled vectors.

use nalgebra::{Cholesky, DMatrix};
use rayon::prelude::*;

use crate::Matrix;

/// A linear map that damps the directions in which instances of one relation differ.
///
/// With `S` the covariance of labelled vectors about their own class means, the map turns
/// `S + mean(eigenvalues) I` into the identity. It is found by a Cholesky factor, which differs
/// from the eigenvector form `U / sqrt(e + mean(e))` only by a rotation and is far cheaper.
#[derive(Clone, Debug, PartialEq)]
pub struct Whitening {
    /// The map, `[d, d]`. Row vectors are multiplied by it from the right.
    pub map: Matrix,
    /// The mean vector of each class before the map, `[classes, d]`.
    pub class_means: Matrix,
}

impl Whitening {
    /// Fits the map to labelled `vectors`. Returns `None` if they do not vary within their
    /// classes, as when each class has a single instance.
    pub fn fit(vectors: &Matrix, labels: &[usize], classes: usize) -> Option<Self> {
        let class_means = vectors.group_means(labels, classes);
        let residuals = vectors.minus_rows(&class_means, |row| labels[row]);
        let d = vectors.columns();
        let scatter = residuals.matmul_tn(&residuals);
        let mut covariance = scatter.as_columns() / vectors.rows() as f32;
        let mean_eigenvalue = covariance.trace() / d as f32;
        for axis in 0..d {
            covariance[(axis, axis)] += mean_eigenvalue;
        }
        let map = transposed_inverse(&Cholesky::new(covariance)?.unpack());
        map.is_finite().then_some(Self { map, class_means })
    }

    /// The same map, with the means of only the first `count` classes.
    pub fn with_first_classes(self, count: usize) -> Self {
        Self { class_means: self.class_means.select(&(0..count).collect::<Vec<_>>()), ..self }
    }
}

/// The inverse of a lower triangular matrix, with each of its columns as a row.
fn transposed_inverse(factor: &DMatrix<f32>) -> Matrix {
    const BAND: usize = 16;
    let d = factor.nrows();
    let mut rows = vec![0.0; d * d];
    // Forward substitution, for a few columns at once so that the factor is read less often.
    rows.par_chunks_mut(BAND * d).enumerate().for_each(|(band, rows)| {
        for (index, row) in rows.chunks_exact_mut(d).enumerate() {
            row[band * BAND + index] = 1.0;
        }
        for (pivot, column) in factor.as_slice().chunks_exact(d).enumerate().skip(band * BAND) {
            for row in rows.chunks_exact_mut(d) {
                row[pivot] /= column[pivot];
                let solved = row[pivot];
                for (value, term) in row[pivot + 1..].iter_mut().zip(&column[pivot + 1..]) {
                    *value -= solved * term;
                }
            }
        }
    });
    Matrix::new(d, d, rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_triangular_inverse_is_one() {
        let factor = DMatrix::from_fn(37, 37, |row, column| match row.cmp(&column) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => 2.0 + row as f32,
            std::cmp::Ordering::Greater => ((row * column) as f32).sin(),
        });
        assert!((transposed_inverse(&factor).as_columns() * factor).is_identity(1e-5));
    }

    #[test]
    fn needs_variation_within_a_class() {
        let vectors = Matrix::new(2, 2, vec![1., 2., 3., 4.]);
        assert!(Whitening::fit(&vectors, &[0, 1], 2).is_none());
        assert!(Whitening::fit(&vectors, &[0, 0], 1).is_some());
    }
}
