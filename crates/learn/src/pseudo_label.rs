//! From relation vectors to centres and soft labels. All of it runs on the host.

use relscope_run::{FirstCentres, Geometry, Nearness, Settings};
use relscope_stats::{
    Matrix, Projection, Rng, Whitening, balanced,
    kmeans::{self, Clustering, Pin},
    neighbours, ward,
};

/// A refit chooses its components among this many times as many.
const REFIT_ROOM: usize = 4;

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
        let (members, length) = (vectors.select(pool), settings.length as f32);
        let mut projection =
            settings.whiten.then(|| Projection::fit(&members, whitening, settings.components, rng).onto_sphere(length));
        let place = |projection: &Option<Projection>, vectors| {
            projection.iter().fold(vectors, |vectors, one| one.apply(&vectors))
        };
        // Pins say more of the clusters' sizes than the demand that they be equal does.
        let balance = settings.balance && pins.is_empty();
        let go_on = |points: &Matrix, clusters: &[usize]| match balance {
            true => balanced::from_centres(points, kmeans::centres_of(points, clusters, k)),
            false => kmeans::pinned(points, clusters, k, pins),
        };

        let refits = if settings.whiten { settings.refits } else { 0 };
        let wide = (refits > 0).then(|| {
            let wide = Projection::fit(&members, whitening, settings.components.saturating_mul(REFIT_ROOM), rng);
            (wide.apply(&members), wide)
        });
        let points = place(&projection, members.clone());
        let mut clustering = match previous {
            Some(clusters) => go_on(&points, clusters),
            None => earlier.into_iter().fold(first_clusters(&points, k, settings, rng), Clustering::numbered_like),
        };
        for (round, (wide_points, wide)) in wide.iter().cycle().take(refits).enumerate() {
            // The last epoch's clusters were found in a refitted space, and those above were not.
            let clusters = previous.filter(|_| round == 0).unwrap_or(&clustering.clusters);
            let Some(refitted) = wide.refitted(wide_points, clusters, k, settings.components, rng) else { break };
            projection = Some(refitted.onto_sphere(length));
            clustering = go_on(&place(&projection, members.clone()), clusters);
        }
        let (points, Clustering { centres, clusters, .. }) = (place(&projection, vectors), clustering);
        Self {
            projection,
            pool_points: points.select(pool),
            geometry: Geometry { points, centres },
            pool_centres: clusters,
        }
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

/// The clusters of the first epoch.
fn first_clusters(points: &Matrix, k: usize, settings: &Settings, rng: &mut Rng) -> Clustering {
    let plain = match settings.first_centres {
        FirstCentres::Ward => kmeans::from_centres(points, ward::centres(points, k, rng)),
        FirstCentres::Kmeans => kmeans::fit(points, k, settings.restarts, rng),
    };
    if settings.balance { balanced::fit(points, plain.centres, settings.restarts, rng) } else { plain }
}
