//! Standard output and error: closed, or given text that a terminal would obey.

use std::io;

use serde_json::json;

use crate::sandbox::{QUICK, Sandbox};

/// Sets a terminal's title, and clears its screen by the one-character form of an escape.
const ESCAPES: &str = "\u{1b}]0;title\u{7}\u{9b}2J";

#[test]
fn a_job_finishes_when_nobody_reads_its_messages() {
    let sandbox = Sandbox::new();
    let unread = |arguments: &str| {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        sandbox.command("", arguments).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().code()
    };
    sandbox.ok(&format!("discover novel.jsonl {QUICK} --out heard"));
    assert_eq!(unread(&format!("discover novel.jsonl {QUICK} --out unheard")), Some(0));
    assert!(sandbox.snapshot("unheard") == sandbox.snapshot("heard"));
    assert_eq!([unread("report missing"), unread("report --misspelt")], [Some(1), Some(2)]);
}

#[test]
fn no_message_or_result_has_control_characters() {
    let sandbox = Sandbox::new();
    sandbox.rewrite("novel.jsonl", "odd.jsonl", |record| record["label"] = json!(format!("odd{ESCAPES}")));
    for (arguments, quoted) in [
        ("classify --train known.jsonl --test odd.jsonl --encoder tiny-encoder --out out".into(), "odd ]0;title"),
        (format!("discover novel.jsonl {QUICK} --out run{ESCAPES}"), "run ]0;title"),
        (format!("report run{ESCAPES}"), "run ]0;title"),
        (format!("report run extra{ESCAPES}"), "extra"),
    ] {
        let output = sandbox.command("", &arguments).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains(quoted) && !text.contains(|one: char| one.is_control() && one != '\n'), "{text:?}");
    }
    // Records that go to a pipe are data, and stay as they are.
    assert!(sandbox.ok("convert odd.jsonl").stdout.contains('\u{9b}'));
}
