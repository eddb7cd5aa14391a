//! What is done with a finished run: `predict`, `ask`, `correct`, `refine`, `export` and `report`.

use std::sync::{Arc, Once};

use relscope::{
    Context, Monitor, StoredRun,
    jobs::{Refine, refine},
    run::Event,
};
use serde_json::{Value, json};

use crate::sandbox::{QUICK, Sandbox, StopAfter, largest_gap, lines};

fn with_run() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("discover novel.jsonl {QUICK} --out run"));
    sandbox
}

fn refine_under(sandbox: &Sandbox, run: &str, monitor: Arc<dyn Monitor>) -> Option<relscope::Error> {
    let mut context = Context::from_environment();
    (context.cache, context.monitor) = (sandbox.path("cache"), monitor);
    let mut job = Refine::default();
    job.model.encoder = Some(sandbox.path("tiny-encoder").display().to_string());
    refine(&StoredRun::open(sandbox.path(run)).unwrap(), job, &context).err()
}

#[test]
fn predict_repeats_the_run_and_places_new_sentences_as_the_run_would() {
    for recipe in ["default", "paper"] {
        let sandbox = Sandbox::new();
        sandbox.ok(&format!("discover novel.jsonl {QUICK} --recipe {recipe} --out run"));
        sandbox.ok("correct run --merge 1,2");
        let own = sandbox.ok("predict run novel.jsonl");
        assert!(own.stdout == sandbox.read("run/assignments.jsonl") && !own.stderr.contains("device"));

        // To the encoder a space at the end changes nothing, but the run does not know these texts.
        sandbox.rewrite("novel.jsonl", "new.jsonl", |record| {
            record["text"] = json!(format!("{} ", record["text"].as_str().unwrap()));
        });
        let placed = lines(&sandbox.ok("predict run new.jsonl").stdout);
        assert_eq!(placed.len(), 40);
        for (new, old) in placed.iter().zip(lines(&own.stdout)) {
            assert!(["id", "cluster", "status", "nearest_known"].iter().all(|key| new[key] == old[key]));
            assert!(largest_gap(&new["probabilities"], &old["probabilities"]) < 1e-4);
        }
    }
}

#[test]
fn a_run_needs_its_own_encoder_and_its_own_files() {
    let sandbox = with_run();
    std::fs::rename(sandbox.path("tiny-encoder"), sandbox.path("moved")).unwrap();
    assert_eq!(sandbox.ok("predict run sentences.jsonl --encoder moved").stdout.lines().count(), 6);
    let other = format!("predict run sentences.jsonl --encoder {}", relscope::MINILM);
    sandbox.refuses(&other, &["not the encoder that the run was trained on", "tiny-encoder"]);
    sandbox.refuses("report moved", &["holds no finished run"]);

    sandbox.ok(&format!("discover novel.jsonl {} --seed 1 --out other", QUICK.replace("tiny-encoder", "moved")));
    std::fs::copy(sandbox.path("other/weights.safetensors"), sandbox.path("run/weights.safetensors")).unwrap();
    sandbox.refuses("refine run --encoder moved", &["weights.safetensors", "another run"]);
    sandbox.rewrite("run/assignments.jsonl", "run/assignments.jsonl", |record| record["id"] = json!("mine"));
    sandbox.refuses("export run", &["assignments.jsonl", "not those of the run"]);
}

#[test]
fn names_numbers_merges_and_pins_survive_more_training() {
    let sandbox = with_run();
    let first = &lines(&sandbox.read("run/assignments.jsonl"))[0];
    let (id, elsewhere) = (first["id"].as_str().unwrap(), if first["cluster"] == 0 { 1 } else { 0 });
    sandbox.ok(&format!("correct run --name 0=zero --name 1=one --merge 2,3 --pin {id}={elsewhere}"));
    let corrected = sandbox.snapshot("run");
    sandbox.refuses("correct run --name 2=two --merge 0,9", &["no cluster \"9\""]);
    sandbox.ok("refine run --epochs 2 --out refined");
    assert!(sandbox.snapshot("run") == corrected);
    sandbox.refuses("refine run --out refined", &["already holds a run", "--overwrite"]);

    let [before, after] = ["run", "refined"].map(|run| lines(&sandbox.read(&format!("{run}/assignments.jsonl"))));
    assert_eq!((&after[0]["cluster"], &after[0]["pinned"]), (&json!(elsewhere), &json!(true)));
    assert!(after.iter().all(|row| row["cluster"] != 3 && (row["cluster"] == 0) == (row["cluster_name"] == "zero")));
    let same = |key: &str| before.iter().zip(&after).filter(|(a, b)| a[key] == b[key]).count();
    assert!(same("cluster") >= 30 && same("probabilities") == 1, "{}", same("cluster"));
    assert_eq!(sandbox.ok("predict refined novel.jsonl").stdout, sandbox.read("refined/assignments.jsonl"));

    // The command that made the run finds it done, and leaves the corrections alone.
    sandbox.ok(&format!("discover novel.jsonl {QUICK} --out run"));
    assert!(sandbox.snapshot("run") == corrected);
}

