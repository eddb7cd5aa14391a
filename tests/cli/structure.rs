//! What a run knows of its own result: the number of clusters, the verdict on the pool, and each instance's confidence.

use relscope_stats::Rng;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, lines};

/// Every second record of the demo's first five novel relations.
fn five_relations(sandbox: &Sandbox) -> Vec<Value> {
    lines(&sandbox.ok("convert demo:novel").stdout).into_iter().take(5 * 65).step_by(2).collect()
}

fn discover(sandbox: &Sandbox, records: &[Value]) -> Value {
    sandbox.write("pool.json", json!(records).to_string());
    lines(&sandbox.ok("discover pool.json --epochs 0 --out run --overwrite --json").stdout).remove(0)
}

/// The record's sentence with the words at these two positions as its entities.
fn with_words(record: &Value, positions: [usize; 2]) -> Value {
    let mut words: Vec<String> = record["text"].as_str().unwrap().split(' ').map(String::from).collect();
    for (position, marker) in positions.into_iter().zip(["e1", "e2"]) {
        words[position] = format!("<{marker}>{}</{marker}>", words[position]);
    }
    json!({"text": words.join(" ")})
}

fn word_count(record: &Value) -> usize {
    record["text"].as_str().unwrap().split(' ').count()
}

#[test]
fn neither_copies_of_a_row_nor_many_pairs_of_one_sentence_steer_k() {
    let sandbox = Sandbox::new();
    let records = five_relations(&sandbox);
    let k = discover(&sandbox, &records)["clusters"].as_u64().unwrap();
    assert!((4..=6).contains(&k), "{k}");

    let copies = vec![records[0].clone(); 70];
    assert_eq!(discover(&sandbox, &[&records[..], &copies].concat())["clusters"], k);

    let list = json!({"text": "They stock salt , rice , tea , flour , oil , soap , rope , nails and wax ."});
    let pairs = (1..10).flat_map(|second| (1..second).map(move |first| [2 * first, 2 * second]));
    let pairs: Vec<Value> = pairs.map(|positions| with_words(&list, positions)).collect();
    let crowded = discover(&sandbox, &[records, pairs].concat())["clusters"].as_u64().unwrap();
    assert!(crowded.abs_diff(k) <= 1, "{crowded} against {k}");
}

#[test]
fn random_pairs_of_words_have_no_structure_and_real_ones_have() {
    let sandbox = Sandbox::new();
    let records = five_relations(&sandbox);
    let confidences = || -> Vec<f64> {
        lines(&sandbox.read("run/assignments.jsonl")).iter().map(|row| row["confidence"].as_f64().unwrap()).collect()
    };
    assert_eq!(discover(&sandbox, &records)["structure"], "clear");
    assert!(confidences().iter().sum::<f64>() > 0.7 * records.len() as f64);

    let mut rng = Rng::new(0, "test");
    let mut random = |record: &Value| {
        let order = rng.permutation(word_count(record));
        with_words(record, [order[0], order[1]])
    };
    let summary = discover(&sandbox, &records.iter().map(&mut random).collect::<Vec<_>>());
    assert_eq!((&summary["structure"], &summary["clusters"]), (&json!("none"), &json!(1)));
    assert!(confidences().iter().all(|&confidence| confidence == 0.0));
    assert!(sandbox.ok("discover pool.json --epochs 0 --out run").stdout.contains("No structure was found"));
    sandbox.ok("report run");
    assert!(sandbox.read("run/report.html").contains("No structure was found"));
}

#[test]
fn an_instance_of_a_relation_that_has_no_cluster_is_less_sure() {
    let sandbox = Sandbox::new();
    discover(&sandbox, &five_relations(&sandbox));
    let rows = lines(&sandbox.ok("predict run novel.jsonl").stdout);
    let (familiar, strange) = rows.split_at(25);
    let mean =
        |rows: &[Value]| rows.iter().map(|row| row["confidence"].as_f64().unwrap()).sum::<f64>() / rows.len() as f64;
    assert!(mean(familiar) > mean(strange) + 0.1, "{} {}", mean(familiar), mean(strange));
}
