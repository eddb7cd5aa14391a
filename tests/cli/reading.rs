//! How names, flags and folders reach the readers, which have their own tests.

use serde_json::json;

use crate::sandbox::{QUICK, Sandbox, lines};

const TABLE: &str = "utterance;who;where;kind\nAda was born in Keld.;Ada;Keld;born_in\nBo left Keld.;Nobody;Keld;left\nBo met Ada.;Bo;Ada;Other\n";
const COLUMNS: &str = "--text-column utterance --head-column who --tail-column 3 --label-column kind";

#[test]
fn a_bad_row_stops_the_read_unless_it_may_be_skipped() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.csv", TABLE);
    sandbox.refuses("convert mine.csv", &["mine.csv", "--text-column"]);
    sandbox.refuses(&format!("convert mine.csv {COLUMNS}"), &["mine.csv", "line 3", "Nobody", "--skip-bad"]);
    let output = sandbox.ok(&format!("convert mine.csv {COLUMNS} --skip-bad"));
    assert!(lines(&output.stdout).iter().map(|record| &record["label"]).eq(["born_in", "Other"].iter()));
    assert!(output.stderr.contains("Left out mine.csv: line 3"), "{}", output.stderr);

    sandbox.ok(&format!("discover mine.csv {COLUMNS} --skip-bad {} --out run", QUICK.replace("-k 4", "-k 2")));
    assert!(sandbox.read("run/run.json").contains("Left out mine.csv: line 3"));
}

#[test]
fn an_instance_that_the_encoder_cannot_take_is_a_bad_row_too() {
    let sandbox = Sandbox::new();
    let invisible = json!({"id": "odd", "text": "a \u{200b} b", "head": [0, 1], "tail": [2, 3]});
    sandbox.write("novel.jsonl", format!("{invisible}\n{}", sandbox.read("novel.jsonl")));
    sandbox.refuses(&format!("discover novel.jsonl {QUICK} --out run"), &["\"odd\" gives no word piece"]);
    let output = sandbox.ok(&format!("discover novel.jsonl {QUICK} --out run --skip-bad"));
    assert!(output.stderr.contains("Left out, since the tail of instance \"odd\""));
    assert_eq!(sandbox.read("run/assignments.jsonl").lines().count(), 40);
}

#[test]
fn inspect_describes_what_convert_would_refuse_and_runs_no_model() {
    let mut sandbox = Sandbox::new();
    sandbox
        .environment
        .extend([("HF_HUB_OFFLINE", "1".into()), ("HF_HOME", sandbox.path("hub").display().to_string())]);
    sandbox.write("mine.csv", TABLE);
    let found = &lines(&sandbox.ok(&format!("inspect mine.csv {COLUMNS} --json")).stdout)[0];
    assert_eq!(json!([found["formats"], found["instances"], found["no_relation"]]), json!([["table"], 2, 1]));
    assert!(found["bad_rows"][0].as_str().unwrap().contains("Nobody"));
    assert!(sandbox.ok("inspect mine.csv").stdout.starts_with("This gives no instances"));

    sandbox.write("prose.txt", include_str!("../fixtures/prose.txt"));
    assert_eq!(lines(&sandbox.ok("inspect prose.txt --json").stdout)[0]["sentences"], 6);
}

#[test]
fn a_companion_is_found_beside_a_file_and_a_folder_is_read_whole() {
    let sandbox = Sandbox::new();
    for name in ["notes/a", "notes/deeper/b", "notes/.hidden/c"] {
        sandbox.write(&format!("{name}.txt"), "Ada was born in Keld.");
        sandbox.write(&format!("{name}.ann"), "T1\tP 0 3\tAda\nT2\tL 16 20\tKeld\nR1\tborn_in Arg1:T1 Arg2:T2\n");
    }
    for (input, count) in [("notes/a.txt", 1), ("notes/a.ann", 1), ("notes", 2)] {
        assert_eq!(sandbox.ok(&format!("convert {input}")).stdout.matches("born_in").count(), count, "{input}");
    }
    std::fs::create_dir(sandbox.path("empty")).unwrap();
    sandbox.refuses("convert empty", &["holds no file"]);
}

#[test]
fn a_run_inside_its_input_folder_is_not_read() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/novel.jsonl", sandbox.read("novel.jsonl"));
    let before = sandbox.ok("convert mine").stdout;
    sandbox.ok(&format!("discover mine {QUICK} --out mine/run"));
    sandbox.ok("report mine/run");
    let after = sandbox.ok("convert mine");
    assert!(after.stdout == before && after.stderr.contains("earlier run"), "{}", after.stderr);
    sandbox.ok(&format!("discover mine {QUICK} --out mine/run"));
}

#[test]
fn a_data_set_is_read_by_name_once_it_is_at_hand() {
    let mut sandbox = Sandbox::new();
    let at_hand = |sandbox: &Sandbox| {
        let listed = lines(&sandbox.ok("datasets --json").stdout)[0]["datasets"].as_array().unwrap().clone();
        assert_eq!(listed.len(), 17);
        json!(listed.iter().filter(|entry| entry["at_hand"] == true).map(|entry| &entry["name"]).collect::<Vec<_>>())
    };
    assert_eq!(at_hand(&sandbox), json!([]));
    sandbox.refuses("convert scierc", &["SciERC", "not at hand", "RELSCOPE_DATA"]);

    for split in ["train", "test"] {
        let document = json!({"doc_key": split, "sentences": [["Ada", "met", "Bo"]], "ner": [[]], "relations": [[[0, 0, 2, 2, "MET"]]]});
        sandbox.write(&format!("data/scierc/{split}.json"), document.to_string());
    }
    sandbox.environment.insert("RELSCOPE_DATA", "data".into());
    assert_eq!(at_hand(&sandbox), json!(["scierc"]));
    assert_eq!(
        ["scierc", "scierc:test"].map(|name| sandbox.ok(&format!("convert {name}")).stdout.lines().count()),
        [2, 1]
    );
    sandbox.refuses("convert scierc:dev", &["no split \"dev\"", "test, train"]);
    sandbox.ok(&format!("discover scierc {} --out run", QUICK.replace("-k 4", "-k 1")));
    assert!(sandbox.read("run/run.json").contains("SciERC is by Luan"));
}
