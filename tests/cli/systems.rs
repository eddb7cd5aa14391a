//! `discover` with the systems that CaPL is compared with.

use serde_json::json;

use crate::sandbox::{QUICK, Sandbox, lines};

#[test]
fn another_system_gives_a_run_folder_with_no_model() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("discover novel.jsonl {QUICK} --out run"));
    let command = format!("discover novel.jsonl {QUICK} --recipe rocore --out run");
    sandbox.ok(&format!("{command} --overwrite"));
    let names = sandbox.snapshot("run").into_keys().collect::<Vec<_>>().join(" ");
    assert_eq!(names, "assignments.jsonl clusters.json metrics.json points.safetensors run.json settings.toml");
    assert!(sandbox.ok(&command).stderr.contains("already holds this run"));

    sandbox.ok("correct run --name 0=first");
    sandbox.ok("report run");
    assert_eq!(lines(&sandbox.ok("predict run novel.jsonl").stdout).len(), 40);
    sandbox.refuses("predict run known.jsonl", &["rocore keeps no model"]);
    sandbox.refuses("refine run", &["rocore keeps no model"]);
}

#[test]
fn a_typed_system_takes_the_types_of_the_file_and_needs_no_known_relations() {
    let sandbox = Sandbox::new();
    sandbox.rewrite("novel.jsonl", "typed.jsonl", |record| {
        record["head"]["type"] = json!("thing");
        record["tail"]["type"] = record["label"].clone();
    });
    let printed = sandbox.ok("discover typed.jsonl --recipe etype --encoder tiny-encoder --out run --json").stdout;
    assert_eq!([&lines(&printed)[0]["average"], &lines(&printed)[0]["clusters"]], [1.0, 8.0]);
    sandbox.refuses("discover typed.jsonl --recipe vae --out other", &["vae cannot estimate K"]);
    sandbox.refuses("pretrain known.jsonl --encoder tiny-encoder --set recipe=rsn --out block", &["another system"]);
}
