//! From relation vectors to centres and soft labels. All of it runs on the host.

use relscope_run::{FirstCentres, Geometry, Settings};
use relscope_stats::{
    Matrix, Projection, Rng, Whitening,
    kmeans::{self, Pin},
    soft, ward,
};

/// The clusters of one epoch, from which come the targets that training follows until the next.
pub(crate) struct PseudoLabels {
    /// The map into the space of the centres. `None` clusters the relation vectors themselves.
    pub projection: Option<Projection>,
    /// Every novel instance in that space, held out or not, and the centres.
    pub geometry: Geometry,
    /// The pool in that space, `[pool, d]`.
    pub pool_points: Matrix,
    /// The centre of each member of the pool.
    pub pool_centres: Vec<usize>,
}

/// What [`PseudoLabels::new`] works from.
pub(crate) struct Evidence<'a> {
    /// A relation vector for every novel instance.
    pub vectors: Matrix,
    /// The rows that are clustered. The rest only go to their nearest centre.
    pub pool: &'a [usize],
    /// The whitening by the known relations, if there is one.
    pub whitening: Option<&'a Whitening>,
    /// The pool's last centres, if this is not the first epoch.
    pub previous: Option<&'a [usize]>,
    /// The members of the pool that the user has pinned. There are none in the first epoch.
    pub pins: &'a [Pin],
}

impl PseudoLabels {
    pub fn new(evidence: Evidence<'_>, k: usize, settings: &Settings, rng: &mut Rng) -> Self {
        let Evidence { vectors, pool, whitening, previous, pins } = evidence;
        let projection = settings.whiten.then(|| {
            Projection::fit(&vectors.select(pool), whitening, settings.components, rng)
                .onto_sphere(settings.length as f32)
        });
        let points = projection.iter().fold(vectors, |vectors, projection| projection.apply(&vectors));
        let pool_points = points.select(pool);

        let kmeans::Clustering { centres, clusters, .. } = match (previous, settings.first_centres) {
            (Some(clusters), _) => kmeans::pinned(&pool_points, clusters, k, pins),
            (None, FirstCentres::Ward) => kmeans::from_centres(&pool_points, ward::centres(&pool_points, k, rng)),
            (None, FirstCentres::Kmeans) => kmeans::fit(&pool_points, k, settings.restarts, rng),
        };
        Self { projection, geometry: Geometry { points, centres }, pool_points, pool_centres: clusters }
    }

    /// p of eq. 3 for each member of the pool, `[pool, k]`. A pinned one is sure of its centre.
    pub fn targets(&self, pins: &[Pin], settings: &Settings, rng: &mut Rng) -> Matrix {
        let (points, centres) = (&self.pool_points, &self.geometry.centres);
        let mut targets = soft::student_t(points, centres, settings.alpha as f32);
        // A neighbourhood as large as a cluster would give different clusters the same targets.
        let neighbours = settings.neighbours.min(points.rows() / (2 * centres.rows()));
        if neighbours > 1 {
            targets = soft::smooth(&targets, points, neighbours, rng);
        }
        if settings.sharpen {
            targets = soft::sharpen(&targets);
        }
        for &Pin { point, .. } in pins {
            targets.row_mut(point).fill(0.0);
            targets.row_mut(point)[self.pool_centres[point]] = 1.0;
        }
        targets
    }
}
