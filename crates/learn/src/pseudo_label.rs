//! From relation vectors to centres and soft labels. All of it runs on the host.

use relscope_run::{FirstCentres, Geometry, Nearness, Settings};
use relscope_stats::{
    Matrix, Projection, Rng, Whitening,
    kmeans::{self, Pin},
    neighbours, ward,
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
    /// Its clusters in a baseline, whose numbers the first epoch's clusters take over.
    pub earlier: Option<&'a [usize]>,
    /// The members of the pool that the user has pinned. There are none in the first epoch.
    pub pins: &'a [Pin],
}

impl PseudoLabels {
    pub fn new(evidence: Evidence<'_>, k: usize, settings: &Settings, rng: &mut Rng) -> Self {
        let Evidence { vectors, pool, whitening, previous, earlier, pins } = evidence;
        let projection = settings.whiten.then(|| {
            Projection::fit(&vectors.select(pool), whitening, settings.components, rng)
                .onto_sphere(settings.length as f32)
        });
        let points = projection.iter().fold(vectors, |vectors, projection| projection.apply(&vectors));
        let pool_points = points.select(pool);

        let clustering = match (previous, settings.first_centres) {
            (Some(clusters), _) => kmeans::pinned(&pool_points, clusters, k, pins),
            (None, FirstCentres::Ward) => kmeans::from_centres(&pool_points, ward::centres(&pool_points, k, rng)),
            (None, FirstCentres::Kmeans) => kmeans::fit(&pool_points, k, settings.restarts, rng),
        };
        let kmeans::Clustering { centres, clusters, .. } =
            earlier.filter(|_| previous.is_none()).into_iter().fold(clustering, kmeans::Clustering::numbered_like);
        Self { projection, geometry: Geometry { points, centres }, pool_points, pool_centres: clusters }
    }

    /// Relation `vectors` in the space of the centres.
    pub fn points(&self, vectors: Matrix) -> Matrix {
        self.projection.iter().fold(vectors, |vectors, projection| projection.apply(&vectors))
    }

    /// What the pool's targets follow from.
    pub fn nearness(&self, pins: &[Pin], settings: &Settings, rng: &mut Rng) -> Nearness {
        let (points, centres) = (&self.pool_points, &self.geometry.centres);
        // A neighbourhood as large as a cluster would give different clusters the same targets.
        let count = settings.neighbours.min(points.rows() / (2 * centres.rows()));
        Nearness {
            distances: points.squared_distances(centres),
            neighbours: if count > 1 { neighbours::nearest(points, count, rng) } else { Vec::new() },
            pinned: pins.iter().map(|&Pin { point, .. }| [point, self.pool_centres[point]]).collect(),
        }
    }
}
