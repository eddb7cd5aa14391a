//! Several files at once, and their companions.

use std::borrow::Cow;

use relscope_corpus::FileProvider;

use crate::*;

const ANN: &str = "T1\tP 0 3\tAda\nT2\tP 12 15\tBea\nR1\tmet Arg1:T1 Arg2:T2\n";
const TXT: &str = "Ada\nhas met Bea.";

fn read_all(files: &Folder, options: &ReadOptions) -> Result<Outcome, FileError> {
    read_chosen(files, &files.names(), options)
}

#[test]
fn a_folder_is_read_once_with_distinct_ids() {
    let files = load("formats");
    let outcome = read_all(&files, &ReadOptions::default()).unwrap();
    let ids: std::collections::HashSet<String> = outcome.instances().iter().map(|one| one.id.to_string()).collect();
    // brat and SemEval-2018 are in the list twice, once by each half.
    assert_eq!((outcome.report.relations, ids.len()), (2 * (formats::FIXTURES.len() - 2), outcome.report.relations));
    assert!(outcome.triples().iter().all(|triple| !triple.ends_with('|')), "the keys go before the bare pairs");
    assert!(outcome.warns("holds no data was passed over (2 times; the first: README.md)"));
}

#[test]
fn what_is_no_data_is_passed_over() {
    let noise = [("annotation.conf", "x"), (".DS_Store", "x"), ("LICENSE", "x"), ("b.pdf", "%PDF-1"), ("c.txt", "")];
    let files = folder(&[&noise[..], &[("in/a.ann", ANN), ("in/a.txt", TXT)]].concat());
    let outcome = read_all(&files, &ReadOptions::default()).unwrap();
    assert_eq!((outcome.documents.len(), outcome.documents[0].id.as_str()), (1, "in/a"));
    assert!(outcome.warns("no data was passed over (3 times") && outcome.warns("not text was passed over (2 times"));
}

#[test]
fn a_missing_companion_is_named() {
    assert_refused(read_all(&folder(&[("a.ann", ANN)]), &ReadOptions::default()), &["a.ann", "no \"a.txt\""]);
    assert_needs_option(read(&load("formats")["semeval2018.xml"]), &["relations"], ReadOption::AllPairs);
    assert_refused(read(&load("formats")["semeval2018.keys.txt"]), &["XML", "K1.1"]);
}

#[test]
fn a_bad_line_is_told_of_in_the_file_that_has_it() {
    let files = folder(&[("a.ann", &format!("{ANN}R2\tsaw Arg1:T1 Arg2:T9")), ("a.txt", TXT)]);
    assert_refused(read_chosen(&files, &["a.txt"], &ReadOptions::default()), &["a.ann: line 4", "T9"]);
    let outcome = read_chosen(&files, &["a.txt"], &skipping()).unwrap();
    assert_eq!((outcome.report.relations, outcome.report.skipped.len()), (1, 1));
}

#[test]
fn brat_survives_crlf_and_offsets_in_bytes() {
    let in_bytes = ANN.replace("0 3\tAda", "0 4\tZoë").replace("12 15", "13 16");
    for (ann, txt, warning) in
        [(ANN, TXT.replace('\n', "\r\n"), "CRLF"), (&in_bytes, TXT.replace("Ada", "Zoë"), "bytes")]
    {
        let outcome = read_all(&folder(&[("a.ann", ann), ("a.txt", &txt)]), &ReadOptions::default()).unwrap();
        assert_eq!((outcome.instances()[0].tail.chars(), outcome.warns(warning)), (12..15, true));
    }
}

#[test]
fn the_folder_is_listed_only_for_a_companion() {
    struct Unlisted;
    impl FileProvider for Unlisted {
        fn names(&self) -> Vec<String> {
            panic!("a table has no companion")
        }

        fn bytes(&self, _: &str) -> Result<Cow<'_, [u8]>, String> {
            Ok(b"text,head,tail\nCy saw Dov,Cy,Dov".into())
        }
    }
    assert_eq!(read_files(&Unlisted, &["a.txt".into()], &ReadOptions::default(), &mut drop).unwrap().relations, 1);
}

#[test]
fn an_entity_with_a_repeated_id_leaves_the_first_in_place() {
    let files = folder(&[("a.ann", &format!("{ANN}T2\tP 4 7\thas\nT3\tP 8 11\tmet\n")), ("a.txt", TXT)]);
    assert_eq!(read_all(&files, &skipping()).unwrap().triples(), ["Ada|Bea|met"]);
}

