//! Takes each of the chosen files to the reader of its format.

use std::collections::BTreeSet;

use super::{
    Collector, FileError, Format, ReadError, ReadOptions, ReadReport,
    detect::{self, Detected},
    folder::{FileProvider, InputFolder},
    json_formats,
    own_output::OwnOutput,
    path,
    sets::{conll04, semeval, semeval2018},
    table, text,
    tools::brat,
};
use crate::Document;

/// Reads the `chosen` files in order, and passes each document to `sink` as soon as it is read.
///
/// Companions are looked for in `files`: brat's `.txt` and `.ann`, SemEval-2018's XML and relations, and
/// DocRED's `rel_info.json`. Among several chosen files, a companion is not read a second time, those that
/// hold no data are passed over with a warning, and ids are kept distinct.
///
/// If it fails, `sink` may already have been given documents.
pub fn read_files(
    files: &dyn FileProvider,
    chosen: &[String],
    options: &ReadOptions,
    sink: &mut dyn FnMut(Document),
) -> Result<ReadReport, FileError> {
    let folder = InputFolder::new(files, chosen);
    let mut out = Collector::new(options, sink);
    let queue = data_files(chosen, &folder, &mut out);
    out.has_several_files = queue.len() > 1;
    let mut done = BTreeSet::new();
    for name in &queue {
        if !done.insert(name.to_string()) {
            continue;
        }
        out.begin(name);
        match read_file(name, &folder, &mut done, &mut out) {
            Ok(()) => {}
            Err(cause) if out.has_several_files && holds_no_text(name, &cause) => {
                out.note("a file that is empty or not text was passed over", "");
            }
            Err(cause) if out.has_several_files => {
                out.skip(cause).map_err(|cause| FileError { file: out.file.clone(), cause })?
            }
            Err(cause) => return Err(FileError { file: out.file, cause }),
        }
    }
    let file = match queue[..] {
        [] => chosen.first().cloned().unwrap_or_default(),
        [only] => only.to_owned(),
        [first, ..] => format!("{first} and the other files"),
    };
    out.finish().map_err(|cause| FileError { file, cause })
}

/// Whether the `error` shows that the file `name` is empty or binary, so that it may be passed over in a folder.
fn holds_no_text(name: &str, error: &ReadError) -> bool {
    match error {
        ReadError::Empty | ReadError::Binary(_) => true,
        // A file that is named as text is more likely UTF-16 than binary, and must not go missing.
        ReadError::ZeroBytes => !path::is_named_as_text(name),
        _ => false,
    }
}

/// The chosen files that hold data of their own.
fn data_files<'a>(chosen: &'a [String], folder: &InputFolder<'_>, out: &mut Collector<'_>) -> Vec<&'a str> {
    if let [only] = chosen {
        return vec![only];
    }
    let as_text = out.options.format == Some(Format::Text);
    let own_output = OwnOutput::find(folder);
    let mut queue = Vec::new();
    for name in chosen {
        let extension = path::extension(name);
        let has_annotations = folder.chosen.contains(&*brat::annotations_of(name));
        let is_annotated_text = extension == "txt" && has_annotations;
        let is_split_standoff = brat::SPLIT_EXTENSIONS.contains(&extension.as_str());
        let is_unwanted_standoff =
            (as_text && extension == "ann") || (is_split_standoff && (as_text || has_annotations));
        out.set_file(name);
        if own_output.contains(name) {
            out.note("a file of an earlier run of relscope, or in its folder, was passed over", "");
        } else if is_unwanted_standoff || (!is_annotated_text && !path::is_data(name)) {
            out.note("a file that holds no data was passed over", "");
        } else if as_text || !is_annotated_text {
            queue.push(name.as_str());
        }
    }
    queue
}

/// Reads one file, and adds to `done` the companions that must not be read again.
fn read_file(
    name: &str,
    folder: &InputFolder<'_>,
    done: &mut BTreeSet<String>,
    out: &mut Collector<'_>,
) -> Result<(), ReadError> {
    let bytes = folder.bytes(name)?;
    let given = out.options.format;
    if given == Some(Format::Workbook) || table::is_workbook(&bytes) {
        return table::workbook::read(&bytes, out);
    }
    let decoded = text::decode(&bytes, out)?;
    let text = text::content(&decoded);
    let detected = match given {
        Some(format) => Detected::Format(format),
        None => detect::format(name, text, folder, &out.options.columns)?,
    };
    if detected != Detected::Format(Format::Brat) && text.trim().is_empty() {
        return Err(ReadError::Empty);
    }
    let relations_before = out.report.relations;
    match detected {
        Detected::Format(Format::Text) => {
            let id = if matches!(name, "" | "-") { "1" } else { name };
            out.add_format(Format::Text);
            out.emit(Document::new(id.into(), text.to_owned()));
            return Ok(());
        }
        Detected::Format(Format::Semeval2018) => return semeval2018::read(name, text, folder, done, out),
        Detected::Format(Format::Table) => table::delimited::read(text, out)?,
        Detected::Format(Format::Brat) => brat::read(name, folder, out)?,
        Detected::Format(Format::Conll04) => conll04::read(text, out)?,
        Detected::Format(format @ (Format::Semeval2007 | Format::Semeval2010)) => semeval::read(text, format, out)?,
        Detected::Format(format) => json_formats::read(text, Some(format), folder, out)?,
        Detected::Json => json_formats::read(text, None, folder, out)?,
    }
    if out.has_several_files && out.report.relations == relations_before {
        out.set_file(name);
        out.note("a file holds no relation", "");
    }
    Ok(())
}
