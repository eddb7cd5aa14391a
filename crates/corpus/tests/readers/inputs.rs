//! Every case of `tests/inputs/expected.json` and `tests/reported/expected.json`.

use serde_json::{Map, Value, json};

use crate::*;

#[test]
fn each_input_gives_its_expected_result() {
    assert_expected(&load("inputs"));
}

#[test]
fn each_reported_file_is_read_rightly_or_refused_by_name() {
    assert_expected(&load("reported"));
}

fn assert_expected(files: &Folder) {
    let cases: Map<String, Value> = serde_json::from_slice(&files["expected.json"]).unwrap();
    assert_eq!(cases.len(), files.len() - 2, "each file but the README and the list has a case");
    for (name, case) in &cases {
        let outcome = read_chosen(files, &[name], &ReadOptions::default());
        let words =
            |key: &str| case[key].as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>();
        if case.get("refuses").is_some() {
            if let Some(option) = case["suggests"].as_str() {
                let options = outcome.as_ref().unwrap_err().cause.options();
                assert!(options.iter().any(|found| format!("{found:?}") == option), "{name}: {options:?}");
            }
            assert_refused(outcome, &words("refuses"));
            assert!(relscope_corpus::read(&files[name]).is_err(), "{name} without its name");
            continue;
        }
        let outcome = outcome.unwrap();
        let instances = outcome.instances();
        // brat's two halves find each other by name.
        if outcome.report.formats != [relscope_corpus::Format::Brat] {
            assert_eq!(read(&files[name]).unwrap().records(), outcome.records(), "{name} under another name");
        }
        assert!(words("warns").iter().all(|word| outcome.warns(word)), "{name}: {:?}", outcome.report);
        let span =
            |entity: &relscope_corpus::Entity| json!({"start": entity.start, "end": entity.end, "text": entity.text});
        let record = |one: &Instance| json!({"text": one.text, "head": span(&one.head), "tail": span(&one.tail), "label": one.label});
        let triple =
            |one: &Instance| json!([one.head.text.replace(' ', ""), one.tail.text.replace(' ', ""), one.label]);
        if let Some(records) = case.get("records") {
            assert_eq!(&Value::from_iter(instances.iter().map(record)), records, "{name}");
        } else if let Some(triples) = case.get("triples") {
            let found = Value::from_iter(instances.iter().map(triple));
            assert_eq!(found.to_string(), triples.to_string().replace(' ', ""), "{name}");
        } else {
            assert_eq!(case["count"], instances.len(), "{name}");
        }
    }
}