#[test]
fn answers_to_the_questions_raise_the_score() {
    let sandbox = with_run();
    let score = |output: &str| lines(output)[0]["average"].as_f64().unwrap();
    let before = score(&sandbox.read("run/metrics.json").replace('\n', ""));
    let questions = sandbox.ok("ask run -n 16").stdout;
    assert!(lines(&questions).iter().map(|question| &question["label"]).eq([""; 16].iter()));
    sandbox.write("questions.jsonl", questions);
    let gold = lines(&sandbox.read("novel.jsonl"));
    sandbox.rewrite("questions.jsonl", "answers.jsonl", |record| {
        record["label"] = gold.iter().find(|gold| gold["id"] == record["id"]).unwrap()["label"].clone();
    });
    sandbox.ok("correct run --pins answers.jsonl");
    let refined = sandbox.ok("refine run --json");
    assert!(score(&refined.stdout) > before + 0.1 && refined.stderr.contains("pinned instances count"), "{before}");
    let rescored = score(&sandbox.ok("score run/assignments.jsonl --json").stdout);
    assert!((rescored - score(&refined.stdout)).abs() < 1e-12);
}

#[test]
fn questions_can_be_answered_in_a_spreadsheet() {
    let sandbox = with_run();
    let table = sandbox.ok("ask run -n 3 --as csv").stdout;
    sandbox.write("answers.csv", table.replace(",\"\",", ",\"mine\","));
    sandbox.ok("correct run --pins answers.csv");
    let rows = lines(&sandbox.ok("export run").stdout);
    let pinned: Vec<&Value> = rows.iter().filter(|row| row["pinned"] == true).collect();
    assert!(pinned.len() == 3 && pinned.iter().all(|row| row["cluster_name"] == "mine"));
}

#[test]
fn a_stopped_refinement_resumes_to_the_unbroken_one() {
    let sandbox = with_run();
    sandbox.ok("correct run --pin novel-1=fresh");
    for (name, bytes) in sandbox.snapshot("run") {
        sandbox.write(&format!("broken/{name}"), bytes);
    }
    assert!(refine_under(&sandbox, "run", Arc::new(())).is_none());
    assert!(refine_under(&sandbox, "broken", Arc::new(StopAfter::new(5))).unwrap().is_stop());
    let rest = Arc::new(StopAfter::new(99));
    assert!(refine_under(&sandbox, "broken", rest.clone()).is_none() && rest.steps() == 6);
    assert!(sandbox.snapshot("broken") == sandbox.snapshot("run"));
}

#[test]
fn a_correction_that_is_made_during_training_is_not_lost() {
    struct Meanwhile(Arc<Sandbox>, Once);
    impl Monitor for Meanwhile {
        fn event(&self, _: &Event) {
            self.1.call_once(|| drop(self.0.ok("correct run --name 0=mine")));
        }
    }
    let sandbox = Arc::new(with_run());
    let error = refine_under(&sandbox, "run", Arc::new(Meanwhile(sandbox.clone(), Once::new()))).unwrap();
    assert!(
        error.to_string().contains("another command has changed") && sandbox.read("run/clusters.json").contains("mine")
    );
}

#[test]
fn a_report_replaces_only_a_report() {
    let sandbox = with_run();
    for _ in 0..2 {
        sandbox.ok("report run");
    }
    let page = sandbox.read("run/report.html");
    assert_eq!((page.matches("<article").count(), page.matches("<figure").count()), (4, 3));
    assert!(!page.contains("src=") && !page.contains("http://") && !page.contains("https://"));
    sandbox.refuses("report run --out novel.jsonl", &["not a report"]);
}
