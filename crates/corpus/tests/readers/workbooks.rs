//! The choice of a sheet, and the limits on workbooks.

use std::io::{Cursor, Write};

use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::*;

/// A sheet's XML, with a header and one row.
pub fn sheet(label: &str) -> String {
    let row = |cells: [&str; 4]| {
        format!("<row>{}</row>", cells.map(|cell| format!(r#"<c t="inlineStr"><is><t>{cell}</t></is></c>"#)).concat())
    };
    let rows = row(["text", "head", "tail", "label"]) + &row(["Cy saw Dov.", "Cy", "Dov", label]);
    format!(r#"<worksheet><dimension ref="A1:D2"/><sheetData>{rows}</sheetData></worksheet>"#)
}

/// An xlsx whose sheets are called S1, S2 and so on.
pub fn workbook(sheets: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, content: &[u8]| {
        archive.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
        archive.write_all(content).unwrap();
    };
    let schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, kind: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{schema}/{kind}" Target="{target}"/>"#)
    };
    let (mut names, mut links) = (String::new(), String::new());
    for (number, sheet) in (1..).zip(sheets) {
        add(&format!("xl/worksheets/{number}.xml"), sheet.as_ref());
        names += &format!(r#"<sheet name="S{number}" sheetId="{number}" r:id="r{number}"/>"#);
        links += &link(&format!("r{number}"), "worksheet", &format!("worksheets/{number}.xml"));
    }
    add(
        "_rels/.rels",
        format!("<Relationships>{}</Relationships>", link("r", "officeDocument", "xl/workbook.xml")).as_bytes(),
    );
    add("xl/workbook.xml", format!(r#"<workbook xmlns:r="{schema}"><sheets>{names}</sheets></workbook>"#).as_bytes());
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>").as_bytes());
    archive.finish().unwrap().into_inner()
}

#[test]
fn one_of_several_sheets_is_never_taken_in_silence() {
    let file = workbook(&[sheet("saw"), sheet("met")]);
    assert_refused(read(&file), &["\"S1\", \"S2\"", "--sheet"]);
    let chosen = |sheet: &str| read_with(&file, &ReadOptions { sheet: Some(sheet.into()), ..ReadOptions::default() });
    assert_eq!(chosen("s2").unwrap().triples(), ["Cy|Dov|met"]);
    assert_eq!(chosen("1").unwrap().triples(), ["Cy|Dov|saw"]);
    assert_refused(chosen("3"), &["no sheet \"3\""]);
    assert!(read(workbook(&[sheet("saw").replace("head", "who"), sheet("met")])).unwrap().warns("\"S2\" was read"));
}

#[test]
fn a_workbook_beyond_the_limits_is_refused() {
    assert_refused(read(workbook(&[sheet("saw").replace("A1:D2", "A1:XFD1048576")])), &["1048576 rows", "limit"]);
    let mut file = workbook(&[sheet("saw")]);
    // The first part's unpacked size, in the archive's directory.
    let size = file.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap() + 24;
    file[size..size + 4].copy_from_slice(&2_000_000_000u32.to_le_bytes());
    assert_refused(read(file), &["limit of 1024 MiB"]);
}
