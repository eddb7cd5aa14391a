//! Agreement with scikit-learn and NumPy. `tests/reference/make.py` made the values.
#![allow(clippy::unwrap_used)]

use relscope_stats::{Matrix, Projection, Rng, Scores, Whitening, soft, ward};
use serde::Deserialize;

#[test]
fn scores_match_scikit_learn() {
    #[derive(Deserialize)]
    struct Case {
        labels: Vec<u8>,
        clusters: Vec<u8>,
        scores: Scores,
    }
    let cases: Vec<Case> = serde_json::from_str(include_str!("../../../tests/reference/metrics.json")).unwrap();
    assert_eq!(cases.len(), 7);
    for case in cases {
        let found = Scores::of(case.labels.iter().zip(&case.clusters)).unwrap();
        for ((name, found), (_, expected)) in found.named().into_iter().zip(case.scores.named()) {
            assert!((found - expected).abs() < 1e-12, "{name}: {found} against {expected} for {:?}", case.labels);
        }
    }
}

#[test]
fn whitening_ward_and_targets_match_numpy() {
    #[derive(Deserialize)]
    struct Case {
        known: Vec<Vec<f32>>,
        labels: Vec<usize>,
        pool: Vec<Vec<f32>>,
        ward: Vec<usize>,
        soft: Vec<Vec<f32>>,
        targets: Vec<Vec<f32>>,
    }
    let case: Case = serde_json::from_str(include_str!("../../../tests/reference/pseudo_labels.json")).unwrap();
    let matrix = |rows: &[Vec<f32>]| Matrix::new(rows.len(), rows[0].len(), rows.concat());
    let assert_close = |found: &Matrix, expected: &[Vec<f32>]| {
        assert_eq!(found.shape(), matrix(expected).shape());
        assert!(found.values().iter().zip(expected.concat()).all(|(a, b)| (a - b).abs() < 1e-4));
    };

    let pool = matrix(&case.pool);
    let whitening = Whitening::fit(&matrix(&case.known), &case.labels, 3).unwrap();
    let points = Projection::fit(&pool, Some(&whitening), 5, &mut Rng::new(0, "test")).onto_sphere(4.0).apply(&pool);
    assert_eq!(Scores::of(case.ward.iter().zip(ward::clusters(&points, 6))).unwrap().ari, 1.0);

    let labels = soft::student_t(&points, &points.group_means(&case.ward, 6), 10.0);
    assert_close(&labels, &case.soft);
    let near = relscope_stats::neighbours::nearest(&points, 10, &mut Rng::new(0, "test"));
    assert_close(&soft::sharpen(&soft::smooth(&labels, &near)), &case.targets);
}
