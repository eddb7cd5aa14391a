//! Formats that are not read must be refused by name, and never taken for prose.

use relscope_corpus::{FileProvider, Format};

use crate::*;

#[test]
fn each_is_refused_by_name() {
    for (file, name) in [
        ("Ada B-PER\nmet O\nBea B-PER\n. O\n\nCy B-PER\nleft O\n", "CoNLL"),
        ("Ada\tNNP\tPER\nmet\tVBD\tO\nBea\tNNP\tPER\n", "CoNLL"),
        ("苏 B-PER\n映 I-PER\n来 O\n", "CoNLL"),
        ("-DOCSTART- -X- -X- O\n\nAda NNP B-NP B-PER\n", "CoNLL"),
        (
            "# text = Ada left\n1\tAda\tAda\tPROPN\t_\t_\t2\tnsubj\t_\t_\n2\tleft\tleave\tVERB\t_\t_\t0\troot\t_\t_\n",
            "CoNLL",
        ),
        ("7|t|Velorin and rash.\n7|a|Velorin caused rash.\n", "PubTator"),
        ("<?xml version=\"1.0\"?>\n<collection><document><passage/></document></collection>", "BioC"),
        ("<?xml version=\"1.0\"?><xmi:XMI xmi:version=\"2.0\"/>", "XMI"),
        (r#"{"text": "Ada met Bea", "ents": [{"start": 0, "end": 3, "label": "PER"}]}"#, "spaCy"),
        (r#"[{"text": "Ada met Bea", "triple_list": [["Ada", "met", "Bea"]]}]"#, "triple_list"),
        (r#"{"tokens": ["Ada"], "head": {"text": "ada", "indices": [[0]]}, "tail": {}}"#, "FewRel as Hugging Face"),
        (r#"{"sents": [], "vertexSet": [], "labels": {"head": []}}"#, "DocRED as Hugging Face"),
        (r#"{"id": 1, "result": [], "task": {"data": {"text": "Ada met Bea"}}}"#, "Label Studio"),
    ] {
        assert_refused(read(file), &[name, "does not read"]);
    }
}

#[test]
fn what_only_resembles_them_is_read() {
    for prose in ["Ada joined IBM\nBea joined NASA\nCy left BBC\n", "Then I left\nThen I came\n"] {
        assert_eq!(read(prose).unwrap().report.formats, [Format::Text], "{prose}");
    }
    let table = format!("text\thead\ttail\tlabel\n{}", "阿达见了贝亚\t阿达\t贝亚\tO\n".repeat(9));
    assert_eq!(read(table).unwrap().report.relations, 9);
    let record = r#"{"text": "Ada met Bea", "head": "Ada", "tail": "Bea", "ents": [], "triples": []}"#;
    assert_eq!(read(record).unwrap().triples(), ["Ada|Bea|"]);
    let as_text = ReadOptions { format: Some(Format::Text), ..ReadOptions::default() };
    assert_eq!(read_with("Ada B-PER\nmet O\n", &as_text).unwrap().report.formats, [Format::Text]);
}

#[test]
fn split_standoff_is_refused_until_it_is_joined() {
    let entities = "T1\tP 0 3\tAda\nT2\tP 8 11\tBea\n";
    let relations = "R1\tmet Arg1:T1 Arg2:T2\ta comment\n";
    let mut files = folder(&[("a.txt", "Ada met Bea."), ("a.a1", entities), ("a.a2", relations)]);
    for chosen in [vec!["a.txt".to_owned()], vec!["a.a1".to_owned()], vec!["a.a2".to_owned()], files.names()] {
        assert_refused(read_chosen(&files, &chosen, &ReadOptions::default()), &[".a1, .a2", "\"a.ann\""]);
    }
    files.insert("a.ann".into(), [entities, relations].concat().into());
    assert_eq!(read_chosen(&files, &files.names(), &ReadOptions::default()).unwrap().triples(), ["Ada|Bea|met"]);
}
