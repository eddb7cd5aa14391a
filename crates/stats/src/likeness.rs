//! Tells instances of known relations from those of new ones.

use crate::{Matrix, Projection, Whitening, matrix::squared_norm};

/// The share of new instances that may pass for known, and of known ones that may pass for new.
const MISTAKEN: f32 = 0.15;
/// One in this many known instances is kept out of the whitening that the bounds are measured with.
const PROBE_EVERY: usize = 4;

/// The likeness below which an instance looks new, and that above which it looks known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// Up to here it looks new.
    pub new: f32,
    /// From here on it looks known. It is not below `new`.
    pub known: f32,
}

impl Whitening {
    /// Each vector's nearest known relation, and its *likeness* to that: the cosine between it and
    /// the relation's mean, both whitened and seen from the middle of all the means.
    pub fn nearest(&self, vectors: &Matrix) -> Vec<(usize, f32)> {
        nearest(&vectors.times(&self.map), &self.class_means.times(&self.map))
    }
}

impl Bounds {
    /// Measures both on some of the labelled `vectors`. Each is a known instance as it stands, and a
    /// new one once its own relation is taken away. That takes three relations, and two instances of some.
    pub fn fit(vectors: &Matrix, labels: &[usize], classes: usize) -> Option<Self> {
        let (mut seen, mut rest, mut probes) = (vec![0; classes], Vec::new(), vec![Vec::new(); classes]);
        for (row, &label) in labels.iter().enumerate() {
            seen[label] += 1;
            if seen[label] % PROBE_EVERY == 2 { &mut probes[label] } else { &mut rest }.push(row);
        }
        if classes < 3 || probes.iter().all(Vec::is_empty) {
            return None;
        }
        let rest_labels: Vec<usize> = rest.iter().map(|&row| labels[row]).collect();
        let Whitening { map, class_means } = Whitening::fit(&vectors.select(&rest), &rest_labels, classes)?;
        let means = class_means.times(&map);
        let (mut as_known, mut as_new) = (Vec::new(), Vec::new());
        for (class, rows) in probes.iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
            let points = vectors.select(rows).times(&map);
            let others = means.select(&Vec::from_iter((0..classes).filter(|&other| other != class)));
            as_known.extend(nearest(&points, &means).into_iter().map(|(_, likeness)| likeness));
            as_new.extend(nearest(&points, &others).into_iter().map(|(_, likeness)| likeness));
        }
        // Where the two kinds lie far apart these cross, and the gap between them is the unsure stretch.
        let (a, b) = (quantile(as_known, MISTAKEN), quantile(as_new, 1.0 - MISTAKEN));
        Some(Self { new: a.min(b), known: a.max(b) })
    }
}

fn nearest(points: &Matrix, means: &Matrix) -> Vec<(usize, f32)> {
    let middle = means.mean();
    let [points, means] = [points, means].map(|rows| {
        let mut directions = rows.minus_rows(&middle, |_| 0);
        for row in directions.iter_mut() {
            let length = (squared_norm(row) + Projection::EPSILON).sqrt();
            row.iter_mut().for_each(|value| *value /= length);
        }
        directions
    });
    let cosines = points.row_products(&means);
    cosines.largest_in_rows().into_iter().zip(cosines.iter()).map(|(class, row)| (class, row[class])).collect()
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
        for ((class, likeness), label) in whitening.nearest(&points).into_iter().zip(labels) {
            assert!(if label < 6 { class == label && likeness > bounds.new } else { likeness < bounds.known });
            right += usize::from(if label < 6 { likeness >= bounds.known } else { likeness <= bounds.new });
        }
        assert!(right > 200, "{right} of 280");
    }

    #[test]
    fn too_few_relations_or_instances_give_no_bounds() {
        for (groups, size) in [(2, 20), (5, 1)] {
            let (points, labels) = blobs(groups, size);
            assert_eq!(Bounds::fit(&points, &labels, groups), None);
        }
    }
}
