//! Workbooks: xlsx, xls and ods.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, Cursor, Read},
};

use calamine::{Data, Reader as _, SheetType, SheetVisible, Sheets};

use super::{Layout, Reader, Row, SAMPLE, first_cells};
use crate::{
    limits::{MAX_COLUMNS, MAX_SHEET_CELLS, MAX_UNPACKED_BYTES},
    read::{Format, Output, ReadError, ReadOptions},
};

const ZIP: &[u8] = b"PK\x03\x04";
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

/// Whether the bytes are in one of the containers that workbooks come in.
pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP) || bytes.starts_with(COMPOUND_FILE)
}

/// Reads the sheet that the user named, or else the only one that holds a table of relations.
pub fn read(bytes: &[u8], out: &mut Output<'_>) -> Result<(), ReadError> {
    let mut workbook = open(bytes)?;
    let (sheet, layout) = choose(&mut workbook, out)?;
    out.found(Format::Workbook);
    let mut reader = Reader::new(layout);
    each_row(&mut workbook, &sheet, usize::MAX, &mut |row| reader.row(&row, out))
}

/// The sheets' names, and the first rows of the one that would be read, or else of the one named or the first.
pub fn top(bytes: &[u8], options: &ReadOptions) -> Option<(Vec<String>, Vec<Vec<String>>)> {
    let mut workbook = open(bytes).ok()?;
    let (sheets, mut rows) = (workbook.sheet_names(), Vec::new());
    let (sheet, titles) = match choose(&mut workbook, &mut Output::new(options, &mut drop)) {
        Ok((sheet, layout)) => (sheet, layout.titles),
        Err(_) => (options.sheet.clone().or_else(|| sheets.first().cloned())?, 0),
    };
    let mut keep = |row| {
        rows.push(row);
        Ok(())
    };
    each_row(&mut workbook, &sheet, SAMPLE, &mut keep).ok()?;
    Some((sheets, first_cells(rows.into_iter().skip(titles))))
}

fn open(bytes: &[u8]) -> Result<Workbook<'_>, ReadError> {
    if bytes.starts_with(ZIP) {
        check_unpacked_size(bytes)?;
    }
    calamine::open_workbook_auto_from_rs(Cursor::new(bytes))
        .map_err(|_| ReadError::Binary("an archive, another kind of document, or a locked or damaged workbook"))
}

/// What an archive says of its size may be false, so it is also unpacked once, into nothing.
fn check_unpacked_size(bytes: &[u8]) -> Result<(), ReadError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut size = 0u64;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let (claimed, room) = (part.size(), MAX_UNPACKED_BYTES - size);
        let unpacked = if claimed > room { Ok(claimed) } else { io::copy(&mut part.take(room + 1), &mut io::sink()) };
        size = size.saturating_add(unpacked.map_err(damaged)?);
        if size > MAX_UNPACKED_BYTES {
            let limit = MAX_UNPACKED_BYTES >> 20;
            return Err(ReadError::Unusable(format!(
                "it unpacks beyond the limit of {limit} MiB. Save the sheet as CSV"
            )));
        }
    }
    Ok(())
}

fn choose(workbook: &mut Workbook<'_>, out: &mut Output<'_>) -> Result<(String, Layout), ReadError> {
    let all = workbook.sheet_names();
    let candidates: Vec<String> = match &out.options.sheet {
        Some(wanted) => {
            let named = all.iter().find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
            let sheet = named.or_else(|| all.get(wanted.parse::<usize>().ok()?.checked_sub(1)?)).ok_or_else(|| {
                ReadError::Unusable(format!("it has no sheet {wanted:?}. Give --sheet one of {all:?}"))
            })?;
            vec![sheet.clone()]
        }
        None => (workbook.sheets_metadata().iter())
            .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
            .map(|sheet| sheet.name.clone())
            .collect(),
    };
    let (mut fits, mut misfits) = (Vec::new(), Vec::new());
    for sheet in candidates {
        let mut sample = Vec::new();
        each_row(workbook, &sheet, SAMPLE, &mut |row| {
            sample.push(row);
            Ok(())
        })?;
        // A sheet's rows end at their last value.
        let width = sample.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        sample.iter_mut().for_each(|row| row.cells.resize(width, Cow::Borrowed("")));
        match Layout::find(&sample, &out.options.columns) {
            Ok(layout) => fits.push((sheet, layout)),
            Err(misfit) if width > 0 => misfits.push((sheet, misfit)),
            Err(_) => {}
        }
    }
    if fits.len() > 1 {
        let sheets = Vec::from_iter(fits.iter().map(|(sheet, _)| sheet));
        return Err(ReadError::Unusable(format!("the sheets {sheets:?} each hold a table. Choose one with --sheet")));
    }
    let Some((sheet, layout)) = fits.pop() else {
        return Err(match misfits.into_iter().rev().max_by_key(|(_, misfit)| misfit.evidence) {
            Some((sheet, misfit)) => ReadError::Unusable(format!("in the sheet {sheet:?}, {}", misfit.problem)),
            None => ReadError::Empty,
        });
    };
    if all.len() > 1 && out.options.sheet.is_none() {
        out.warn(format!("of the sheets {all:?}, {sheet:?} was read. Pass --sheet for another"));
    }
    Ok((sheet, layout))
}

