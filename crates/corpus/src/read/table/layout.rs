//! Finds, in a table's first rows, where its data starts and what each column is for.

use super::Row;
use crate::read::{
    Columns,
    error::excerpt,
    locate::{has_markers, mentions, offset},
    roles::{Role, Roles},
};

/// How many rows are looked at.
pub const SAMPLE: usize = 50;

/// What a table's columns are for.
pub struct Layout {
    pub roles: Roles,
    /// The header's cells, trimmed. All are empty if there is no header.
    pub names: Vec<String>,
    /// How many rows stand before the header or the data.
    pub titles: usize,
    pub has_header: bool,
    /// Whether a space follows each delimiter, and is no part of the cell.
    pub padded: bool,
}

/// Why rows have no layout.
pub struct Misfit {
    /// How much they look like a table all the same. 0 is not at all.
    pub evidence: usize,
    pub problem: String,
}

impl Layout {
    pub fn find(rows: &[Row<'_>], columns: &Columns) -> Result<Self, Misfit> {
        let widest = rows.iter().map(Row::filled).max().unwrap_or(0);
        let first = rows.iter().position(|row| row.filled() >= widest.min(2) && row.filled() * 2 > widest).unwrap_or(0);
        let first = if rows.first().is_some_and(Row::is_marked) { 0 } else { first };
        let known = |row: &Row<'_>| row.cells.iter().filter(|cell| is_column_name(cell, columns)).count();
        // One known name may be chance, so it counts only at the top.
        let headers = (0..rows.len()).filter(|&at| known(&rows[at]) > usize::from(at > first));
        let header = headers.filter(|&at| !is_prose(&rows[at..])).rev().max_by_key(|&at| known(&rows[at]));
        let named = header.map(|at| Self::named(rows, at, columns));
        match named {
            Some(Ok(layout)) if !is_data(&rows[layout.titles], &layout.roles) => Ok(layout),
            _ => Self::unnamed(rows, first, columns).ok_or_else(|| {
                let at = header.unwrap_or(first);
                let known = rows.get(at).map_or(0, known);

                let by_names = if known > 1 && header.is_some() { 2 * known } else { 0 };
                let by_shape = 2 * usize::from(is_grid(&rows[first..])) + usize::from(rows.iter().any(Row::is_marked));
                let problem = named.unwrap_or_else(|| Self::named(rows, first, columns)).err();
                let problem = problem.unwrap_or_else(|| "its header cannot be told from its rows. Add one".to_owned());
                Misfit { evidence: by_names + by_shape, problem }
            }),
        }
    }

    /// How well it suits the rows, to choose between delimiters.
    pub fn merit(&self, rows: &[Row<'_>]) -> (usize, bool, usize) {
        let roles = Role::ALL.into_iter().filter(|&role| self.roles[role].is_some()).count();
        (roles, rows[self.titles..].iter().all(|row| row.cells.len() == self.names.len()), self.names.len())
    }

    /// With the row `at` as the header.
    fn named(rows: &[Row<'_>], at: usize, columns: &Columns) -> Result<Self, String> {
        let (header, data) = rows[at..].split_first().ok_or("it holds no rows. Add a header and some rows")?;
        let names: Vec<String> = header.cells.iter().map(|cell| cell.trim().to_owned()).collect();
        let mut roles = Roles::assign(&names, columns);
        let lacks = |problem: String| {
            let shown =
                names.iter().filter(|name| !name.is_empty()).take(20).map(|name| format!("{:?}", excerpt(name)));
            format!("line {} has the columns {}, but {problem}", header.line, Vec::from_iter(shown).join(", "))
        };
        for role in Role::ALL {
            if let (Some(given), None) = (role.given(columns), roles[role]) {
                return Err(lacks(format!("no {given:?}. Give {} a name, or a number from 1", role.flag())));
            }
        }
        let marked = |column: usize| data.iter().any(|row| has_markers(row.cell(column)));
        let Some(text) = roles[Role::Text].or_else(|| (0..names.len()).find(|&column| marked(column))) else {
            return Err(lacks(
                "none is called \"text\" or \"sentence\". Name the columns with --text-column, --head-column and \
                 --tail-column, or pass --format text if this is plain text"
                    .to_owned(),
            ));
        };
        for [name, start, end] in Role::ENTITIES {
            if let Some(column) = roles[name]
                && roles[start].is_none()
                && !marked(text)
            {
                check_names(data, column, text, name)
                    .map_err(|problem| lacks(format!("{:?} {problem}", names[column])))?;
            }
            let is_start_of_name = roles[name].is_some() && roles[start].is_some() && roles[end].is_none();
            if is_start_of_name {
                // A column such as `head_offset` may hold whole spans, and is then only carried along.
                let holds_spans = roles[start].is_some_and(|column| data.iter().any(|row| is_span(row.cell(column))));
                if holds_spans && start.given(columns).is_none() {
                    roles[start] = None;
                }
            } else if roles[start].is_some() != roles[end].is_some() {
                return Err(lacks(format!(
                    "only one of {:?} and {:?}. Name both, with {} and {}",
                    start.key(),
                    end.key(),
                    start.flag(),
                    end.flag()
                )));
            }
        }
        if !roles.locate_both() && !marked(text) {
            return Err(lacks(
                "not both a head and a tail. Add columns called \"head\" and \"tail\", name them with --head-column \
                 and --tail-column, or mark the entities in the text with <e1>…</e1> and <e2>…</e2>"
                    .to_owned(),
            ));
        }
        roles[Role::Text] = Some(text);
        let padded = names.len() > 1 && header.cells[1..].iter().all(|cell| cell.starts_with(' '));
        Ok(Self { roles, names, titles: at, has_header: true, padded })
    }

    /// Where no name is known: by the user's column numbers, or by what the cells hold.
    fn unnamed(rows: &[Row<'_>], first: usize, columns: &Columns) -> Option<Self> {
        let data = rows.get(first..).filter(|data| !data.is_empty())?;
        let names = vec![String::new(); data.iter().map(|row| row.cells.len()).max()?];
        let mut roles = Roles::given(&names, columns);
        if Role::ALL.into_iter().any(|role| role.given(columns).is_some() && roles[role].is_none()) {
            return None;
        }
        if roles[Role::Text].is_none() {
            infer(data, names.len(), &mut roles)?;
        } else if !is_data(&data[0], &roles) {
            return Self::named(rows, first, columns).ok();
        }
        Some(Self { roles, names, titles: first, has_header: false, padded: false })
    }
}

/// Checks that a column which is called like the head or the tail holds names from the column `text`.
fn check_names(rows: &[Row<'_>], column: usize, text: usize, role: Role) -> Result<(), String> {
    let strangers = rows.iter().filter(|row| !mentions(row.cell(text), row.cell(column))).count();
    if strangers * 2 <= rows.len() {
        return Ok(());
    }
    let mut cells = rows.iter().map(|row| row.cell(column).trim());
    if cells.clone().all(|cell| offset(cell).is_some()) {
        return Err(format!(
            "holds numbers that are not in the text, as offsets would be. Name the columns that hold the entities \
             with --head-column and --tail-column, in place of this one for the {}",
            role.key()
        ));
    }
    if cells.all(|cell| cell.starts_with('{') && cell.ends_with('}')) {
        return Err("holds a dictionary in each cell, as KLUE's tables do, which relscope does not read. Give the \
                    entities' names or offsets columns of their own"
            .to_owned());
    }
    Ok(())
}

/// As in `0-3` or `[0, 3]`.
fn is_span(cell: &str) -> bool {
    let numbers = Vec::from_iter(cell.split(['-', ':', ',', ' ', '[', ']', '(', ')']).filter(|part| !part.is_empty()));
    offset(cell).is_none() && numbers.len() == 2 && numbers.iter().all(|number| offset(number).is_some())
}

fn is_column_name(cell: &str, columns: &Columns) -> bool {
    let given = || Role::ALL.into_iter().filter_map(|role| role.given(columns));
    cell.len() < 200
        && (Role::of(cell).is_some()
            || given().any(|given| given.parse::<usize>().is_err() && given.eq_ignore_ascii_case(cell.trim())))
}

/// Whether the row locates two entities in its text, as a header does not.
fn is_data(row: &Row<'_>, roles: &Roles) -> bool {
    let cell = |role: Role| roles[role].map(|column| row.cell(column));
    let text = cell(Role::Text).unwrap_or_default();
    let located = |[name, start, _]: [Role; 3]| {
        cell(start).and_then(offset).is_some() || cell(name).is_some_and(|name| mentions(text, name))
    };
    has_markers(text) || Role::ENTITIES.into_iter().all(located)
}

/// Finds the one column with markers, or the one whose text holds the cells of exactly two others.
/// If just one more column holds words, that is the label.
fn infer(rows: &[Row<'_>], width: usize, roles: &mut Roles) -> Option<()> {
    let mostly = |holds: &dyn Fn(&Row<'_>) -> bool| {
        holds(&rows[0]) && rows.iter().filter(|row| holds(row)).count() * 3 >= rows.len() * 2
    };
    let text = (0..width).max_by_key(|&column| rows.iter().map(|row| row.cell(column).len()).sum::<usize>())?;
    let is_wordy = |column: &usize| rows.iter().any(|row| row.cell(*column).contains(char::is_alphabetic));
    let is_name = |&column: &usize| column != text && mostly(&|row| mentions(row.cell(text), row.cell(column)));
    let marked = mostly(&|row| has_markers(row.cell(text)));
    // Each column tried is a search through the text, and a wide table without a header is past guessing.
    match (0..width.min(20)).filter(is_name).collect::<Vec<_>>()[..] {
        [head, tail] if roles[Role::Head].is_none() && roles[Role::Tail].is_none() => {
            (roles[Role::Head], roles[Role::Tail]) = (Some(head), Some(tail));
        }
        _ if roles.locate_both() => {}
        // A sentence that was split at its own commas leaves uneven rows, and cells that start with a space.
        _ if marked && rows.iter().all(|row| row.cells.len() == width && !row.is_spaced()) => {}
        _ => return None,
    }
    roles[Role::Text] = Some(text);
    if let [label] = (0..width).filter(|column| !roles.uses(*column) && is_wordy(column)).collect::<Vec<_>>()[..] {
        roles[Role::Label].get_or_insert(label);
    }
    Some(())
}

/// Whether the first row is a line of prose that lists words such as "subject, object".
fn is_prose(rows: &[Row<'_>]) -> bool {
    let [first, rest @ ..] = rows else { return false };
    first.is_spaced() && !rest.is_empty() && rest.iter().take(3).all(|row| row.cells.len() != first.cells.len())
}

/// Whether rows are as even as a table's, and not prose that happens to hold the delimiter.
fn is_grid(rows: &[Row<'_>]) -> bool {
    let [first, _, ..] = rows else { return false };
    first.filled() > 1
        && !first.is_spaced()
        && first.cells.iter().any(|cell| cell.split_whitespace().count() <= 3)
        && rows.iter().all(|row| row.cells.len() == first.cells.len())
}
