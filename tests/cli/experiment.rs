//! `experiment` and `compare`.

use std::{fs, sync::Arc};

use relscope::{
    Context,
    experiment::{Scale, Variation},
    jobs::Experiment,
    run::Overrides,
};
use serde_json::{Value, json};

use crate::sandbox::{QUICK, Sandbox, StopAfter, lines};

const PLAN: &str = include_str!("../fixtures/plan.toml");
const COMMAND: &str = "experiment plan.toml --scale full --out out";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("plan.toml", PLAN);
    sandbox
}

fn json(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.read(name)).unwrap()
}

#[test]
fn the_help_names_every_plan_that_is_shipped() {
    let help = Sandbox::new().ok("experiment --help").stdout;
    let words = Vec::from_iter(help.split([' ', ',', '\n']));
    for plan in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../experiment/plans")).unwrap() {
        let plan = plan.unwrap().path();
        assert!(words.contains(&plan.file_stem().unwrap().to_str().unwrap()), "{plan:?} is not in {help}");
    }
}

#[test]
fn rows_share_their_pretraining_and_score_as_discover_does() {
    let sandbox = sandbox();
    let output = sandbox.ok(COMMAND);
    assert!(output.stderr.contains("The 4 runs that are left take roughly") && output.stdout.contains(" ± "));
    assert_eq!(output.stderr.matches("pretraining: done").count(), 2, "once for each seed: {}", output.stderr);
    let results = json(&sandbox, "out/demo-full.json");
    let alone = format!("discover novel.jsonl {QUICK} --recipe paper --seed 1 --set test_size=8 --out run");
    sandbox.ok(&alone);
    let mut expected = json(&sandbox, "run/metrics.json");
    expected["seed"] = json!(1);
    assert_eq!(results["paper"][1], expected);

    assert!(["md", "tex", "csv", "svg"].iter().all(|end| sandbox.path(&format!("out/plan-demo-full.{end}")).exists()));
    assert_eq!(sandbox.read("out/plan-demo-full-default.svg").matches("<g ").count(), 10);
    assert!(!sandbox.path("out/work").exists());
    assert!(sandbox.ok("compare out/demo-full.json").stderr.contains("Too few seeds"));
}

#[test]
fn finished_runs_are_skipped_and_never_replaced_in_silence() {
    let sandbox = sandbox();
    let command = format!("{COMMAND} --row paper --seeds 1");
    assert!(sandbox.ok(&format!("{COMMAND} --tables")).stdout.contains("not run"));
    sandbox.ok(&command);
    assert!(
        sandbox.path("out/plan-demo-full-part.md").exists() && !sandbox.read("out/plan-demo-full.md").contains("1 of")
    );
    let before = sandbox.snapshot("out/runs/demo-full");
    let again = sandbox.ok(&command).stderr;
    assert!(again.contains("1 of 1 runs are done") && !again.contains("Run 1"));
    sandbox.refuses(&format!("{command} --set alpha=3"), &["paper-0.json", "differs in alpha", "--overwrite"]);
    sandbox.rewrite("known.jsonl", "known.jsonl", |record| record["note"] = json!(1));
    sandbox.refuses(&command, &["differs in the data"]);
    assert!(sandbox.snapshot("out/runs/demo-full") == before);
    sandbox.ok(&format!("{command} --overwrite"));
    assert!(sandbox.snapshot("out/runs/demo-full") != before);

    fs::remove_file(sandbox.path("novel.jsonl")).unwrap();
    sandbox.write("page.md", "Above\n<!-- plan-demo-full -->\nstale\n<!-- /plan-demo-full -->\nBelow\n");
    sandbox.ok(&format!("{COMMAND} --tables --into page.md"));
    let page = sandbox.read("page.md");
    assert!(
        page.contains("1 of 2") && page.contains("not run") && !page.contains("stale") && page.ends_with("Below\n")
    );
    sandbox.refuses(&format!("{COMMAND} --tables --into plan.toml"), &["<!-- plan-demo-full -->"]);
}

#[test]
fn a_failed_run_holds_up_no_other_and_a_start_may_not_know_the_novel_relations() {
    let sandbox = sandbox();
    sandbox.ok("pretrain novel.jsonl --encoder tiny-encoder --pretrain-epochs 1 --out leaky");
    sandbox.write("plan.toml", PLAN.replace("recipe = \"paper\"", "start = \"leaky\""));
    sandbox.refuses(&format!("{COMMAND} --seeds 1"), &["in the run demo-full/paper-0", "no start that has seen it"]);
    assert_eq!(Vec::from_iter(sandbox.snapshot("out/runs/demo-full").into_keys()), ["default-0.json"]);
}

#[test]
fn a_broken_run_resumes_to_the_unbroken_result() {
    let sandbox = sandbox();
    let place = |plan: String, name: &str| plan.replace(&format!("\"{name}\""), &format!("{:?}", sandbox.path(name)));
    sandbox.write("plan.toml", ["known.jsonl", "novel.jsonl", "tiny-encoder"].into_iter().fold(PLAN.into(), place));
    let attempt = |out: &str, steps| {
        let (settings, rows) = (Overrides::default().with([("device", "cpu")]), vec!["paper".into()]);
        let variation = Variation { scale: Scale::Full, settings, seeds: Some(1), tasks: Vec::new(), rows };
        let experiment =
            Experiment::open(sandbox.path("plan.toml").to_str().unwrap(), variation, sandbox.path(out)).unwrap();
        let (mut context, monitor) = (Context::from_environment(), Arc::new(StopAfter::new(steps)));
        (context.cache, context.monitor) = (sandbox.path(&format!("{out}-cache")), monitor.clone());
        (experiment.run(&experiment.pending(&context).unwrap(), &context), monitor.steps())
    };
    let (unbroken, steps) = attempt("unbroken", usize::MAX);
    assert!(unbroken.is_ok() && attempt("broken", steps - 1).0.unwrap_err().is_stop());
    assert_eq!(attempt("broken", usize::MAX).1, 2, "only the last epoch is left");
    assert!(sandbox.snapshot("broken/runs/demo-full") == sandbox.snapshot("unbroken/runs/demo-full"));
}

