//! Measures how much an instance looks like its nearest known relation.
//!
//! An instance's *likeness* estimates the cosine between the mean of its own relation and the mean of the nearest known
//! relation. One vector is too noisy for that, so it is first averaged with its nearest neighbours in the *company*,
//! which is a sample of the vectors that it came with. All vectors are whitened, and cosines are taken about the mean
//! of the known relations' means.

use crate::{Matrix, Projection, Whitening, matrix::squared_norm};

/// The error rate that the bounds are set for: the share of new instances that may look known, and of known ones that
/// may look new.
const ERROR_RATE: f32 = 0.15;
/// One in this many known instances is held out of the whitening, so that the bounds can be measured on it.
const HOLD_OUT_EVERY: usize = 4;

/// The largest size of the company: the sample of the pool in which an instance finds its nearest neighbours.
pub const MAX_COMPANY: usize = 2048;
/// The number of nearest neighbours that a vector is averaged with.
const NEIGHBOURS: usize = 9;
/// A member of the company whose cosine with a vector is at least this is the vector itself, and so not a neighbour.
const SAME_VECTOR_COSINE: f32 = 0.999;
/// The floor for an estimate of the mean cosine between two instances of one relation.
pub(crate) const MIN_INNER_COSINE: f32 = 0.02;
/// The mean cosine between two instances of one relation that is assumed for a vector without neighbours.
const DEFAULT_INNER_COSINE: f32 = 0.3;
/// Cosines with the company are taken for this many vectors at a time, which bounds memory.
const CHUNK: usize = 1024;
/// The cap on [`Bounds::mean_noise`].
const MAX_MEAN_NOISE: f32 = 0.5;

/// The two thresholds on likeness that divide instances into new, unsure and known.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds {
    /// An instance with at most this likeness looks new.
    pub new: f32,
    /// An instance with at least this likeness looks known. It is not below `new`.
    pub known: f32,
    /// For each relation, the share of its mean's squared length that is noise, because the mean was taken from
    /// few instances. It is empty if that was not measured.
    pub mean_noise: Vec<f32>,
}

/// How one whitened vector compares with the means of the known relations.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Resemblance {
    /// The nearest known relation.
    pub class: usize,
    /// See [`Recognition::likeness`](crate::Recognition::likeness).
    pub likeness: f32,
    /// The vector's own cosine with that relation's mean.
    pub cosine: f32,
    /// Its highest cosine with any other mean.
    pub rival_cosine: f32,
    /// Its mean cosine with its neighbours in the company.
    pub neighbour_cosine: f32,
}

impl Bounds {
    /// Sets the thresholds on a held-out part of the labelled `vectors`, which should be shuffled.
    ///
    /// Each held-out vector is measured twice. Against all relations it is an example of a known instance, and with its
    /// own relation left out it is an example of a new one. The result is `None` unless there are at least three
    /// relations, and two instances of some.
    pub fn fit(vectors: &Matrix, labels: &[usize], classes: usize) -> Option<Self> {
        Self::fit_first(vectors, labels, classes, classes)
    }

    /// Does as [`Self::fit`] for the first `classes` of `all_classes`. The others only shape the whitening.
    pub fn fit_first(vectors: &Matrix, labels: &[usize], all_classes: usize, classes: usize) -> Option<Self> {
        let mut seen = vec![0; all_classes];
        let mut rest = Vec::new();
        let mut held_out = Vec::new();
        for (row, &label) in labels.iter().enumerate() {
            seen[label] += 1;
            let is_held_out = label < classes && seen[label] % HOLD_OUT_EVERY == 2 && held_out.len() < MAX_COMPANY;
            if is_held_out { held_out.push(row) } else { rest.push(row) }
        }
        if classes < 3 || held_out.is_empty() {
            return None;
        }
        let rest_labels: Vec<usize> = rest.iter().map(|&row| labels[row]).collect();
        let whitening = Whitening::fit(&vectors.select(&rest), &rest_labels, all_classes)?;
        let Whitening { map, class_means } = whitening.with_first_classes(classes);
        let company = vectors.select(&held_out).matmul(&map);
        let means = class_means.matmul(&map);
        let likeness = |points: &Matrix, means: &Matrix| {
            resemblances(points, &company, means).into_iter().map(|found| found.likeness)
        };
        let as_known = likeness(&company, &means).collect();
        let mut as_new = Vec::new();
        for class in 0..classes {
            let members: Vec<usize> = (0..held_out.len()).filter(|&index| labels[held_out[index]] == class).collect();
            let other_classes: Vec<usize> = (0..classes).filter(|&other| other != class).collect();
            as_new.extend(likeness(&company.select(&members), &means.select(&other_classes)));
        }
        let new = quantile(as_known, ERROR_RATE);
        let known = quantile(as_new, 1.0 - ERROR_RATE);
        // If known and new instances are well separated, the two quantiles cross. The middle third of the gap between
        // them then counts as unsure.
        let third = (new - known) / 3.0;
        let (new, known) = if new <= known { (new, known) } else { (known + third, new - third) };
        let own: Vec<usize> = (0..labels.len()).filter(|&row| labels[row] < classes).collect();
        let own_labels: Vec<usize> = own.iter().map(|&row| labels[row]).collect();
        Some(Self { new, known, mean_noise: mean_noise(&vectors.select(&own).matmul(&map), &own_labels, classes) })
    }
}

