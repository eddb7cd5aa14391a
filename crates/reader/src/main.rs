//! The Web Worker that reads a user's files. It has every reader of the command line and no model,
//! so a preview needs no large download.

use std::collections::BTreeMap;

use relscope_corpus::{Format, ReadOptions, preview, read_files};
use relscope_protocol::{Blobs, Envelope, ReadRequest, UploadSummary, WorkerReport, blob, bytes, channel, file};

/// A browser gives a program 4 GB at most, and reading takes several times a file's size.
const MAX_BYTES: f64 = 500e6;
/// A preview lists this many of the rows that were left out.
const MAX_SKIPS: usize = 100;

fn main() {
    let receive = |Envelope { message: ReadRequest(options), files }| {
        wasm_bindgen_futures::spawn_local(async move {
            let mut reading = UploadSummary::default();
            let read = read(&files, &options, &mut reading).await;
            let files = read.unwrap_or_else(|problem| {
                reading.problem = Some(problem);
                Blobs::new()
            });
            channel::post(Envelope { message: WorkerReport::Read(Box::new(reading)), files });
        });
    };
    channel::listen(receive, || None);
}

async fn read(files: &Blobs, options: &ReadOptions, reading: &mut UploadSummary) -> Result<Blobs, String> {
    let size: f64 = files.values().map(|blob| blob.size()).sum();
    if size > MAX_BYTES {
        let [size, most] = [size, MAX_BYTES].map(|bytes| (bytes / 1e6).ceil());
        return Err(format!("these files have {size} MB, and the page takes {most} MB. Use the command line"));
    }
    let mut contents = BTreeMap::new();
    for (name, blob) in files {
        contents.insert(name.clone(), bytes(blob).await.map_err(|cause| format!("{name}: {cause}"))?);
    }
    let (mut instances, mut texts) = (Vec::new(), Vec::new());
    let read = read_files(&contents, &Vec::from_iter(contents.keys().cloned()), options, &mut |document| {
        instances.extend(document.instances());
        texts.extend(document.entities.is_empty().then(|| (document.id.to_string(), document.text)));
    });
    // Plain text too, since it may be a table whose columns were not recognised.
    let may_have_columns =
        |format: &Format| [Format::Table, Format::Workbook, Format::Records, Format::Text].contains(format);
    if read.as_ref().map_or(true, |report| report.formats.iter().all(may_have_columns)) {
        reading.glance = contents.values().next().map(|bytes| preview(bytes, options)).unwrap_or_default();
    }
    let report = read.map_err(|error| error.to_string())?;
    texts.retain(|_| report.formats.contains(&Format::Text));

    let skipped = report.skipped.len();
    reading.formats = report.formats.iter().map(Format::to_string).collect();
    reading.notes = report.warnings.iter().map(ToString::to_string).collect();
    reading.notes.extend(report.skipped.iter().take(MAX_SKIPS).map(|row| format!("Left out {row}")));
    reading.notes.extend((skipped > MAX_SKIPS).then(|| format!("{} more rows were left out", skipped - MAX_SKIPS)));
    reading.texts = texts.len();
    let texts = serde_json::to_vec(&texts).map_err(|error| error.to_string())?;
    Ok(Blobs::from([(file::RECORDS.into(), blob(&reading.describe(instances))), (file::TEXTS.into(), blob(&texts))]))
}
