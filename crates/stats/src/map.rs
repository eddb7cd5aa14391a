//! A 2-D map of vectors by t-SNE, which holds still from one epoch to the next.

use crate::{Matrix, Projection, Rng, matrix::distance};

/// Wider vectors are first reduced to this many principal components.
const MAX_DIMENSIONS: usize = 48;
/// t-SNE needs a few neighbours for each point. Smaller sets get two principal components.
const MIN_POINTS: usize = 16;

/// A place for each point. Given the `previous` places of the same points, it only adjusts them.
pub fn layout(points: &Matrix, previous: Option<&[[f32; 2]]>, rng: &mut Rng) -> Vec<[f32; 2]> {
    let n = points.rows();
    let reduced = Projection::fit(points, None, MAX_DIMENSIONS, rng).apply(points);
    let plane = || reduced.iter().map(|row| [0, 1].map(|axis| row.get(axis).copied().unwrap_or(0.0)));
    if n < MIN_POINTS {
        return plane().collect();
    }
    let (start, iterations, exaggerated) = match previous {
        Some(places) => (places.concat(), 120, 0),
        None => {
            let extent = plane().flatten().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()));
            // The jitter parts points that coincide.
            let shrunk = plane().flatten().map(|value| value / extent * 1e-3 + rng.within(1e-5));
            (shrunk.collect(), 450, 150)
        }
    };
    let rows: Vec<&[f32]> = reduced.iter().collect();
    let fit = || {
        bhtsne::tSNE::<f32, &[f32], 2>::new(&rows)
            .perplexity(((n - 1) / 3).min(30) as f32)
            .learning_rate((n as f32 / 12.0).max(50.0))
            .initial_embedding(start)
            .epochs(iterations)
            .early_exaggeration(if exaggerated > 0 { 12.0 } else { 1.0 })
            .stop_lying_epoch(exaggerated)
            .momentum_switch_epoch(exaggerated)
            .barnes_hut(0.5, |a, b| distance(a, b))
            .embedding()
    };
    // On several threads its sums come out in any order, and a seed would not repeat its map.
    // A browser cannot build a pool, and has one thread anyway.
    let places = match rayon::ThreadPoolBuilder::new().num_threads(1).build() {
        Ok(pool) => pool.install(fit),
        Err(_) => fit(),
    };
    if places.iter().all(|value| value.is_finite()) { places.as_chunks().0.to_vec() } else { plane().collect() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::blobs;

    #[test]
    fn neighbours_stay_together_and_a_second_map_holds_still() {
        let (points, labels) = blobs(4, 40);
        let mut rng = Rng::new(0, "test");
        let first = layout(&points, None, &mut rng);
        let second = layout(&points, Some(&first), &mut rng);
        for (point, place) in second.iter().enumerate() {
            let gap = |other: &usize| distance(place, &first[*other]);
            let nearest = (0..first.len()).filter(|&other| other != point).min_by(|a, b| gap(a).total_cmp(&gap(b)));
            assert_eq!(labels[nearest.unwrap()], labels[point]);
        }
    }

    #[test]
    fn a_seed_repeats_its_map_on_any_number_of_threads() {
        let (points, _) = blobs(4, 40);
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| layout(&points, None, &mut Rng::new(0, "test")))
        };
        assert!(on(1) == on(8));
    }

    #[test]
    fn tiny_and_degenerate_sets_get_places() {
        for n in [1, 2, 16, 40] {
            let places = layout(&Matrix::zeros(n, 3), None, &mut Rng::new(0, "test"));
            assert_eq!(places.len(), n);
            assert!(places.concat().iter().all(|value| value.is_finite()));
        }
    }
}
