//! Seeded simulations of how often `compare` names a winner, between equal systems and between unequal ones.
#![allow(clippy::unwrap_used)]

use relscope_experiment::{SystemComparison, Verdict};
use relscope_stats::Rng;
use serde_json::{Map, Value};

const TRIALS: usize = 1000;

/// How a system's scores vary from seed to seed.
#[derive(Clone, Copy, Debug)]
enum Noise {
    /// Normal, with a standard deviation of 1.
    Normal,
    /// Rounded so that scores often tie, and one run in five fails badly.
    Failures,
    /// Normal, with as much again that all systems share under one seed, as when the seed draws the split.
    SharedSeeds,
}

/// In how many of [`TRIALS`] the verdicts are `wanted`. Each of the `systems` is a true mean and a number of seeds.
/// `wanted` gets the true means of each winner and its loser.
fn count(systems: &[(f64, usize)], noise: Noise, confidence: f64, wanted: fn(&[[f64; 2]]) -> bool) -> usize {
    let mut rng = Rng::new(0, &format!("{systems:?} {noise:?}"));
    let mut found = 0;
    for _ in 0..TRIALS {
        let splits = rng.fork(0);
        let mut file = Map::new();
        for (number, &(mean, seeds)) in systems.iter().enumerate() {
            let scores = (0..seeds).map(|seed| {
                let score = mean + f64::from(rng.normal());
                match noise {
                    Noise::Normal => score,
                    Noise::Failures if rng.index(5) == 0 => score.round() - 20.0,
                    Noise::Failures => score.round(),
                    Noise::SharedSeeds => score + f64::from(splits.fork(seed).normal()),
                }
            });
            file.insert(number.to_string(), scores.collect());
        }
        let comparison = SystemComparison::of(Value::from(file).to_string().as_bytes(), &[], "", confidence).unwrap();
        let true_mean = |name: &str| systems[name.parse::<usize>().unwrap()].0;
        let decided = comparison.pairs.iter().filter(|pair| pair.verdict == Verdict::Better);
        if wanted(&decided.map(|pair| [true_mean(&pair.system), true_mean(&pair.against)]).collect::<Vec<_>>()) {
            found += 1;
        }
    }
    println!("{systems:?}, {noise:?}, at {confidence}: {found} of {TRIALS}");
    found
}

/// Asserts that trials with any false verdict, in either direction, are no commoner than `confidence` allows.
fn assert_rarely_wrong(systems: &[(f64, usize)], noise: Noise, confidence: f64) {
    let wrong = count(systems, noise, confidence, |verdicts| verdicts.iter().any(|[winner, loser]| winner <= loser));
    // A test that errs exactly as often as it may passes this limit in one simulation of 40.
    let allowed = (1.0 - confidence) * TRIALS as f64;
    let limit = allowed + 2.0 * (allowed * confidence).sqrt();
    assert!(wrong as f64 <= limit, "{systems:?}, {noise:?}: {wrong} of {TRIALS}");
}

#[test]
fn equal_systems_get_a_winner_no_more_often_than_stated() {
    for noise in [Noise::Normal, Noise::Failures, Noise::SharedSeeds] {
        for systems in [2, 3, 5] {
            for seeds in [2, 3, 5, 6] {
                assert_rarely_wrong(&vec![(0.0, seeds); systems], noise, 0.95);
            }
        }
        assert_rarely_wrong(&[(0.0, 3), (0.0, 9)], noise, 0.95);
    }
}

#[test]
fn so_they_do_at_another_confidence_and_with_too_many_seeds_to_try_every_deal() {
    assert_rarely_wrong(&[(0.0, 3); 2], Noise::Normal, 0.9);
    assert_rarely_wrong(&[(0.0, 6); 2], Noise::Normal, 0.99);
    assert_rarely_wrong(&[(0.0, 10); 2], Noise::Normal, 0.95);
}

#[test]
fn a_real_winner_brings_no_false_verdict_along() {
    assert_rarely_wrong(&[(5.0, 6), (0.1, 6), (0.0, 6), (0.0, 6)], Noise::Normal, 0.95);
}

#[test]
fn real_differences_are_found() {
    let finds_it = |verdicts: &[[f64; 2]]| verdicts.iter().any(|[winner, loser]| winner > loser);
    // A mean is in standard deviations of the noise.
    assert!(count(&[(0.0, 4), (3.0, 4)], Noise::Normal, 0.95, finds_it) >= 780);
    assert!(count(&[(3.0, 5), (0.0, 5)], Noise::Normal, 0.95, finds_it) >= 960);
    assert!(count(&[(0.0, 7), (2.0, 7)], Noise::Normal, 0.95, finds_it) >= 900);

    let beats_all_four = |verdicts: &[[f64; 2]]| verdicts.iter().filter(|[winner, loser]| winner > loser).count() == 4;
    assert!(count(&[(0.0, 6), (0.0, 6), (5.0, 6), (0.0, 6), (0.0, 6)], Noise::Normal, 0.95, beats_all_four) >= 900);
}
