//! Labelled documents for a classifier or an audit, and the mapping of their labels.

use std::{collections::HashSet, fs, path::Path};

use relscope_classify::{LabelOrigin, LabelledInput};
use relscope_corpus::{Document, Format, Instance, Mapping, Relation, Scope};
use relscope_run::{Assigned, Status};

use super::named::{Input, skip_note};
use crate::{Context, Error, StoredClassifier, StoredRun, error::InputError};

impl Input {
    /// Reads the labelled documents. A discovery's run folder gives the instances of the clusters that have been named.
    /// The reader's warnings and a data set's credit go to the monitor and into `notes`, unless they are there already.
    pub(crate) fn load_labelled(&self, notes: &mut Vec<String>, context: &Context) -> Result<LabelledInput, Error> {
        if StoredRun::is_at(self.name.as_ref()) || StoredClassifier::is_at(self.name.as_ref()) {
            return context.noting(notes, |notes| discovered(&self.name, notes));
        }
        let mut documents = Vec::new();
        let report = self.documents(None, context, &mut |document| documents.push(document))?;
        if report.formats.contains(&Format::Text) {
            return Err(InputError::PlainText(self.name.clone()).into());
        }
        let earlier: HashSet<String> = notes.iter().cloned().collect();
        for warning in report.warnings {
            if !earlier.contains(&warning.message) {
                context.monitor.warning(&warning);
                notes.push(warning.message);
            }
        }
        for note in report.skipped.iter().map(|row| skip_note(row)).chain(self.credit()) {
            if !earlier.contains(&note) {
                context.note(&note);
                notes.push(note);
            }
        }
        Ok(LabelledInput::new(&self.name, documents))
    }
}

/// The instances of the discovery in the folder `name`, labelled with the names of their clusters.
fn discovered(name: &str, notes: &mut Vec<String>) -> Result<LabelledInput, Error> {
    let stored = StoredRun::open(name)?;
    let mut rows = stored.assigned();
    // An instance that seems to hold no relation does not take its cluster's name as its label, as it gives no triple.
    let all = rows.len();
    rows.retain(|row| row.pinned || row.status != Status::NoRelation);
    if rows.len() < all {
        notes.push(format!("Left out of {name}, since they seem to hold no relation: {} instances", all - rows.len()));
    }
    let (named, unnamed): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.named);
    if named.is_empty() {
        return Err(InputError::Unnamed(name.into()).into());
    }
    if !unnamed.is_empty() {
        notes.push(format!("Left out of {name}, since their clusters have no name yet: {} instances", unnamed.len()));
    }
    for profile in stored.outcome().findings().standing() {
        if profile.named && profile.size == 0 {
            notes.push(format!("The cluster {} of {name} is empty, and so is no class", profile.name));
        }
    }
    let document = |row: Assigned| {
        let Instance { id, text, head, tail, extra, .. } = row.record;
        let relations = vec![Relation::new(0, 1, Some(row.cluster_name.into()))];
        let entities = if row.reversed { vec![tail, head] } else { vec![head, tail] };
        Document { id, text, entities, relations, scope: Scope::Whole, extra }
    };
    let documents = named.into_iter().map(document).collect();
    let pending = unnamed.into_iter().map(document).collect();
    let origin = LabelOrigin { found_entities: stored.outcome().run().entities_found, discovered_labels: true };
    Ok(LabelledInput { name: name.into(), documents, pending, origin })
}

/// The mapping in the file `name`, checked against the `inputs`, or else the built-in one of that name.
pub(crate) fn mapping<'a>(
    name: Option<&str>,
    inputs: impl IntoIterator<Item = &'a LabelledInput>,
) -> Result<Mapping, Error> {
    let path = match name.map(Path::new) {
        None => return Ok(Mapping::default()),
        Some(path) if path.is_file() => path,
        Some(path) if path == Path::new(Mapping::SCIENCE) => return Ok(Mapping::science()),
        Some(path) if path == Path::new("none") => return Ok(Mapping::default()),
        Some(path) => return Err(InputError::NoSuchMapping(path.into()).into()),
    };
    let text = fs::read_to_string(path).map_err(Error::reading(path))?;
    let documents = inputs.into_iter().flat_map(|input| &input.documents);
    let checked = Mapping::from_toml(&text).and_then(|mapping| mapping.check(documents).map(|()| mapping));
    checked.map_err(|cause| InputError::Mapping { path: path.into(), cause }.into())
}
