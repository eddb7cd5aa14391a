//! The built-in starts, and pre-training on several data sets, which makes them.

use std::fs;

use relscope_learn::Weights;
use serde_json::{Value, json};

use crate::sandbox::{QUICK, Sandbox, lines};

/// Checks that the model in the folder `run` gives its own sentences the probabilities that they have there.
fn assert_predicts_its_own(sandbox: &Sandbox, input: &str) {
    // A space at the end changes no word piece, but keeps the run from simply looking the record up.
    sandbox.rewrite(input, "again.jsonl", |record| {
        record["text"] = json!(format!("{} ", record["text"].as_str().unwrap()))
    });
    let own = lines(&sandbox.read("run/assignments.jsonl"));
    let predicted = lines(&sandbox.ok("predict run again.jsonl").stdout);
    assert_eq!(own.len(), predicted.len());
    for (own, predicted) in own.iter().zip(&predicted) {
        assert_ne!(own["text"], predicted["text"]);
        let is_close = |one: &Value, other: &Value| (one.as_f64().unwrap() - other.as_f64().unwrap()).abs() < 1e-3;
        assert!(is_close(&own["probabilities"][0], &predicted["probabilities"][0]), "{own} {predicted}");
        assert!(is_close(&own["confidence"], &predicted["confidence"]), "{own} {predicted}");
    }
}

#[test]
fn without_known_relations_a_run_starts_from_many_domains() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "pool.jsonl",
        sandbox.ok("convert demo:novel").stdout.split_inclusive('\n').step_by(3).collect::<String>(),
    );
    let output = sandbox.ok("discover pool.jsonl -k 8 --epochs 1 --out run --json");
    assert!(output.stderr.contains("six other data sets") && output.stderr.contains("holds the block near its start"));
    assert!(lines(&output.stdout)[0]["average"].as_f64().unwrap() > 0.8, "{}", output.stdout);
    let settings = sandbox.read("run/settings.toml");
    assert!(
        ["start = \"domains\"", "between = true", "blanked = true"].iter().all(|line| settings.contains(line)),
        "{settings}"
    );
    assert_predicts_its_own(&sandbox, "pool.jsonl");
    sandbox.ok("refine run --epochs 1");
    assert_predicts_its_own(&sandbox, "pool.jsonl");
}

#[test]
fn settings_that_read_only_the_entities_get_the_shipped_block() {
    let sandbox = Sandbox::new();
    sandbox.ok("discover novel.jsonl -k 8 --epochs 0 --set between=false --set blanked=false --out run");
    assert!(sandbox.read("run/settings.toml").contains("start = \"shipped\""));
}

#[test]
fn a_run_keeps_the_frozen_blocks_that_its_start_had_trained() {
    let sandbox = Sandbox::new();
    sandbox.write("other.jsonl", sandbox.ok("convert demo:novel").stdout);
    let pretrain = "pretrain demo:known --also other.jsonl --without married_to --encoder tiny-encoder --layer 3 \
                    --set trained_blocks=3 --set between=true --set blanked=true --set batch_size=24 --set dropout=0 \
                    --learning-rate 3e-3 --quantise --json";
    let mut scores = Vec::new();
    for epochs in [0, 3] {
        let output = sandbox.ok(&format!("{pretrain} --pretrain-epochs {epochs} --out start.safetensors --overwrite"));
        assert_eq!(lines(&output.stdout)[0]["instances"], 480 + 7 * 65);
        let output =
            sandbox.ok("discover other.jsonl -k 8 --epochs 0 --start start.safetensors --out run --overwrite --json");
        scores.push(lines(&output.stdout)[0]["average"].as_f64().unwrap());
    }
    assert!(scores[1] > 2.0 * scores[0], "{scores:?}");
    let start = Weights::from_bytes(&fs::read(sandbox.path("start.safetensors")).unwrap()).unwrap();
    assert!(start.about.whitening_classes.len() == 8 && start.about.whitening_classes.contains(&"made_of".into()));

    fs::remove_file(sandbox.path("start.safetensors")).unwrap();
    assert_predicts_its_own(&sandbox, "other.jsonl");

    sandbox.write("few.jsonl", sandbox.read("novel.jsonl").split_inclusive('\n').take(7).collect::<String>());
    sandbox.refuses(
        "pretrain demo:known --also few.jsonl --encoder tiny-encoder --out no",
        &["data set 2", "two relations"],
    );
}