#[test]
fn workers_on_gpus_make_each_run_once() {
    let sandbox = sandbox();
    let log = sandbox.ok(&format!("{COMMAND} --row paper --gpus 0,0")).stderr;
    assert_eq!(
        [log.matches(": demo-full/paper-0").count(), log.matches(": demo-full/paper-1").count()],
        [1, 1],
        "{log}"
    );
    assert!(!json(&sandbox, "out/runs/demo-full/paper-1.json")["device"].as_str().unwrap().starts_with("CPU"));
    let mut sandbox = sandbox;
    sandbox.environment.insert("RELSCOPE_GPU", "99".into());
    sandbox.refuses("embed sentences.jsonl --encoder tiny-encoder --device gpu", &["there is no GPU 99 (0 is "]);
}

/// Made-up records in TACRED's layout: 41 relations of six instances, and as many that hold none.
fn tacred() -> String {
    let record = |number: usize| {
        let relation = number / 6;
        json!({
            "id": format!("fiction{number}"), "token": ["Orl", format!("word{relation}"), "Vale", number.to_string()],
            "relation": if relation < 41 { format!("per:made_up_{relation}") } else { "no_relation".into() },
            "subj_start": 0, "subj_end": 0, "obj_start": 2, "obj_end": 2,
            "subj_type": "PERSON", "obj_type": format!("TYPE{}", relation % 7),
        })
    };
    Value::from_iter((0..2 * 41 * 6).map(record)).to_string()
}

#[test]
fn tacreds_protocol_runs_from_a_copy_in_its_layout_and_is_left_out_without_one() {
    let mut sandbox = Sandbox::new();
    let flags = "--scale smoke --encoder tiny-encoder --out out";
    sandbox.refuses(&format!("experiment table1 --task tacred {flags}"), &["TACRED", "not at hand"]);
    sandbox.write("data/tacred/train.json", tacred());
    sandbox.environment.insert("RELSCOPE_DATA", "data".into());
    sandbox.ok(&format!("experiment table1 --task tacred --row vae,rw-hac,etype-plus,paper {flags}"));
    let record = json(&sandbox, "out/runs/tacred-smoke/paper-0.json");
    assert_eq!(record["sizes"], json!({"known": 31 * 6, "pool": 51, "test": 9, "clusters": 10}));

    let fewrel = |relations: usize, each: usize| {
        let instance = |relation, number: usize| json!({"tokens": ["Ash", format!("w{relation}x{relations}"), "Elm", number.to_string()], "h": ["ash", "Q1", [[0]]], "t": ["elm", "Q2", [[2]]]});
        let relation = |relation| {
            (format!("P{relations}{relation}"), Value::from_iter((0..each).map(|number| instance(relation, number))))
        };
        Value::from_iter((0..relations).map(relation)).to_string()
    };
    sandbox.write("data/fewrel/train_wiki.json", fewrel(5, 8));
    sandbox.write("data/fewrel/val_wiki.json", fewrel(4, 50));
    let both = &lines(&sandbox.ok(&format!("experiment cross-domain --row paper {flags} --json")).stdout)[0];
    assert!(both["fewrel-to-tacred-smoke"]["paper"][0]["ari"].is_number());
    assert_eq!(json(&sandbox, "out/runs/tacred-to-fewrel-smoke/paper-0.json")["sizes"]["known"], 31 * 6);

    fs::remove_dir_all(sandbox.path("data/tacred")).unwrap();
    let output = sandbox.ok("experiment table1 --row frozen --scale smoke --encoder tiny-encoder --out other");
    assert!(output.stderr.contains("Leaving out the task tacred") && !output.stdout.contains("TACRED"));
}

#[test]
fn compare_gives_each_pair_its_bound_and_names_what_is_wrong() {
    let sandbox = Sandbox::new();
    sandbox.write("scores.json", r#"{"high": [5, 6, 7, 8, 9], "low": [0, 1, 2, 3, 4]}"#);
    let output = sandbox.ok("compare scores.json --json");
    assert_eq!(
        (&lines(&output.stdout)[0], output.stderr.as_str()),
        (&json!({"high": {"low": 0.0}, "low": {"high": 1.0}}), "")
    );
    for (content, words) in [
        (r#"{"a": [1, 2]}"#, "two systems"),
        (r#"{"a": [1, 2], "b": [1]}"#, "it has 1"),
        (r#"{"a": [1, 2], "b": [1, "x"]}"#, "entry 2 of \"b\""),
        ("[1, 2]", "not of the form"),
    ] {
        sandbox.write("bad.json", content);
        sandbox.refuses("compare bad.json", &["bad.json", words]);
    }
    sandbox.write("three.json", r#"{"a": [1, 2], "b": [1], "c": [3, 4], "d": [5, 6]}"#);
    let output = sandbox.ok("compare three.json --only a,b,c --json");
    assert!(output.stderr.contains("\"b\" is left out") && lines(&output.stdout)[0]["c"] == json!({"a": 0.0}));
    sandbox.refuses("experiment table9 --out out", &["table9", "table1, "]);
}
