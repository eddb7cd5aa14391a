//! Records with their clusters or predicted labels, as JSON Lines, as a table for a spreadsheet, as triples or as
//! a graph.

mod graph_formats;
mod sheet;

use std::{io, str::FromStr};

use relscope_corpus::{Extra, Instance, spare_key};
use serde::Serialize;
use serde_json::value::RawValue;

use self::sheet::Sheet;
use crate::{Assigned, Graph};

/// The format of an export.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportLayout {
    /// One record a line, as in `assignments.jsonl`.
    JsonLines,
    /// CSV in UTF-8 with a byte-order mark, without which Excel guesses another encoding.
    Csv,
    /// Tab-separated columns: `head`, `relation`, `tail`, [`ExportRow::AFTER_TRIPLE`], `id`,
    /// [`ExportRow::AFTER_ID`], and where the triple comes from.
    Triples,
    /// The triples as a graph, for Gephi, Cytoscape, yEd or NetworkX.
    GraphMl,
    /// The triples as RDF.
    Turtle,
    /// The graph's nodes, for `neo4j-admin database import`.
    Neo4jNodes,
    /// The graph's edges, for the same command.
    Neo4jRelationships,
}

impl ExportLayout {
    /// Whether it holds triples, and not whole records.
    pub fn has_triples(self) -> bool {
        !matches!(self, Self::JsonLines | Self::Csv)
    }
}

impl FromStr for ExportLayout {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "jsonl" => Ok(Self::JsonLines),
            "csv" => Ok(Self::Csv),
            "triples" => Ok(Self::Triples),
            "graphml" => Ok(Self::GraphMl),
            "turtle" => Ok(Self::Turtle),
            "neo4j-nodes" => Ok(Self::Neo4jNodes),
            "neo4j-relationships" => Ok(Self::Neo4jRelationships),
            _ => Err("choose jsonl, csv, triples, graphml, turtle, neo4j-nodes or neo4j-relationships".into()),
        }
    }
}

/// A record with what a model says of it.
pub trait ExportRow: Serialize {
    /// The CSV columns for the model's output. They come between the record's label and its offsets.
    const COLUMNS: &[&str];
    /// The columns that follow a triple, before its id.
    const AFTER_TRIPLE: &[&str];
    /// A table's last columns, after the record's own. A new column goes here, so that no other moves.
    const LAST_COLUMNS: &[&str] = &[];
    /// The columns that follow a triple's id. A new column goes here, so that no other moves.
    const AFTER_ID: &[&str] = &[];

    /// The user's record.
    fn record(&self) -> &Instance;

    /// A cell for each of [`Self::COLUMNS`].
    fn cells(&self) -> Vec<String>;

    /// The relation of the record's triple, or `None` if the record holds no relation.
    fn triple_relation(&self) -> Option<String>;

    /// The chance that the triple is right, if the model can tell.
    fn triple_confidence(&self) -> Option<f32>;

    /// Whether a model or the user has compared the triple with its sentence.
    fn is_checked(&self) -> bool {
        false
    }

    /// Whether the triple is held back unless it is checked and supported. That holds for pairs from plain text, and
    /// in a run that an entailment model has named.
    fn needs_support(&self) -> bool {
        false
    }

    /// The names of the nodes that the record's head and its tail stand for.
    fn node_names(&self) -> [String; 2] {
        [self.record().head.text.clone(), self.record().tail.text.clone()]
    }

    /// A cell for each of [`Self::AFTER_TRIPLE`].
    fn cells_after_triple(&self) -> Vec<String>;

    /// Whether the relation runs from the record's tail to its head, so that its triple has them the other way round.
    fn is_reversed(&self) -> bool {
        false
    }

    /// A cell for each of [`Self::LAST_COLUMNS`].
    fn last_cells(&self) -> Vec<String> {
        Vec::new()
    }

