//! `--skip-bad` on records that can be read, but that a command cannot use.

use std::fs;

use serde_json::json;

use crate::sandbox::{QUICK, Sandbox};

const TINY: &str = "--encoder tiny-encoder";

/// Writes `faulty.jsonl`: the known records, and among them one with this `head` and `label`.
fn add_record(sandbox: &Sandbox, head: &str, label: Option<&str>) {
    let record = json!({"id": "odd", "text": format!("{head} met Bo."), "head": head, "tail": "Bo", "label": label});
    sandbox.write("faulty.jsonl", sandbox.read("known.jsonl").replacen('\n', &format!("\n{record}\n"), 1));
}

/// Checks that `command` refuses `faulty.jsonl`, and that with `--skip-bad` it gives what it gives for the clean file.
fn check_skips(sandbox: &Sandbox, command: &str, words: &[&str]) {
    sandbox.refuses(&command.replace("FILE", "faulty.jsonl"), words);
    let [clean, faulty] = ["known.jsonl", "faulty.jsonl"].map(|source| {
        sandbox.write("input.jsonl", sandbox.read(source));
        let output = sandbox.ok(&format!("{} --skip-bad", command.replace("FILE", "input.jsonl")));
        fs::remove_dir_all(sandbox.path("out")).ok();
        output
    });
    assert!(!clean.stdout.is_empty() && faulty.stdout == clean.stdout, "{command}");
    let listed = faulty.stderr.lines().filter(|line| line.contains("Left out") && line.contains("\"odd\""));
    assert_eq!(listed.count(), 1, "{command}: {}", faulty.stderr);
}

fn learning_commands() -> [String; 4] {
    [
        format!("pretrain FILE {TINY} --pretrain-epochs 1 --out out/start.safetensors"),
        format!("calibrate FILE {TINY} --pretrain-epochs 1 --device cpu"),
        format!("classify --train FILE {TINY} --epochs 1 --out out"),
        format!("discover novel.jsonl {} --out out", QUICK.replace("known.jsonl", "FILE")),
    ]
}

#[test]
fn a_record_that_the_encoder_refuses_is_left_out_by_every_command() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("discover novel.jsonl {QUICK} --out run"));
    add_record(&sandbox, "Ada ".repeat(600).trim_end(), Some("met"));
    for command in learning_commands().into_iter().chain(["predict run FILE".into(), format!("embed FILE {TINY}")]) {
        check_skips(&sandbox, &command, &["\"odd\"", "--skip-bad"]);
    }
}

#[test]
fn a_record_without_a_label_is_left_out_where_labels_are_needed() {
    let sandbox = Sandbox::new();
    add_record(&sandbox, "Ada", None);
    for command in learning_commands() {
        check_skips(&sandbox, &command, &["\"odd\"", "label"]);
    }
    sandbox.rewrite("known.jsonl", "bare.jsonl", |record| drop(record.as_object_mut().unwrap().remove("label")));
    sandbox.refuses(&format!("classify --train bare.jsonl {TINY} --out out --skip-bad"), &["--label-column"]);
}
