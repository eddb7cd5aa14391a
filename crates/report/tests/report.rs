//! The report of a made-up run with three clusters.
#![allow(clippy::unwrap_used)]

use relscope_config::{DeviceInfo, Recipe, Settings};
use relscope_report::report;
use relscope_run::{
    Correction, Event, Findings, Geometry, Header, Labelling, Losses, Mark, Outcome, Place, RunFile, Split, Status,
};
use relscope_stats::Matrix;

const HOSTILE: &str = "=cmd|'/c calc'!A1 <script>alert(1)</script>";
const VERBS: [&str; 3] = ["was born in", "works for", "sails towards"];

/// A run with twelve instances for each verb. The first instance's head and the run's one note are hostile text.
fn outcome() -> Outcome {
    let line = |index: usize| {
        let head = if index == 0 { HOSTILE } else { "Ada" };
        let text = format!("<e1>{head}</e1> {} <e2>Keld</e2> on day {index}.", VERBS[index / 12]);
        format!("{}\n", serde_json::json!({ "id": format!("r{index}"), "text": text }))
    };
    let file: String = (0..36).map(line).collect();
    let novel = relscope_corpus::read(file.as_bytes()).unwrap().instances().collect();
    let split = Split { known: Vec::new(), novel, held_out: vec![false; 36] };
    let device = DeviceInfo { gpu: false, name: "CPU".into(), fallback: None, replaces: None };
    let mut run = RunFile::new(Header::new(device, Settings::of(Recipe::Default), &split, String::new(), None), &split);
    let map = (0..36).map(|instance| Place { instance, at: [instance as f32, 0.0] }).collect();
    run.events = vec![
        Event::Note(HOSTILE.into()),
        Event::Step(Losses { cross_entropy: Some(1.5), ..Losses::default() }),
        Event::Labelled(Labelling { epoch: 0, clusters: vec![0; 36], confidence: vec![0.0; 36], map }),
    ];
    let geometry = Geometry {
        points: Matrix::from_fn(36, 1, |index, _| (index / 12 * 10) as f32 + (index % 12) as f32 / 10.0),
        centres: Matrix::new(3, 1, vec![0.5, 10.5, 20.5]),
    };
    let findings = Findings {
        presence_tested: true,
        assessment: None,
        known: Vec::new(),
        marks: vec![Mark { status: Status::New, nearest: None }; 36],
        reclusterings: vec![(0..36).map(|index| index / 12).collect()],
        ..Findings::default()
    };
    Outcome::new(run, geometry, findings)
}

#[test]
fn the_report_shows_hostile_text_as_text() {
    let mut outcome = outcome();
    outcome.correct(&[Correction::Name { cluster: "0".into(), name: "\"><img src=x>".into() }]).unwrap();
    let page = report(&outcome, &[], HOSTILE);
    let own_script = format!("<script>{}</script>", include_str!("../src/search.js"));
    assert!(!page.replacen(&own_script, "", 1).contains("<script") && !page.contains("<img"));
    assert!(page.contains("&lt;script&gt;alert(1)") && page.contains("&quot;&gt;&lt;img src=x&gt;"));
    assert_eq!(page.matches("<article").count(), 3);
}

#[test]
fn a_suggested_name_has_a_question_mark_until_it_is_confirmed() {
    let mut outcome = outcome();
    assert!(report(&outcome, &[], "").contains(">works for?<"));
    outcome.correct(&[Correction::Confirm("1".into())]).unwrap();
    assert!(!report(&outcome, &[], "").contains("works for?"));
}

#[test]
fn the_report_has_a_dot_for_each_instance_and_a_chart_for_what_the_run_measured() {
    let page = report(&outcome(), &[], "");
    assert_eq!(page.matches(r#"class="dot""#).count(), 36);
    assert!(page.contains("Supervised loss") && page.contains("Own probability") && !page.contains("Consistency loss"));
}

#[test]
fn the_report_names_the_method_that_ran() {
    let capl = outcome();
    assert!(report(&capl, &[], "").contains("Method: CaPL"));
    let mut run = capl.run().clone();
    run.header.extensions.method = Some("spectral".into());
    let other = Outcome::open(run, capl.geometry().clone()).unwrap();
    assert!(report(&other, &[], "").contains("Method: spectral."));
}
