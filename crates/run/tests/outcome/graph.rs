//! Which triples of plain text are exported, and the graph formats.

use relscope_corpus::Instance;
use relscope_run::{Correction, Graph, Outcome, Role, export::ExportLayout};
use serde_json::{json, value::to_raw_value};

use crate::{HOSTILE, exported, name, pin, reopened, run};

/// The made-up run, as if its records came from plain text. Records 1 to 4 have a built-in relation, with a confidence
/// that falls from 0.9 to 0.6, and the head of record 2 stands for the tail of all.
fn prose_run() -> (Outcome, Vec<Instance>) {
    let (outcome, mut records) = run();
    for (index, record) in records.iter_mut().enumerate() {
        let relation = (1..=4).contains(&index).then_some("place of birth");
        let confidence = if relation.is_some() { 1.0 - index as f32 / 10.0 } else { 0.0 };
        let statement = json!({"relation": relation, "confidence": confidence, "classifier": 0.9, "entailment": null});
        record.extra.insert("statement".into(), to_raw_value(&statement).unwrap());
    }
    records[2].head = records[2].head.clone().named("Keld");
    (outcome, records)
}

fn ids(outcome: &Outcome, records: &[Instance], min_confidence: Option<f32>) -> Vec<String> {
    let rows = outcome.assigned(records);
    Graph::of(&rows, min_confidence)
        .edges
        .iter()
        .map(|edge| format!("{} {}", edge.row.record.id, edge.relation))
        .collect()
}

#[test]
fn plain_text_gives_only_supported_triples_without_loops_or_repeats() {
    let (outcome, records) = prose_run();
    assert_eq!(ids(&outcome, &records, None), ["r1 place of birth"]);
    // Record 2 is a loop, and record 3 repeats record 1.
    assert_eq!(ids(&outcome, &records, Some(0.5)), ["r1 place of birth", "r4 place of birth"]);
    assert_eq!(ids(&outcome, &records, Some(0.0)).len(), 35);
    let (_, notes) = exported(&outcome, &records, ExportLayout::Triples);
    assert!(notes[1].starts_with("33 triples are held back") && notes[2].starts_with("1 triples repeat"), "{notes:?}");
}

#[test]
fn a_name_does_not_excuse_a_triple_from_the_check_but_a_pin_does() {
    let (mut outcome, records) = prose_run();
    outcome.correct(&[name("0", "born in"), pin("r6", "0")]).unwrap();
    assert_eq!(ids(&outcome, &records, None), ["r1 place of birth", "r6 born in"]);

    let mut rows = outcome.assigned(&records);
    let waiting: Vec<usize> = (0..12).filter(|&index| rows[index].awaited_claim().is_some()).collect();
    assert_eq!(waiting, [0, 3, 4, 5, 7, 8, 9, 10, 11]);
    rows[0].entailment = Some(0.2);
    rows[5].entailment = Some(0.9);
    assert_eq!(Graph::of(&rows, None).edges[1].row.record.id.as_str(), "r5");
}

#[test]
fn a_verb_as_a_name_decides_the_direction_and_a_noun_follows_the_marks() {
    for (given, head) in [("employs", "Keld"), ("works for", "Ada0"), ("employer", "Ada0"), ("employee", "Ada0")] {
        let (mut outcome, records) = run();
        outcome.correct(&[name("1", given), pin("r14", "1")]).unwrap();
        let rows = outcome.assigned(&records);
        let graph = Graph::of(&rows, None);
        for edge in [&graph.edges[12], &graph.edges[14]] {
            assert_eq!((graph.nodes[edge.head].name.as_str(), edge.relation.as_str()), (head, given));
            assert_eq!(edge.row.reversed, head == "Keld");
        }
    }
}

#[test]
fn the_user_can_merge_and_split_nodes_and_undo_that() {
    let (mut outcome, records) = run();
    let nodes = |outcome: &Outcome| {
        let rows = outcome.assigned(&records);
        Graph::of(&rows, None).nodes.into_iter().skip(1).map(|node| node.name).collect::<Vec<_>>()
    };
    outcome.correct(&[Correction::Entity { entity: "Ada0".into(), name: "Ada1".into() }]).unwrap();
    assert_eq!(nodes(&outcome), ["Keld", "Ada1"]);
    outcome.correct(&[Correction::Mention { id: "r5".into(), role: Role::Tail, name: "New Keld".into() }]).unwrap();
    assert_eq!(nodes(&reopened(&outcome)), ["Keld", "Ada1", "New Keld"]);
    assert!(outcome.correct(&[Correction::Entity { entity: "Ada0".into(), name: "Ada".into() }]).is_err());
    outcome.correct(&[Correction::Undo, Correction::Undo]).unwrap();
    assert_eq!(nodes(&outcome), ["Keld", "Ada1", "Ada0"]);
}

#[test]
fn the_graph_formats_are_read_back_with_their_text_intact() {
    let (outcome, mut records) = run();
    records[1].text += "\n\"Quoted\" \\ & \u{1} 🎉";
    let export = |layout| exported(&outcome, &records, layout).0;

    let turtle: Vec<_> =
        oxttl::TurtleParser::new().for_slice(&export(ExportLayout::Turtle)).map(Result::unwrap).collect();
    let stated = turtle.iter().filter(|triple| triple.predicate.as_str() == "urn:relscope:relation:born%20in");
    assert_eq!(stated.count(), 12);
    let is_literal = |text: &str| turtle.iter().any(|triple| triple.object == oxrdf::Literal::from(text).into());
    assert!(is_literal(HOSTILE) && is_literal(&records[1].text));

    let graphml = export(ExportLayout::GraphMl);
    let xml = roxmltree::Document::parse(&graphml).unwrap();
    let count = |tag| xml.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!((count("node"), count("edge")), (4, 35));
    let has_text = |text: &str| xml.descendants().any(|node| node.text() == Some(text));
    assert!(has_text(HOSTILE) && has_text(&records[1].text.replace('\u{1}', " ")));

    let table = |layout| -> Vec<_> {
        csv::Reader::from_reader(export(layout).as_bytes()).records().map(Result::unwrap).collect()
    };
    let (nodes, edges) = (table(ExportLayout::Neo4jNodes), table(ExportLayout::Neo4jRelationships));
    let node = |id: &str| &nodes.iter().find(|node| &node[0] == id).unwrap()[1];
    assert_eq!(
        [node(&edges[1][0]), &edges[1][2], node(&edges[1][1]), &edges[1][5]],
        ["Ada1", "born in", "Keld", &records[1].text]
    );
}
