//! From relation vectors to centres and soft labels. All of it runs on the host.

use relscope_config::{FirstCentres, Settings};
use relscope_run::{Geometry, Nearness};
use relscope_stats::{
    Matrix, Projection, Rng, Whitening, balanced,
    kmeans::{self, Clustering, Pin},
    neighbours, tally, ward,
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
    /// In the first epoch, the points before any refit drew these clusters together.
    unrefitted: Option<Matrix>,
    is_balanced: bool,
    closed: Vec<usize>,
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
    /// The centres that take no member unless it is pinned to them.
    pub closed: &'a [usize],
}

impl PseudoLabels {
    pub fn new(evidence: Evidence<'_>, k: usize, settings: &Settings, rng: &mut Rng) -> Self {
        let Evidence { vectors, pool, whitening, previous, earlier, pins, closed } = evidence;
        let (members, length) = (vectors.select(pool), settings.clustering.length as f32);
        let refits = if settings.clustering.whiten { settings.clustering.refits } else { 0 };
        let components = settings.clustering.components.saturating_mul(if refits > 0 { REFIT_ROOM } else { 1 });
        let wide = settings.clustering.whiten.then(|| Projection::fit(&members, whitening, components, rng));
        let mut projection = wide.as_ref().map(|wide| wide.leading(settings.clustering.components).onto_sphere(length));
        let unrefitted = (refits > 0 && previous.is_none()).then(|| place(&projection, vectors.clone()));
        // Pins say more of the clusters' sizes than the demand that they be equal does.
        let balance = settings.clustering.balance && pins.is_empty() && closed.is_empty();
        let go_on = |points: &Matrix, clusters: &[usize]| match balance {
            true => balanced::from_centres(points, kmeans::centres_of(points, clusters, k)),
            false => kmeans::pinned(points, clusters, k, pins, closed),
        };

        let wide = wide.filter(|_| refits > 0).map(|wide| (wide.apply(&members), wide));
        let points = place(&projection, members.clone());
        let mut clustering = match previous {
            Some(clusters) => go_on(&points, clusters),
            None => earlier.into_iter().fold(first_clusters(&points, k, settings, rng), Clustering::numbered_like),
        };
        for (round, (wide_points, wide)) in wide.iter().cycle().take(refits).enumerate() {
            // The last epoch's clusters were found in a refitted space, and those above were not.
            let clusters = previous.filter(|_| round == 0).unwrap_or(&clustering.clusters);
            let Some(refitted) = wide.refitted(wide_points, clusters, k, settings.clustering.components, rng) else {
                break;
            };
            projection = Some(refitted.onto_sphere(length));
            clustering = go_on(&place(&projection, members.clone()), clusters);
        }
        let (points, Clustering { centres, clusters, .. }) = (place(&projection, vectors), clustering);
        Self {
            projection,
            pool_points: points.select(pool),
            geometry: Geometry { points, centres },
            pool_centres: clusters,
            unrefitted,
            is_balanced: balance,
            closed: closed.into(),
        }
    }

    /// Relation `vectors` in the space of the centres.
    pub fn points(&self, vectors: Matrix) -> Matrix {
        place(&self.projection, vectors)
    }

    /// The novel instances in a space that owes nothing to the first epoch's clusters.
    pub fn impartial_points(&self) -> &Matrix {
        self.unrefitted.as_ref().unwrap_or(&self.geometry.points)
    }

    /// A note on the clusters that no member of the pool ends in, if there are any.
    pub fn empty_note(&self) -> Option<String> {
        let (k, nearest) =
            (self.geometry.centres.rows(), || kmeans::assign(&self.pool_points, self.geometry.centres.clone()));
        // Balance gives every centre its share, but each instance ends at its nearest.
        let (clusters, why) = match self.is_balanced {
            true => (&nearest().clusters, ". Lower -k, or give --set balance=false"),
            false => (&self.pool_centres, ": too few instances differ"),
        };
        let sizes = tally(clusters.iter().copied());
        let empty = (0..k).filter(|centre| !sizes.contains_key(centre) && !self.closed.contains(centre)).count();
        (empty > 0).then(|| format!("{empty} of the {k} clusters are empty{why}"))
    }

    /// What the pool's targets follow from.
    pub fn nearness(&self, pins: &[Pin], settings: &Settings, rng: &mut Rng) -> Nearness {
        let (points, centres) = (&self.pool_points, &self.geometry.centres);
        // A neighbourhood as large as a cluster would give different clusters the same targets.
        let count = settings.loss.neighbours.min(points.rows() / (2 * (centres.rows() - self.closed.len())));
        Nearness {
            distances: points.squared_distances(centres),
            neighbours: if count > 1 { neighbours::nearest(points, count, rng) } else { Vec::new() },
            pinned: pins.iter().map(|&Pin { point, .. }| [point, self.pool_centres[point]]).collect(),
        }
    }
}

/// Relation `vectors` under a `projection`, or as they are without one.
pub(crate) fn place(projection: &Option<Projection>, vectors: Matrix) -> Matrix {
    projection.iter().fold(vectors, |vectors, projection| projection.apply(&vectors))
}

/// The clusters of the first epoch.
fn first_clusters(points: &Matrix, k: usize, settings: &Settings, rng: &mut Rng) -> Clustering {
    let plain = match settings.clustering.first_centres {
        FirstCentres::Ward => kmeans::from_centres(points, ward::centres(points, k, rng)),
        FirstCentres::Kmeans => kmeans::fit(points, k, settings.clustering.restarts, rng),
    };
    if settings.clustering.balance {
        balanced::fit(points, plain.centres, settings.clustering.restarts, rng)
    } else {
        plain
    }
}

#[cfg(test)]
mod tests {
    use relscope_config::Recipe;

    use super::*;

    /// Of four tight groups, with balance and refits.
    fn labels(k: usize) -> PseudoLabels {
        let mut rng = Rng::new(0, "test");
        let vectors = Matrix::from_fn(160, 8, |row, axis| f32::from(row % 4 == axis) + rng.uniform(0.01));
        let pool = &Vec::from_iter(0..160);
        let evidence =
            Evidence { vectors, pool, whitening: None, previous: None, earlier: None, pins: &[], closed: &[] };
        let mut settings = Recipe::Default.settings();
        (settings.clustering.balance, settings.clustering.refits) = (true, 4);
        PseudoLabels::new(evidence, k, &settings.check().unwrap(), &mut rng)
    }

    #[test]
    fn the_note_on_empty_clusters_goes_by_where_instances_end() {
        for k in [1, 4, 6, 160] {
            let labels = labels(k);
            let used = tally(kmeans::assign(&labels.pool_points, labels.geometry.centres.clone()).clusters).len();
            assert!(labels.geometry.centres.is_finite() && (used == k || k > 4));
            let note = labels
                .empty_note()
                .map(|note| note.starts_with(&format!("{} of", k - used)) && note.contains("balance"));
            assert_eq!(note, (used < k).then_some(true), "{k}");
        }
        assert!(labels(160).empty_note().is_some());
    }
}
