//! `convert` and `score`.

use serde_json::Value;

use crate::sandbox::{QUICK, Sandbox, lines};

#[test]
fn records_convert_to_themselves() {
    let sandbox = Sandbox::new();
    assert_eq!(lines(&sandbox.ok("convert sentences.jsonl").stdout), lines(&sandbox.read("sentences.jsonl")));
    assert_eq!(sandbox.ok("convert demo").stdout.lines().count(), 1000);
}

#[test]
fn all_of_fewrel_converts() {
    let Some(sandbox) = Sandbox::with_data(&["fewrel/val_wiki.json"]) else { return };
    let output = sandbox.ok("convert fewrel");
    let ids: std::collections::HashSet<String> =
        lines(&output.stdout).iter().map(|record| record["id"].to_string()).collect();
    assert_eq!(ids.len(), 56_000);
    assert!(output.stderr.contains("come from train_wiki") && output.stderr.contains("420 times"), "{}", output.stderr);
}

#[test]
fn score_repeats_the_metrics_of_a_run_with_a_test_set() {
    let sandbox = Sandbox::new();
    let run = sandbox.ok(&format!("discover novel.jsonl {QUICK} --set test_size=12 --out run"));
    let output = sandbox.ok("score run/assignments.jsonl");
    assert!(run.stdout.contains(&output.stdout) && output.stderr.contains("12 of 40 rows that are held out"));
}

#[test]
fn score_needs_only_labels_and_clusters_and_counts_what_it_leaves_out() {
    let sandbox = Sandbox::new();
    let rows = [
        r#""label": "a", "cluster": 0"#,
        r#""label": "a", "cluster": 0"#,
        r#""label": "b", "cluster": 0"#,
        r#""cluster": 1"#,
    ];
    sandbox.write("rows.jsonl", rows.map(|row| format!("{{{row}}}\n")).concat());
    let output = sandbox.ok("score rows.jsonl --json");
    let scores: Value = serde_json::from_str(&output.stdout).unwrap();
    assert!((scores["b3_precision"].as_f64().unwrap() - 5.0 / 9.0).abs() < 1e-12);
    assert!(output.stderr.contains("1 of 4 rows have no label"));
    assert!(sandbox.ok("score rows.jsonl").stdout.contains("b3_recall     1.0000"));

    sandbox.write("bare.jsonl", r#"{"cluster": 1}"#);
    sandbox.refuses("score bare.jsonl", &["nothing to score"]);
}
