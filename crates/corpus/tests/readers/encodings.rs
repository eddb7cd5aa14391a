//! From bytes to text.

use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252};

use crate::*;

const POLISH: &str = "text,head,tail\nLech Wałęsa pracował w Gdańsku.,Wałęsa,Gdańsku\n";

fn named(encoding: &str) -> ReadOptions {
    ReadOptions { encoding: Some(encoding.into()), ..ReadOptions::default() }
}

#[test]
fn a_legacy_encoding_is_detected_and_named() {
    for (encoding, text) in [
        (WINDOWS_1250, POLISH),
        (WINDOWS_1251, "text,head,tail\nАда давно знает Беу,Ада,Беу\n"),
        (WINDOWS_1252, "text,head,tail\nZoë a quitté Besançon.,Zoë,Besançon\n"),
        (SHIFT_JIS, "text,head,tail\n佐藤さんは東京で生まれました。,佐藤,東京\n"),
        (GBK, r#"{"text": "苏映川加入了白鹭工坊，负责设计。", "head": "苏映川", "tail": "白鹭工坊"}"#),
    ] {
        let outcome = read(encoding.encode(text).0).unwrap();
        assert_eq!(outcome.records(), read(text).unwrap().records());
        assert!(outcome.warns(encoding.name()) && outcome.suggests(ReadOption::Encoding), "{:?}", outcome.report);
    }
    assert!(read(POLISH).unwrap().report.warnings.is_empty());
}

#[test]
fn a_named_encoding_overrides_the_detector() {
    let file = WINDOWS_1250.encode(POLISH).0;
    assert_eq!(read_with(&file, &named("latin-1")).unwrap().triples(), ["Wa³êsa|Gdañsku|"]);
    assert_refused(read_with(&file, &named("utf-8")), &["line 2", "UTF-8"]);
    assert_refused(read_with(&file, &named("klingon")), &["no encoding \"klingon\""]);
}

#[test]
fn utf16_without_a_mark_needs_its_name() {
    let little: Vec<_> = POLISH.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<_> = POLISH.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for (file, name) in [(little, "utf-16le"), (big, "utf-16be")] {
        assert_needs_option(read(&file), &["byte-order mark", name], ReadOption::Encoding);
        assert_eq!(read_with(&file, &named(name)).unwrap().triples(), ["Wałęsa|Gdańsku|"]);
    }
}

#[test]
fn the_first_accent_may_come_late() {
    let file = POLISH.replacen('\n', &format!("\n{}", "Cy saw Dov,Cy,Dov\n".repeat(20_000)), 1);
    assert_eq!(read(WINDOWS_1250.encode(&file).0).unwrap().triples()[20_000], "Wałęsa|Gdańsku|");
}

#[test]
fn a_gzip_file_reads_as_its_content_and_a_cut_one_is_refused() {
    use std::io::Write;

    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(POLISH.as_bytes()).unwrap();
    let packed = encoder.finish().unwrap();
    assert_eq!(read(&packed).unwrap().records(), read(POLISH).unwrap().records());
    assert_refused(read(&packed[..packed.len() - 12]), &["gzip", "damaged"]);
}
