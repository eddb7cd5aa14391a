//! Tells instances of known relations from those of new ones.

use crate::{Matrix, Projection, Whitening, matrix::squared_norm};

/// The share of new instances that may pass for known, and of known ones that may pass for new.
const MISTAKEN: f32 = 0.15;
/// One in this many known instances is kept out of the whitening that the bounds are measured with.
const PROBE_EVERY: usize = 4;

/// The most vectors that are kept as company for others.
pub const MAX_COMPANY: usize = 2048;
/// How many of them speak with each vector. One with a cosine above `TWIN` is that vector itself.
const NEIGHBOURS: usize = 9;
const TWIN: f32 = 0.999;
/// The cosine between two instances of one relation: the least that is believed, and what is assumed without company.
const LEAST_AGREEMENT: f32 = 0.02;
const USUAL_AGREEMENT: f32 = 0.3;
/// Cosines with the company are taken for this many vectors at a time, which bounds memory.
const CHUNK: usize = 1024;

/// The likeness below which an instance looks new, and that above which it looks known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// Up to here it looks new.
    pub new: f32,
    /// From here on it looks known. It is not below `new`.
    pub known: f32,
}

impl Whitening {
    /// Each vector's nearest known relation, and its *likeness* to that: an estimate of the cosine between
    /// the mean of its own relation and that one's. It is near 1 if the two are the same relation.
    ///
    /// All is whitened, and seen from the middle of the known means. One vector is too noisy to tell a
    /// relation from a look-alike, so it is averaged with its nearest in `company`.
    pub fn nearest(&self, vectors: &Matrix, company: &Matrix) -> Vec<(usize, f32)> {
        let [points, company, means] = [vectors, company, &self.class_means].map(|rows| rows.times(&self.map));
        nearest(&points, &company, &means)
    }
}

impl Bounds {
    /// Measures both on some of the labelled `vectors`, which should be shuffled. Each is a known instance as it
    /// stands, and a new one once its own relation is taken away. That takes three relations, and two instances of some.
    pub fn fit(vectors: &Matrix, labels: &[usize], classes: usize) -> Option<Self> {
        let (mut seen, mut rest, mut probes) = (vec![0; classes], Vec::new(), Vec::new());
        for (row, &label) in labels.iter().enumerate() {
            seen[label] += 1;
            let is_probe = seen[label] % PROBE_EVERY == 2 && probes.len() < MAX_COMPANY;
            if is_probe { probes.push(row) } else { rest.push(row) }
        }
        if classes < 3 || probes.is_empty() {
            return None;
        }
        let rest_labels: Vec<usize> = rest.iter().map(|&row| labels[row]).collect();
        let Whitening { map, class_means } = Whitening::fit(&vectors.select(&rest), &rest_labels, classes)?;
        let (company, means) = (vectors.select(&probes).times(&map), class_means.times(&map));
        let likeness =
            |points: &Matrix, means: &Matrix| nearest(points, &company, means).into_iter().map(|found| found.1);
        let without_its_own = |class: usize| {
            let own = Vec::from_iter((0..probes.len()).filter(|&probe| labels[probes[probe]] == class));
            likeness(
                &company.select(&own),
                &means.select(&Vec::from_iter((0..classes).filter(|&other| other != class))),
            )
        };
        let (as_known, as_new) =
            (likeness(&company, &means).collect(), (0..classes).flat_map(without_its_own).collect());
        let (new, known) = (quantile(as_known, MISTAKEN), quantile(as_new, 1.0 - MISTAKEN));
        // Where the two kinds lie far apart these cross, and the middle third of the gap is unsure.
        let third = (new - known) / 3.0;
        Some(if new <= known { Self { new, known } } else { Self { new: known + third, known: new - third } })
    }
}

