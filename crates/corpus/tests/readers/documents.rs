//! From documents to instances, and their summary.

use relscope_corpus::{CorpusSummary, Entity, Relation};
use serde_json::json;

use crate::*;

const TEXT: &str = "Zoë met Bea Voss in Keld. Cy read Go! Team twice. Dov left.";

fn document(names: &[&str]) -> Document {
    let entity = |name: &&str| {
        let start = TEXT[..TEXT.find(name).unwrap()].chars().count();
        Entity::at(TEXT, start..start + name.chars().count()).unwrap()
    };
    Document { entities: names.iter().map(entity).collect(), ..Document::new("d".into(), TEXT.to_owned()) }
}

#[test]
fn an_instance_has_the_sentences_that_cover_its_pair() {
    let mut document = document(&["Cy", "Go! Team", "Dov"]);
    document.relations = vec![Relation::new(0, 1, None), Relation::new(2, 0, None)];
    let found: Vec<_> = document.instances().map(|one| (one.text, one.head.start, one.tail.start)).collect();
    assert_eq!(found, [("Cy read Go! Team twice.".into(), 0, 8), ("Cy read Go! Team twice. Dov left.".into(), 24, 0)]);
}

#[test]
fn all_pairs_lie_apart_in_one_sentence_and_are_new() {
    let mut document = document(&["Keld", "Bea Voss", "Voss", "Zoë", "Zoë", "Dov"]);
    document.relations.push(Relation::new(0, 4, Some("home".into())));
    document.pair_within(usize::MAX);
    document.pair_within(usize::MAX);
    let outcome = Outcome { documents: vec![document], report: ReadReport::default() };
    assert_eq!(outcome.triples(), ["Keld|Zoë|home", "Zoë|Bea Voss|", "Zoë|Voss|", "Bea Voss|Keld|", "Voss|Keld|"]);
}

#[test]
fn a_summary_counts_labels_lengths_and_problems() {
    let rows = "text,head,tail,label\nCy saw Dov,Cy,Dov,saw\nCy saw Dov,Cy,Dov,NA\nCy saw Dov,Cy,Dov,NA\n\
                Keld Hall,Keld Hall,Keld,NOTA\nCy met Dov today,Cy,Dov,";
    let mut summary = CorpusSummary::default();
    for document in &read(rows).unwrap().documents {
        summary.add(document);
    }
    let problems: Vec<_> =
        summary.problems.drain(..).map(|problem| (problem.kind, problem.count, problem.first)).collect();
    assert_eq!(problems, [("conflict", 1, "2".into()), ("duplicate", 1, "3".into()), ("overlap", 1, "4".into())]);
    let expected = json!({
        "documents": 5, "entities": 10, "instances": 5, "labels": {"NA": 2, "NOTA": 1, "saw": 1}, "unlabelled": 1,
        "no_relation": 2, "none_of_the_above": 1, "lengths": {"min": 9, "median": 10, "max": 16}, "problems": [],
    });
    assert_eq!(serde_json::to_value(summary).unwrap(), expected);
}

#[test]
fn the_pairs_of_an_endless_line_do_not_each_hold_all_of_it() {
    let words: Vec<_> = (0..20_000).map(|index| if index < 30 { "Name" } else { "word" }).collect();
    let spans: Vec<_> = (0..30).map(|index| json!([5 * index, 5 * index + 4, "P"])).collect();
    let tokens: Vec<_> = (0..30).map(|index| json!({"start": index, "end": index + 1})).collect();
    let options = ReadOptions { all_pairs: true, ..ReadOptions::default() };
    for file in [json!({"text": words.join(" "), "label": spans}), json!({"tokens": words, "entities": tokens})] {
        let instances = read_with(file.to_string(), &options).unwrap().instances();
        assert_eq!(instances.len(), 30 * 29 / 2);
        assert!(instances.iter().all(|one| one.text.len() <= relscope_corpus::limits::MAX_SENTENCE_CHARS));
    }
}
