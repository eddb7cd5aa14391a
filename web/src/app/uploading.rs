//! The visitor's own sentences.

use relscope_corpus::ReadOptions;
use relscope_run::site::Amount;
use relscope_wire::{Files, Inquiry, Parcel, Reading, Report, bytes, file};
use serde::{Deserialize, Serialize};
use web_sys::Blob;

use super::{App, Task};
use crate::{
    browser::{
        storage,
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
const KEYS: [&str; 2] = ["upload known", "upload novel"];

/// Records that a run can use.
pub struct Upload {
    pub about: About,
    pub records: Blob,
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
    pub reading: Option<Reading>,
    /// The records and texts that came with it.
    pub made: Files,
    /// The reader, while it is at work.
    pub reader: Option<Line>,
    files: Files,
}

impl App {
    /// Takes whatever was dropped, chosen or pasted: a run file, or sentences.
    pub fn offer(&mut self, files: Files) {
        let Some((name, first)) = files.first_key_value().map(|(name, first)| (name.clone(), first.clone())) else {
            return;
        };
        let start = first.slice_with_i32_and_i32(0, 80).unwrap_or_else(|_| first.clone());
        self.spawn(async move { bytes(&start).await.unwrap_or_default() }, move |app, start| {
            let start: String = String::from_utf8_lossy(&start).split_whitespace().collect();
            if files.len() == 1 && start.starts_with("{\"version\":") && start.contains(",\"relscope\":") {
                return app.open_run(name, first);
            }
            let title = if files.len() == 1 { name } else { format!("{name} and {} more", files.len() - 1) };
            app.draft = Some(Draft {
                title,
                options: ReadOptions::default(),
                reading: None,
                made: Files::new(),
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
        let report = self.on(|app, Parcel { message, files }| {
            let reading = match message {
                Report::Read(reading) => *reading,
                Report::Failed(fault) => Reading { problem: Some(fault.message), ..Reading::default() },
                _ => return,
            };
            if let Some(draft) = &mut app.draft {
                (draft.reading, draft.made, draft.reader) = (Some(reading), files, None);
            }
        });
        let Some(draft) = &mut self.draft else { return };
        change(&mut draft.options);
        let line = Line::start(worker::READER, report.clone());
        draft.reader = line.map_err(|fault| report.emit(Report::Failed(fault).into())).ok();
        draft.reader.iter().for_each(|line| {
            line.send(&Parcel { message: Inquiry(draft.options.clone()), files: draft.files.clone() })
        });
    }

    pub fn drop_draft(&mut self) {
        self.stop_if(|task| *task == Task::Tag);
        self.draft = None;
    }

    pub(super) fn tagged(&mut self, tagged: Reading, files: Files) {
        let Some(Draft { reading: Some(reading), made, .. }) = &mut self.draft else { return };
        let notes = [std::mem::take(&mut reading.notes), tagged.notes].concat();
        (*reading, *made) = (Reading { formats: reading.formats.clone(), notes, ..tagged }, files);
    }

    /// Makes the draft the known or the novel instances of the runs to come.
    pub fn accept(&mut self, role: usize) {
        let Some(Draft { title, options, reading: Some(reading), mut made, .. }) = self.draft.take() else { return };
        let about = About { title, amount: reading.amount, notes: reading.notes, skip_bad: options.skip_bad };
        self.set_upload(role, made.remove(file::RECORDS).map(|records| Upload { about, records }));
        if self.uploads[NOVEL].is_some() {
            self.change_plan(Plan { data: OWN.into(), ..self.link.plan.clone() });
            self.focus = Some("#run");
        }
    }

    pub fn set_upload(&mut self, role: usize, upload: Option<Upload>) {
        let files = |upload: &Upload| Files::from([(file::RECORDS.into(), upload.records.clone())]);
        let parcel = upload.as_ref().map(|upload| Parcel { message: upload.about.clone(), files: files(upload) });
        self.spawn(storage::put(KEYS[role].into(), parcel), Self::stored);
        self.uploads[role] = upload;
        self.drop_live_comparison();
        if self.uploads[NOVEL].is_none() && self.link.plan.data == OWN {
            self.change_plan(Plan { data: Plan::usual(&self.manifest).data, ..self.link.plan.clone() });
        }
    }

    pub(super) fn restore_uploads(&self) {
        for role in [KNOWN, NOVEL] {
            self.spawn(storage::get(KEYS[role]), move |app, found| match found {
                Ok(Some(Parcel { message: about, mut files })) if app.uploads[role].is_none() => {
                    app.uploads[role] = files.remove(file::RECORDS).map(|records| Upload { about, records });
                }
                Ok(_) => {}
                Err(cause) => app.notify(format!("Your saved sentences cannot be opened: {cause}"), None),
            });
        }
    }
}