fn nearest(points: &Matrix, company: &Matrix, means: &Matrix) -> Vec<(usize, f32)> {
    let middle = means.mean();
    let [mut points, company, means] = [points, company, means].map(|rows| {
        let mut directions = rows.minus_rows(&middle, |_| 0);
        for row in directions.iter_mut() {
            let length = (squared_norm(row) + Projection::EPSILON).sqrt();
            row.iter_mut().for_each(|value| *value /= length);
        }
        directions
    });
    for rows in Vec::from_iter(0..points.rows()).chunks(CHUNK) {
        let cosines = points.select(rows).row_products(&company);
        for (&row, cosines) in rows.iter().zip(cosines.iter()) {
            towards_its_mean(points.row_mut(row), cosines, &company);
        }
    }
    let scores = points.row_products(&means);
    scores.largest_in_rows().into_iter().zip(scores.iter()).map(|(class, row)| (class, row[class])).collect()
}

/// Turns a unit vector into an estimate of the direction of its relation's mean.
///
/// It is averaged with its neighbours, each weighted by its squared cosine, so that a lone instance is
/// not drowned by strangers. The length of the true mean is the root of the mean cosine between two
/// different members. Dividing by that, and not by the average's own length, leaves the noise out.
fn towards_its_mean(point: &mut [f32], cosines: &[f32], company: &Matrix) {
    let mut others = Vec::from_iter((0..cosines.len()).filter(|&other| cosines[other] > 0.0 && cosines[other] < TWIN));
    if others.len() > NEIGHBOURS {
        others.select_nth_unstable_by(NEIGHBOURS, |&a, &b| cosines[b].total_cmp(&cosines[a]));
        others.truncate(NEIGHBOURS);
    }
    let (mut total, mut squares) = (1.0, 1.0);
    for other in others {
        let weight = cosines[other].powi(2);
        point.iter_mut().zip(company.row(other)).for_each(|(value, term)| *value += weight * term);
        total += weight;
        squares += weight * weight;
    }
    let pairs = total * total - squares;
    let agreement = if pairs > 1e-3 { (squared_norm(point) - squares) / pairs } else { USUAL_AGREEMENT };
    let length = total * agreement.max(LEAST_AGREEMENT).sqrt();
    point.iter_mut().for_each(|value| *value /= length);
}

fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    values.sort_by(f32::total_cmp);
    values[((values.len() - 1) as f32 * share).round() as usize]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::blobs;

    #[test]
    fn known_groups_lie_above_the_bounds_and_a_new_one_below() {
        let (points, labels) = blobs(7, 40);
        let known: Vec<usize> = (0..labels.len()).filter(|&row| labels[row] < 6).collect();
        let known_labels: Vec<usize> = known.iter().map(|&row| labels[row]).collect();
        let whitening = Whitening::fit(&points.select(&known), &known_labels, 6).unwrap();
        let bounds = Bounds::fit(&points.select(&known), &known_labels, 6).unwrap();
        let mut right = 0;
        for ((class, likeness), label) in whitening.nearest(&points, &points).into_iter().zip(labels) {
            assert!(if label < 6 { class == label && likeness > bounds.new } else { likeness < bounds.known });
            right += usize::from(if label < 6 { likeness >= bounds.known } else { likeness <= bounds.new });
        }
        assert!(right > 200, "{right} of 280");
    }

    #[test]
    fn company_sees_through_noise() {
        // Two known relations lie either way along the first axis. A new one is at 60° to the first of them.
        let means = Matrix::from_fn(2, 200, |class, axis| if axis == 0 { [1.0, -1.0][class] } else { 0.0 });
        let mut rng = crate::Rng::new(0, "test");
        let points = Matrix::from_fn(200, 200, |row, axis| {
            rng.within(0.15) + [[1.0, 0.0], [0.5, 0.866]][row % 2].get(axis).unwrap_or(&0.0)
        });
        let found = nearest(&points, &points, &means);
        let mean = |first| found.iter().skip(first).step_by(2).map(|found| found.1).sum::<f32>() / 100.0;
        assert!((mean(0) - 1.0).abs() < 0.1 && (mean(1) - 0.5).abs() < 0.1, "{} {}", mean(0), mean(1));
        assert!(nearest(&points, &Matrix::zeros(0, 200), &means).iter().all(|found| found.1.is_finite()));
    }

    #[test]
    fn too_few_relations_or_instances_give_no_bounds() {
        for (groups, size) in [(2, 20), (5, 1)] {
            let (points, labels) = blobs(groups, size);
            assert_eq!(Bounds::fit(&points, &labels, groups), None);
        }
    }
}
