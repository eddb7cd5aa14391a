//! Streams the cells of an OpenDocument spreadsheet.
//!
//! The format writes a run of empty rows or cells as a count. Calamine expands those counts into a grid as it
//! opens the file, so one far cell costs it gigabytes. Here they only move the position.

use std::{
    collections::HashSet,
    io::{BufRead, BufReader, Cursor, Read},
};

use quick_xml::{
    XmlVersion,
    escape::resolve_predefined_entity,
    events::{BytesStart, Event},
};
use zip::ZipArchive;

use super::cell::{Cell, CellPosition, CellVisitor, Sheet, damaged};
use crate::{limits::MAX_RECORD_BYTES, read::ReadError};

const MEDIA_TYPE: &[u8] = b"application/vnd.oasis.opendocument.spreadsheet";

/// An open `.ods` file.
pub struct Ods<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    sheets: Vec<Sheet>,
}

/// A cell that is not blank, and stands `repeats` times side by side.
struct RepeatedCell {
    column: u32,
    repeats: u32,
    rows_spanned: u32,
    text: String,
}

impl<'a> Ods<'a> {
    /// Returns `None` if the archive is something else, or is locked or damaged.
    pub fn open(bytes: &'a [u8]) -> Option<Self> {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
        let mut media_type = [0; MEDIA_TYPE.len()];
        archive.by_name("mimetype").ok()?.read_exact(&mut media_type).ok()?;
        if media_type != MEDIA_TYPE {
            return None;
        }
        let sheets = Xml::content_of(&mut archive).ok()?.sheets().ok()?;
        if sheets.is_empty() { None } else { Some(Self { archive, sheets }) }
    }

    pub fn sheets(&self) -> Vec<Sheet> {
        self.sheets.clone()
    }

    /// Passes on a sheet's cells that are not blank, row by row.
    pub fn visit_cells(&mut self, sheet: &str, visit: CellVisitor<'_>) -> Result<(), ReadError> {
        let mut xml = Xml::content_of(&mut self.archive)?;
        xml.go_to_sheet(sheet)?;
        let mut next_row = 0u32;
        loop {
            let tag = match xml.next()? {
                Event::Start(tag) if tag.name().0 == "table:table-row" => tag,
                Event::End(tag) if tag.name().0 == "table:table" => return Ok(()),
                _ => continue,
            };
            let first_row = next_row;
            next_row = first_row.saturating_add(count(&tag, "table:number-rows-repeated")?);
            let cells = xml.row()?;
            if cells.is_empty() {
                continue;
            }
            // The last row that a `u32` can number is beyond the limits, so `visit` refuses it.
            for row in first_row.min(u32::MAX - 1)..next_row {
                for repeated in &cells {
                    let last_row = row.saturating_add(repeated.rows_spanned - 1);
                    for column in repeated.column..=repeated.column.saturating_add(repeated.repeats - 1) {
                        let cell =
                            Cell { position: CellPosition { row, column }, text: repeated.text.clone(), last_row };
                        if visit(cell)?.is_break() {
                            return Ok(());
                        }
                    }
                }
            }
        }
    }
}

/// The events of `content.xml`.
struct Xml<'a> {
    reader: quick_xml::Reader<Box<dyn BufRead + 'a>>,
    buffer: Vec<u8>,
}

impl<'a> Xml<'a> {
    fn content_of(archive: &'a mut ZipArchive<Cursor<&[u8]>>) -> Result<Self, ReadError> {
        let content: Box<dyn BufRead> = Box::new(BufReader::new(archive.by_name("content.xml").map_err(damaged)?));
        let mut reader = quick_xml::Reader::from_reader(content);
        reader.config_mut().expand_empty_elements = true;
        Ok(Self { reader, buffer: Vec::new() })
    }

