//! The formats that are JSON: which one a file is in, and the way to its records.

mod fields;
mod rows;

pub use fields::Fields;
use indexmap::IndexMap;

use super::error::RowError;
pub use rows::{JsonRow, JsonRows};
use serde_json::value::RawValue;

use super::{
    Collector, Columns, Format, ReadError,
    error::check_size,
    files::InputFolder,
    foreign, records,
    roles::{ColumnRole, ColumnRoles},
    sets,
    text::LineCounter,
    tools,
};
use crate::{Document, Relation, formula};

/// Keys under which programs wrap a list of records. They are no labels.
const WRAPPERS: [&str; 7] = ["data", "records", "rows", "items", "instances", "examples", "results"];

/// Reads JSON in the given format, or else in that of its first record that has one.
pub fn read(
    text: &str,
    format: Option<Format>,
    folder: &InputFolder<'_>,
    out: &mut Collector<'_>,
) -> Result<(), ReadError> {
    if text.contains("\"subj_end\"") {
        sets::tacred::refuse_exclusive_ends(JsonRows::new(text)?.map_while(Result::ok).map(|row| row.value), out)?;
    }
    let mut reader = Reader { format, folder, label_names: None };
    JsonRows::new(text)?.read(out, |row, out| reader.row(row, None, out))
}

struct Reader<'a> {
    format: Option<Format>,
    folder: &'a InputFolder<'a>,
    /// DocRED's, once they have been looked for.
    label_names: Option<IndexMap<String, String>>,
}

/// The key of the list that a record lies in, and its index there.
type Group<'a> = Option<(&'a str, usize)>;

impl Reader<'_> {
    fn row(&mut self, row: JsonRow<'_>, group: Group<'_>, out: &mut Collector<'_>) -> Result<(), ReadError> {
        let fields = Fields::of(row.value, "a record");
        // Few-shot episodes come as a list in a list.
        if fields.is_err()
            && self.format.is_none()
            && let Ok(members) = serde_json::from_str::<Vec<&RawValue>>(row.value.get())
            && let Some(Ok(first)) = members.first().map(|first| Fields::of(first, ""))
        {
            sets::refuse_spanless(&first)?;
        }
        if let Ok(fields) = &fields {
            // Once the format is known, only a row that has a list can be anything but a record.
            let has_list = fields.0.values().any(|value| is_list_of_objects(value))
                || fields.0.values().all(|value| value.get() == "[]") && !fields.0.is_empty();
            let format = if self.format.is_none() || has_list { detect(fields, &out.options.columns) } else { None };
            if matches!(format, None | Some(Format::Dwie)) && self.format.is_none() {
                sets::refuse_spanless(fields)?;
            }
            if self.format.is_none() {
                foreign::refuse_json(fields, out.options)?;
            }
            if format.is_none()
                && has_list
                && group.is_none()
                && !fields.has(&[fields.either(["text", "entities", "relations"])])
            {
                return self.groups(row, fields, out);
            }
            self.format = self.format.or(format);
        }
        let format = self.format.unwrap_or(Format::Records);
        if format == Format::Docred && self.label_names.is_none() {
            self.label_names = Some(sets::docred::label_names(self.folder, out));
        }
        out.record(row.line, |out| {
            let label = group.map(|(key, _)| key).filter(|key| !WRAPPERS.contains(key));
            let read = || {
                check_size(row.value.get().len())?;
                self.record(format, fields?, label, out)
            };
            let mut document = read();
            match (&mut document, group) {
                (Ok(_), _) => out.add_format(format),
                (Err(error), Some((key, index))) => {
                    error.problem = format!("in instance {} of {key:?}, {}", index + 1, error.problem);
                }
                (Err(_), None) if matches!(format, Format::Records | Format::Doccano | Format::Prodigy) => {}
                // The other formats are often one list on one line, so the line alone tells little.
                (Err(error), None) => error.problem = format!("in record {}, {}", out.position(), error.problem),
            }
            document
        })
    }

    /// Reads an object whose values are lists of records, as FewRel's are by relation.
    fn groups(&mut self, row: JsonRow<'_>, fields: &Fields<'_>, out: &mut Collector<'_>) -> Result<(), ReadError> {
        let mut lines = LineCounter::new(row.value.get(), row.line);
        for (key, list) in &fields.0 {
            out.line = lines.line_of(list.get());
            match serde_json::from_str::<Vec<&RawValue>>(list.get()) {
                Ok(members) if members.is_empty() || is_list_of_objects(list) => {
                    if WRAPPERS.contains(&key.as_str()) {
                        sets::tacred::refuse_exclusive_ends(members.iter().copied(), out)?;
                    }
                    for (index, value) in members.into_iter().enumerate() {
                        self.row(JsonRow { line: lines.line_of(value.get()), value }, Some((key, index)), out)?;
                    }
                }
                _ => out.note("a key beside the lists of records was passed over", key),
            }
        }
        Ok(())
    }

    fn record(
        &self,
        format: Format,
        fields: Fields<'_>,
        group: Option<&str>,
        out: &mut Collector<'_>,
    ) -> Result<Option<Document>, RowError> {
        if let Some(key) = group.filter(|_| !matches!(format, Format::Fewrel | Format::Tacred)) {
            out.note("records stand in a list whose name was not taken for their label", key);
        }
        let document = match format {
            Format::Prodigy => return Ok(tools::prodigy::document(fields, out)?),
            Format::LabelStudio => return tools::label_studio::document(fields, out),
            Format::Doccano => tools::doccano::document(fields, out)?,
            Format::Fewrel => sets::fewrel::document(fields, group, out)?,
            Format::Tacred => sets::tacred::document(fields, group, out)?,
            Format::Opennre => sets::opennre::document(fields, out)?,
            Format::Dygie => sets::dygie::document(fields, out)?,
            Format::Crossre => sets::dygie::crossre(fields, out)?,
            Format::Spert => sets::spert::document(fields, out)?,
            Format::Docred => sets::docred::document(fields, self.label_names.as_ref(), out)?,
            Format::Dwie => sets::dwie::document(fields, out)?,
            _ => refuse_formula_error(records::document(fields, out)?)?,
        };
        Ok(Some(document))
    }
}

