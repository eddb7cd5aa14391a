//! Which format a text is in.

use super::{
    Columns, Format, ReadError,
    files::InputFolder,
    foreign, path,
    sets::{conll04, semeval, semeval2018},
    table, text,
    tools::brat,
};

/// The content decides, and the name only where the content leaves doubt.
/// `None` stands for JSON, whose reader tells its formats apart. A format that cannot be read is refused.
pub fn format(
    name: &str,
    text: &str,
    folder: &InputFolder<'_>,
    columns: &Columns,
) -> Result<Option<Format>, ReadError> {
    let extension = path::extension(name);
    let first = text::lines(text).next().map(|(_, line)| line).unwrap_or_default();
    if brat::SPLIT_EXTENSIONS.contains(&extension.as_str()) && first.starts_with(['T', 'R', 'E', '*']) {
        foreign::refuse_split_standoff(name, folder)?;
    }
    if extension == "ann" || brat::recognises(first) {
        return Ok(Some(Format::Brat));
    }
    // JSON under a comment or a title is refused as such, and not taken for prose.
    let start = text::skip_fences(text);
    if is_json(start, &extension) || (!first.contains([',', ';', '\t']) && is_object(text::first_line(start).1)) {
        return Ok(None);
    }
    if let Some(format) = semeval::recognise(text) {
        return Ok(Some(format));
    }
    if conll04::recognises(first) {
        return Ok(Some(Format::Conll04));
    }
    let has_column_flags = *columns != Columns::default();
    if !has_column_flags {
        foreign::refuse_text(text)?;
    }
    if extension == "xml" || semeval2018::recognises(first) {
        return Ok(Some(Format::Semeval2018));
    }
    if matches!(extension.as_str(), "csv" | "tsv") || has_column_flags || table::delimited::recognises(text) {
        return Ok(Some(Format::Table));
    }
    if matches!(extension.as_str(), "json" | "jsonl" | "ndjson") {
        return Ok(None);
    }
    if extension == "txt" {
        if folder.has(&brat::annotations_of(name)) {
            return Ok(Some(Format::Brat));
        }
        foreign::refuse_split_standoff(name, folder)?;
    }
    Ok(Some(Format::Text))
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
