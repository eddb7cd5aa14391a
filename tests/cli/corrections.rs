//! What is done with a finished run: `predict`, `ask`, `correct`, `refine`, `export` and `report`.

use std::sync::{Arc, Once};

use relscope::{
    Context, Error, Monitor, StoredRun,
    error::StoredRunError,
    jobs::{Refine, refine},
};
use relscope_run::Event;
use serde_json::{Value, json};

use crate::sandbox::{QUICK, Sandbox, StopAfter, largest_gap, lines};

fn with_run() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("discover novel.jsonl {QUICK} --out run"));
    sandbox
}

fn pinned(sandbox: &Sandbox) -> Vec<Value> {
    lines(&sandbox.ok("export run").stdout).into_iter().filter(|row| row["pinned"] == true).collect()
}

fn refine_under(sandbox: &Sandbox, run: &str, monitor: Arc<dyn Monitor>) -> Option<Error> {
    let mut context = Context::from_environment();
    context.entailment_model = None;
    context.cache = sandbox.path("cache");
    context.monitor = monitor;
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
    let id = first["id"].as_str().unwrap();
    let elsewhere = if first["cluster"] == 0 { 1 } else { 0 };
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
    assert!(table.starts_with("\u{feff}\"id\",\"text\",\"label\",\"cluster_name\"\n"), "{table}");
    assert_eq!([table.matches("<head>").count(), table.matches("</tail>").count()], [3, 3]);
    sandbox.write("answers.csv", table.replace(",\"\",", ",\"mine\","));
    sandbox.ok("correct run --pins answers.csv");
    let pinned = pinned(&sandbox);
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
fn a_stopped_refinement_resumes_after_a_correction() {
    // The run has one cluster more, or one fewer, than the checkpoint.
    for (correction, pins) in [("--pin novel-27=later", 2), ("--unpin novel-1", 0)] {
        let sandbox = with_run();
        sandbox.ok("correct run --pin novel-1=fresh");
        assert!(refine_under(&sandbox, "run", Arc::new(StopAfter::new(5))).unwrap().is_stop());
        sandbox.ok(&format!("correct run --name 0=mine {correction}"));
        let rest = Arc::new(StopAfter::new(99));
        assert!(refine_under(&sandbox, "run", rest.clone()).is_none() && rest.steps() == 6);
        assert_eq!(pinned(&sandbox).len(), pins);
        assert!(sandbox.read("run/clusters.json").contains("mine"));
        assert!(sandbox.snapshot("run").keys().all(|name| !name.starts_with("unfinished")));
        sandbox.ok("refine run --epochs 1");
    }
}

/// Runs a command when a job reports its first event.
struct Meanwhile {
    sandbox: Arc<Sandbox>,
    command: &'static str,
    once: Once,
}

impl Meanwhile {
    fn new(sandbox: &Arc<Sandbox>, command: &'static str) -> Self {
        Self { sandbox: sandbox.clone(), command, once: Once::new() }
    }
}

impl Monitor for Meanwhile {
    fn event(&self, _: &Event) {
        self.once.call_once(|| {
            self.sandbox.ok(self.command);
        });
    }
}

#[test]
fn a_correction_during_training_loses_neither() {
    let sandbox = Arc::new(with_run());
    sandbox.ok("refine run --out undisturbed");
    let meanwhile = Meanwhile::new(&sandbox, "correct run --name 0=mine --pin novel-1=fresh");
    assert!(refine_under(&sandbox, "run", Arc::new(meanwhile)).is_none());
    assert!(sandbox.snapshot("run")["weights.safetensors"] == sandbox.snapshot("undisturbed")["weights.safetensors"]);
    assert!(sandbox.read("run/clusters.json").contains("mine") && pinned(&sandbox)[0]["cluster_name"] == "fresh");
    sandbox.ok("predict run sentences.jsonl");
    sandbox.ok("correct run --undo");
    assert_eq!(sandbox.read("run/assignments.jsonl"), sandbox.read("undisturbed/assignments.jsonl"));
}

#[test]
fn two_refinements_at_once_take_turns_and_both_count() {
    let sandbox = with_run();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| sandbox.ok("refine run --epochs 2"));
        }
    });
    let run = sandbox.read("run/run.json");
    assert!(run.contains("After epoch 2, training went on") && run.contains("After epoch 4, training went on"));
}

#[test]
fn training_does_not_replace_another_run_that_took_its_place() {
    let sandbox = Arc::new(with_run());
    let other = "discover novel.jsonl --known known.jsonl -k 3 --encoder tiny-encoder --epochs 0 --out run --overwrite";
    let meanwhile = Meanwhile::new(&sandbox, other);
    let error = refine_under(&sandbox, "run", Arc::new(meanwhile)).unwrap();
    assert!(matches!(error, Error::StoredRun(StoredRunError::Changed(_))), "{error}");
    assert!(sandbox.read("run/run.json").contains("\"clusters\":3"));
}