    /// The next event. Every caller stops at an end tag, so the end of the file is an error.
    fn next(&mut self) -> Result<Event<'static>, ReadError> {
        self.buffer.clear();
        match self.reader.read_event_into(&mut self.buffer).map_err(damaged)? {
            Event::Eof => Err(damaged("its content ends too early")),
            event => Ok(event.into_owned()),
        }
    }

    /// Passes over all that an element holds.
    fn skip(&mut self, tag: &BytesStart<'_>) -> Result<(), ReadError> {
        self.reader.read_to_end_into(tag.name(), &mut self.buffer).map_err(damaged)?;
        Ok(())
    }

    /// Lists the sheets. A sheet is hidden by its style, and the styles come first.
    fn sheets(&mut self) -> Result<Vec<Sheet>, ReadError> {
        let mut sheets = Vec::new();
        let mut style = None;
        let mut hiding_styles = HashSet::new();
        loop {
            let tag = match self.next()? {
                Event::Start(tag) => tag,
                Event::End(tag) if tag.name().0 == "office:spreadsheet" => return Ok(sheets),
                _ => continue,
            };
            match tag.name().0 {
                "style:style" => style = attribute(&tag, "style:name")?,
                "style:table-properties" if attribute(&tag, "table:display")?.as_deref() == Some("false") => {
                    if let Some(style) = style.take() {
                        hiding_styles.insert(style);
                    }
                }
                "table:table" => {
                    let is_hidden =
                        attribute(&tag, "table:style-name")?.is_some_and(|own| hiding_styles.contains(&own));
                    if let Some(name) = attribute(&tag, "table:name")? {
                        sheets.push(Sheet { name, is_shown: !is_hidden });
                    }
                    self.skip(&tag)?;
                }
                _ => {}
            }
        }
    }

    fn go_to_sheet(&mut self, name: &str) -> Result<(), ReadError> {
        loop {
            if let Event::Start(tag) = self.next()?
                && tag.name().0 == "table:table"
            {
                if attribute(&tag, "table:name")?.as_deref() == Some(name) {
                    return Ok(());
                }
                self.skip(&tag)?;
            }
        }
    }

    /// Reads to the end of the row that has just begun.
    fn row(&mut self) -> Result<Vec<RepeatedCell>, ReadError> {
        let mut cells = Vec::new();
        let mut column = 0u32;
        let mut bytes = 0;
        loop {
            let tag = match self.next()? {
                Event::Start(tag) => tag,
                Event::End(_) => return Ok(cells),
                _ => continue,
            };
            let repeats = count(&tag, "table:number-columns-repeated")?;
            let shown = self.shown_text()?;
            let text = value(&tag)?.unwrap_or(shown);
            if !text.trim().is_empty() {
                bytes += text.len();
                check_row_size(bytes)?;
                cells.push(RepeatedCell {
                    column,
                    repeats,
                    rows_spanned: count(&tag, "table:number-rows-spanned")?,
                    text,
                });
            }
            column = column.saturating_add(repeats);
        }
    }

    /// Reads to the end of the cell that has just begun, and returns its paragraphs. Comments and drawings are left out.
    fn shown_text(&mut self) -> Result<String, ReadError> {
        let mut text = String::new();
        let mut depth = 0;
        let mut paragraphs = 0;
        loop {
            match self.next()? {
                Event::Start(tag) if !tag.name().0.starts_with("text:") => self.skip(&tag)?,
                Event::Start(tag) => {
                    depth += 1;
                    match tag.name().0 {
                        "text:p" => {
                            if paragraphs > 0 {
                                text.push('\n');
                            }
                            paragraphs += 1;
                        }
                        "text:line-break" => text.push('\n'),
                        "text:tab" => text.push('\t'),
                        "text:s" => {
                            let spaces = count(&tag, "text:c")? as usize;
                            check_row_size(text.len().saturating_add(spaces))?;
                            text.push_str(&" ".repeat(spaces));
                        }
                        _ => {}
                    }
                }
                Event::End(_) if depth == 0 => return Ok(text),
                Event::End(_) => depth -= 1,
                Event::Text(part) if depth > 0 => text.push_str(&part.xml10_content()),
                Event::GeneralRef(reference) => match reference.resolve_char_ref().map_err(damaged)? {
                    Some(character) => text.push(character),
                    None => {
                        let name = reference.into_inner();
                        text.push_str(resolve_predefined_entity(&name).ok_or_else(|| damaged(format!("&{name};")))?);
                    }
                },
                _ => {}
            }
        }
    }
}

/// A cell's value, without its format. `None` for text and errors, which are what the cell shows.
fn value(cell: &BytesStart<'_>) -> Result<Option<String>, ReadError> {
    for key in ["office:value-type", "calcext:value-type"] {
        if attribute(cell, key)?.as_deref() == Some("error") {
            return Ok(None);
        }
    }
    if let Some(number) = attribute(cell, "office:value")? {
        return Ok(Some(number.parse::<f64>().map_err(damaged)?.to_string()));
    }
    for key in ["office:string-value", "office:date-value", "office:time-value", "office:boolean-value"] {
        if let Some(value) = attribute(cell, key)? {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

fn attribute(tag: &BytesStart<'_>, key: &str) -> Result<Option<String>, ReadError> {
    let Some(found) = tag.try_get_attribute(key).map_err(damaged)? else { return Ok(None) };
    Ok(Some(found.normalized_value(XmlVersion::Implicit1_0).map_err(damaged)?.into_owned()))
}

/// Reads an attribute that gives a number of repeats. It is at least 1, also where the attribute is absent.
fn count(tag: &BytesStart<'_>, key: &str) -> Result<u32, ReadError> {
    match attribute(tag, key)? {
        Some(number) => Ok(number.parse::<u32>().map_err(damaged)?.max(1)),
        None => Ok(1),
    }
}

fn check_row_size(bytes: usize) -> Result<(), ReadError> {
    if bytes > MAX_RECORD_BYTES {
        let limit = MAX_RECORD_BYTES >> 20;
        return Err(ReadError::Unusable(format!("a row's cells pass the limit of {limit} MiB. Split it")));
    }
    Ok(())
}
