//! `convert`, `export` and `report`.

use std::{
    fs,
    io::{self, BufWriter, Seek, Write},
    path::{Path, PathBuf},
};

use relscope_run::{
    Assigned,
    export::{self, Layout},
};

use crate::{Context, Error, Input, StoredRun, files};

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

/// Writes records with their clusters. Notes tell of whatever the layout made it change or leave out.
pub fn export(rows: &[Assigned], layout: Layout, out: &mut dyn Write, context: &Context) -> Result<(), Error> {
    export::write(rows, layout, out).map_err(Error::Output)?.into_iter().for_each(|note| context.note(note));
    Ok(())
}

/// Writes a run's HTML page to `out`, or else to `report.html` in its folder, and returns that path.
/// It replaces an earlier report, but no other file.
pub fn report(stored: &StoredRun, out: Option<&Path>) -> Result<PathBuf, Error> {
    let path = out.map_or_else(|| stored.path().join("report.html"), Path::to_owned);
    if fs::read(&path).is_ok_and(|old| !old.is_empty() && !String::from_utf8_lossy(&old).contains(REPORT_MARK)) {
        return Err(Error::NotAReport(path));
    }
    let folder = stored.path().canonicalize().map_err(Error::reading(stored.path()))?;
    let title = format!("Relations in {}", folder.file_name().unwrap_or_default().display());
    files::write(&path, relscope_run::report(stored.outcome(), &title).as_bytes())?;
    Ok(path)
}
