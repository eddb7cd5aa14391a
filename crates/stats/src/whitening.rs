use nalgebra::{Cholesky, DMatrix};

use crate::Matrix;

/// A linear map that damps the directions in which instances of one relation differ.
///
/// With `S` the covariance of the known instances about their own class means, the map turns
/// `S + mean(eigenvalues) I` into the identity. It is found by a Cholesky factor, which differs
/// from the eigenvector form `U / sqrt(e + mean(e))` only by a rotation and is far cheaper.
#[derive(Clone, Debug, PartialEq)]
pub struct Whitening {
    /// `[d, d]`, applied on the right of row vectors.
    pub map: Matrix,
    /// The mean vector of each known relation before the map, `[classes, d]`.
    pub class_means: Matrix,
}

impl Whitening {
    /// Fits the map to labelled `vectors`. Returns `None` if they do not vary within their
    /// classes, as when each class has a single instance.
    pub fn fit(vectors: &Matrix, labels: &[usize], classes: usize) -> Option<Self> {
        let class_means = vectors.group_means(labels, classes);
        let residuals = vectors.minus_rows(&class_means, |row| labels[row]);
        let d = vectors.columns();
        let scatter = residuals.transposed().times(&residuals);
        let mut covariance = scatter.as_columns() / vectors.rows() as f32;
        let mean_eigenvalue = covariance.trace() / d as f32;
        for axis in 0..d {
            covariance[(axis, axis)] += mean_eigenvalue;
        }
        let factor = Cholesky::new(covariance)?.unpack();
        let inverse = factor.solve_lower_triangular(&DMatrix::identity(d, d))?;
        let map = Matrix::from_columns(inverse);
        map.is_finite().then_some(Self { map, class_means })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needs_variation_within_a_class() {
        let vectors = Matrix::new(2, 2, vec![1., 2., 3., 4.]);
        assert!(Whitening::fit(&vectors, &[0, 1], 2).is_none());
        assert!(Whitening::fit(&vectors, &[0, 0], 1).is_some());
    }
}
