//! Seeded properties: offsets in each unit, round trips, and input that has been damaged.

use std::ops::Range;

use relscope_corpus::{Entity, Format, sentences};
use relscope_stats::Rng;
use serde_json::json;

use crate::*;

const PIECES: [&str; 16] =
    ["a", "Zoë", "🎉", "雨", "e\u{301}", " ", " ", ". B", "\"", ",", ";", "\n", "\r\n", "\u{a0}", "\\", "👩‍🔬"];

fn noise(rng: &mut Rng) -> String {
    (0..rng.index(8)).map(|_| PIECES[rng.index(PIECES.len())]).collect()
}

/// A text, and the bytes of two entities. Each entity's name occurs once.
fn sample(rng: &mut Rng) -> (String, [Range<usize>; 2]) {
    let mut text = noise(rng);
    let mut spans = ["H", "T"].map(|mark| {
        let start = text.len();
        text += &format!("{mark}{}{mark}", noise(rng));
        let span = start..text.len();
        text += &noise(rng);
        span
    });
    spans.rotate_left(rng.index(2));
    (text, spans)
}

#[test]
fn offsets_in_any_unit_give_the_same_entities() {
    let units: [fn(&str) -> usize; 3] = [|text| text.chars().count(), |text| text.encode_utf16().count(), str::len];
    let mut rng = Rng::new(1, "offsets");
    for _ in 0..600 {
        let (text, spans) = sample(&mut rng);
        let count =
            |unit: fn(&str) -> usize| spans.clone().map(|span| unit(&text[..span.start])..unit(&text[..span.end]));
        let [head, tail] = count(units[rng.index(3)]);
        let names = spans.clone().map(|span| &text[span]);
        let span = |span: &Range<usize>, name| json!({"start": span.start, "end": span.end, "text": name});
        let record = json!({"text": text, "head": span(&head, names[0]), "tail": span(&tail, names[1])});
        let mut table = csv::WriterBuilder::new().delimiter(b",;\t"[rng.index(3)]).from_writer(Vec::new());
        table.write_record(["text", "head", "tail", "head_start", "head_end", "tail_start", "tail_end"]).unwrap();
        table.serialize((&text, names[0], names[1], head.start, head.end, tail.start, tail.end)).unwrap();
        for file in [record.to_string().into_bytes(), table.into_inner().unwrap()] {
            let outcome = read(file).unwrap();
            let one = &outcome.instances()[0];
            assert_eq!((&one.text, [one.head.chars(), one.tail.chars()]), (&text, count(units[0])));
            assert_eq!(read(outcome.records()).unwrap().records(), outcome.records());
        }
    }
}

#[test]
fn names_and_markers_give_the_same_entities() {
    let mut rng = Rng::new(2, "markers");
    for _ in 0..600 {
        let (text, [head, tail]) = sample(&mut rng);
        let mut marks =
            [(head.start, 1, "<e1>"), (head.end, 0, "</e1>"), (tail.start, 1, "<e2>"), (tail.end, 0, "</e2>")];
        marks.sort();
        let mut marked = text.clone();
        for &(at, _, mark) in marks.iter().rev() {
            marked.insert_str(at, mark);
        }
        let named = read(json!({"text": text, "head": text[head], "tail": text[tail]}).to_string());
        assert_eq!(read(json!({"text": marked}).to_string()).unwrap().records(), named.unwrap().records());
    }
}

#[test]
fn sentences_hold_all_of_a_text_but_its_white_space() {
    let mut rng = Rng::new(3, "sentences");
    for _ in 0..600 {
        let text: String = (0..5).map(|_| noise(&mut rng)).collect();
        let found: Vec<_> = sentences(&text).into_iter().map(|bytes| &text[bytes]).collect();
        assert!(found.iter().all(|sentence| !sentence.is_empty() && sentence.trim() == *sentence), "{text:?}");
        assert_eq!(found.concat().replace(char::is_whitespace, ""), text.replace(char::is_whitespace, ""));
    }
}

fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let inserts =
        "0 9 -1 18446744073709551615 4294967295 \" \t \n \r , ; | [ ] { } [] null ë 🎉 <e1> </e2> / (".split(' ');
    let inserts: Vec<&str> = inserts.collect();
    for _ in 0..=rng.index(3) {
        let start = rng.index(bytes.len() + 1);
        let span = start..bytes.len().min(start + rng.index(12));
        let digit = (start..bytes.len()).find(|&at| bytes[at].is_ascii_digit()).map_or(start..start, |at| at..at + 1);
        let (span, with) = match rng.index(8) {
            0 => (start..bytes.len(), Vec::new()),
            1 => (span, Vec::new()),
            2 => (start..start, bytes[span].to_vec()),
            3 => (span.clone(), span.map(|_| rng.bits() as u8).collect()),
            4 | 5 => (digit, inserts[rng.index(5)].into()),
            _ => (start..start, inserts[rng.index(inserts.len())].into()),
        };
        bytes.splice(span, with);
    }
}

/// Whatever is read must be sound: its entities stand in their texts, and it reads back.
fn assert_sound(outcome: Result<Outcome, FileError>) {
    let Some(outcome) = outcome.ok().filter(|outcome| outcome.report.relations > 0) else { return };
    for one in outcome.instances() {
        for entity in [&one.head, &one.tail] {
            assert_eq!(Entity::at(&one.text, entity.chars()).unwrap().text, entity.text);
        }
    }
    assert_eq!(read(outcome.records()).unwrap().records(), outcome.records());
}

#[test]
fn no_reader_panics_on_damaged_input() {
    let mut rng = Rng::new(4, "damage");
    for mut files in [load("formats"), load("inputs"), load("reported")] {
        files.remove("expected.json");
        for (name, original) in files.clone() {
            for _ in 0..300 {
                mutate(files.get_mut(&name).unwrap(), &mut rng);
                let format = (rng.index(8) == 0).then(|| Format::ALL[rng.index(Format::ALL.len())]);
                let skip_bad = rng.index(2) == 0;
                let all_pairs = rng.index(4) == 0;
                assert_sound(read_chosen(
                    &files,
                    &[&name],
                    &ReadOptions { format, skip_bad, all_pairs, ..ReadOptions::default() },
                ));
                files.insert(name.clone(), original.clone());
            }
        }
    }
    // An archive's checksums would catch most damage before its sheet is read.
    for _ in 0..300 {
        let mut sheet = workbooks::sheet("saw").replacen("<c ", "<c r=\"A1\" ", 1).into_bytes();
        mutate(&mut sheet, &mut rng);
        assert_sound(read(workbooks::workbook(&[sheet])));
    }
}