/// Passes on the first `limit` rows that are not blank. A row's line is its number in the sheet.
fn each_row(
    workbook: &mut Workbook<'_>,
    sheet: &str,
    limit: usize,
    take: &mut dyn FnMut(Row<'static>) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    let (mut row, mut taken) = (Row { line: 0, cells: Vec::new() }, 0);
    each_cell(workbook, sheet, &mut |(line, column), value| {
        let text = cell_text(value);
        if text.trim().is_empty() {
            return Ok(true);
        }
        check_extent(sheet, (line, column))?;
        let (line, column) = (line as usize + 1, column as usize);
        if line != row.line && !row.cells.is_empty() {
            take(Row { line: row.line, cells: std::mem::take(&mut row.cells) })?;
            taken += 1;
        }
        row.line = line;
        row.cells.resize(row.cells.len().max(column + 1), Cow::Borrowed(""));
        row.cells[column] = text.into();
        Ok(taken < limit)
    })?;
    if taken < limit && !row.cells.is_empty() { take(row) } else { Ok(()) }
}

/// A row and a column, from 0.
type Position = (u32, u32);

/// Passes on cells, row by row, while `take` returns true.
fn each_cell(
    workbook: &mut Workbook<'_>,
    sheet: &str,
    take: &mut dyn FnMut(Position, Data) -> Result<bool, ReadError>,
) -> Result<(), ReadError> {
    // An xlsx is streamed. Calamine gives the others only as a whole grid.
    if let Sheets::Xlsx(workbook) = workbook {
        let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
        check_extent(sheet, cells.dimensions().end)?;
        while let Some(cell) = cells.next_cell().map_err(damaged)?
            && take(cell.get_position(), cell.get_value().clone().into())?
        {}
        return Ok(());
    }
    let grid = workbook.worksheet_range(sheet).map_err(damaged)?;
    let (top, left) = grid.start().unwrap_or_default();
    for (row, column, value) in grid.used_cells() {
        if !take((top + row as u32, left + column as u32), value.clone())? {
            break;
        }
    }
    Ok(())
}

fn check_extent(sheet: &str, last: Position) -> Result<(), ReadError> {
    let (rows, columns) = (u64::from(last.0) + 1, u64::from(last.1) + 1);
    if columns <= MAX_COLUMNS as u64 && rows * columns <= MAX_SHEET_CELLS {
        return Ok(());
    }
    Err(ReadError::Unusable(format!(
        "the sheet {sheet:?} spans {rows} rows of {columns} columns, beyond the limit of {MAX_SHEET_CELLS} cells or \
         {MAX_COLUMNS} columns. Delete its unused rows and columns, or save it as CSV"
    )))
}

fn cell_text(value: Data) -> String {
    match value {
        Data::String(text) => text,
        // Beyond the year 9999 it is no date, whatever its format says.
        Data::DateTime(time) if time.is_datetime() && (1.0..2_958_466.0).contains(&time.as_f64()) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let full = format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
            full.trim_end_matches(" 00:00:00").to_owned()
        }
        other => other.to_string(),
    }
}

fn damaged(cause: impl Display) -> ReadError {
    ReadError::Unusable(format!("the workbook is damaged ({cause}). Save it again, or save the sheet as CSV"))
}