#[test]
fn data_may_be_named_like_a_note() {
    let table = "text,head,tail\nCy saw Dov,Cy,Dov";
    let files = folder(&[("citation_train.csv", table), ("notice-1.ann", ANN), ("notice-1.txt", TXT), ("NOTICE", "x")]);
    let outcome = read_all(&files, &ReadOptions::default()).unwrap();
    assert!(outcome.report.relations == 2 && outcome.warns("NOTICE") && !outcome.warns("notice-1"));
}

#[test]
fn a_crowded_sentence_is_not_paired() {
    let paired = |count: usize| {
        let marks: String = (0..count).map(|at| format!("T{at}\tP {} {}\tx\n", 2 * at, 2 * at + 1)).collect();
        let options = ReadOptions { all_pairs: true, ..ReadOptions::default() };
        let files = [("a.ann", &marks[..]), ("a.txt", &"x ".repeat(count)), ("b.ann", ANN), ("b.txt", TXT)];
        let outcome = read_all(&folder(&files), &options).unwrap();
        (outcome.report.relations - 1, outcome.warns("too many entities"))
    };
    assert_eq!([paired(100), paired(101)], [(4950, false), (0, true)]);
}

#[test]
fn a_document_may_start_its_name_like_a_note() {
    let data = ["barrel_info.txt", "citation-12.txt", "license-agreement.txt", "notice-2024-03.txt", "notice.txt"];
    let notes = ["CHANGELOG.md", "LICENSE-MIT", "NOTICE.txt", "README_zh.md", "license.txt", "nyt_rel2id.json"];
    let files: Folder = data.iter().chain(&notes).map(|name| (name.to_string(), TXT.into())).collect();
    let outcome = read_all(&files, &ReadOptions::default()).unwrap();
    assert_eq!(outcome.documents.iter().map(|document| document.id.as_str()).collect::<Vec<_>>(), data);
}

#[test]
fn an_earlier_run_is_no_input() {
    const TABLE: &str = "text,head,tail\nCy saw Dov,Cy,Dov";
    let stored = load("../../../tests/fixtures/version-1");
    let copy = |from: &str, to: &str| {
        let mut files = Folder::new();
        for (name, bytes) in &stored {
            if let Some(rest) = name.strip_prefix(from) {
                files.insert(format!("{to}{rest}"), bytes.clone());
            }
        }
        files
    };
    let experiment = |to: &str| {
        let mut files = copy("record.json", &format!("{to}runs/demo-smoke/paper-0.json"));
        files.extend(
            ["demo-smoke.json", "plan-demo-smoke.csv", "slurm/run-1-0.out"]
                .map(|name| (format!("{to}{name}"), "a,b".into())),
        );
        files
    };
    let alone = read_all(&folder(&[("mine.csv", TABLE)]), &ReadOptions::default()).unwrap().records();
    for mut files in [
        copy("run/", "out/first/"),
        copy("run/", ""),
        copy("classifier/", "out/"),
        experiment("out/"),
        experiment(""),
        folder(&[("out/runs/science/cnn-0.json", r#"{"version":1,"row":"cnn"}"#), ("out/science.csv", "a,b")]),
        folder(&[("out/unfinished-1f.safetensors", "x"), ("out/triples.csv", TABLE)]),
        folder(&[("out/work/demo-smoke-paper-0/lock", ""), ("out/slurm/run-1-0.out", "Epoch 1")]),
    ] {
        files.insert("mine.csv".into(), TABLE.into());
        let outcome = read_all(&files, &ReadOptions::default()).unwrap();
        assert_eq!(outcome.records(), alone, "{:?}", files.names());
        assert!(outcome.report.documents == 1 && outcome.warns("earlier run"), "{:?}", files.names());
    }
    let record = r#"{"text": "Cy saw Dov", "head": "Cy", "tail": "Dov"}"#;
    let files = folder(&[("a/run.json", record), ("a/assignments.jsonl", record), ("runs/march/a-1.json", record)]);
    assert_eq!(read_all(&files, &ReadOptions::default()).unwrap().report.relations, 3);
}

#[test]
fn a_text_in_unmarked_utf16_is_refused_and_does_not_go_missing() {
    const TABLE: &str = "text,head,tail\nAda met Bea,Ada,Bea\n";
    let wide: String = TABLE.chars().flat_map(|character| [character, '\0']).collect();
    let with = |name| read_all(&folder(&[("a.csv", TABLE), (name, &wide)]), &ReadOptions::default());
    assert_needs_option(with("b.csv"), &["b.csv"], ReadOption::Encoding);
    assert!(with("b.dat").unwrap().warns("not text"));
}
