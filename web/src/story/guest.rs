//! A typed sentence among a finished run's clusters.

use relscope_protocol::Embedding;
use relscope_run::{Corrections, Geometry, Outcome, Sentence};
use relscope_stats::Matrix;

const SHOWN: usize = 3;

pub struct Guest {
    pub sentence: Sentence,
    pub landing: Embedding,
    /// Its likeliest clusters, with their probabilities.
    pub clusters: Vec<(usize, f32)>,
    /// The run's sentences that are nearest to it.
    pub neighbours: Vec<usize>,
    /// The nearest ones of its own cluster that are on the map.
    pub hosts: Vec<usize>,
    /// The share of the run's sentences that lie nearer to a centre than it does.
    pub remoteness: f32,
}

impl Guest {
    /// `None` if the point is not from this run's space.
    pub fn new(sentence: Sentence, landing: Embedding, outcome: &Outcome) -> Option<Self> {
        let (Geometry { points, centres }, run) = (outcome.geometry(), outcome.run());
        let point = (landing.point.len() == centres.columns())
            .then(|| Matrix::new(1, centres.columns(), landing.point.clone()))?;
        let merges = Corrections { pins: Default::default(), ..run.corrections.clone() };
        let placement =
            merges.place(&Geometry { points: point.clone(), centres: centres.clone() }, run.header.settings.capl.alpha);
        let mut clusters =
            Vec::from_iter(placement.probabilities.row(0).iter().copied().enumerate().filter(|(_, p)| *p > 0.0));
        clusters.sort_by(|a, b| b.1.total_cmp(&a.1));
        clusters.truncate(SHOWN);

        let distances = point.squared_distances(points).into_values();
        let mut order: Vec<usize> = (0..points.rows()).collect();
        order.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        let (last, own) = (run.labellings().next_back()?, clusters.first()?.0);
        let is_host =
            |&other: &usize| last.clusters[other] == own && last.map.iter().any(|place| place.instance == other);
        let hosts = order.iter().copied().filter(is_host).take(SHOWN).collect();

        let least = |row: &[f32]| row.iter().copied().fold(f32::MAX, f32::min);
        let gap = least(point.squared_distances(centres).values());
        let nearer = points.squared_distances(centres).iter().filter(|row| least(row) < gap).count();
        order.truncate(SHOWN);
        Some(Self {
            sentence,
            landing,
            clusters,
            neighbours: order,
            hosts,
            remoteness: nearer as f32 / points.rows() as f32,
        })
    }
}
