//! From relation vectors to centres and soft labels. All of it runs on the host.

use relscope_run::{FirstCentres, Settings};
use relscope_stats::{Matrix, Projection, Rng, Whitening, kmeans, soft, ward};

/// The clusters of one epoch, from which come the targets that training follows until the next.
pub(crate) struct PseudoLabels {
    /// The map into the space of the centres. `None` clusters the relation vectors themselves.
    pub projection: Option<Projection>,
    /// `[k, d]`.
    pub centres: Matrix,
    /// The pool in that space, `[pool, d]`.
    pub pool_points: Matrix,
    /// The nearest centre of every novel instance, held out or not.
    pub clusters: Vec<usize>,
    /// Eq. 2 for every novel instance, `[novel, k]`.
    pub probabilities: Matrix,
}

/// What [`PseudoLabels::new`] works from.
pub(crate) struct Evidence<'a> {
    /// A relation vector for every novel instance.
    pub vectors: &'a Matrix,
    /// The rows that are clustered. The rest only go to their nearest centre.
    pub pool: &'a [usize],
    /// The whitening by the known relations, if there is one.
    pub whitening: Option<&'a Whitening>,
    /// The pool's last clusters, if this is not the first epoch.
    pub previous: Option<&'a [usize]>,
}

impl PseudoLabels {
    pub fn new(evidence: Evidence<'_>, k: usize, settings: &Settings, rng: &mut Rng) -> Self {
        let Evidence { vectors, pool, whitening, previous } = evidence;
        let projection = settings.whiten.then(|| {
            Projection::fit(&vectors.select(pool), whitening, settings.components, rng)
                .onto_sphere(settings.length as f32)
        });
        let projected = projection.as_ref().map(|projection| projection.apply(vectors));
        let points = projected.as_ref().unwrap_or(vectors);
        let pool_points = points.select(pool);

        let found = match (previous, settings.first_centres) {
            (Some(clusters), _) => kmeans::from_clusters(&pool_points, clusters, k),
            (None, FirstCentres::Ward) => kmeans::from_centres(&pool_points, ward::centres(&pool_points, k, rng)),
            (None, FirstCentres::Kmeans) => kmeans::fit(&pool_points, k, settings.restarts, rng),
        };
        let kmeans::Clustering { centres, clusters, .. } = kmeans::assign(points, found.centres);
        let probabilities = soft::student_t(points, &centres, settings.alpha as f32);
        Self { projection, centres, pool_points, clusters, probabilities }
    }

    /// p of eq. 3 for each member of the `pool` that these labels were made with, `[pool, k]`.
    pub fn targets(&self, pool: &[usize], settings: &Settings, rng: &mut Rng) -> Matrix {
        let mut targets = self.probabilities.select(pool);
        // A neighbourhood as large as a cluster would give different clusters the same targets.
        let neighbours = settings.neighbours.min(pool.len() / (2 * self.centres.rows()));
        if neighbours > 1 {
            targets = soft::smooth(&targets, &self.pool_points, neighbours, rng);
        }
        if settings.sharpen { soft::sharpen(&targets) } else { targets }
    }
}
