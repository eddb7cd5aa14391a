//! Workbooks: the choice of a sheet, and its rows.

use std::{borrow::Cow, collections::BTreeMap};

use super::{
    Layout, Reader, Row, SAMPLE,
    cells::{Cell, Workbook, check_extent},
    first_cells,
};
use crate::{
    limits::{MAX_RECORD_BYTES, MAX_UNPACKED_BYTES},
    read::{Format, Output, ReadError, ReadOptions},
};

/// Reads the sheet that the user named, or else the only one that holds a table of relations.
pub fn read(bytes: &[u8], out: &mut Output<'_>) -> Result<(), ReadError> {
    let mut workbook = Workbook::open(bytes)?;
    let (sheet, layout) = choose(&mut workbook, out)?;
    out.found(Format::Workbook);
    let mut reader = Reader::new(layout);
    each_row(&mut workbook, &sheet, usize::MAX, &mut |row| reader.row(&row, out))
}

/// The sheets' names, and the first rows of the one that would be read, or else of the one named or the first.
pub fn top(bytes: &[u8], options: &ReadOptions) -> Option<(Vec<String>, Vec<Vec<String>>)> {
    let mut workbook = Workbook::open(bytes).ok()?;
    let sheets = sheet_names(&workbook);
    let mut rows = Vec::new();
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

fn sheet_names(workbook: &Workbook<'_>) -> Vec<String> {
    workbook.sheets().into_iter().map(|sheet| sheet.name).collect()
}

fn choose(workbook: &mut Workbook<'_>, out: &mut Output<'_>) -> Result<(String, Layout), ReadError> {
    let all = sheet_names(workbook);
    let candidates: Vec<String> = match &out.options.sheet {
        Some(wanted) => {
            let named = all.iter().find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
            let sheet = named.or_else(|| all.get(wanted.parse::<usize>().ok()?.checked_sub(1)?)).ok_or_else(|| {
                ReadError::Unusable(format!("it has no sheet {wanted:?}. Give --sheet one of {all:?}"))
            })?;
            vec![sheet.clone()]
        }
        None => workbook.sheets().into_iter().filter(|sheet| sheet.is_shown).map(|sheet| sheet.name).collect(),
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
    let mut rows = RowBuilder::default();
    let mut taken = 0;
    workbook.each_cell(sheet, &mut |cell| {
        if cell.text.trim().is_empty() {
            return Ok(true);
        }
        check_extent(sheet, cell.position)?;
        if cell.position.0 != rows.row
            && let Some(row) = rows.finish()?
        {
            take(row)?;
            taken += 1;
        }
        rows.add(cell)?;
        Ok(taken < limit)
    })?;
    match rows.finish()? {
        Some(row) if taken < limit => take(row),
        _ => Ok(()),
    }
}

/// Gathers cells into rows. A merged cell is given to each row that it covers, as the user sees it.
#[derive(Default)]
struct RowBuilder {
    /// The current row, from 0.
    row: u32,
    cells: Vec<Cow<'static, str>>,
    /// For each column in which a merged cell reaches below its own row, the last row and the text.
    merged: BTreeMap<usize, (u32, String)>,
    row_bytes: usize,
    sheet_bytes: u64,
}

impl RowBuilder {
    fn add(&mut self, cell: Cell) -> Result<(), ReadError> {
        let column = cell.position.1 as usize;
        self.row = cell.position.0;
        if cell.last_row > self.row {
            self.merged.insert(column, (cell.last_row, cell.text.clone()));
        }
        self.put(column, cell.text)
    }

    /// A workbook stores a repeated text once, so its unpacked size does not bound what its cells hold.
    fn put(&mut self, column: usize, text: String) -> Result<(), ReadError> {
        self.row_bytes += text.len();
        self.sheet_bytes += text.len() as u64;
        if self.row_bytes > MAX_RECORD_BYTES || self.sheet_bytes > MAX_UNPACKED_BYTES {
            return Err(ReadError::Unusable(format!(
                "in row {}, the cells pass the limit of {} MiB for a row or {} MiB for a sheet. Split it",
                self.row + 1,
                MAX_RECORD_BYTES >> 20,
                MAX_UNPACKED_BYTES >> 20
            )));
        }
        if self.cells.len() <= column {
            self.cells.resize(column + 1, Cow::Borrowed(""));
        }
        self.cells[column] = text.into();
        Ok(())
    }

    /// The current row, unless it has no cell of its own.
    fn finish(&mut self) -> Result<Option<Row<'static>>, ReadError> {
        if self.cells.is_empty() {
            return Ok(None);
        }
        self.merged.retain(|_, (last_row, _)| *last_row >= self.row);
        for (column, (_, text)) in self.merged.clone() {
            if self.cells.get(column).is_none_or(|cell| cell.is_empty()) {
                self.put(column, text)?;
            }
        }
        self.row_bytes = 0;
        Ok(Some(Row { line: self.row as usize + 1, cells: std::mem::take(&mut self.cells) }))
    }
}
