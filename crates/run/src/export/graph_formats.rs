//! Writes a graph in the formats of other programs. Each function returns the graph's notes.

use std::io::{self, Write};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use quick_xml::escape::escape;
use serde_json::Value;

use super::{ExportRow, sheet::Sheet};
use crate::{Edge, Graph};

/// What an edge carries besides its relation: each property's name, and its type in GraphML and in Neo4j.
const EDGE_PROPERTIES: [(&str, &str); 5] = [
    ("confidence", "double"),
    ("checked", "boolean"),
    ("sentence", "string"),
    ("document", "string"),
    ("record", "string"),
];

/// The value of each of [`EDGE_PROPERTIES`], where the edge has one.
fn properties(edge: &Edge<'_, impl ExportRow>) -> [Option<String>; 5] {
    let record = edge.row.record();
    [
        edge.row.triple_confidence().map(|confidence| format!("{confidence:.4}")),
        Some(edge.row.is_checked().to_string()),
        Some(record.text.clone()),
        record.document(),
        Some(record.id.to_string()),
    ]
}

pub fn graphml(graph: &Graph<'_, impl ExportRow>, out: &mut dyn Write) -> io::Result<Vec<String>> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
    let node_keys = ["label", "type"].map(|name| ("node", (name, "string")));
    let edge_keys = [("relation", "string")].into_iter().chain(EDGE_PROPERTIES).map(|property| ("edge", property));
    for (owner, (name, kind)) in node_keys.into_iter().chain(edge_keys) {
        writeln!(out, r#"  <key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>"#)?;
    }
    writeln!(out, r#"  <graph edgedefault="directed">"#)?;
    for (number, node) in graph.nodes.iter().enumerate() {
        let data = xml_data("label", Some(&node.name)) + &xml_data("type", node.kind.as_deref());
        writeln!(out, r#"    <node id="n{number}">{data}</node>"#)?;
    }
    for edge in &graph.edges {
        let mut data = xml_data("relation", Some(&edge.relation));
        for ((name, _), value) in EDGE_PROPERTIES.into_iter().zip(properties(edge)) {
            data += &xml_data(name, value.as_deref());
        }
        writeln!(out, r#"    <edge source="n{}" target="n{}">{data}</edge>"#, edge.head, edge.tail)?;
    }
    writeln!(out, "  </graph>\n</graphml>")?;
    Ok(graph.notes())
}

/// A `data` element, or nothing without a value. XML cannot hold most control characters, so those become spaces.
fn xml_data(key: &str, value: Option<&str>) -> String {
    let is_forbidden =
        |character| matches!(character, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    value.map_or_else(String::new, |value| {
        format!(r#"<data key="{key}">{}</data>"#, escape(value.replace(is_forbidden, " ")))
    })
}

/// Each triple is stated, and is also described as an `rdf:Statement`, which carries its sentence.
pub fn turtle(graph: &Graph<'_, impl ExportRow>, out: &mut dyn Write) -> io::Result<Vec<String>> {
    writeln!(out, "@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .")?;
    writeln!(out, "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .")?;
    writeln!(out, "@prefix relscope: <urn:relscope:> .\n")?;
    let iri = |sort: &str, name: &str| format!("<urn:relscope:{sort}:{}>", utf8_percent_encode(name, NON_ALPHANUMERIC));
    // A string in JSON is one in Turtle too.
    let literal = |text: &str| Value::from(text).to_string();
    for node in &graph.nodes {
        let class = node.kind.as_ref().map(|kind| format!(" a {} ;", iri("type", kind))).unwrap_or_default();
        writeln!(out, "{}{class} rdfs:label {} .", iri("entity", &node.name), literal(&node.name))?;
    }
    for edge in &graph.edges {
        let [head, tail] = [edge.head, edge.tail].map(|node| iri("entity", &graph.nodes[node].name));
        let relation = iri("relation", &edge.relation);
        writeln!(out, "\n{head} {relation} {tail} .")?;
        write!(out, "[] a rdf:Statement ; rdf:subject {head} ; rdf:predicate {relation} ; rdf:object {tail}")?;
        for ((name, kind), value) in EDGE_PROPERTIES.into_iter().zip(properties(edge)) {
            if let Some(value) = value {
                write!(out, " ;\n    relscope:{name} {}", if kind == "string" { literal(&value) } else { value })?;
            }
        }
        writeln!(out, " .")?;
    }
    Ok(graph.notes())
}

pub fn neo4j_nodes(graph: &Graph<'_, impl ExportRow>, out: &mut dyn Write) -> io::Result<Vec<String>> {
    let mut sheet = Sheet::new(out, b',');
    sheet.row(["id:ID", "name", "type", ":LABEL"].map(String::from))?;
    for (number, node) in graph.nodes.iter().enumerate() {
        sheet.row([format!("n{number}"), node.name.clone(), node.kind.clone().unwrap_or_default(), "Entity".into()])?;
    }
    sheet.finish(graph.notes())
}

pub fn neo4j_relationships(graph: &Graph<'_, impl ExportRow>, out: &mut dyn Write) -> io::Result<Vec<String>> {
    let mut sheet = Sheet::new(out, b',');
    let typed = EDGE_PROPERTIES.map(|(name, kind)| format!("{name}:{kind}"));
    sheet.row([":START_ID", ":END_ID", ":TYPE"].map(String::from).into_iter().chain(typed))?;
    for edge in &graph.edges {
        let ends = [format!("n{}", edge.head), format!("n{}", edge.tail), edge.relation.clone()];
        sheet.row(ends.into_iter().chain(properties(edge).map(Option::unwrap_or_default)))?;
    }
    sheet.finish(graph.notes())
}
