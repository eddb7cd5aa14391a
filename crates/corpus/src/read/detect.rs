//! Which format a text is in.

use super::{
    Columns, Format,
    files::Folder,
    path,
    sets::{conll04, semeval, semeval2018},
    table, text,
    tools::brat,
};

/// The content decides, and the name only where the content leaves doubt.
/// `None` stands for JSON, whose reader tells its formats apart.
pub fn format(name: &str, text: &str, folder: &Folder<'_>, columns: &Columns) -> Option<Format> {
    let extension = path::extension(name);
    let first = text::lines(text).next().map(|(_, line)| line).unwrap_or_default();
    if extension == "ann" || brat::recognises(first) {
        return Some(Format::Brat);
    }
    // JSON under a comment or a title is refused as such, and not taken for prose.
    let start = text::skip_fences(text);
    if is_json(start, &extension) || (!first.contains([',', ';', '\t']) && is_object(text::first_line(start).1)) {
        return None;
    }
    Some(if let Some(format) = semeval::recognise(text) {
        format
    } else if extension == "xml" || semeval2018::recognises(first) {
        Format::Semeval2018
    } else if conll04::recognises(first) {
        Format::Conll04
    } else if matches!(extension.as_str(), "csv" | "tsv") || *columns != Columns::default() || table::recognises(text) {
        Format::Table
    } else if matches!(extension.as_str(), "json" | "jsonl" | "ndjson") {
        return None;
    } else if extension == "txt" && folder.has(&brat::annotations_of(name)) {
        Format::Brat
    } else {
        Format::Text
    })
}

/// Prose may start with a bracket too, as in `[1] Voss and Roux`.
fn is_json(text: &str, extension: &str) -> bool {
    let next = |rest: &str| rest.trim_start().chars().next();
    match text.split_at_checked(1) {
        Some(("{", rest)) => extension != "txt" || matches!(next(rest), Some('"' | '\'' | '}')),
        Some(("[", rest)) => matches!(next(rest), None | Some('{' | ']')) || rest.trim_start().starts_with("[{"),
        _ => false,
    }
}

/// Whether a text starts with an object that has a key, or with a list of them.
fn is_object(text: &str) -> bool {
    let inner = text.trim_start().trim_start_matches('[').trim_start().strip_prefix('{');
    inner.is_some_and(|inner| inner.trim_start().starts_with('"'))
}
