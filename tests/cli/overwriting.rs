//! What `--overwrite` replaces, what it carries over, and what it leaves alone.

use std::fs;

use serde_json::Value;

use crate::sandbox::{QUICK, Sandbox, lines};

const CLASSIFY: &str = "classify --train known.jsonl --test known.jsonl --encoder tiny-encoder --epochs 1";

fn discover(out: &str) -> String {
    format!("discover novel.jsonl {QUICK} --out {out}")
}

/// The one folder in which an earlier run of `run` is kept.
fn kept_run(sandbox: &Sandbox) -> String {
    let names = fs::read_dir(sandbox.path("run")).unwrap().map(|entry| entry.unwrap().file_name());
    let kept: Vec<_> = names.filter(|name| name.to_string_lossy().starts_with("replaced-")).collect();
    assert_eq!(kept.len(), 1, "{kept:?}");
    format!("run/{}", kept[0].display())
}

/// The id and the cluster's name of each pinned record.
fn pins(sandbox: &Sandbox, folder: &str) -> Vec<[Value; 2]> {
    let rows = lines(&sandbox.ok(&format!("export {folder}")).stdout);
    rows.iter()
        .filter(|row| row["pinned"] == true)
        .map(|row| [row["id"].clone(), row["cluster_name"].clone()])
        .collect()
}

#[test]
fn files_of_the_user_are_not_replaced_whatever_their_names() {
    let sandbox = Sandbox::new();
    sandbox.ok(&discover("source"));
    let classify = format!("{CLASSIFY} --out project");
    for name in ["metrics.json", "settings.toml", "run.json", "classifier.json", "weights.safetensors"] {
        sandbox.write(&format!("project/{name}"), r#"{"version": 1, "mine": true}"#);
        let before = sandbox.snapshot("project");
        for command in [&discover("project"), &classify, "refine source --epochs 1 --out project"] {
            sandbox.refuses(&format!("{command} --overwrite"), &[name, "no part of a relscope run"]);
            assert!(sandbox.snapshot("project") == before, "{command}: {name}");
        }
        fs::remove_dir_all(sandbox.path("project")).unwrap();
    }

    // A name that only another kind of run uses is not in the way, and is not cleared away either.
    for (command, name) in [
        (classify, "clusters.json"),
        (discover("project"), "predictions.jsonl"),
        (discover("project --recipe rocore"), "weights.safetensors"),
    ] {
        for own in [name, "report.html"] {
            sandbox.write(&format!("project/{own}"), "mine");
        }
        sandbox.ok(&command);
        sandbox.ok(&format!("{command} --seed 1 --overwrite"));
        assert_eq!([sandbox.read(&format!("project/{name}")), sandbox.read("project/report.html")], ["mine"; 2]);
        fs::remove_dir_all(sandbox.path("project")).unwrap();
    }

    let pretrain = "pretrain known.jsonl --encoder tiny-encoder --pretrain-epochs 1 --overwrite --out";
    for name in ["novel.jsonl", "tiny-encoder/model.safetensors", "source/weights.safetensors"] {
        let before = fs::read(sandbox.path(name)).unwrap();
        sandbox.refuses(&format!("{pretrain} {name}"), &[name, "not a file that `relscope pretrain` wrote"]);
        assert!(fs::read(sandbox.path(name)).unwrap() == before);
    }
    for _ in 0..2 {
        sandbox.ok(&format!("{pretrain} start.safetensors"));
    }
}

#[test]
fn no_input_is_replaced() {
    let sandbox = Sandbox::new();
    sandbox.ok(&discover("run"));
    sandbox.ok(&format!("{CLASSIFY} --out io"));
    let pretrain = "pretrain known.jsonl --encoder tiny-encoder --pretrain-epochs 1";
    sandbox.ok(&format!("{pretrain} --out start.safetensors"));
    fs::hard_link(sandbox.path("io/predictions.jsonl"), sandbox.path("other-name.jsonl")).unwrap();
    let state =
        || (sandbox.snapshot("run"), sandbox.snapshot("io"), fs::read(sandbox.path("start.safetensors")).unwrap());
    let before = state();

    let tiny = "--encoder tiny-encoder --epochs 1";
    for command in [
        format!("classify --train io/predictions.jsonl {tiny} --out io"),
        format!("classify --train other-name.jsonl {tiny} --out io"),
        format!("classify --train known.jsonl --test io/predictions.jsonl {tiny} --out io"),
        format!("classify --train known.jsonl --dev ./io/../io/predictions.jsonl {tiny} --out io"),
        "classify --train known.jsonl --settings io/settings.toml --seed 1 --out io".into(),
        format!("discover io/predictions.jsonl -k 2 --known novel.jsonl {tiny} --out io"),
        format!("discover run/assignments.jsonl {QUICK} --out run"),
        format!("discover known.jsonl -k 2 --known run/assignments.jsonl {tiny} --out run"),
        "discover novel.jsonl -k 2 --epochs 1 --start run/pretrained.safetensors --out run".into(),
        "discover novel.jsonl --known known.jsonl --settings run/settings.toml --seed 1 --out run".into(),
        format!("{pretrain} --start start.safetensors --out start.safetensors"),
    ] {
        sandbox.refuses(&format!("{command} --overwrite"), &["is also an input"]);
        assert!(state() == before, "{command}");
    }
    sandbox.refuses("audit known.jsonl novel.jsonl --out novel.jsonl", &["is also an input"]);

    let mut command = sandbox.command("", &format!("classify --train - {tiny} --out io --overwrite"));
    let output = command.stdin(fs::File::open(sandbox.path("io/predictions.jsonl")).unwrap()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("is also an input") && state() == before);

    // Settings that are written again just as they are lose nothing.
    sandbox.ok("discover sentences.jsonl --known known.jsonl --settings run/settings.toml --out run --overwrite");
    assert!(sandbox.snapshot("run")["settings.toml"] == before.0["settings.toml"]);
}

#[test]
fn corrections_are_carried_over_and_those_that_cannot_be_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.ok(&discover("run"));
    let records = lines(&sandbox.read("novel.jsonl"));
    let [first, last] = [&records[0], &records[39]].map(|record| record["id"].as_str().unwrap());
    sandbox.ok(&format!("correct run --pin {first}=early --pin {last}=late"));
    let both = pins(&sandbox, "run");
    assert_eq!(both.len(), 2);

    let log = sandbox.ok(&discover("run --seed 1 --overwrite")).stderr;
    assert_eq!(pins(&sandbox, "run"), both);
    assert!(log.contains("2 of 2 pins") && !log.contains("replaced-"), "{log}");

    let before = sandbox.snapshot("run");
    sandbox.write("novel.jsonl", sandbox.read("novel.jsonl").split_inclusive('\n').take(39).collect::<String>());
    let log = sandbox.ok(&discover("run --overwrite")).stderr;
    assert_eq!(pins(&sandbox, "run"), both[..1]);
    let kept = kept_run(&sandbox);
    assert!(log.contains(&kept) && sandbox.snapshot(&kept) == before, "{log}");
    assert_eq!(pins(&sandbox, &kept), both);
}

