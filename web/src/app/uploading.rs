//! The visitor's own sentences.

use relscope_corpus::ReadOptions;
use relscope_protocol::{Blobs, Envelope, ReadRequest, UploadSummary, WorkerReport, bytes, file};
use relscope_site::Amount;
use serde::{Deserialize, Serialize};
use web_sys::Blob;

use super::{App, Holding, Task};
use crate::{
    browser::{
        storage::{self, Record, Written},
        worker::{self, Line},
    },
    story::{
        plan::{OWN, Plan},
        view::Panel,
    },
};

pub const KNOWN: usize = 0;
pub const NOVEL: usize = 1;
/// The keys of the stored uploads.
pub(super) const UPLOAD_KEYS: [&str; 2] = ["upload known", "upload novel"];

/// Records that a run can use.
pub struct Upload {
    pub about: About,
    pub records: Blob,
    /// The revision that it was stored as.
    pub(super) revision: String,
    /// Whether the storage had that revision when this tab last looked.
    is_stored: bool,
}

impl Upload {
    pub(super) fn files(&self) -> Blobs {
        Blobs::from([(file::RECORDS.into(), self.records.clone())])
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct About {
    pub title: String,
    pub amount: Amount,
    pub notes: Vec<String>,
    pub skip_bad: bool,
}

/// Files whose preview the visitor has yet to accept.
pub struct Draft {
    pub title: String,
    pub options: ReadOptions,
    /// The last answer of the reader.
    pub reading: Option<UploadSummary>,
    /// The records and texts that came with it.
    pub made: Blobs,
    /// The reader, while it is at work.
    pub reader: Option<Line>,
    files: Blobs,
}

impl App {
    /// Takes whatever was dropped, chosen or pasted: a run file, or sentences.
    pub fn offer(&mut self, files: Blobs) {
        let Some((name, first)) = files.first_key_value().map(|(name, first)| (name.clone(), first.clone())) else {
            return;
        };
        let start = first.slice_with_i32_and_i32(0, 80).unwrap_or_else(|_| first.clone());
        self.spawn(async move { bytes(&start).await.unwrap_or_default() }, move |app, start| {
            let start: String = String::from_utf8_lossy(&start).split_whitespace().collect();
            if files.len() == 1 && start.starts_with("{\"version\":") && start.contains(",\"relscope\":") {
                return app.open_file(name, first);
            }
            let title = if files.len() == 1 { name } else { format!("{name} and {} more", files.len() - 1) };
            app.draft = Some(Draft {
                title,
                options: ReadOptions::default(),
                reading: None,
                made: Blobs::new(),
                reader: None,
                files,
            });
            app.open_panel(Panel::Data);
            app.reread(|_| ());
        });
    }

    /// Reads the draft with other options.
    pub fn reread(&mut self, change: impl FnOnce(&mut ReadOptions)) {
        self.stop_if(|task| *task == Task::Tag);
        let report = self.on(|app, Envelope { message, files }| {
            let reading = match message {
                WorkerReport::Read(reading) => *reading,
                WorkerReport::Failed(fault) => {
                    UploadSummary { problem: Some(fault.message), ..UploadSummary::default() }
                }
                _ => return,
            };
            if let Some(draft) = &mut app.draft {
                (draft.reading, draft.made, draft.reader) = (Some(reading), files, None);
            }
        });
        let Some(draft) = &mut self.draft else { return };
        change(&mut draft.options);
        let line = Line::start(worker::READER, report.clone());
        draft.reader = line.map_err(|fault| report.emit(WorkerReport::Failed(fault).into())).ok();
        draft.reader.iter().for_each(|line| {
            line.send(&Envelope { message: ReadRequest(draft.options.clone()), files: draft.files.clone() })
        });
    }

    pub fn drop_draft(&mut self) {
        self.stop_if(|task| *task == Task::Tag);
        self.draft = None;
    }

    pub(super) fn tagged(&mut self, tagged: UploadSummary, files: Blobs) {
        let Some(Draft { reading: Some(reading), made, .. }) = &mut self.draft else { return };
        let notes = [std::mem::take(&mut reading.notes), tagged.notes].concat();
        (*reading, *made) = (UploadSummary { formats: reading.formats.clone(), notes, ..tagged }, files);
    }

    /// Makes the draft the known or the novel instances of the runs to come.
    pub fn accept(&mut self, role: usize) {
        let Some(Draft { title, options, reading: Some(reading), mut made, .. }) = self.draft.take() else { return };
        let about = About { title, amount: reading.amount, notes: reading.notes, skip_bad: options.skip_bad };
        let Some(records) = made.remove(file::RECORDS) else { return };
        let upload = Upload { about, records, revision: storage::unique_name(), is_stored: false };
        let record = Record { revision: upload.revision.clone(), content: upload.about.clone(), files: upload.files() };
        self.set_upload(role, Some(upload));
        self.spawn(async move { storage::overwrite(UPLOAD_KEYS[role], &record).await }, |app, written| {
            if written == Written::Done {
                app.catch_up();
            } else {
                app.warn_of_full_storage();
            }
        });
        if self.uploads[NOVEL].is_some() {
            self.change_plan(Plan { data: OWN.into(), ..self.link.plan.clone() });
            self.focus = Some("#run");
        }
    }

    pub(super) fn set_upload(&mut self, role: usize, upload: Option<Upload>) {
        self.uploads[role] = upload;
        self.leftovers.retain(|holding| *holding != Holding::Upload(role));
        self.drop_live_comparison();
        if self.uploads[NOVEL].is_none() && self.link.plan.data == OWN {
            self.change_plan(Plan { data: Plan::usual(&self.manifest).data, ..self.link.plan.clone() });
        }
    }

    /// Follows what the storage has in this role. A tab keeps its own upload when another tab stores a different
    /// one, but not when another tab removes it.
    pub(super) fn follow_stored_upload(&mut self, role: usize, stored: Option<Record<About>>) {
        match (&mut self.uploads[role], stored) {
            (Some(own), Some(stored)) => own.is_stored = own.revision == stored.revision,
            (Some(own), None) if own.is_stored => {
                let text = format!("The upload {} was removed in another tab", own.about.title);
                self.notify(text, None);
                self.set_upload(role, None);
            }
            (None, Some(Record { revision, content: about, mut files })) => {
                let records = files.remove(file::RECORDS);
                self.uploads[role] = records.map(|records| Upload { about, records, revision, is_stored: true });
            }
            (_, None) => {}
        }
    }
}
