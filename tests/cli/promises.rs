//! What an earlier release stored opens whole, and what a later one stores is refused by its version.

use relscope_experiment::RunRecord;
use relscope_run::{Outcome, RunFile};
use serde_json::Value;

use crate::sandbox::{Sandbox, lines};

macro_rules! stored {
    ($name:literal) => {
        include_str!(concat!("../fixtures/version-1/", $name))
    };
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["run", "classifier"] {
        sandbox.copy_fixture(&format!("version-1/{name}"), name);
    }
    sandbox.write("settings.toml", stored!("settings.toml"));
    sandbox
}

/// Whether `now` has all that `then` had. Numbers may be rounded otherwise on another processor.
fn keeps(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (_, Value::Object(fields)) => fields.iter().all(|(key, then)| keeps(&now[key], then)),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| keeps(now, then))
        }
        _ => now.as_f64().zip(then.as_f64()).map_or(now == then, |(now, then)| (now - then).abs() < 0.005),
    }
}

#[test]
fn run_folders_give_what_they_gave_and_take_more_work() {
    let sandbox = sandbox();
    for (arguments, then) in [
        ("export run", stored!("run/assignments.jsonl")),
        ("predict run sentences.jsonl", stored!("run-predicted.jsonl")),
        ("predict classifier sentences.jsonl", stored!("classifier-predicted.jsonl")),
    ] {
        let now = sandbox.ok(arguments).stdout;
        assert!(keeps(&lines(&now).into(), &lines(then).into()), "{arguments}: {now}");
    }
    for arguments in ["report classifier", "correct run --name 1=second", "refine run --epochs 1", "report run"] {
        sandbox.ok(arguments);
    }
    let first = &lines(&sandbox.read("run/assignments.jsonl"))[0];
    assert!(first["pinned"] == true && first["cluster_name"] == "first", "{first}");
}

#[test]
fn a_key_of_the_users_own_survives_when_a_later_release_takes_its_name() {
    let sandbox = sandbox();
    let own = stored!("run/assignments.jsonl").replace(r#","cluster":"#, r#","name_suggested":"mine","cluster":"#);
    sandbox.write("run/assignments.jsonl", own);
    sandbox.ok("correct run --name 1=second");
    let first = &lines(&sandbox.ok("export run").stdout)[0];
    assert!(first["input_name_suggested"] == "mine" && first["name_suggested"] == false, "{first}");
}

#[test]
fn a_run_file_and_a_record_lose_nothing() {
    let run = stored!("run.json");
    let record = stored!("record.json");
    let opened = RunFile::from_json(run.as_bytes()).unwrap();
    let again = [opened.to_json(), serde_json::to_vec(&RunRecord::from_json(record.as_bytes()).unwrap()).unwrap()];
    for (now, then) in again.iter().zip([run, record]) {
        assert!(keeps(&serde_json::from_slice(now).unwrap(), &serde_json::from_str(then).unwrap()));
    }
    assert_eq!(Outcome::whole(opened).unwrap().placement().clusters.len(), 20);
}

#[test]
fn settings_files_mean_what_they_meant() {
    let sandbox = sandbox();
    sandbox.ok("discover novel.jsonl --known known.jsonl --settings settings.toml --out again");
    sandbox.ok("classify --train known.jsonl --settings classifier/settings.toml --out retrained");
    for (now, then) in
        [("again/settings.toml", "settings.toml"), ("retrained/settings.toml", "classifier/settings.toml")]
    {
        let now = sandbox.read(now);
        assert!(sandbox.read(then).lines().all(|line| now.lines().any(|own| own == line)), "{now}");
    }
}

#[test]
fn a_later_version_is_refused_by_name() {
    let sandbox = sandbox();
    for (file, arguments) in [
        ("run/run.json", "report run"),
        ("classifier/classifier.json", "report classifier"),
        ("settings.toml", "discover novel.jsonl --settings settings.toml --out other"),
    ] {
        let later = sandbox.read(file).replace("\"version\":1", "\"version\":2").replace("version = 1", "version = 2");
        sandbox.write(file, later);
        sandbox.refuses(arguments, &["version", "2", "Update relscope"]);
    }
    let later = stored!("record.json").replacen("\"version\":1", "\"version\":2", 1);
    assert!(RunRecord::from_json(later.as_bytes()).unwrap_err().to_string().contains("version 2"));
}