#[test]
fn a_name_is_carried_over_and_the_records_that_lose_it_are_not_forgotten() {
    let sandbox = Sandbox::new();
    let named = |folder: &str| {
        let rows = lines(&sandbox.read(&format!("{folder}/assignments.jsonl")));
        rows.iter().filter(|row| row["cluster_name"] == "mine").map(|row| row["id"].clone()).collect::<Vec<_>>()
    };
    sandbox.ok(&discover("run"));
    sandbox.ok("correct run --name 0=mine");
    let before = named("run");
    let log = sandbox.ok(&discover("run --overwrite")).stderr;
    assert!(named("run") == before && log.contains("1 of 1 names") && !log.contains("replaced-"), "{log}");

    let others = lines(&sandbox.read("novel.jsonl")).into_iter().filter(|record| record["id"] != before[0]);
    sandbox.write("novel.jsonl", others.map(|record| format!("{record}\n")).collect::<String>());
    sandbox.ok(&discover("run --overwrite"));
    assert!(!named("run").is_empty() && named(&kept_run(&sandbox)) == before);
}

#[test]
fn refining_into_a_corrected_run_keeps_the_pins_of_both() {
    let sandbox = Sandbox::new();
    sandbox.ok(&discover("source"));
    sandbox.ok(&discover("run"));
    let records = lines(&sandbox.read("novel.jsonl"));
    for (folder, record) in [("source", &records[0]), ("run", &records[39])] {
        sandbox.ok(&format!("correct {folder} --pin {}=of-{folder}", record["id"].as_str().unwrap()));
    }
    let both = [pins(&sandbox, "source"), pins(&sandbox, "run")].concat();
    sandbox.ok("refine source --epochs 1 --out run --overwrite");
    assert_eq!(pins(&sandbox, "run"), both);
}

#[test]
fn a_corrected_run_is_kept_when_a_classifier_replaces_it_or_its_run_file_is_damaged() {
    for is_damaged in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.ok(&discover("run"));
        sandbox.ok("correct run --name 0=mine");
        let mut command = format!("{CLASSIFY} --out run");
        if is_damaged {
            sandbox.damage("run/run.json", |bytes| bytes[0] = b'?');
            command = discover("run");
        }
        let before = sandbox.snapshot("run");
        let log = sandbox.ok(&format!("{command} --overwrite")).stderr;
        let kept = kept_run(&sandbox);
        assert!(log.contains(&kept) && sandbox.snapshot(&kept) == before, "{log}");
    }
}

#[test]
fn the_report_follows_every_change_to_its_run() {
    let sandbox = Sandbox::new();
    sandbox.ok(&discover("run"));
    sandbox.ok(&discover("source --seed 2"));
    sandbox.ok("correct run --name 1=early");
    assert!(!sandbox.path("run/report.html").exists());
    sandbox.ok("report run");
    for command in [
        "correct run --name 0=mine",
        "refine run --epochs 1",
        &discover("run --seed 1 --overwrite"),
        "refine source --epochs 1 --out run --overwrite",
        &format!("{CLASSIFY} --out run --overwrite"),
        &format!("{CLASSIFY} --seed 1 --out run --overwrite"),
    ] {
        let before = sandbox.read("run/report.html");
        sandbox.ok(command);
        sandbox.ok("report run --out fresh.html");
        let after = sandbox.read("run/report.html");
        assert!(after != before && after == sandbox.read("fresh.html"), "{command}");
    }
}
