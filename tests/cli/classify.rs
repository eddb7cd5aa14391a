//! `classify`, and `predict` and `report` on its folder.

use std::{fs, path::Path, sync::Arc};

use relscope::{
    Context,
    jobs::{self, Classify},
};
use relscope_classify::ClassifierSettings;
use relscope_config::Overrides;
use serde_json::{Value, json};

use crate::sandbox::{QUICK, Sandbox, StopAfter, largest_gap, lines};

const SETS: &str = "classify --train train.jsonl --test test.jsonl";
const TINY: &str = "--encoder tiny-encoder --epochs 1";
const VERBS: [&str; 3] = ["founded", "married", "wrote"];

/// A made-up sentence whose verb is its label. Every three ids have another pair of names.
fn record(id: usize, verb: &str) -> Value {
    let names = ["Ada", "Bo", "Cyrus", "Dee", "Émile", "Fay", "Gus"];
    let pair = id / 3;
    let [head, tail] = [names[pair % 7], names[(pair % 7 + 1 + pair / 7 % 6) % 7]];
    json!({"id": id, "text": format!("{head} {verb} {tail}."), "head": head, "tail": tail, "label": verb})
}

fn jsonl(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, ids) in [("train", 0..96), ("test", 102..120), ("more", 200..206)] {
        sandbox.write(&format!("{name}.jsonl"), jsonl(ids.map(|id| record(id, VERBS[id % 3]))));
    }
    sandbox.write("words.vec", "4 3\nfounded 1 0 0 \nmarried 0 1 0 \nwrote 0 0 1 \nada 0.5 0.5 -1e-1 \n");
    sandbox
}

fn metrics(sandbox: &Sandbox, folder: &str) -> Value {
    serde_json::from_str(&sandbox.read(&format!("{folder}/metrics.json"))).unwrap()
}