#[test]
fn the_built_in_weights_stay_within_their_budget() {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets")).unwrap();
    assert!(folder.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() < 25_000_000);
}

#[test]
fn the_benchmark_of_domains_gives_one_table_and_no_fold_meets_a_start_that_saw_it() {
    let Some(sandbox) = Sandbox::with_data(&["domains/measure/core.jsonl.gz", "scierc/train.json"]) else { return };
    let output = sandbox.ok("experiment domains --scale smoke --task core-even,scierc-natural --out out");
    for words in ["| CORE ", "| SciERC ", "Mean: Development sets, even pools", "Mean: Development sets, natural pools"]
    {
        assert!(output.stdout.contains(words), "{}", output.stdout);
    }
    assert!(
        !output.stdout.contains("not run") && sandbox.read("out/domains-overview-smoke.svg").contains("confidence")
    );
    let record: Value = serde_json::from_str(&sandbox.read("out/runs/core-even-smoke/default-0.json")).unwrap();
    assert_eq!((&record["sizes"]["pool"], &record["sizes"]["clusters"]), (&json!(11 * 12), &json!(11)));

    let plan = "title = 'Folds'\n[[task]]\nname = 'fold'\nnovel = { data = 'fewrel:train', only = 4 }\n[[row]]\nname = 'default'";
    sandbox.write("plan.toml", plan);
    sandbox.refuses("experiment plan.toml --scale smoke --out folds", &["use no start that has seen it"]);
}

#[test]
fn the_start_auto_lets_the_recipe_read_the_wording_and_saved_settings_keep_their_meaning() {
    let sandbox = Sandbox::new();
    let reading = |flags: &str| {
        sandbox.ok(&format!("discover novel.jsonl {QUICK} --out run --overwrite {flags}"));
        let settings = sandbox.read("run/settings.toml");
        ["between = true", "blanked = true"].map(|line| settings.contains(line))
    };
    assert_eq!(reading("--recipe paper"), [false, false]);
    assert_eq!(reading("--recipe large"), [true, false]);
    assert_eq!(reading("--recipe best"), [true, true]);
    // The first release saved the settings of `best` without the two keys.
    let saved = sandbox.read("run/settings.toml").replace("between = true\n", "").replace("blanked = true\n", "");
    sandbox.write("saved.toml", saved);
    assert_eq!(reading("--settings saved.toml"), [false, false]);
    assert_eq!(reading(""), [true, false]);
}

#[test]
fn a_cased_encoder_learns_from_the_cased_part_of_fewrel_if_the_original_is_missing() {
    let mut sandbox = Sandbox::new();
    sandbox.environment.insert("RELSCOPE_DATA", sandbox.path("data").display().to_string());
    let write = |name: &str, per_relation: usize| {
        let instance = |verb: &str, day: usize| json!({"tokens": ["Ada", verb, "Keld", day.to_string()], "h": ["ada", "", [[0]]], "t": ["keld", "", [[2]]]});
        let of = |verb| (0..per_relation).map(|day| instance(verb, day)).collect::<Vec<_>>();
        sandbox.write(&format!("data/fewrel/{name}.json"), json!({"P17": of("in"), "P57": of("by")}).to_string());
    };
    write("train_wiki_uncased", 4);
    write("train_wiki_cased_subset", 3);
    sandbox.copy_fixture("tiny-encoder", "cased");
    let mut tokenizer: Value = serde_json::from_str(&sandbox.read("cased/tokenizer.json")).unwrap();
    tokenizer["normalizer"]["lowercase"] = json!(false);
    sandbox.write("cased/tokenizer.json", tokenizer.to_string());

    let instances = |encoder: &str| {
        let command = format!("pretrain fewrel --encoder {encoder} --out start.safetensors --overwrite --json");
        lines(&sandbox.ok(&command).stdout)[0]["instances"].as_u64()
    };
    assert_eq!(["tiny-encoder", "cased"].map(instances), [Some(8), Some(6)]);
    write("train_wiki", 5);
    assert_eq!(instances("cased"), Some(10));
}
