//! Tables with one instance a row: delimited text, and the sheets of workbooks.

mod cells;
mod layout;
mod ods;
mod split;
mod workbook;

use std::borrow::Cow;

pub use cells::is_workbook;
use layout::{Layout, Misfit, SAMPLE};
pub use workbook::{read as read_workbook, top as workbook_top};

use super::{
    Columns, Format, Output, ReadError,
    error::{check_size, excerpt},
    glance,
    locate::{self, Stated},
    roles::Role,
    text,
};
use crate::{
    Document, Extra, Key, formula,
    instance::{raw, spare_key},
    limits::MAX_COLUMNS,
};

/// In order of preference, where several suit a table equally.
const DELIMITERS: [char; 4] = ['\t', ',', ';', '|'];

const UNGUARDED: &str = "an apostrophe that kept a cell from being taken for a formula was removed";

/// A row that is not blank.
struct Row<'a> {
    line: usize,
    cells: Vec<Cow<'a, str>>,
}

impl Row<'_> {
    /// Empty beyond the row's end.
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    /// How many cells are not blank.
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    /// The row without the apostrophes that guard against formulas, if it has any.
    fn unguarded(&self) -> Option<Row<'_>> {
        let cells = || self.cells.iter().map(|cell| formula::unguard(cell).unwrap_or(cell).into()).collect();
        self.cells.iter().any(|cell| formula::unguard(cell).is_some()).then(|| Row { line: self.line, cells: cells() })
    }

    fn is_marked(&self) -> bool {
        self.cells.iter().any(|cell| locate::has_markers(cell))
    }

    /// Whether a space follows a delimiter, as it does in prose.
    fn is_spaced(&self) -> bool {
        self.cells.iter().skip(1).any(|cell| cell.starts_with(' '))
    }
}

/// Whether the text is a table, be it one that lacks a column.
pub fn recognises(text: &str) -> bool {
    arrange(text, &Columns::default()).map_or_else(|misfit| misfit.evidence > 0, |_| true)
}

/// Whether the text is a table whose header names the columns that are needed.
pub fn has_usable_header(text: &str) -> bool {
    arrange(text, &Columns::default()).is_ok_and(|(layout, _)| layout.has_header)
}

/// Reads delimited text.
pub fn read(text: &str, out: &mut Output<'_>) -> Result<(), ReadError> {
    let (layout, rows) = arrange(text, &out.options.columns).map_err(|misfit| ReadError::Unusable(misfit.problem))?;
    out.found(Format::Table);
    let mut reader = Reader::new(layout);
    for row in rows {
        if reader.seen > reader.layout.titles && row.cells.len() < reader.layout.names.len() {
            out.line = row.line;
            out.note("a row has fewer cells than the table has columns, so its last ones count as empty", "");
        }
        reader.row(&row, out)?;
    }
    Ok(())
}

/// The first rows from the header on. If there is no layout, the delimiter is the one that gives most cells in each.
pub fn top(text: &str, columns: &Columns) -> Vec<Vec<String>> {
    if let Ok((layout, rows)) = arrange(text, columns) {
        return first_cells(rows.skip(layout.titles));
    }
    let tables = DELIMITERS.into_iter().rev().map(|delimiter| first_cells(split::rows(text, 1, delimiter)));
    tables.max_by_key(|rows| rows.iter().map(Vec::len).min()).unwrap_or_default()
}

fn first_cells<'a>(rows: impl Iterator<Item = Row<'a>>) -> Vec<Vec<String>> {
    rows.take(glance::ROWS).map(|row| row.cells.into_iter().take(MAX_COLUMNS).map(Cow::into_owned).collect()).collect()
}

/// The layout and the rows, under the delimiter that suits the first rows best or that a `sep=` line gives.
fn arrange<'a>(text: &'a str, columns: &Columns) -> Result<(Layout, impl Iterator<Item = Row<'a>> + use<'a>), Misfit> {
    let (first, rest) = text::first_line(text);
    let declared = first.trim_start_matches('"').strip_prefix("sep=").and_then(|rest| rest.chars().next());
    let (text, line, delimiters) = match declared.filter(char::is_ascii) {
        Some(delimiter) => (rest, 2, vec![delimiter]),
        None => (text, 1, DELIMITERS.to_vec()),
    };
    let (mut fits, mut misfits) = (Vec::new(), Vec::new());
    for delimiter in delimiters.into_iter().rev() {
        let sample: Vec<Row<'_>> = split::rows(text, line, delimiter).take(SAMPLE).collect();
        match Layout::find(&sample, columns) {
            Ok(layout) => fits.push((layout.merit(&sample), layout, delimiter)),
            Err(misfit) => misfits.push((sample.first().map_or(0, Row::filled), misfit)),
        }
    }
    let misfit = misfits.into_iter().max_by_key(|(width, misfit)| (misfit.evidence, *width)).map(|(_, misfit)| misfit);
    match (fits.into_iter().max_by_key(|(merit, ..)| *merit), misfit) {
        (Some((_, layout, delimiter)), _) => Ok((layout, split::rows(text, line, delimiter))),
        (None, misfit) => Err(misfit.unwrap_or(Misfit { evidence: 0, problem: String::new() })),
    }
}

/// Takes a table's rows from the top, and makes a document of each that holds data.
struct Reader {
    layout: Layout,
    /// The columns without a role, and the key that each is carried under.
    carried: Vec<(usize, String)>,
    seen: usize,
}

impl Reader {
    fn new(layout: Layout) -> Self {
        let mut keys = indexmap::IndexMap::new();
        for (column, name) in layout.names.iter().enumerate().filter(|(column, _)| !layout.roles.uses(*column)) {
            let numbered = || format!("{}_{}", if name.is_empty() { "column" } else { name }, column + 1);
            let key = if name.is_empty() || keys.contains_key(name) { numbered() } else { name.clone() };
            keys.insert(spare_key(key, |key| keys.contains_key(key)), column);
        }
        Self { layout, carried: keys.into_iter().map(|(key, column)| (column, key)).collect(), seen: 0 }
    }

