//! From what the user named to documents and instances.

pub(crate) mod fewrel;
mod labelled;
mod plain;
mod source;
mod types;

pub(crate) use labelled::mapping;
pub use plain::ENTITY_MODEL;
use relscope_config::DeviceChoice;
use relscope_corpus::{
    Document, Format, Instance, ReadOptions, Report,
    catalogue::{self, DataSet, Part},
    demo,
};
pub(crate) use source::{Source, bytes};
pub(crate) use types::surfaces;

use crate::{Context, Error};

/// A run file keeps at most this many of the rows that were skipped. The monitor hears of all.
const MAX_RECORDED_SKIPS: usize = 100;

/// Something to read, and how.
#[derive(Clone, Debug)]
pub struct Input {
    /// A file, a folder, `-` for standard input, a data set (`scierc`) or one of its splits (`scierc:test`).
    pub name: String,
    /// What the content alone does not tell.
    pub options: ReadOptions,
    /// The hub name or folder of the model that finds entities in plain text. Without one, that is refused.
    pub entity_model: Option<String>,
    /// Where that model runs.
    pub device: DeviceChoice,
}

impl<Name: AsRef<str>> From<Name> for Input {
    fn from(name: Name) -> Self {
        Self {
            name: name.as_ref().into(),
            options: ReadOptions::default(),
            entity_model: Some(ENTITY_MODEL.into()),
            device: DeviceChoice::Auto,
        }
    }
}

/// The instances of a file, a folder or a data set. The reader's warnings go to the context's monitor.
pub fn load(input: impl Into<Input>, context: &Context) -> Result<Vec<Instance>, Error> {
    input.into().load(None, &mut Vec::new(), context)
}

/// What a reader has to say: its warnings, and then the rows that it left out.
fn remarks(report: &Report) -> impl Iterator<Item = String> {
    report.warnings.iter().cloned().chain(report.skipped.iter().map(|row| format!("Left out {row}")))
}

/// Those of them that a run keeps.
fn recorded(report: &Report) -> Vec<String> {
    remarks(report).take(report.warnings.len() + MAX_RECORDED_SKIPS).collect()
}

impl Input {
    /// The data set with a protocol that this names, unless a file has that name.
    pub(crate) fn data_set(&self) -> Option<(&'static DataSet, Option<Part>)> {
        catalogue::find(&self.name).filter(|_| !std::path::Path::new(&self.name).is_file())
    }

    /// Who made the text and on what terms, if this names a data set.
    pub(crate) fn credit(&self) -> Option<String> {
        let listed = || {
            Source::entry(&self.name)
                .map(|(entry, _)| format!("{} is by {}. Licence: {}", entry.title, entry.credit, entry.licence))
        };
        self.data_set().map(|(set, _)| set.credit.into()).or_else(listed)
    }

    /// The instances. A whole data set stands for the given `part` of it. `notes` gets what a run
    /// should keep of what the monitor is told.
    pub(crate) fn load(
        &self,
        part: Option<Part>,
        notes: &mut Vec<String>,
        context: &Context,
    ) -> Result<Vec<Instance>, Error> {
        let mut instances = Vec::new();
        notes.extend(self.stream(part, context, &mut |instance| instances.push(instance))?);
        Ok(instances)
    }

    /// Like [`Self::load`], without holding the instances.
    pub(crate) fn stream(
        &self,
        part: Option<Part>,
        context: &Context,
        sink: &mut dyn FnMut(Instance),
    ) -> Result<Vec<String>, Error> {
        let mut bare = Vec::new();
        let report = self.documents(part, context, &mut |document| {
            document.instances().for_each(&mut *sink);
            bare.extend(document.entities.is_empty().then_some(document));
        })?;
        let mut warnings = recorded(&report);
        remarks(&report).for_each(|note| context.note(note));
        if report.formats.contains(&Format::Text) {
            let (pairs, steps) = plain::pair(&mut bare, self, context)?;
            if report.relations + pairs == 0 {
                return Err(Error::NoPairs { input: self.name.clone(), steps });
            }
            bare.iter().flat_map(Document::instances).for_each(sink);
            context.note(&steps);
            warnings.push(steps);
        }
        Ok(warnings)
    }

    /// The documents as the readers give them. Plain text has no entities yet.
    pub(crate) fn documents(
        &self,
        part: Option<Part>,
        context: &Context,
        sink: &mut dyn FnMut(Document),
    ) -> Result<Report, Error> {
        let Some((set, named)) = self.data_set() else {
            return Source::find(&self.name, context)?.read(&self.options, sink);
        };
        let mut all = Report::default();
        for part in named.or(part).map_or_else(|| vec![Part::Known, Part::Novel], |part| vec![part]) {
            if *set == catalogue::DEMO {
                if part == Part::Known { demo::known() } else { demo::novel() }
                    .documents
                    .into_iter()
                    .for_each(&mut *sink);
                all.formats = vec![Format::Records];
                continue;
            }
            // Each file counts from 1, and ids must stay distinct when both are read.
            let mut renamed = |document: Document| {
                sink(Document { id: format!("{}-{}", set.parts[part as usize], document.id).into(), ..document })
            };
            let report = Source::file(&fewrel::locate_part(part, context)?).read(&self.options, &mut renamed)?;
            all.formats = report.formats;
            all.warnings.extend(report.warnings);
            all.skipped.extend(report.skipped);
        }
        Ok(all)
    }
}
