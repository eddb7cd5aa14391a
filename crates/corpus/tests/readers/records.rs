//! Records and FewRel, in detail.

use relscope_corpus::{read, read_assignments, read_records};

const RECORD: &str =
    r#"{"text": "🎉 Zoë left Århem.", "head": {"start": 2, "end": 5}, "tail": {"start": 11, "end": 16}}"#;
const FEWREL: &str = r#"{"tokens": ["Zoë", "\u00a0", "left", "New", "Århem", "for", "Zoë"], "h": ["zoë", "Q1", [[0], [6]]], "t": ["new århem", "", [[3, 4]]]}"#;

fn records(file: impl AsRef<[u8]>) -> Vec<String> {
    read(file.as_ref()).unwrap().instances().map(|instance| serde_json::to_string(&instance).unwrap()).collect()
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    read(file.as_ref()).unwrap_err().to_string()
}

#[test]
fn offsets_count_code_points() {
    let expected = r#"{"id":"1","text":"🎉 Zoë left Århem.","head":{"start":2,"end":5,"text":"Zoë"},"tail":{"start":11,"end":16,"text":"Århem"}}"#;
    assert_eq!(records(RECORD), [expected]);
    assert_eq!(records(expected), [expected]);
}

#[test]
fn ids_labels_and_extra_keys_come_through_to_the_digit() {
    let record = RECORD
        .replace(r#""end": 5"#, r#""end": 5, "type": "PER""#)
        .replace(r#"{"text""#, "{\"id\": 12345678901234567890123, \"label\": 7, \"price\": 1.50, \"tags\": [\n  \"a  b\",\n  null\n], \"text\"");
    let written = &records(record)[0];
    for part in
        [r#"{"id":12345678901234567890123,"#, r#""type":"PER"}"#, r#""label":7,"price":1.50,"tags":["a  b",null]}"#]
    {
        assert!(written.contains(part), "{part} in {written}");
    }
}

#[test]
fn layout_and_encoding_do_not_matter() {
    let plain = format!("{RECORD}\n{RECORD}\n");
    let utf16 =
        |order: fn(u16) -> [u8; 2]| format!("\u{feff}{plain}").encode_utf16().flat_map(order).collect::<Vec<u8>>();
    for file in [
        format!("\u{feff}\r\n{RECORD}\r\n\r\n{RECORD}").into_bytes(),
        format!("[\n{RECORD},\n{RECORD}\n]").into_bytes(),
        plain.replace(", ", ",\n    ").into_bytes(),
        plain.replace(": 2,", ": 2.0,").replace(": 16", r#": "16""#).into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(records(file), records(&plain));
    }
}

#[test]
fn a_bad_record_is_refused_with_its_line_and_value() {
    for (from, to, expected) in [
        (r#"11, "end": 16"#, r#"400, "end": 410"#, "400..410 lies outside its text of 17 characters"),
        (r#""end": 5"#, r#""end": 2"#, "2..2 is empty"),
        (r#"2, "end": 5"#, r#"1, "end": 2"#, "only white space"),
        (r#""end": 5"#, r#""end": 5, "text": "Ann""#, r#"holds "Zoë", not "Ann""#),
        (r#""start": 2"#, r#""start": -2"#, "a whole number from 0, but is -2"),
        (r#""start": 2"#, r#""start": 2.5"#, "a whole number from 0, but is 2.5"),
        (r#""tail""#, r#""object""#, r#""tail" is missing"#),
        (r#""tail""#, r#""head""#, r#""head" occurs twice"#),
        (r#"{"text""#, r#"{"label": ["a"], "text""#, r#""label" must be a string or a number"#),
        ("}}", "}", "is broken"),
    ] {
        let message = refusal(format!("{RECORD}\n\n{}\n{RECORD}", RECORD.replace(from, to)));
        assert!(message.contains("line 3") && message.contains(expected), "{message}");
    }
}

#[test]
fn a_repeated_id_is_told_of() {
    let file = RECORD.replace(r#"{"text""#, r#"{"id": 2, "text""#) + RECORD;
    let warnings: Vec<String> = read(file.as_bytes()).unwrap().warnings.iter().map(ToString::to_string).collect();
    assert_eq!(warnings, ["a record repeats an earlier one's id (line 1, \"2\")"]);
}

#[test]
fn files_without_records_are_refused() {
    for file in ["", " \n", "[]", r#"{"P1": []}"#] {
        assert!(refusal(file).contains("no records"), "{file}");
    }
    assert!(read_records(b"text,head,tail\n").unwrap_err().to_string().contains("not JSON"));
    assert!(read_records(b"\n{\"text\": \"Zo\xEB\"}").unwrap_err().to_string().contains("line 2 is not valid UTF-8"));
}

#[test]
fn fewrel_keeps_its_offsets_past_a_blank_token_and_says_which_mention_it_took() {
    let corpus = read(format!(r#"{{"P9": [{FEWREL}], "P2": [{FEWREL}]}}"#).as_bytes()).unwrap();
    let instances: Vec<_> = corpus.instances().collect();
    assert_eq!(instances.iter().map(|instance| instance.gold().unwrap()).collect::<Vec<_>>(), ["P9", "P2"]);
    assert_eq!((instances[0].head.chars(), instances[0].tail.text.as_str()), (0..3, "New Århem"));
    assert_eq!(instances[0].extra["head_id"].get(), r#""Q1""#);
    assert!(corpus.warnings[0].message.contains("2 times") && corpus.warnings[0].message.contains("first mention"));
}

#[test]
fn fewrel_without_labels_is_a_list() {
    let instances: Vec<_> = read(format!("[{FEWREL}, {FEWREL}]").as_bytes()).unwrap().instances().collect();
    assert_eq!((instances[1].id.as_str(), instances[1].gold()), ("2", None));
}

#[test]
fn fewrel_indices_must_lie_in_the_sentence() {
    for indices in ["[[6, 7]]", "[[2, 4]]", "[]", "[[1]]"] {
        let message = refusal(format!(r#"{{"P9": [{FEWREL}, {}]}}"#, FEWREL.replace("[[3, 4]]", indices)));
        assert!(message.contains(r#"instance 2 of "P9""#) && message.contains("token indices"), "{message}");
    }
}

#[test]
fn assignments_need_a_cluster() {
    let rows = read_assignments(b"{\"label\": \"a\", \"cluster\": 3}\n{\"cluster\": \"x\"}").unwrap();
    assert_eq!((rows[0].cluster.as_str(), rows[1].label.is_none()), ("3", true));
    assert!(read_assignments(b"{\"label\": \"a\"}").unwrap_err().to_string().contains("\"cluster\" is missing"));
}
