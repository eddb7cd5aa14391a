//! Reports as files: how one is recognised, written, and kept in step with its run.

use std::path::Path;

use relscope_run::{Assigned, Outcome};

use crate::{
    Error,
    access::Access,
    error::DestinationError,
    files,
    staged::{self, Change, Staged},
};

/// The report's name in a run folder.
pub const REPORT: &str = "report.html";

const DISCOVERY_TITLE: &str = "Relations in ";
const CLASSIFIER_TITLE: &str = "The classifier in ";

/// The report of a discovery in `folder`, whose records with their clusters are the `rows`.
pub fn of_discovery(folder: &Path, outcome: &Outcome, rows: &[Assigned]) -> Result<String, Error> {
    Ok(relscope_report::report(outcome, rows, &format!("{DISCOVERY_TITLE}{}", name(folder)?)))
}

/// The report of a classifier in `folder`.
pub fn of_classifier(folder: &Path, run: &relscope_classify::ClassifierRunFile) -> Result<String, Error> {
    Ok(run.report(&format!("{CLASSIFIER_TITLE}{}", name(folder)?)))
}

fn name(folder: &Path) -> Result<String, Error> {
    let folder = folder.canonicalize().map_err(Error::reading(folder))?;
    Ok(folder.file_name().unwrap_or_default().to_string_lossy().into())
}

/// Writes a `page` in the place of an earlier report or an empty file, but of nothing else.
pub fn write(path: &Path, page: &str, access: Access) -> Result<(), Error> {
    staged::destination(path)?;
    let beginning = files::beginning(path)?;
    if !beginning.is_empty() && title(&beginning).is_none() {
        return Err(DestinationError::NotAReport(path.into()).into());
    }
    Staged::with_access(path, page.as_bytes(), access)?.commit()
}

/// If `folder` has a run's report, makes the new `page` part of the `change` to that run.
pub fn renew(change: &mut Change, folder: &Path, page: impl FnOnce() -> Result<String, Error>) -> Result<(), Error> {
    let path = folder.join(REPORT);
    // A file that cannot be read is not known to be a report, and so it stays.
    let beginning = files::beginning(&path).unwrap_or_default();
    let title = title(&beginning).unwrap_or_default();
    if !title.starts_with(DISCOVERY_TITLE) && !title.starts_with(CLASSIFIER_TITLE) {
        return Ok(());
    }
    if path.is_symlink() {
        change.follow_with(Staged::new(&path, page()?.as_bytes())?);
        return Ok(());
    }
    change.put(REPORT, page()?)
}

/// The title of the page with this `beginning`, if relscope made that page.
fn title(beginning: &str) -> Option<&str> {
    let (_, rest) = beginning.strip_prefix("<!DOCTYPE html>")?.split_once("<title>")?;
    let (title, _) = rest.split_once("</title>")?;
    title.strip_suffix(" · relscope")
}
