//! Principal component analysis, optionally after a whitening and onto a sphere.

use crate::{Matrix, Rng, Whitening, matrix::squared_norm};

/// The subspace iteration carries this many directions beyond those that are wanted.
const SPARE_DIRECTIONS: usize = 16;
/// The number of passes that the subspace iteration makes over the data.
const PASSES: usize = 10;
/// A component with less than this share of the first one's variance is rounding noise.
const MIN_VARIANCE: f64 = 1e-6;

/// The number of components that [`Projection::narrow`] keeps.
const NARROW: usize = 64;

/// Centres vectors, maps them onto a few principal components, and may scale them to one length.
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    /// The mean that is subtracted, `[1, d]`.
    pub mean: Matrix,
    /// The linear map that follows, `[d, components]`.
    pub map: Matrix,
    /// The length that each result is given, if any.
    pub length: Option<f32>,
}

impl Projection {
    /// Keeps lengths away from zero when a vector is normalised.
    pub const EPSILON: f32 = 1e-12;

    /// The top principal components of `points`, taken after `whitening` if there is one.
    /// There are fewer if the points span fewer dimensions: the rest would point anywhere.
    pub fn fit(points: &Matrix, whitening: Option<&Whitening>, components: usize, rng: &mut Rng) -> Self {
        let mean = points.mean();
        let centred = points.centred_on(&mean);
        let map = match whitening {
            Some(Whitening { map, .. }) => map.matmul(&principal_axes(&centred.matmul(map), components, rng)),
            None => principal_axes(&centred, components, rng),
        };
        Self { mean, map, length: None }
    }

    /// This projection with only its first, and so strongest, `components`.
    pub fn leading(&self, components: usize) -> Self {
        let [rows, columns] = self.map.shape();
        let map = Matrix::from_fn(rows, columns.min(components), |row, column| self.map.row(row)[column]);
        Self { mean: self.mean.clone(), map, length: self.length }
    }

    /// Refines this projection by a clustering: it whitens the projected space by the `k` `clusters`, and keeps the top
    /// `components` there.
    ///
    /// `points` are the projections of the vectors that it was fitted on. The result is `None` if no cluster has two
    /// different points.
    pub fn refitted(
        &self,
        points: &Matrix,
        clusters: &[usize],
        k: usize,
        components: usize,
        rng: &mut Rng,
    ) -> Option<Self> {
        let inner = Self::fit(points, Some(&Whitening::fit(points, clusters, k)?), components, rng);
        Some(Self { mean: self.mean.clone(), map: self.map.matmul(&inner.map), length: None })
    }

    /// Projects wide vectors onto their top principal components, so that clustering them many times is cheap.
    pub(crate) fn narrow(points: Matrix, rng: &mut Rng) -> Matrix {
        if points.columns() > NARROW { Self::fit(&points, None, NARROW, rng).apply(&points) } else { points }
    }

    /// This projection, with every result scaled to `length`.
    pub fn onto_sphere(self, length: f32) -> Self {
        Self { length: Some(length), ..self }
    }

    /// Projects `points`, from `[n, d]` to `[n, components]`.
    pub fn apply(&self, points: &Matrix) -> Matrix {
        let mut projected = points.centred_on(&self.mean).matmul(&self.map);
        if let Some(length) = self.length {
            for row in projected.iter_mut() {
                let scale = length / (squared_norm(row) + Self::EPSILON).sqrt();
                for value in row.iter_mut() {
                    *value *= scale;
                }
            }
        }
        projected
    }
}

/// The principal axes of `centred` as the columns of `[d, components]`, the strongest first. Randomised subspace
/// iteration finds them in a time that is linear in the number of points.
fn principal_axes(centred: &Matrix, components: usize, rng: &mut Rng) -> Matrix {
    let [n, d] = centred.shape();
    let width = components.saturating_add(SPARE_DIRECTIONS).min(n).min(d);
    let mut basis = Matrix::from_fn(width, d, |_, _| rng.uniform(1.0));
    for _ in 0..PASSES {
        let stretched = centred.matmul_nt(&basis).matmul_tn(centred);
        basis = Matrix::from_columns(stretched.as_columns().into_owned().qr().q());
    }
    let scores = centred.matmul_nt(&basis);
    let scatter = scores.matmul_tn(&scores);
    let eigen = scatter.as_columns().into_owned().cast::<f64>().symmetric_eigen();
    let mut order: Vec<usize> = (0..width).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let spanned = order.partition_point(|&axis| eigen.eigenvalues[axis] > MIN_VARIANCE * eigen.eigenvalues[order[0]]);
    order.truncate(spanned.min(components).max(1));
    let rotation = Matrix::from_columns(eigen.eigenvectors.cast::<f32>()).select(&order);
    rotation.matmul(&basis).transposed()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identical_points_project_to_the_origin() {
        let points = Matrix::new(3, 2, vec![1.0; 6]);
        let projection = Projection::fit(&points, None, 32, &mut Rng::new(0, "test")).onto_sphere(4.0);
        assert_eq!(projection.apply(&points), Matrix::zeros(3, 1));
    }

    #[test]
    fn a_refit_turns_from_the_widest_axis_to_the_one_that_parts_the_clusters() {
        let mut rng = Rng::new(0, "test");
        let clusters: Vec<_> = (0..200).map(|point| point % 2).collect();
        let points = Matrix::from_fn(200, 8, |point, axis| match axis {
            0 => rng.uniform(3.0),
            1 => 2.0 * clusters[point] as f32 + rng.uniform(0.1),
            _ => rng.uniform(0.1),
        });
        let main_axis = |map: &Matrix| (0..8).max_by(|&a, &b| map.row(a)[0].abs().total_cmp(&map.row(b)[0].abs()));
        let wide = Projection::fit(&points, None, 8, &mut rng);
        let refitted = wide.refitted(&wide.apply(&points), &clusters, 2, 1, &mut rng).unwrap();
        assert_eq!([main_axis(&wide.map), main_axis(&refitted.map)], [Some(0), Some(1)]);
    }

    #[test]
    fn five_distinct_points_give_four_components() {
        let mut rng = Rng::new(0, "test");
        let points = Matrix::from_fn(5, 40, |_, _| rng.uniform(1.0)).select(&[0, 1, 2, 3, 4, 4, 0]);
        assert_eq!(Projection::fit(&points, None, 32, &mut rng).map.shape(), [40, 4]);
    }
}
