//! What a user does not know: how many relations there are, which are new, and where the entities lie.

use relscope::ENTITY_MODEL;
use serde_json::{Value, json};

use crate::sandbox::{QUICK, Sandbox, lines};

#[test]
fn k_is_estimated_unless_it_is_given_and_labels_play_no_part() {
    let sandbox = Sandbox::new();
    let records = sandbox.ok("convert demo:novel").stdout;
    for relations in [4, 8] {
        sandbox.write("labelled.jsonl", records.split_inclusive('\n').take(65 * relations).collect::<String>());
        sandbox.rewrite("labelled.jsonl", "pool.jsonl", |record| record["label"] = json!(null));
        let output = sandbox.ok("discover pool.jsonl --epochs 0 --out run --overwrite --json");
        let k = lines(&output.stdout)[0]["clusters"].as_u64().unwrap() as usize;
        assert!(k.abs_diff(relations) <= relations / 4, "{k} for {relations}");
        assert!(output.stderr.contains(&format!("estimated at {k}")));

        let estimated = sandbox.read("run/assignments.jsonl");
        sandbox.ok(&format!("discover pool.jsonl --epochs 0 -k {k} --out given --overwrite"));
        assert_eq!(sandbox.read("given/assignments.jsonl"), estimated);
    }
    sandbox.ok("report run");
    assert!(sandbox.read("run/report.html").contains("How many clusters"));
}

#[test]
fn a_pool_of_any_size_gets_clusters() {
    let sandbox = Sandbox::new();
    for size in [1, 2, 3] {
        sandbox.write("few.jsonl", sandbox.read("novel.jsonl").split_inclusive('\n').take(size).collect::<String>());
        sandbox.ok(&format!("discover few.jsonl {} --out run --overwrite", QUICK.replace("-k 4", "-k auto")));
        for command in ["report run", "ask run", "refine run --epochs 1"] {
            sandbox.ok(command);
        }
        assert_eq!(sandbox.ok("export run --as triples").stdout.lines().count(), 1 + size);
    }
}

#[test]
fn calibration_needs_relations_that_the_block_has_not_seen() {
    let sandbox = Sandbox::new();
    let output = sandbox.ok("calibrate demo --encoder tiny-encoder --pretrain-epochs 1 --device cpu --json");
    let Value::Object(found) = &lines(&output.stdout)[0] else { panic!() };
    assert!(found["best"]["error"].as_f64() <= found["present"]["error"].as_f64() && found["best"]["pools"] == 48);
    assert!(output.stderr.contains("holding out 4 of 8"));
    sandbox.refuses("calibrate demo --start shipped", &["may have seen"]);
    sandbox.refuses("calibrate sentences.jsonl", &["4 labelled relations", "at least 6"]);
}

#[test]
fn a_mixed_pool_is_told_apart() {
    let sandbox = Sandbox::new();
    let demo = lines(&sandbox.ok("convert demo").stdout);
    let of = |labels: [&'static str; 4]| {
        demo.iter().filter(move |record| labels.iter().any(|label| record["label"] == *label))
    };
    // Each novel relation of the demo has a known look-alike. None of those is among these.
    let known = of(["directed_by", "made_of", "plays_sport", "founded_on_date"]);
    let novel = of(["born_in_place", "married_to", "studied_at", "flows_into"]);
    let write = |name, records: Vec<&Value>| sandbox.write(name, json!(records).to_string());
    write("known.json", known.clone().step_by(2).collect());
    write("pool.json", known.skip(1).step_by(2).chain(novel.step_by(2)).collect());
    let flags = format!("--known known.json --encoder {} --pretrain-epochs 2 --epochs 0", relscope::MINILM);
    let output = sandbox.ok(&format!("discover pool.json {flags} --out run --json"));
    assert!(lines(&output.stdout)[0]["known_auroc"].as_f64().unwrap() > 0.85, "{}", output.stdout);

    let rows = lines(&sandbox.read("run/assignments.jsonl"));
    let (old, new) = rows.split_at(120);
    let count = |rows: &[Value], status: &str| rows.iter().filter(|row| row["status"] == status).count();
    assert!(count(old, "known") > 3 * count(old, "new") && count(new, "new") > 3 * count(new, "known"));
    let marked: Vec<_> = rows.iter().filter(|row| row["status"] == "known").collect();
    let right = marked.iter().filter(|row| row["nearest_known"] == row["label"]).count();
    assert!(right * 10 >= marked.len() * 9, "{right} of {}", marked.len());
    assert!(old.iter().filter(|row| row["nearest_known"] == row["label"]).count() > 100);
}

#[test]
fn look_alikes_of_known_relations_are_not_marked_known() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("discover demo --encoder {} --epochs 0 --out run", relscope::MINILM));
    let rows = lines(&sandbox.read("run/assignments.jsonl"));
    let count = |status: &str| rows.iter().filter(|row| row["status"] == status).count();
    assert!(count("known") * 20 <= rows.len(), "{} of {}", count("known"), rows.len());
    assert!(count("unsure") > 100 && count("new") > 100);
}

