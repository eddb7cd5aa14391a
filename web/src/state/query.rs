//! A typed sentence among a finished run's clusters.

use relscope_protocol::SentenceEmbedding;
use relscope_run::{Geometry, Outcome, Sentence};
use relscope_stats::Matrix;

/// How many clusters and neighbours the page shows.
const SHOWN: usize = 3;

/// A typed sentence, and where it lies in a run.
pub struct QuerySentence {
    pub sentence: Sentence,
    pub embedding: SentenceEmbedding,
    /// The likeliest clusters, with their probabilities.
    pub clusters: Vec<(usize, f32)>,
    /// The nearest of the run's sentences.
    pub neighbours: Vec<usize>,
    /// The nearest sentences of the likeliest cluster that are on the map. The map draws the query among them.
    pub map_neighbours: Vec<usize>,
    /// The share of the run's sentences that lie nearer to a centre than the query does, from 0 to 1.
    pub distance_percentile: f32,
}

impl QuerySentence {
    /// Places an embedded sentence in a run. Returns `None` if the embedding is not from that run's space.
    pub fn new(sentence: Sentence, embedding: SentenceEmbedding, outcome: &Outcome) -> Option<Self> {
        let Geometry { points, centres } = outcome.geometry();
        if embedding.point.len() != centres.columns() {
            return None;
        }
        let point = Matrix::new(1, centres.columns(), embedding.point.clone());

        let placement = outcome.place(point.clone());
        let probabilities = placement.probabilities.row(0).iter().copied().enumerate();
        let mut clusters: Vec<(usize, f32)> = probabilities.filter(|(_, probability)| *probability > 0.0).collect();
        clusters.sort_by(|a, b| b.1.total_cmp(&a.1));
        clusters.truncate(SHOWN);
        let (likeliest, _) = *clusters.first()?;

        let distances = point.squared_distances(points).into_values();
        let mut neighbours: Vec<usize> = (0..points.rows()).collect();
        neighbours.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        let last = outcome.run().labellings().next_back()?;
        let is_mapped_in_likeliest =
            |&other: &usize| last.clusters[other] == likeliest && last.map.iter().any(|place| place.instance == other);
        let map_neighbours = neighbours.iter().copied().filter(is_mapped_in_likeliest).take(SHOWN).collect();
        neighbours.truncate(SHOWN);

        let least = |row: &[f32]| row.iter().copied().fold(f32::MAX, f32::min);
        let to_nearest_centre = least(point.squared_distances(centres).values());
        let nearer = points.squared_distances(centres).iter().filter(|row| least(row) < to_nearest_centre).count();
        let distance_percentile = nearer as f32 / points.rows() as f32;
        Some(Self { sentence, embedding, clusters, neighbours, map_neighbours, distance_percentile })
    }
}