/// Records that were made from a spreadsheet keep its errors.
fn refuse_formula_error(document: Document) -> Result<Document, String> {
    for label in document.relations.iter().filter_map(Relation::gold) {
        formula::refuse_error(label, "label")?;
    }
    Ok(document)
}

/// The format that an object's keys show. Our own comes first, since a record may carry any other key.
fn detect(fields: &Fields<'_>, columns: &Columns) -> Option<Format> {
    let has = |keys: &[&str]| fields.has(keys);
    let list = |key: &str| fields.opens(key, '[');
    let tokens = list("tokens") || list("token");
    let text = fields.opens("text", '"');
    let roles = || ColumnRoles::assign(&Vec::from_iter(fields.0.keys()), columns);
    Some(match () {
        () if text && fields.opens("head", '{') && has(&["tail"]) => Format::Records,
        () if tools::doccano::recognises(fields) && columns.head.is_none() => Format::Doccano,
        () if text && has(&["head", "tail"]) => Format::Records,
        () if tokens && list("h") => Format::Fewrel,
        () if tokens && has(&["subj_start"]) => Format::Tacred,
        () if (tokens || text) && fields.opens("h", '{') => Format::Opennre,
        () if has(&["vertexSet", "sents"]) => Format::Docred,
        () if has(&["mentions", "concepts"]) => Format::Dwie,
        () if list("sentences") && (has(&["ner"]) || has(&["relations"]) || has(&["doc_key"])) => Format::Dygie,
        () if list("sentence") && (has(&["ner"]) || has(&["relations"])) => Format::Crossre,
        () if fields.opens("data", '{') && ["annotations", "completions", "predictions"].into_iter().any(list) => {
            Format::LabelStudio
        }
        () if roles()[ColumnRole::Text].is_some() && roles().locate_both() => Format::Records,
        () if tokens && list("entities") => Format::Spert,
        () if text && tools::prodigy::recognises(fields) => Format::Prodigy,
        () if fields.opens(tools::doccano::text_key(fields), '"')
            && (list("entities") || list("label") || list("labels")) =>
        {
            Format::Doccano
        }
        () if roles()[ColumnRole::Text].is_some_and(|key| fields.0[key].get().starts_with('"')) => Format::Records,
        () => return None,
    })
}

fn is_list_of_objects(value: &RawValue) -> bool {
    value.get().strip_prefix('[').is_some_and(|members| members.trim_start().starts_with('{'))
}