#[test]
fn the_built_in_starts_mark_few_of_fewrels_novel_relations_known() {
    let Some(sandbox) = Sandbox::with_data(&["fewrel/val_wiki.json"]) else { return };
    let records = sandbox.ok("convert fewrel:val").stdout;
    // Mothers, children and spouses look like the known relation father, in some samples more than in others.
    for first in [0, 6, 20] {
        sandbox.write("pool.jsonl", records.split_inclusive('\n').skip(first).step_by(35).collect::<String>());
        for start in ["shipped", "domains"] {
            sandbox.ok(&format!("discover pool.jsonl --start {start} --epochs 0 --out run --overwrite"));
            let rows = lines(&sandbox.read("run/assignments.jsonl"));
            let known = rows.iter().filter(|row| row["status"] == "known").count();
            assert!(rows.len() == 320 && known <= 16, "{start}: {known} of {}", rows.len());
        }
    }
}

#[test]
fn no_relation_is_one_class_and_none_of_the_above_is_not_learnt() {
    let sandbox = Sandbox::new();
    let relabel = |name: &str, labels: &[&str]| {
        let mut records = lines(&sandbox.read(name));
        for (record, label) in records.iter_mut().zip(labels) {
            record["label"] = json!(label);
        }
        sandbox.write(name, json!(records).to_string());
    };
    relabel("known.jsonl", &[["no_relation", "Other", "NA", "NA"].repeat(5), vec!["NOTA"]].concat());
    relabel("novel.jsonl", &["Other", "NOTA"]);
    let flags = QUICK.replace("--pretrain-epochs 1", "--pretrain-epochs 20 --learning-rate 3e-3");
    let output = sandbox.ok(&format!("discover novel.jsonl {flags} --out run"));
    assert!(output.stderr.contains("1 known instances are labelled none of the above"));
    assert!(output.stderr.contains("20 known instances hold no relation") && output.stdout.contains("the 38 of 40"));
    assert!(output.stdout.contains(&sandbox.ok("score run/assignments.jsonl").stdout));

    let weights = relscope_learn::Weights::from_bytes(&std::fs::read(sandbox.path("run/weights.safetensors")).unwrap());
    let about = weights.unwrap().about;
    assert_eq!(about.classes, [&about.whitening_classes[..], &["no_relation".into()]].concat());
    let rows = lines(&sandbox.ok("predict run known.jsonl").stdout);
    let unrelated = |rows: &[Value]| rows.iter().filter(|row| row["status"] == "no_relation").count();
    assert!(unrelated(&rows[..20]) >= 12 && unrelated(&rows[21..]) <= 1, "{}", unrelated(&rows[..20]));
}

#[test]
fn plain_text_gets_the_entities_that_transformers_finds() {
    let sandbox = Sandbox::new();
    sandbox.write("texts/prose.txt", include_str!("../fixtures/prose.txt"));
    let reference: Value = serde_json::from_str(include_str!("../reference/entities.json")).unwrap();
    let mut expected = Vec::new();
    for (text, entities) in reference.as_object().unwrap() {
        let entities = entities.as_array().unwrap();
        for (index, head) in entities.iter().enumerate() {
            expected.extend(entities[index + 1..].iter().map(|tail| json!([text, head, tail])));
        }
    }
    let flags = QUICK.replace("-k 4", "-k 2");
    sandbox.ok(&format!("discover texts {flags} --entity-model {ENTITY_MODEL} --out run"));
    let span = |entity: &Value| json!([entity["start"], entity["end"], entity["type"]]);
    let rows = lines(&sandbox.read("run/assignments.jsonl"));
    assert_eq!(
        rows.iter().map(|row| json!([row["text"], span(&row["head"]), span(&row["tail"])])).collect::<Vec<_>>(),
        expected
    );
    let run = sandbox.read("run/run.json");
    assert!(
        run.contains("split into 6 sentences")
            && run.contains("found 11 entities")
            && run.contains("may hold no relation")
    );
}

#[test]
fn a_sentence_beyond_the_model_is_read_to_its_end() {
    let sandbox = Sandbox::new();
    sandbox.write("long.txt", format!("It rained {}and Mara Voss left Oslo.", "and it rained ".repeat(200)));
    let records = lines(&sandbox.ok(&format!("convert long.txt --device cpu --entity-model {ENTITY_MODEL}")).stdout);
    assert_eq!([&records[0]["head"]["text"], &records[0]["tail"]["text"]], ["Mara Voss", "Oslo"]);

    sandbox.write("list.txt", format!("They saw {}and left. Mara Voss left Oslo.", "Oslo, Lima, ".repeat(16)));
    let output = sandbox.ok(&format!("convert list.txt --device cpu --entity-model {ENTITY_MODEL}"));
    assert!(output.stdout.lines().count() == 1 && output.stderr.contains("not paired: 1"), "{}", output.stderr);
    sandbox.refuses("discover novel.jsonl --known list.txt --out run", &["reads as plain text"]);

    sandbox.write("dull.txt", "Nothing of note happened that winter.");
    let dull = sandbox.ok("convert dull.txt --device cpu");
    assert!(dull.stdout.is_empty() && dull.stderr.contains("the text gives no instances"), "{}", dull.stderr);
    sandbox.refuses("convert dull.txt --device cpu --entity-model tiny-encoder", &["does not classify tokens"]);
}