    /// A cell for each of [`Self::AFTER_ID`].
    fn cells_after_id(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Writes `rows`, and returns notes on whatever it changed or left out.
///
/// `min_confidence` decides which triples are given, as in [`Graph::of`].
pub fn write(
    rows: &[impl ExportRow],
    layout: ExportLayout,
    min_confidence: Option<f32>,
    out: &mut dyn io::Write,
) -> io::Result<Vec<String>> {
    let graph = || Graph::of(rows, min_confidence);
    match layout {
        ExportLayout::JsonLines => json_lines(rows, out).map(|()| Vec::new()),
        ExportLayout::Csv => {
            out.write_all("\u{feff}".as_bytes())?;
            table(rows, Sheet::new(out, b','))
        }
        ExportLayout::Triples => triples(&graph(), Sheet::new(out, b'\t')),
        ExportLayout::GraphMl => graph_formats::graphml(&graph(), out),
        ExportLayout::Turtle => graph_formats::turtle(&graph(), out),
        ExportLayout::Neo4jNodes => graph_formats::neo4j_nodes(&graph(), out),
        ExportLayout::Neo4jRelationships => graph_formats::neo4j_relationships(&graph(), out),
    }
}

/// Writes questions as CSV for a person to fill in: an id, the sentence with its entities marked, an empty label, and
/// the name of the cluster that the record is in now.
pub fn questions(rows: &[Assigned], out: &mut dyn io::Write) -> io::Result<Vec<String>> {
    out.write_all("\u{feff}".as_bytes())?;
    let mut sheet = Sheet::new(out, b',');
    sheet.row(["id", "text", "label", "cluster_name"].map(String::from))?;
    for Assigned { record, cluster_name, .. } in rows {
        sheet.row([record.id.to_string(), marked_text(record), String::new(), cluster_name.clone()])?;
    }
    sheet.finish(Vec::new())
}

/// The record's text with `<head>` and `<tail>` round its entities, as the readers of tables take it.
fn marked_text(Instance { text, head, tail, .. }: &Instance) -> String {
    let markers = [(head.end, "</head>"), (tail.end, "</tail>"), (head.start, "<head>"), (tail.start, "<tail>")];
    let markers_at = |position| markers.into_iter().filter(move |&(at, _)| at == position).map(|(_, marker)| marker);
    let mut marked = String::new();
    for (position, character) in text.chars().enumerate() {
        marked.extend(markers_at(position));
        marked.push(character);
    }
    marked.extend(markers_at(text.chars().count()));
    marked
}

/// Writes one line of JSON for each row.
pub fn json_lines(rows: impl IntoIterator<Item = impl Serialize>, out: &mut dyn io::Write) -> io::Result<()> {
    for row in rows {
        serde_json::to_writer(&mut *out, &row)?;
        out.write_all(b"\n")?;
    }
    Ok(())
}

fn table<R: ExportRow>(rows: &[R], mut sheet: Sheet<'_>) -> io::Result<Vec<String>> {
    // The user's own keys, each with the index in `extras` of the object that has it.
    let mut own_keys = Vec::<(usize, &str)>::new();
    for (part, extra) in rows.iter().flat_map(|row| extras(row).into_iter().enumerate()) {
        for key in extra.keys() {
            if !own_keys.contains(&(part, key)) {
                own_keys.push((part, key));
            }
        }
    }
    let offsets = ["head_start", "head_end", "tail_start", "tail_end"];
    let columns = [&["id", "text", "head", "tail", "label"], R::COLUMNS, &offsets].concat();
    let mut header: Vec<_> = columns.into_iter().map(String::from).collect();
    let mut notes = Vec::new();
    for (part, key) in &own_keys {
        let wanted = format!("{}{key}", ["", "head_", "tail_"][*part]);
        let name = spare_key(wanted.clone(), |name| header.iter().any(|taken| taken == name));
        if name != wanted {
            notes.push(format!("The input has its own {wanted:?}, which is kept as {name:?}"));
        }
        header.push(name);
    }
    header.extend(R::LAST_COLUMNS.iter().map(|&name| name.to_owned()));
    sheet.row(header)?;

    for row in rows {
        let record = row.record();
        let cells = [
            record.id.to_string(),
            record.text.clone(),
            record.head.text.clone(),
            record.tail.text.clone(),
            record.gold().unwrap_or_default().into(),
        ];
        let offsets = [record.head.start, record.head.end, record.tail.start, record.tail.end].map(|at| at.to_string());
        let own_cells =
            own_keys.iter().map(|&(part, key)| extras(row)[part].get(key).map(|value| cell(value)).unwrap_or_default());
        sheet.row(cells.into_iter().chain(row.cells()).chain(offsets).chain(own_cells).chain(row.last_cells()))?;
    }
    sheet.finish(notes)
}

/// The user's own keys on the record, on its head and on its tail.
fn extras(row: &impl ExportRow) -> [&Extra; 3] {
    let record = row.record();
    [&record.extra, &record.head.extra, &record.tail.extra]
}

/// The cell for a JSON value: a string's text, nothing for null, and the JSON itself for anything else.
fn cell(value: &RawValue) -> String {
    match serde_json::from_str::<Option<String>>(value.get()) {
        Ok(text) => text.unwrap_or_default(),
        Err(_) => value.get().into(),
    }
}

fn triples<R: ExportRow>(graph: &Graph<'_, R>, mut sheet: Sheet<'_>) -> io::Result<Vec<String>> {
    let sources = ["sentence", "document", "head_type", "tail_type", "checked"];
    let columns = [&["head", "relation", "tail"], R::AFTER_TRIPLE, &["id"], R::AFTER_ID, &sources].concat();
    sheet.row(columns.into_iter().map(String::from))?;
    for edge in &graph.edges {
        let record = edge.row.record();
        let [head, tail] = edge.entities();
        let mut cells =
            vec![graph.nodes[edge.head].name.clone(), edge.relation.clone(), graph.nodes[edge.tail].name.clone()];
        cells.extend(edge.row.cells_after_triple());
        cells.push(record.id.to_string());
        cells.extend(edge.row.cells_after_id());
        // Programs that read this table line by line rely on each triple having one line.
        cells.extend([record.text.replace(['\t', '\r', '\n'], " "), record.document().unwrap_or_default()]);
        cells.extend([head, tail].map(|entity| entity.kind().unwrap_or_default()));
        cells.push(edge.row.is_checked().to_string());
        sheet.row(cells)?;
    }
    sheet.finish(graph.notes())
}
