//! Reading a choice of files, with their companions.

use std::{
    borrow::Cow,
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet},
};

use super::{
    Collector, FileError, Format, ReadError, ReadOptions, ReadReport, detect, json,
    own_output::OwnOutput,
    path,
    sets::{conll04, semeval, semeval2018},
    table, text,
    tools::brat,
};
use crate::Document;

/// A folder of files as a reader sees it: a real folder, or a browser's uploads.
/// Names are relative, with `/` between folders.
pub trait FileProvider {
    /// The names of all files. It is called at most once in a read, and only if a companion is wanted.
    fn names(&self) -> Vec<String>;

    /// A file's bytes, or why they cannot be had.
    fn bytes(&self, name: &str) -> Result<Cow<'_, [u8]>, String>;
}

impl FileProvider for BTreeMap<String, Vec<u8>> {
    fn names(&self) -> Vec<String> {
        self.keys().cloned().collect()
    }

    fn bytes(&self, name: &str) -> Result<Cow<'_, [u8]>, String> {
        self.get(name).map(|bytes| bytes.into()).ok_or_else(|| "there is no such file. Check its name".to_owned())
    }
}

/// The files in which readers look for companions.
pub struct InputFolder<'a> {
    files: &'a dyn FileProvider,
    pub chosen: BTreeSet<&'a str>,
    names: OnceCell<BTreeSet<String>>,
}

impl InputFolder<'_> {
    /// Whether there is a file of this name.
    pub fn has(&self, name: &str) -> bool {
        self.chosen.contains(name) || self.names().contains(name)
    }

    /// The files that lie in the same folder as `name`.
    pub fn beside(&self, name: &str) -> impl Iterator<Item = &str> {
        self.names().iter().map(String::as_str).filter(move |other| path::folder(other) == path::folder(name))
    }

    pub fn bytes(&self, name: &str) -> Result<Cow<'_, [u8]>, ReadError> {
        self.files.bytes(name).map_err(ReadError::Unavailable)
    }

    /// A companion's text. Messages are about it from here on.
    pub fn text(&self, name: &str, out: &mut Collector<'_>) -> Result<String, ReadError> {
        out.set_file(name);
        Ok(text::content(&text::decode(&self.bytes(name)?, out)?).to_owned())
    }

    fn names(&self) -> &BTreeSet<String> {
        self.names.get_or_init(|| self.files.names().into_iter().collect())
    }
}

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
    let folder = InputFolder { files, chosen: chosen.iter().map(String::as_str).collect(), names: OnceCell::new() };
    let mut out = Collector::new(options, sink);
    let queue = queue(chosen, &folder, &mut out);
    out.has_several_files = queue.len() > 1;
    let mut done = BTreeSet::new();
    for name in &queue {
        if !done.insert(name.to_string()) {
            continue;
        }
        out.begin(name);
        match read_file(name, &folder, &mut done, &mut out) {
            Ok(()) => {}
            Err(ReadError::Empty | ReadError::Binary(_)) if out.has_several_files => {
                out.note("a file that is empty or not text was passed over", "");
            }
            // A file that is named as text is more likely UTF-16 than binary, and must not go missing.
            Err(ReadError::ZeroBytes) if out.has_several_files && !path::is_named_as_text(name) => {
                out.note("a file that is empty or not text was passed over", "");
            }
            Err(cause) if out.has_several_files && options.skip_bad => drop(out.skip(cause)),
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

/// The chosen files that hold data of their own.
fn queue<'a>(chosen: &'a [String], folder: &InputFolder<'_>, out: &mut Collector<'_>) -> Vec<&'a str> {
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
    let format = match given {
        Some(format) => Some(format),
        None => detect::format(name, text, folder, &out.options.columns)?,
    };
    if format != Some(Format::Brat) && text.trim().is_empty() {
        return Err(ReadError::Empty);
    }
    let before = out.report.relations;
    match format {
        Some(Format::Text) => {
            out.add_format(Format::Text);
            out.emit(Document::new(if matches!(name, "" | "-") { "1" } else { name }.into(), text.to_owned()));
            return Ok(());
        }
        Some(Format::Table) => table::delimited::read(text, out),
        Some(Format::Brat) => brat::read(name, folder, out),
        Some(Format::Conll04) => conll04::read(text, out),
        Some(format @ (Format::Semeval2007 | Format::Semeval2010)) => semeval::read(text, format, out),
        Some(Format::Semeval2018) => return semeval2018::read(name, text, folder, done, out),
        json => json::read(text, json, folder, out),
    }?;
    if out.has_several_files && out.report.relations == before {
        out.set_file(name);
        out.note("a file holds no relation", "");
    }
    Ok(())
}