    fn row(&mut self, row: &Row<'_>, out: &mut Output<'_>) -> Result<(), ReadError> {
        let Layout { names, titles, has_header, .. } = &self.layout;
        let index = self.seen;
        (self.seen, out.line) = (index + 1, row.line);
        if index == *titles {
            self.explain(out);
        }
        if index < *titles {
            out.note("a row above the table was passed over", row.cell(0));
        } else if !has_header || !names.iter().enumerate().all(|(column, name)| row.cell(column).trim() == name) {
            return out.record(row.line, |out| match row.unguarded() {
                Some(plain) => {
                    self.document(&plain, out).inspect(|_| out.note(UNGUARDED, "")).or_else(|_| self.document(row, out))
                }
                None => self.document(row, out),
            });
        } else if index > *titles {
            out.note("a row that repeats the header was passed over", "");
        }
        Ok(())
    }

    /// Tells what was guessed about the columns.
    fn explain(&self, out: &mut Output<'_>) {
        let Layout { roles, names, has_header, .. } = &self.layout;
        let guessed = |role: &Role| role.given(&out.options.columns).is_none();
        let taken = |role: Role| Some(format!("column {} for the {}", roles[role]? + 1, role.key()));
        let taken: Vec<String> = Role::ALL.into_iter().filter(guessed).filter_map(taken).collect();
        let is_rival = |name: &&String| Role::of(name).is_some_and(|(role, _)| guessed(&role) && roles[role].is_some());
        let rival = self.carried.iter().map(|(column, _)| &names[*column]).find(is_rival);
        if !has_header && !taken.is_empty() {
            let remedy = "To change that, add a header or pass --head-column, --tail-column or --label-column";
            out.warn(format!("the table has no header, so these were taken: {}. {remedy}", taken.join(", ")));
        } else if *has_header && names.iter().all(|name| Role::of(name).is_none()) {
            out.note("the first row was taken for a header", &names.join(", "));
        }
        if let Some(name) = rival {
            out.note("two columns could play one part. One is only carried along, unless a column flag names it", name);
        }
        if *has_header && roles[Role::Label].is_none() && !self.carried.is_empty() {
            out.note("no column is called \"label\" or \"relation\". If one holds labels, pass --label-column", "");
        }
    }

    fn document(&self, row: &Row<'_>, out: &mut Output<'_>) -> Result<Document, String> {
        let Layout { roles, names, padded, .. } = &self.layout;
        check_size(row.cells.iter().map(|cell| cell.len()).sum())?;
        if row.cells.len() > MAX_COLUMNS {
            return Err(format!("the row has more cells than the limit of {MAX_COLUMNS}. Remove some columns"));
        }
        if let Some(stray) = row.cells.iter().skip(names.len()).find(|cell| !cell.trim().is_empty()) {
            let (stray, width) = (excerpt(stray), names.len());
            return Err(format!(
                "{stray:?} lies beyond the table's {width} columns. Put quotation marks around any cell that holds \
                 the delimiter, and double those inside it"
            ));
        }
        let cell = |role: Role| roles[role].map(|column| row.cell(column).trim()).filter(|cell| !cell.is_empty());
        let offset = |role: Role| {
            let cell = cell(role).unwrap_or_default();
            locate::offset(cell).ok_or_else(|| {
                format!("{:?} must be {}, but is {:?}. Correct it", role.key(), locate::OFFSET, excerpt(cell))
            })
        };
        for role in Role::ALL {
            let value = cell(role).unwrap_or_default();
            // A sentence may be about such an error, and name it as an entity.
            let is_entity = matches!(role, Role::Head | Role::Tail);
            if !is_entity || !cell(Role::Text).is_some_and(|text| text.contains(value)) {
                formula::refuse_error(value, role.key())?;
            }
        }
        let stated = |[name, start, end]: [Role; 3]| {
            let mut stated = Stated { name: cell(name).map(str::to_owned), span: None };
            if roles[end].is_some() && cell(start).or(cell(end)).is_some() {
                stated.span = Some(offset(start)?..offset(end)?);
            } else if cell(start).is_some() && stated.name.is_some() {
                stated.start_at(offset(start)?);
            }
            Ok::<_, String>(stated)
        };
        let stated = [stated(Role::ENTITIES[0])?, stated(Role::ENTITIES[1])?];
        // Offsets count from the cell's very start, so its spaces must stay.
        let has_offsets = stated.iter().any(|entity| entity.span.is_some());
        let text = roles[Role::Text].map_or("", |column| row.cell(column));
        let text = if has_offsets && !padded { text } else { text.trim() };
        let (text, entities) = locate::pair(text.to_owned(), &stated, out).or_else(|problem| {
            // Unless the names show that they were added later.
            let named = text.starts_with(' ') && stated.iter().all(|entity| entity.name.is_some());
            named.then(|| locate::pair(text.trim().to_owned(), &stated, out).ok()).flatten().ok_or(problem)
        })?;
        let carried = self.carried.iter().map(|(column, key)| (key, row.cell(*column).trim(), &names[*column]));
        let carried = carried.filter(|(_, cell, name)| !cell.is_empty() || !name.is_empty());
        let extra: Extra = carried.map(|(key, cell, _)| (key.clone(), raw(cell))).collect();
        Ok(Document::pair(
            out.id(cell(Role::Id).map(Key::from)),
            text,
            entities,
            cell(Role::Label).map(Key::from),
            extra,
        ))
    }
}