#[test]
fn corrections_that_are_made_at_once_all_take_effect() {
    let sandbox = with_run();
    let rows = lines(&sandbox.read("run/assignments.jsonl"));
    std::thread::scope(|scope| {
        for rows in rows[..24].chunks(6) {
            let sandbox = &sandbox;
            scope.spawn(move || {
                for id in rows.iter().map(|row| row["id"].as_str().unwrap()) {
                    // Each adds a centre, so files of different states would not fit together.
                    sandbox.ok(&format!("correct run --pin {id}={id}"));
                }
            });
        }
    });
    let pinned = pinned(&sandbox);
    assert!(pinned.len() == 24 && pinned.iter().all(|row| row["cluster_name"] == row["id"]));
}

#[test]
fn a_lone_answer_stays_alone_in_training_and_in_predictions() {
    let sandbox = with_run();
    sandbox.ok("correct run --pin novel-1=lone");
    sandbox.ok("refine run");
    sandbox.rewrite("novel.jsonl", "new.jsonl", |record| {
        record["text"] = json!(format!("{} ", record["text"].as_str().unwrap()));
    });
    let lone = |command| sandbox.ok(command).stdout.lines().filter(|line| line.contains("\tlone\t")).count();
    assert_eq!((lone("export run --as triples"), lone("predict run new.jsonl --as triples")), (1, 0));

    assert!(!sandbox.ok("correct run --unpin novel-1").stdout.contains("lone"));
    assert!(!sandbox.ok("refine run --epochs 1").stderr.contains("empty"));
    sandbox.ok("correct run --undo");
    assert_eq!(lone("export run --as triples"), 1);
}

#[test]
fn the_summary_and_the_exports_agree_on_names_and_on_which_are_suggested() {
    let sandbox = with_run();
    sandbox.refuses("correct run --confirm 1", &["no suggested name"]);
    let text = sandbox.ok("correct run --name 1=founded").stdout;
    let summary = &lines(&sandbox.ok("correct run --confirm 1 --json").stdout)[0];
    assert_eq!(summary["cluster_names_suggested"], json!([true, false, true, true]));
    let name = |cluster: usize| summary["cluster_names"][cluster].as_str().unwrap();
    assert!(text.contains(&format!(" {}? ", name(0))) && text.contains(&format!(" {} ", name(1))), "{text}");

    for command in ["export run", "predict run sentences.jsonl", "ask run -n 8"] {
        let triples = sandbox.ok(&format!("{command} --as triples")).stdout;
        let rows = lines(&sandbox.ok(command).stdout);
        assert_eq!(triples.lines().count(), rows.len() + 1);
        for (triple, row) in triples.lines().skip(1).zip(rows) {
            let cells: Vec<&str> = triple.split('\t').collect();
            let cluster = row["cluster"].as_u64().unwrap() as usize;
            assert_eq!(row["name_suggested"], cluster != 1);
            assert_eq!((cells[4], cells[6]), (name(cluster), row["name_suggested"].to_string().as_str()));
            // A member of a mixed cluster may have one of that cluster's patterns as its relation.
            let patterns = summary["cluster_patterns"][cluster]["patterns"].as_array().into_iter().flatten();
            let mut relations = patterns.map(|pattern| pattern["name"].as_str().unwrap()).chain([name(cluster)]);
            assert!(relations.any(|relation| relation == cells[1]), "{triple}");
        }
    }
}

#[test]
fn undoing_and_unmerging_bring_the_files_back() {
    let sandbox = with_run();
    let before = sandbox.snapshot("run");
    sandbox.refuses("correct run --undo", &["no correction on record"]);
    sandbox.ok("correct run --merge 0,1");
    sandbox.ok("correct run --unmerge 1");
    assert!(sandbox.snapshot("run")["assignments.jsonl"] == before["assignments.jsonl"]);
    sandbox.ok("correct run --pin novel-1=fresh --name 2=two");
    sandbox.ok("correct run --undo --undo --undo");
    assert!(sandbox.snapshot("run") == before);
}

#[test]
fn a_report_replaces_only_a_report() {
    let sandbox = with_run();
    for _ in 0..2 {
        sandbox.ok("report run");
    }
    let page = sandbox.read("run/report.html");
    assert_eq!((page.matches("<article").count(), page.matches("<figure").count()), (4, 5));
    for chart in ["Consistency loss", "Supervised loss", "Ramp", "Own probability", "Scores"] {
        assert!(page.contains(&format!(">{chart}<")), "{chart}");
    }
    assert!(!page.contains("src=") && !page.contains("http://") && !page.contains("https://"));
    sandbox.refuses("report run --out novel.jsonl", &["not a report"]);
}

#[test]
fn a_sentence_with_markers_of_its_own_can_be_answered_too() {
    let sandbox = Sandbox::new();
    sandbox.rewrite("novel.jsonl", "html.jsonl", |record| {
        record["text"] = json!(format!("{} See <head>.", record["text"].as_str().unwrap()));
    });
    sandbox.ok(&format!("discover html.jsonl {QUICK} --out run"));
    sandbox.write("answers.csv", sandbox.ok("ask run -n 3 --as csv").stdout.replacen(",\"\",", ",\"no relation\",", 1));
    sandbox.ok("correct run --pins answers.csv");
    assert_eq!(pinned(&sandbox).len(), 1);
    assert_eq!(sandbox.ok("export run --as triples").stdout.lines().count(), 1 + 40 - 1);
}
