//! Measures how much an instance looks like its nearest known relation.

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
pub(crate) const LEAST_AGREEMENT: f32 = 0.02;
const USUAL_AGREEMENT: f32 = 0.3;
/// Cosines with the company are taken for this many vectors at a time, which bounds memory.
const CHUNK: usize = 1024;
/// No more than this share of a class mean is put down to noise.
const MAX_MEAN_NOISE: f32 = 0.5;

/// The likeness below which an instance looks new, and that above which it looks known.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds {
    /// Up to here it looks new.
    pub new: f32,
    /// From here on it looks known. It is not below `new`.
    pub known: f32,
    /// For each relation, the share of its mean's squared length that is noise, because the mean was taken from
    /// few instances. It is empty if that was not measured.
    pub mean_noise: Vec<f32>,
}

/// How a whitened vector lies to its nearest known mean. Cosines are seen from the middle of the known means.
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
        let (company, means) = (vectors.select(&probes).matmul(&map), class_means.matmul(&map));
        let likeness = |points: &Matrix, means: &Matrix| {
            resemblances(points, &company, means).into_iter().map(|found| found.likeness)
        };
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
        let (new, known) = if new <= known { (new, known) } else { (known + third, new - third) };
        Some(Self { new, known, mean_noise: mean_noise(&vectors.matmul(&map), labels, classes) })
    }
}

/// See [`Bounds::mean_noise`]. The `points` are whitened.
fn mean_noise(points: &Matrix, labels: &[usize], classes: usize) -> Vec<f32> {
    let means = points.group_means(labels, classes);
    let (mut counts, mut scatter) = (vec![0.0f32; classes], vec![0.0; classes]);
    for (residual, &label) in points.minus_rows(&means, |row| labels[row]).iter().zip(labels) {
        counts[label] += 1.0;
        scatter[label] += squared_norm(residual);
    }
    let centred = means.minus_rows(&means.mean(), |_| 0);
    let noise = |(class, mean): (usize, &[f32])| {
        let variance_of_mean = scatter[class] / (counts[class] * (counts[class] - 1.0)).max(1.0);
        (variance_of_mean / (squared_norm(mean) + Projection::EPSILON)).min(MAX_MEAN_NOISE)
    };
    centred.iter().enumerate().map(noise).collect()
}

/// The unit vectors that point to the `rows` from the middle of the known `means`.
pub(crate) fn directions(rows: &Matrix, means: &Matrix) -> Matrix {
    let mut directions = rows.minus_rows(&means.mean(), |_| 0);
    for row in directions.iter_mut() {
        let length = (squared_norm(row) + Projection::EPSILON).sqrt();
        row.iter_mut().for_each(|value| *value /= length);
    }
    directions
}

/// How each of the `points` lies to the `means`. One point is too noisy to tell a relation from a look-alike,
/// so for its likeness it is averaged with its nearest in `company`.
pub(crate) fn resemblances(points: &Matrix, company: &Matrix, means: &Matrix) -> Vec<Resemblance> {
    let [mut points, company, means] = [points, company, means].map(|rows| directions(rows, means));
    let own_cosines = points.matmul_nt(&means);
    let mut neighbour_cosines = Vec::with_capacity(points.rows());
    for rows in Vec::from_iter(0..points.rows()).chunks(CHUNK) {
        let cosines = points.select(rows).matmul_nt(&company);
        for (&row, cosines) in rows.iter().zip(cosines.iter()) {
            neighbour_cosines.push(towards_its_mean(points.row_mut(row), cosines, &company));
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

/// Turns a unit vector into an estimate of the direction of its relation's mean. Returns its mean cosine
/// with its neighbours, in which a missing one counts as 0.
///
/// It is averaged with its neighbours, each weighted by its squared cosine, so that a lone instance is
/// not drowned by strangers. The length of the true mean is the root of the mean cosine between two
/// different members. Dividing by that, and not by the average's own length, leaves the noise out.
fn towards_its_mean(point: &mut [f32], cosines: &[f32], company: &Matrix) -> f32 {
    let mut others = Vec::from_iter((0..cosines.len()).filter(|&other| cosines[other] > 0.0 && cosines[other] < TWIN));
    if others.len() > NEIGHBOURS {
        others.select_nth_unstable_by(NEIGHBOURS, |&a, &b| cosines[b].total_cmp(&cosines[a]));
        others.truncate(NEIGHBOURS);
    }
    let (mut total, mut squares) = (1.0, 1.0);
    for &other in &others {
        let weight = cosines[other].powi(2);
        point.iter_mut().zip(company.row(other)).for_each(|(value, term)| *value += weight * term);
        total += weight;
        squares += weight * weight;
    }
    let pairs = total * total - squares;
    let agreement = if pairs > 1e-3 { (squared_norm(point) - squares) / pairs } else { USUAL_AGREEMENT };
    let length = total * agreement.max(LEAST_AGREEMENT).sqrt();
    point.iter_mut().for_each(|value| *value /= length);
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
            whitening.recognise(&points, &points, &bounds).into_iter().zip(labels)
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