#[test]
fn each_system_learns_and_predict_repeats_its_test() {
    let sandbox = sandbox();
    for (number, system) in [
        "--encoder tiny-encoder --learning-rate 0.01 --epochs 20",
        "--encoder tiny-encoder --system cnn --layer 1 --learning-rate 0.01 --epochs 20",
        "--encoder tiny-encoder --system transformer --layout 3 --trained-blocks all --learning-rate 0.005 --epochs 30",
        "--system cnn --vectors words.vec --learning-rate 0.02 --epochs 20",
    ]
    .into_iter()
    .enumerate()
    {
        let out = format!("run{number}");
        sandbox.ok(&format!("{SETS} {system} --set batch_size=12 --out {out}"));
        assert!(metrics(&sandbox, &out)["macro_f1"].as_f64().unwrap() > 0.9, "{system}: {}", metrics(&sandbox, &out));
        let again = lines(&sandbox.ok(&format!("predict {out} test.jsonl")).stdout);
        let stored = lines(&sandbox.read(&format!("{out}/predictions.jsonl")));
        assert_eq!((again.len(), stored.len()), (18, 18));
        for (again, stored) in again.iter().zip(&stored) {
            let [own, other] =
                [again, stored].map(|row| Value::from_iter(VERBS.map(|verb| row["probabilities"][verb].clone())));
            assert!(again["predicted"] == stored["predicted"] && largest_gap(&own, &other) < 1e-5, "{system}");
        }
    }
    assert!(sandbox.ok("predict run0 test.jsonl --as triples").stdout.contains("Cyrus\tmarried\t"));
    assert!(
        sandbox
            .ok("predict run3 test.jsonl --as csv")
            .stdout
            .contains(r#""label","predicted","probability","head_start""#)
    );
    sandbox.write(
        "unseen.jsonl",
        jsonl([json!({"text": "\u{200b} wrote Bo.", "head": [0, 1], "tail": "Bo"}), record(0, "wrote")]),
    );
    sandbox.refuses("predict run0 unseen.jsonl", &["no word piece"]);
    assert_eq!(lines(&sandbox.ok("predict run0 unseen.jsonl --skip-bad").stdout).len(), 1);
    sandbox.ok(&format!("{SETS} --settings run3/settings.toml --system pooled {TINY} --out other"));
    sandbox.refuses("export run0", &["holds a classifier"]);
}

#[test]
fn scores_follow_from_the_predictions_of_each_seed_and_test_set() {
    let sandbox = sandbox();
    let printed = sandbox.ok(&format!("{SETS} more.jsonl --dev more.jsonl {TINY} --seeds 3 --out run --json")).stdout;
    let found = metrics(&sandbox, "run");
    let printed = serde_json::from_str::<Value>(&printed).unwrap();
    let number = |value: &Value| value.as_f64().unwrap();
    let rows = lines(&sandbox.read("run/predictions.jsonl"));
    let rows: Vec<_> = rows.iter().filter(|row| row["test"] == "test.jsonl").collect();
    let f1 = |label: &str| {
        let count = |keys: &[&str]| rows.iter().filter(|row| keys.iter().all(|&key| row[key] == label)).count() as f64;
        2.0 * count(&["label", "predicted"]) / (count(&["label"]) + count(&["predicted"]))
    };
    let [test, more] = ["test.jsonl", "more.jsonl"].map(|name| &found["tests"][name]);
    let seeds: Vec<_> =
        test["seeds"].as_array().unwrap().iter().map(|seed| number(&seed["scores"]["macro_f1"])).collect();
    assert!((seeds[0] - VERBS.map(f1).iter().sum::<f64>() / 3.0).abs() < 1e-12);
    assert!((number(&test["macro_f1"]) - seeds.iter().sum::<f64>() / 3.0).abs() < 1e-12);
    assert!((2.0 * number(&found["macro_f1"]) - number(&test["macro_f1"]) - number(&more["macro_f1"])).abs() < 1e-12);
    assert!(seeds.iter().any(|&seed| seed != seeds[0]), "the seeds give one model");
    assert_eq!((&found["dev_macro_f1"], &printed["macro_f1"]), (&more["macro_f1"], &found["macro_f1"]));
    assert_eq!(test["labels"][0]["support"], 3 * 6);
}

#[test]
fn each_layout_shows_the_model_something_else() {
    let sandbox = sandbox();
    let pair = |text: &str, head: &str, tail: &str| json!({"text": text, "head": head, "tail": tail});
    let probes =
        [pair("Ada wrote Bo.", "Ada", "Bo"), pair("Ada wrote Bo.", "Bo", "Ada"), pair("Ada married Bo.", "Ada", "Bo")];
    sandbox.write("probes.jsonl", jsonl(probes));
    let mut firsts = Vec::new();
    for (flags, sees) in [
        ("--layout 1", [true, false]),
        ("--layout 2", [false, true]),
        ("--layout 3", [true, true]),
        ("--layout 4", [true, true]),
        ("--layout 5", [true, true]),
        ("--layout 5 --set direction=ignored", [false, true]),
    ] {
        sandbox.ok(&format!("{SETS} {TINY} --system transformer {flags} --out run --overwrite"));
        let rows = lines(&sandbox.ok("predict run probes.jsonl").stdout);
        let differs = |other: usize| {
            (rows[0]["probabilities"]["wrote"].as_f64().unwrap()
                - rows[other]["probabilities"]["wrote"].as_f64().unwrap())
            .abs()
                > 1e-6
        };
        assert_eq!([differs(1), differs(2)], sees, "{flags}: the direction, and the sentence");
        firsts.push(rows[0]["probabilities"].clone());
    }
    assert!((1..5).all(|layout| !firsts[..layout].contains(&firsts[layout])));
}

#[test]
fn identification_takes_each_order_of_an_unrelated_pair_and_the_report_says_so() {
    let sandbox = sandbox();
    let document = |id: &str, label: &str| {
        json!({"doc_key": id, "sentences": [["a", "<b>", "c", id], ["d", "e"]],
            "ner": [[[0, 0, "T"], [1, 1, "T"], [2, 2, "T"]], [[4, 4, "T"]]],
            "relations": [[[1, 1, 0, 0, label], [1, 1, 2, 2, "SKIP"]], []]})
    };
    sandbox.write("documents.jsonl", jsonl([document("x", "<i>USES"), document("y", "NOTA")]));
    sandbox.write("map.toml", "drop = ['SKIP']");
    let command = format!(
        "classify --train documents.jsonl --test documents.jsonl --mapping map.toml {TINY} --out run --overwrite"
    );
    for (flags, counts, identification) in [
        ("", json!({"<i>USES": 1, "none_of_the_above": 1}), "not done"),
        ("--all-pairs", json!({"<i>USES": 1, "no_relation": 8, "none_of_the_above": 1}), "done, jointly"),
        (
            "--identify --set direction=ignored --set none_of_the_above=merge",
            json!({"<i>USES": 1, "no_relation": 3}),
            "done, jointly",
        ),
    ] {
        let notes = sandbox.ok(&format!("{command} {flags}")).stderr;
        assert!(notes.contains("SKIP (2)") && notes.contains("flatters"), "{notes}");
        assert_eq!(
            serde_json::from_str::<Value>(&sandbox.read("run/classifier.json")).unwrap()["classes"],
            counts,
            "{flags}"
        );
        assert!(
            metrics(&sandbox, "run")["setup"]["relation identification"].as_str().unwrap().starts_with(identification)
        );
    }
    sandbox.ok("report run");
    let page = sandbox.read("run/report.html");
    assert!(
        ["Confusion matrix", "taken as no relation", "does not count", "&lt;i&gt;USES"]
            .iter()
            .all(|part| page.contains(part))
    );
    assert!(!page.contains("<i>") && !page.contains("<b>"));
}

#[test]
fn named_clusters_train_a_classifier() {
    let sandbox = sandbox();
    sandbox.ok(&format!("discover novel.jsonl {QUICK} --out found"));
    sandbox.refuses(&format!("classify --train found {TINY} --out run"), &["no cluster", "correct --name"]);
    sandbox.ok("correct found --name 0=first --name 2=second");
    assert!(sandbox.ok(&format!("classify --train found {TINY} --out run")).stderr.contains("no name yet"));
    let clusters = lines(&sandbox.read("found/assignments.jsonl"));
    let size = |cluster: usize| clusters.iter().filter(|row| row["cluster"] == cluster).count();
    let run: Value = serde_json::from_str(&sandbox.read("run/classifier.json")).unwrap();
    assert_eq!(run["classes"], json!({"first": size(0), "second": size(2)}));
    assert!(metrics(&sandbox, "run")["setup"]["labels"].as_str().unwrap().contains("discovered clusters in found"));

    sandbox.ok(&format!("classify --train found --identify {TINY} --out both"));
    let both: Value = serde_json::from_str(&sandbox.read("both/classifier.json")).unwrap();
    assert_eq!(both["classes"]["no_relation"], clusters.len(), "only the reverse of each pair is unrelated");
    sandbox.ok("report found");
    assert!(sandbox.read("found/report.html").contains("relation identification</th><td>not done"));

    let before = sandbox.snapshot("found");
    sandbox.refuses(&format!("{SETS} {TINY} --out found"), &["holds a discovery"]);
    sandbox.refuses(&format!("classify --train found {TINY} --out ./found --overwrite"), &["also an input"]);
    sandbox.refuses(&format!("discover novel.jsonl {QUICK} --out run"), &["holds a classifier"]);
    assert_eq!(sandbox.snapshot("found"), before);
    sandbox.ok(&format!("discover novel.jsonl {QUICK} --out run --overwrite"));
    assert!(sandbox.ok("predict run novel.jsonl").stdout.contains("\"cluster\""));
}

#[test]
fn a_stopped_run_resumes_to_the_files_of_an_unbroken_one() {
    let sandbox = sandbox();
    let encoder = sandbox.path("tiny-encoder");
    let pairs = [("encoder", encoder.to_str().unwrap()), ("epochs", "3"), ("seeds", "2"), ("device", "cpu")];
    let run = |out: &str, steps| {
        let mut context = Context::from_environment();
        let monitor = Arc::new(StopAfter::new(steps));
        context.cache = sandbox.path("cache");
        context.monitor = monitor.clone();
        let [train, test] = ["train.jsonl", "test.jsonl"].map(|name| sandbox.path(name).to_str().unwrap().to_owned());
        let settings = ClassifierSettings::resolve(&Overrides::default().with(pairs)).unwrap();
        let job = Classify {
            train: vec![train.into()],
            dev: Some((&test).into()),
            tests: vec![test.into()],
            settings,
            out: &sandbox.path(out),
            overwrite: false,
        };
        (jobs::classify(job, &context).is_err_and(|error| error.is_stop()), monitor.steps())
    };
    assert_eq!(
        [run("whole", 99), run("broken", 13), run("broken", 99), run("broken", 99)],
        [(false, 18), (true, 13), (false, 6), (false, 0)]
    );
    assert_eq!(sandbox.snapshot("whole"), sandbox.snapshot("broken"));
}

#[test]
fn a_checkpoint_with_only_a_vocabulary_and_a_pickle_gives_the_same_vectors() {
    let sandbox = sandbox();
    let tokenizer: Value = serde_json::from_str(&sandbox.read("tiny-encoder/tokenizer.json")).unwrap();
    let mut pieces: Vec<_> = tokenizer["model"]["vocab"].as_object().unwrap().iter().collect();
    pieces.sort_by_key(|(_, id)| id.as_u64());
    let pickle = fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/tiny-encoder.bin")).unwrap();
    sandbox.write("old/vocab.txt", pieces.iter().map(|(piece, _)| format!("{piece}\n")).collect::<String>());
    sandbox.write("old/config.json", sandbox.read("tiny-encoder/config.json"));
    sandbox.refuses("embed sentences.jsonl --encoder old", &["model.safetensors or pytorch_model.bin"]);
    sandbox.write("old/pytorch_model.bin", &pickle);
    let [old, new] =
        ["old", "tiny-encoder"].map(|name| sandbox.ok(&format!("embed sentences.jsonl --encoder {name}")).stdout);
    assert_eq!(old, new);

    // By name, from the hub's cache.
    let mut sandbox = sandbox;
    let model = "hub/models--someone--old-bert";
    let revision = "0".repeat(40);
    sandbox.write(&format!("{model}/refs/main"), &revision);
    for (name, bytes) in sandbox.snapshot("old") {
        sandbox.write(&format!("{model}/snapshots/{revision}/{name}"), bytes);
    }
    let cache = sandbox.path("hub").to_str().unwrap().to_owned();
    sandbox.environment.extend([("HF_HUB_CACHE", cache), ("HF_HUB_OFFLINE", "1".into())]);
    sandbox.ok(&format!("{SETS} --system transformer --encoder someone/old-bert --epochs 1 --out run"));

    sandbox.write("old/pytorch_model.bin", &pickle[..pickle.len() / 2]);
    sandbox.refuses("embed sentences.jsonl --encoder old", &["pytorch_model.bin is damaged"]);
}

#[test]
fn bad_labels_mappings_and_settings_are_named() {
    let sandbox = sandbox();
    sandbox.write("other.jsonl", jsonl([record(300, "wrote"), record(301, "sold")]));
    sandbox.write("one.jsonl", jsonl([record(300, "wrote")]));
    sandbox.rewrite("more.jsonl", "blank.jsonl", |record| record["label"] = json!(""));
    sandbox.write("slip.toml", "flip = ['writ']");
    sandbox.write("both.toml", "drop = ['wrote']\nflip = ['wrote']");
    sandbox.write("form.toml", "\nwrote = 'made'");
    sandbox.write("all.toml", "drop = ['wrote']");
    for (flags, words) in [
        ("--test other.jsonl", &["\"other.jsonl\"", "sold (1)", "founded, married, wrote", "--unknown-labels"][..]),
        ("--test blank.jsonl", &["\"200\"", "no label"]),
        ("--test one.jsonl one.jsonl", &["twice"]),
        ("--test one.jsonl --mapping all.toml", &["no instance of \"one.jsonl\" is left"]),
        ("--mapping slip.toml", &["slip.toml", "\"writ\"", "founded, married, wrote"]),
        ("--mapping both.toml", &["both drops and changes", "\"wrote\""]),
        ("--mapping form.toml", &["line 2", "[rename]"]),
        ("--mapping absent", &["no file \"absent\""]),
        ("--layout 4", &["layout", "only the system transformer"]),
        ("--system transformer --layout 6", &["layout", "1 to 5"]),
        ("--system svm", &["system", "cnn"]),
        ("--identify --set no_relation=drop", &["needs that class"]),
    ] {
        sandbox.refuses(&format!("classify --train train.jsonl {TINY} {flags} --out run"), words);
    }
    sandbox.refuses(&format!("classify --train one.jsonl {TINY} --out run"), &["only the class \"wrote\""]);
    assert!(!sandbox.path("run").exists());

    for (choice, instances, note) in
        [("drop", 1, "Left out of other.jsonl"), ("miss", 2, "Always wrong in other.jsonl")]
    {
        let notes = sandbox.ok(&format!("{SETS} other.jsonl {TINY} --unknown-labels {choice} --out {choice}")).stderr;
        assert!(
            notes.contains(note) && notes.contains("empty in other.jsonl") && notes.contains("founded, married"),
            "{notes}"
        );
        assert_eq!(metrics(&sandbox, choice)["tests"]["other.jsonl"]["instances"], instances);
    }
    sandbox.refuses(&format!("{SETS} {TINY} --out miss"), &["another run"]);
    sandbox.write("miss/weights.safetensors", fs::read(sandbox.path("drop/weights.safetensors")).unwrap());
    sandbox.refuses("predict miss test.jsonl", &["another run"]);
    sandbox.write("miss/classifier.json", r#"{"version": 2}"#);
    sandbox.refuses("report miss", &["version 2"]);
}

#[test]
fn vectors_of_fasttext_and_glove_load_and_bad_ones_are_named() {
    let mut sandbox = sandbox();
    let command = |vectors: &str| format!("{SETS} --system cnn --epochs 1 --vectors {vectors} --out run --overwrite");
    sandbox.write(
        "data/glove/g.txt",
        "founded 1 0 0\r\n. . . 2 2 2\r\nmarried 0 1 0\r\nwrote 0 0 1\r\nada 0.5 0.5 -0.1\r\n",
    );
    sandbox.environment.insert("RELSCOPE_DATA", "data".into());
    let [by_name, by_path] = ["glove", "words.vec"].map(|vectors| {
        assert!(sandbox.ok(&command(vectors)).stderr.contains("The vectors lack"));
        sandbox.read("run/predictions.jsonl")
    });
    assert_eq!(by_name, by_path);

    sandbox.write("wide.vec", "wrote 1 2 3 4\n");
    sandbox.refuses("predict run test.jsonl --vectors wide.vec", &["of width 4", "of width 3", "words.vec"]);
    for (content, words) in [
        ("a 1 2 3\nb 1 2\n", &["line 2", "width 2", "gives 3"][..]),
        ("a 1 2\nb 1 2 3\n", &["line 2", "width 3", "gives 2"]),
        ("1 300\nwrote 1 2 3\n", &["line 2", "width 3", "gives 300"]),
        ("9 2\nwrote 1 2\n", &["announces 9"]),
        ("a 1 2\nwrote 1 nan\n", &["line 2", "\"nan\""]),
        ("\u{1f}\0\0\0", &["not text"]),
        ("\n", &["no vectors"]),
    ] {
        sandbox.write("bad.vec", content);
        sandbox.refuses(&command("bad.vec"), &[words, &["bad.vec"]].concat());
    }
    sandbox.refuses(&command("fasttext"), &["no file \"fasttext\"", "RELSCOPE_DATA"]);
}
