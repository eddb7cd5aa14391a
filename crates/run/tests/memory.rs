//! Many pins take little memory. This is the only test of its process, so the peak is its own.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

use relscope_config::{DeviceInfo, Recipe, Settings};
use relscope_corpus::{Instance, read};
use relscope_run::{Correction, Findings, Geometry, Header, Mark, Outcome, RunFile, Split, Status};
use relscope_stats::{Matrix, Rng, kmeans};

const INSTANCES: usize = 20_100;
const PINS: usize = 20_000;

fn peak_megabytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() / 1024
}

#[test]
fn twenty_thousand_pins_are_asked_around_and_trained_on_in_little_memory() {
    let line = |index| format!("{{\"text\": \"<e1>{index}</e1> <e2>0</e2>\", \"label\": \"kind {}\"}}\n", index % 2);
    let novel: Vec<Instance> =
        read((0..INSTANCES).map(line).collect::<String>().as_bytes()).unwrap().instances().collect();
    let split = Split { known: Vec::new(), novel, held_out: vec![false; INSTANCES] };
    let device = DeviceInfo { gpu: false, name: "CPU".into(), fallback: None, replaces: None };
    let run = RunFile::new(Header::new(device, Settings::of(Recipe::Default), &split, String::new(), None), &split);
    let mut rng = Rng::new(0, "test");
    let points = Matrix::from_fn(INSTANCES, 8, |index, _| (index % 2 * 10) as f32 + rng.uniform(1.0));
    let centres = points.select(&[0, 1]);
    let marks = vec![Mark { status: Status::New, nearest: None }; INSTANCES];
    let findings = Findings {
        presence_tested: true,
        assessment: None,
        known: Vec::new(),
        marks,
        reclusterings: Vec::new(),
        ..Findings::default()
    };
    let mut outcome = Outcome::new(run, Geometry { points: points.clone(), centres }, findings);

    outcome.correct(&[Correction::Answers(split.novel[..PINS].into())]).unwrap();
    let questions = outcome.questions(32);
    assert!(questions.len() == 32 && questions.iter().all(|&question| question >= PINS));
    let start = outcome.guidance().centres;
    let pins: Vec<_> = (0..PINS).map(|point| kmeans::Pin { point, centres: vec![point % 2] }).collect();
    assert_eq!(kmeans::pinned(&points, &start, 2, &pins, &[]).clusters, start);
    assert!(peak_megabytes() < 250, "{} MB", peak_megabytes());
}
