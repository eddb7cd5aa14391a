//! `convert`, `export` and `report`.

use std::{
    fs,
    io::{self, BufWriter, Seek, Write},
    path::{Path, PathBuf},
};

use relscope_run::export::{self, Layout, Row};

use crate::{Context, Error, Input, StoredClassifier, StoredRun, files};

/// Converted records wait in memory up to this many bytes, and beyond it in a temporary file.
const MAX_HELD: usize = 64 << 20;
/// How a report's title ends.
const REPORT_MARK: &str = " · relscope</title>";

/// Writes the instances of `input` as records, one JSON object a line. If a row is bad it writes none.
pub fn convert(input: &Input, out: &mut dyn Write, context: &Context) -> Result<(), Error> {
    let (mut held, mut written) = (BufWriter::new(tempfile::spooled_tempfile(MAX_HELD)), Ok(()));
    input.stream(None, context, &mut |instance| {
        if written.is_ok() {
            written = files::write_lines([instance], &mut held);
        }
    })?;
    written?;
    let mut pass_on = || {
        held.rewind()?;
        io::copy(held.get_mut(), out)
    };
    pass_on().map(drop).map_err(Error::Output)
}

/// Writes records with their clusters or labels. Notes tell of whatever the layout made it change or leave out.
pub fn export(rows: &[impl Row], layout: Layout, out: &mut dyn Write, context: &Context) -> Result<(), Error> {
    export::write(rows, layout, out).map_err(Error::Output)?.into_iter().for_each(|note| context.note(note));
    Ok(())
}

/// Writes a run's HTML page to `out`, or else to `report.html` in its folder, and returns that path.
/// It replaces an earlier report, but no other file.
pub fn report(stored: &StoredRun, out: Option<&Path>) -> Result<PathBuf, Error> {
    publish(stored.path(), out, |name| relscope_run::report(stored.outcome(), &format!("Relations in {name}")))
}

/// The same for a classifier.
pub fn report_classifier(stored: &StoredClassifier, out: Option<&Path>) -> Result<PathBuf, Error> {
    publish(stored.path(), out, |name| stored.run().report(&format!("The classifier in {name}")))
}

/// Writes the `page` that goes with the name of a run's `folder`.
fn publish(folder: &Path, out: Option<&Path>, page: impl Fn(&str) -> String) -> Result<PathBuf, Error> {
    let path = out.map_or_else(|| folder.join("report.html"), Path::to_owned);
    let folder = folder.canonicalize().map_err(Error::reading(folder))?;
    write_page(&path, &page(&folder.file_name().unwrap_or_default().to_string_lossy()))?;
    Ok(path)
}

/// Replaces an earlier report, but no other file.
pub(super) fn write_page(path: &Path, page: &str) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| !old.is_empty() && !String::from_utf8_lossy(&old).contains(REPORT_MARK)) {
        return Err(Error::NotAReport(path.into()));
    }
    files::write(path, page.as_bytes())
}
