//! Where readers put documents, warnings and bad rows.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::Serialize;

use super::{Format, ReadError, ReadOptions, error::excerpt, locate::Counting, path};
use crate::{Document, Key, limits::MAX_PAIRED, summary::hash};

/// What a read met, apart from its documents.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// The formats that were read, each once.
    pub formats: Vec<Format>,
    /// Whatever the readers had to choose or leave out, each kind once. Show these to the user.
    pub warnings: Vec<String>,
    /// The bad rows that `skip_bad` left out, each with its file, line and cause.
    pub skipped: Vec<String>,
    /// The relations between entities that share no sentence, which were left out.
    pub pairs_across_sentences: usize,
    /// How many documents were read.
    pub documents: usize,
    /// How many entities they mark.
    pub entities: usize,
    /// How many relations they hold, which is the number of instances.
    pub relations: usize,
}

/// Passes documents on to the sink, and keeps the report.
pub struct Output<'a> {
    pub options: &'a ReadOptions,
    pub report: Report,
    /// The file that messages are about. Empty for one without a name.
    pub file: String,
    /// The line that messages are about, or 0 for the whole file.
    pub line: usize,
    /// How this file's offsets were last taken to count.
    pub counting: Option<Counting>,
    /// Whether more than one file holds data, so that their ids might clash.
    pub several: bool,
    sink: &'a mut dyn FnMut(Document),
    /// For each kind of warning, its count and its first case.
    notes: IndexMap<&'static str, (usize, String)>,
    /// The number of the file in which each id, as a hash, was first met.
    ids: HashMap<u64, usize>,
    files: usize,
    /// The number of the current record in its file, from 1. Bad ones count.
    position: usize,
}

impl<'a> Output<'a> {
    pub fn new(options: &'a ReadOptions, sink: &'a mut dyn FnMut(Document)) -> Self {
        let (report, file, notes, ids) = Default::default();
        Self { options, report, file, line: 0, counting: None, several: false, sink, notes, ids, files: 0, position: 0 }
    }

    /// Starts on a file.
    pub fn begin(&mut self, file: &str) {
        self.turn_to(file);
        self.files += 1;
        self.position = 0;
        self.counting = None;
    }

    /// Makes messages name a companion.
    pub fn turn_to(&mut self, file: &str) {
        (self.file, self.line) = (file.to_owned(), 0);
    }

    pub fn found(&mut self, format: Format) {
        if !self.report.formats.contains(&format) {
            self.report.formats.push(format);
        }
    }

    /// Reads the record that starts on `line`, and passes on its document if it has one.
    pub fn record<D: Into<Option<Document>>>(
        &mut self,
        line: usize,
        read: impl FnOnce(&mut Self) -> Result<D, String>,
    ) -> Result<(), ReadError> {
        self.position += 1;
        if let Some(document) = self.attempt(line, read)?.and_then(Into::into) {
            self.emit(document);
        }
        Ok(())
    }

    /// Reads something on `line`. `None` if it was bad and may be skipped.
    pub fn attempt<T>(
        &mut self,
        line: usize,
        read: impl FnOnce(&mut Self) -> Result<T, String>,
    ) -> Result<Option<T>, ReadError> {
        self.line = line;
        read(self).map(Some).or_else(|problem| self.skip(ReadError::Record { line, problem }).map(|()| None))
    }

    /// Counts a record that could not even be parsed, so that later ones keep their positions.
    pub fn broken_record(&mut self, error: ReadError) -> Result<(), ReadError> {
        self.position += 1;
        self.skip(error)
    }

    /// Lists the error if the user asked to go on, and else returns it.
    pub fn skip(&mut self, error: ReadError) -> Result<(), ReadError> {
        if !self.options.skip_bad {
            return Err(error);
        }
        let separator = if self.file.is_empty() { "" } else { ": " };
        // Joined to size, since there may be a million of these.
        self.report.skipped.push([&self.file, separator, &error.to_string()].concat());
        Ok(())
    }

    /// The number of the current record in its file, from 1.
    pub fn position(&self) -> usize {
        self.position
    }

    /// The user's id, or else the record's position.
    pub fn id(&self, given: Option<Key>) -> Key {
        given.unwrap_or_else(|| self.local_id(&self.position.to_string()))
    }

    /// An id that is known to be distinct only within its file.
    pub fn local_id(&self, id: &str) -> Key {
        if self.several { format!("{}:{id}", path::stem(&self.file)).into() } else { id.into() }
    }

    /// Passes on a document.
    pub fn emit(&mut self, mut document: Document) {
        let known = self.ids.len();
        let first_file = *self.ids.entry(hash(document.id.as_str())).or_insert(self.files);
        if first_file != self.files {
            self.note("an id is also an earlier file's, so the file's name was put before it", document.id.as_str());
            document.id = format!("{}:{}", self.file, document.id).into();
        } else if self.ids.len() == known {
            self.note("a record repeats an earlier one's id", document.id.as_str());
        }
        if self.options.all_pairs && document.entities.len() > 1 && document.pair_within(MAX_PAIRED) > 0 {
            self.note("a sentence has too many entities to pair each two, so it was passed over", document.id.as_str());
        }
        self.report.documents += 1;
        self.report.entities += document.entities.len();
        self.report.relations += document.relations.len();
        (self.sink)(document);
    }

    /// Warns of something that may happen many times. The count and the first case are kept: its place,
    /// and its `value` unless that is empty.
    pub fn note(&mut self, what: &'static str, value: &str) {
        if let Some((count, _)) = self.notes.get_mut(what) {
            *count += 1;
            return;
        }
        let line = if self.line > 0 { format!("line {}", self.line) } else { String::new() };
        let value = if value.is_empty() { String::new() } else { format!("{:?}", excerpt(value)) };
        let parts: Vec<&str> = [&*self.file, &line, &value].into_iter().filter(|part| !part.is_empty()).collect();
        self.notes.insert(what, (1, parts.join(", ")));
    }

    /// Warns of something that happens once in a file.
    pub fn warn(&mut self, warning: String) {
        self.report.warnings.push(if self.file.is_empty() { warning } else { format!("{}: {warning}", self.file) });
    }

    /// The report, unless nothing was read that could be used.
    pub fn finish(self) -> Result<Report, ReadError> {
        let mut report = self.report;
        for (what, (count, first)) in self.notes {
            report.warnings.push(match count {
                1 if first.is_empty() => what.to_owned(),
                1 => format!("{what} ({first})"),
                _ => format!("{what} ({count} times; the first: {first})"),
            });
        }
        if report.relations > 0 || (report.documents > 0 && report.formats.contains(&Format::Text)) {
            return Ok(report);
        }
        Err(match (report.skipped.first(), report.pairs_across_sentences) {
            (Some(first), _) => ReadError::Unusable(format!(
                "no relation is left without the bad rows, which number {}. The first: {first}",
                report.skipped.len()
            )),
            _ if report.documents == 0 && report.warnings.is_empty() => ReadError::Empty,
            _ if report.documents == 0 => {
                ReadError::Unusable(format!("it holds no records that can be used: {}", report.warnings.join("; ")))
            }
            _ if self.options.all_pairs && report.entities > 0 => ReadError::Unusable(
                "it holds no relation, and no sentence has two entities to pair. Mark more entities".to_owned(),
            ),
            (None, 0) => ReadError::NoRelations { entities: report.entities },
            (None, across) => ReadError::Unusable(format!(
                "none of its {across} relations lies within a sentence. Pass --all-pairs to pair the entities that do"
            )),
        })
    }
}
