//! A 2-D map of vectors by t-SNE, which holds still from one epoch to the next.

use bhtsne::Neighbor;

use crate::{Matrix, Projection, Rng, matrix::distance, neighbours};

/// The rounds of t-SNE for a new map.
pub const FRESH_ROUNDS: usize = 450;
/// The rounds of t-SNE for a map that continues from an earlier one.
pub const LATER_ROUNDS: usize = 120;
/// How many of the first rounds of a new map use early exaggeration.
const EXAGGERATED_ROUNDS: usize = 150;

/// Wider vectors are first reduced to this many principal components.
const MAX_DIMENSIONS: usize = 48;
/// t-SNE needs a few neighbours for each point. Smaller sets get two principal components.
const MIN_POINTS: usize = 16;

/// The initial places of a layout.
#[derive(Clone, Copy, Debug)]
pub enum MapStart<'a> {
    /// There are no earlier places, so the first two principal components serve.
    Fresh,
    /// Places that the same points had in another space. Only their rough arrangement is kept.
    Like(&'a [[f32; 2]]),
    /// Places that the same points had a moment ago, which are only adjusted.
    From(&'a [[f32; 2]]),
}

impl<'a> MapStart<'a> {
    /// The start from the `previous` places, if there are any. `same_space` says whether they mapped the same space.
    pub fn of(previous: Option<&'a [[f32; 2]]>, same_space: bool) -> Self {
        match previous {
            None => Self::Fresh,
            Some(places) if same_space => Self::From(places),
            Some(places) => Self::Like(places),
        }
    }
}

/// A place in the plane for each row of `points`, by Barnes-Hut t-SNE.
pub fn layout(points: &Matrix, start: MapStart<'_>, rng: &mut Rng) -> Vec<[f32; 2]> {
    let n = points.rows();
    let reduced = Projection::fit(points, None, MAX_DIMENSIONS, rng).apply(points);
    let plane = || reduced.iter().map(|row| [0, 1].map(|axis| row.get(axis).copied().unwrap_or(0.0)));
    if n < MIN_POINTS {
        return plane().collect();
    }
    let (iterations, exaggerated) = match start {
        MapStart::Fresh | MapStart::Like(_) => (FRESH_ROUNDS, EXAGGERATED_ROUNDS),
        MapStart::From(_) => (LATER_ROUNDS, 0),
    };
    let start = match start {
        MapStart::Fresh => shrunk(&plane().collect::<Vec<_>>(), rng),
        MapStart::Like(places) => shrunk(places, rng),
        MapStart::From(places) => places.concat(),
    };
    let rows: Vec<&[f32]> = reduced.iter().collect();
    // bhtsne's own search is unseeded, and would order equally near points anew each time.
    let perplexity = ((n - 1) / 3).min(30);
    let neighbours_of = |(point, near): (usize, Vec<usize>)| {
        let others = near.into_iter().filter(|&other| other != point).take(3 * perplexity);
        others.map(|index| Neighbor { index, distance: distance(rows[point], rows[index]) }).collect()
    };
    let near: Vec<Vec<_>> =
        neighbours::nearest(&reduced, 3 * perplexity + 1, rng).into_iter().enumerate().map(neighbours_of).collect();
    let fit = || {
        bhtsne::tSNE::<f32, &[f32], 2>::new(&rows)
            .perplexity(perplexity as f32)
            .learning_rate((n as f32 / 12.0).max(50.0))
            .initial_embedding(start)
            .epochs(iterations)
            .early_exaggeration(if exaggerated > 0 { 12.0 } else { 1.0 })
            .stop_lying_epoch(exaggerated)
            .momentum_switch_epoch(exaggerated)
            .barnes_hut_with_neighbors(0.5, &near)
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

/// The coordinates of `places` at the tiny scale that t-SNE starts from. A jitter separates points that coincide.
fn shrunk(places: &[[f32; 2]], rng: &mut Rng) -> Vec<f32> {
    let extent = places.iter().flatten().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()));
    places.iter().flatten().map(|value| value / extent * 1e-3 + rng.uniform(1e-5)).collect()
}

/// Centres `places` and scales them to a mean square radius of 1. Given the `earlier` places of the same points, it
/// also rotates or mirrors them to lie as near to those as they can (Procrustes analysis).
pub fn steady(places: &[[f32; 2]], earlier: &[[f32; 2]]) -> Vec<[f32; 2]> {
    let n = places.len() as f32;
    let [x0, y0] = [0, 1].map(|axis| places.iter().map(|place| place[axis]).sum::<f32>() / n);
    let radius = (places.iter().map(|[x, y]| (x - x0).powi(2) + (y - y0).powi(2)).sum::<f32>() / n).sqrt().max(1e-20);
    let centred = |mirror: f32| places.iter().map(move |[x, y]| [(x - x0) / radius, mirror * (y - y0) / radius]);
    // The best rotation for a mirroring: how well it fits, and its angle.
    let best_rotation = |mirror| {
        let mut cos = 0.0f32;
        let mut sin = 0.0f32;
        for ([x, y], [u, v]) in centred(mirror).zip(earlier) {
            cos = cos + x * u + y * v;
            sin = sin + x * v - y * u;
        }
        (cos.hypot(sin), sin.atan2(cos))
    };
    let (straight_fit, straight_angle) = best_rotation(1.0);
    let (mirrored_fit, mirrored_angle) = best_rotation(-1.0);
    let (angle, mirror) = if mirrored_fit > straight_fit { (mirrored_angle, -1.0) } else { (straight_angle, 1.0) };
    let (sin, cos) = angle.sin_cos();
    centred(mirror).map(|[x, y]| [x * cos - y * sin, x * sin + y * cos]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::blobs;

    #[test]
    fn a_map_that_was_moved_turned_and_mirrored_comes_back() {
        let first = steady(&[[0.0, 0.0], [4.0, 0.0], [0.0, 1.0], [3.0, 5.0]], &[]);
        let moved: Vec<_> = first.iter().map(|[x, y]| [3.0 * x + 4.0 * y + 7.0, 4.0 * x - 3.0 * y]).collect();
        assert!(steady(&moved, &first).iter().zip(&first).all(|(back, place)| distance(back, place) < 1e-5));
    }

    #[test]
    fn neighbours_stay_together_and_a_second_map_holds_still() {
        let (points, labels) = blobs(4, 40);
        let mut rng = Rng::new(0, "test");
        let first = layout(&points, MapStart::Fresh, &mut rng);
        let second = layout(&points, MapStart::From(&first), &mut rng);
        for (point, place) in second.iter().enumerate() {
            let gap = |other: &usize| distance(place, &first[*other]);
            let nearest = (0..first.len()).filter(|&other| other != point).min_by(|a, b| gap(a).total_cmp(&gap(b)));
            assert_eq!(labels[nearest.unwrap()], labels[point]);
        }
    }

    #[test]
    fn a_seed_repeats_its_map_on_any_number_of_threads() {
        // Each point is there twice, so that distances tie.
        let points = blobs(4, 20).0;
        let points = points.vstack(&points);
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| layout(&points, MapStart::Fresh, &mut Rng::new(0, "test")))
        };
        assert!(on(1) == on(8));
    }

    #[test]
    fn tiny_and_degenerate_sets_get_places() {
        for n in [1, 2, 16, 40] {
            let places = layout(&Matrix::zeros(n, 3), MapStart::Fresh, &mut Rng::new(0, "test"));
            assert_eq!(places.len(), n);
            assert!(places.concat().iter().all(|value| value.is_finite()));
        }
    }
}