/// Computes [`Bounds::mean_noise`] from whitened `points`.
fn mean_noise(points: &Matrix, labels: &[usize], classes: usize) -> Vec<f32> {
    let means = points.group_means(labels, classes);
    let mut counts = vec![0.0f32; classes];
    let mut scatter = vec![0.0; classes];
    for (residual, &label) in points.minus_rows(&means, |row| labels[row]).iter().zip(labels) {
        counts[label] += 1.0;
        scatter[label] += squared_norm(residual);
    }
    let centred = means.centred_on(&means.mean());
    let noise = |(class, mean): (usize, &[f32])| {
        let variance_of_mean = scatter[class] / (counts[class] * (counts[class] - 1.0)).max(1.0);
        (variance_of_mean / (squared_norm(mean) + Projection::EPSILON)).min(MAX_MEAN_NOISE)
    };
    centred.iter().enumerate().map(noise).collect()
}

/// The `rows` as unit vectors, after centring them on the mean of the known `means`.
pub(crate) fn directions(rows: &Matrix, means: &Matrix) -> Matrix {
    let mut directions = rows.centred_on(&means.mean());
    for row in directions.iter_mut() {
        let length = (squared_norm(row) + Projection::EPSILON).sqrt();
        for value in row.iter_mut() {
            *value /= length;
        }
    }
    directions
}

/// Compares each of the `points` with the known `means`. For its likeness a point is first averaged with its nearest
/// neighbours in `company`.
pub(crate) fn resemblances(points: &Matrix, company: &Matrix, means: &Matrix) -> Vec<Resemblance> {
    let [mut points, company, means] = [points, company, means].map(|rows| directions(rows, means));
    let own_cosines = points.matmul_nt(&means);
    let mut neighbour_cosines = Vec::with_capacity(points.rows());
    let all_rows: Vec<usize> = (0..points.rows()).collect();
    for rows in all_rows.chunks(CHUNK) {
        let cosines = points.select(rows).matmul_nt(&company);
        for (&row, cosines) in rows.iter().zip(cosines.iter()) {
            neighbour_cosines.push(estimate_relation_mean(points.row_mut(row), cosines, &company));
        }
    }
    let likenesses = points.matmul_nt(&means);
    let resemblance = |(row, class): (usize, usize)| {
        let rivals = own_cosines.row(row).iter().enumerate().filter(|&(other, _)| other != class);
        Resemblance {
            class,
            likeness: likenesses.row(row)[class],
            cosine: own_cosines.row(row)[class],
            rival_cosine: rivals.map(|(_, &cosine)| cosine).fold(-1.0, f32::max),
            neighbour_cosine: neighbour_cosines[row],
        }
    };
    likenesses.argmax_rows().into_iter().enumerate().map(resemblance).collect()
}

/// Replaces the unit vector `point` by an estimate of the direction of its relation's mean. Returns the point's mean
/// cosine with its neighbours, where a missing neighbour counts as 0.
///
/// The point is averaged with its neighbours. Each is weighted by its squared cosine, so that distant neighbours hardly
/// move an isolated point. The length of the true mean is the square root of the mean cosine between two different
/// members. The average is divided by that length and not by its own, which noise inflates.
fn estimate_relation_mean(point: &mut [f32], cosines: &[f32], company: &Matrix) -> f32 {
    let mut others: Vec<_> =
        (0..cosines.len()).filter(|&other| cosines[other] > 0.0 && cosines[other] < SAME_VECTOR_COSINE).collect();
    if others.len() > NEIGHBOURS {
        others.select_nth_unstable_by(NEIGHBOURS, |&a, &b| cosines[b].total_cmp(&cosines[a]));
        others.truncate(NEIGHBOURS);
    }
    let mut total = 1.0;
    let mut squares = 1.0;
    for &other in &others {
        let weight = cosines[other].powi(2);
        for (value, term) in point.iter_mut().zip(company.row(other)) {
            *value += weight * term;
        }
        total += weight;
        squares += weight * weight;
    }
    let pairs = total * total - squares;
    let inner_cosine = if pairs > 1e-3 { (squared_norm(point) - squares) / pairs } else { DEFAULT_INNER_COSINE };
    let length = total * inner_cosine.max(MIN_INNER_COSINE).sqrt();
    for value in point.iter_mut() {
        *value /= length;
    }
    others.iter().map(|&other| cosines[other]).sum::<f32>() / NEIGHBOURS as f32
}

fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    values.sort_by(f32::total_cmp);
    values[((values.len() - 1) as f32 * share).round() as usize]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Recognition, matrix::blobs};

    #[test]
    fn known_groups_lie_above_the_bounds_and_a_new_one_below() {
        let (points, labels) = blobs(7, 40);
        let known: Vec<usize> = (0..labels.len()).filter(|&row| labels[row] < 6).collect();
        let known_labels: Vec<usize> = known.iter().map(|&row| labels[row]).collect();
        let whitening = Whitening::fit(&points.select(&known), &known_labels, 6).unwrap();
        let bounds = Bounds::fit(&points.select(&known), &known_labels, 6).unwrap();
        let mut right = 0;
        for (Recognition { class, likeness, .. }, label) in
            whitening.recognise(&points, &points, &bounds, false).into_iter().zip(labels)
        {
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
            rng.uniform(0.15) + [[1.0, 0.0], [0.5, 0.866]][row % 2].get(axis).unwrap_or(&0.0)
        });
        let found = resemblances(&points, &points, &means);
        let mean = |first| found.iter().skip(first).step_by(2).map(|found| found.likeness).sum::<f32>() / 100.0;
        assert!((mean(0) - 1.0).abs() < 0.1 && (mean(1) - 0.5).abs() < 0.1, "{} {}", mean(0), mean(1));
        assert!(resemblances(&points, &Matrix::zeros(0, 200), &means).iter().all(|found| found.likeness.is_finite()));
    }

    #[test]
    fn too_few_relations_or_instances_give_no_bounds() {
        for (groups, size) in [(2, 20), (5, 1)] {
            let (points, labels) = blobs(groups, size);
            assert_eq!(Bounds::fit(&points, &labels, groups), None);
        }
    }
}
