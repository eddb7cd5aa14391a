//! Plain text with the built-in model and the real entailment model. The sentences are model-written fiction.

use std::collections::HashMap;

use crate::sandbox::{Sandbox, lines};

const TEXT: &str = "Mara Voss was born in Hamburg on 3 May 1921. She studied at Harvard University. \
    Voss died in Paris in 1990.\n\n\
    Émile L'Estrange was born in Lyon. He served in the U.S. Army. \
    Émile L'Estrange married Ilse Vantorre. Nothing of note happened that winter.\n\n\
    Tidewater Labs was founded by Jonas Brannock in 1971. Mara Voss was not born in Lyon.";

/// Each row of a table of triples, as a map from its columns to its cells.
fn rows(table: &str) -> Vec<HashMap<String, String>> {
    csv::ReaderBuilder::new().delimiter(b'\t').from_reader(table.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn triples(table: &str) -> Vec<String> {
    rows(table).iter().map(|row| format!("{} | {} | {}", row["head"], row["relation"], row["tail"])).collect()
}

#[test]
fn plain_text_gives_triples_that_their_sentences_support() {
    let sandbox = Sandbox::new();
    sandbox.write("lives.txt", TEXT);
    let notes = sandbox.ok("discover lives.txt -k 2 --epochs 0 --out run").stderr;
    assert!(notes.contains("split into 9 sentences") && notes.contains("do not and are left out"), "{notes}");

    let exported = sandbox.ok("export run --as triples");
    let found = triples(&exported.stdout);
    for expected in [
        "Mara Voss | place of birth | Hamburg",
        "Mara Voss | educated at | Harvard University",
        "Mara Voss | place of death | Paris",
        "Émile L'Estrange | served in | U.S. Army",
        "Tidewater Labs | founded by | Jonas Brannock",
    ] {
        assert!(found.iter().any(|triple| triple == expected), "{expected} is not in {found:#?}");
    }
    assert!(!found.iter().any(|triple| triple.starts_with("Mara Voss") && triple.ends_with("Lyon")), "{found:#?}");
    let studied = rows(&exported.stdout).into_iter().find(|row| row["relation"] == "educated at").unwrap();
    let cells = ["sentence", "head_type", "tail_type", "checked"].map(|column| studied[column].as_str());
    assert_eq!(cells, ["She studied at Harvard University.", "PER", "ORG", "true"]);
    assert!(exported.stderr.contains("held back"));
    let records = lines(&sandbox.read("run/assignments.jsonl"));
    assert_eq!(triples(&sandbox.ok("export run --as triples --min-confidence 0").stdout).len(), records.len());

    sandbox.ok("report run");
    let report = sandbox.read("run/report.html");
    assert_eq!(["href=\"#triple-", "id=\"triple-"].map(|mark| report.matches(mark).count()), [found.len(); 2]);

    // Converted records keep what was found, and `predict` holds back the same triples.
    sandbox.write("pairs.jsonl", sandbox.ok("convert lives.txt").stdout);
    assert_eq!(sandbox.ok("predict run pairs.jsonl --as triples").stdout, exported.stdout);
}

#[test]
fn a_name_reaches_only_the_pairs_whose_sentences_bear_it_out() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "news.txt",
        "Mara Voss married Jonas Brannock in Oslo. Ilse Vantorre married Otto Brandvik. \
         Hugo Keel married Anna Marsh. Peter Lund argued with Clara Holm. Nora Berg defeated Simon Falk.",
    );
    sandbox.ok("discover news.txt -k 1 --epochs 0 --out run");
    sandbox.ok("correct run --name 0=married");
    let mut married = triples(&sandbox.ok("export run --as triples").stdout);
    married.retain(|triple| triple.contains("married"));
    let couples = [["Mara Voss", "Jonas Brannock"], ["Ilse Vantorre", "Otto Brandvik"], ["Hugo Keel", "Anna Marsh"]];
    assert_eq!(married.len(), couples.len(), "{married:?}");
    for (triple, couple) in married.iter().zip(couples) {
        assert!(couple.iter().all(|name| triple.contains(name)), "{married:?}");
    }
}

#[test]
fn a_wanted_relation_is_found_by_its_pattern_between_entities_of_its_types() {
    let sandbox = Sandbox::new();
    sandbox.write("news.txt", "Mara Voss married Jonas Brannock in Oslo. Ilse Vantorre argued with Jonas Brannock.");
    let output = sandbox.command("", "convert news.txt").args(["--relation", "{head:PER} married {tail:PER}"]).output();
    let mut records = lines(&String::from_utf8(output.unwrap().stdout).unwrap());
    records.retain(|record| record["statement"]["relation"] == "married");
    let pairs: Vec<_> = records.iter().map(|record| [&record["head"]["text"], &record["tail"]["text"]]).collect();
    assert_eq!(pairs, [["Mara Voss", "Jonas Brannock"]]);
}
