//! The runs that the page holds, and which of them is on show.

use std::collections::BTreeSet;

use relscope_protocol::{Blobs, blob, bytes, file};
use relscope_run::{Outcome, RunFile, Sentence};
use web_sys::Blob;

use super::{App, Task, Trouble};
use crate::{
    browser::{self, storage},
    story::{
        film::Film,
        label::{Label, Origin},
        plan::Plan,
        view::{Panel, Show},
    },
};

/// A larger run file would not fit in a browser's memory once it is parsed.
const MAX_RUN_BYTES: f64 = 300e6;
const RECORDING_KEY: &str = "recording ";

/// A run's place in the page and in the browser's storage.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    /// A sample's recording, by the sample's name. It is stored once it is corrected.
    Recording(String),
    /// Any other run, by its id.
    Run(String),
}

impl Slot {
    pub(super) fn unused() -> Self {
        Self::Run(storage::unique_name())
    }

    pub fn key(&self) -> String {
        match self {
            Self::Recording(name) => format!("{RECORDING_KEY}{name}"),
            Self::Run(id) => id.clone(),
        }
    }

    pub fn of_key(key: &str) -> Self {
        match key.strip_prefix(RECORDING_KEY) {
            Some(name) => Self::Recording(name.into()),
            None => Self::Run(key.into()),
        }
    }
}

/// Whether the page has changes that the browser's storage lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Changes {
    None,
    /// They are on their way there, as this revision.
    Writing(String),
    /// The storage has refused them.
    Unsaved,
}

/// A run that is open.
pub struct Take {
    pub label: Label,
    pub film: Film,
    /// Once the run has ended, if it has its points.
    pub outcome: Option<Outcome>,
    /// The sentences that hold no relation in the outcome, so that the triples leave them out.
    pub unrelated: BTreeSet<usize>,
    pub files: Blobs,
    /// The stored revision that it was read from or last written as.
    pub(super) revision: Option<String>,
    pub(super) changes: Changes,
}

impl Take {
    /// The plan that a live run was started with.
    pub fn plan(&self) -> Option<&Plan> {
        self.label.origin.plan()
    }

    pub fn is_file(&self) -> bool {
        matches!(self.label.origin, Origin::File(_))
    }

    pub fn can_resume(&self) -> bool {
        self.film.findings.is_none() && self.files.contains_key(file::CHECKPOINT)
    }

    pub(super) fn is_unsaved(&self) -> bool {
        self.changes != Changes::None
    }

    /// Whether there is anything to keep of it. A live run has nothing before its first checkpoint.
    pub(super) fn has_result(&self) -> bool {
        self.files.contains_key(file::RUN)
    }
}

impl App {
    /// The run on show. It is the recording whenever the one that is asked for is missing.
    pub fn slot(&self) -> Slot {
        let view = &self.link.view;
        if let Some(id) = view.run.as_ref().filter(|_| view.show != Show::Recording) {
            let slot = Slot::Run(id.clone());
            if self.label(&slot).is_some() {
                return slot;
            }
        }
        self.recording()
    }

    /// The recording that goes with the plan.
    pub fn recording(&self) -> Slot {
        Slot::Recording(self.link.plan.nearest_sample(&self.manifest).name.clone())
    }

    pub fn take(&self) -> Option<&Take> {
        self.takes.get(&self.slot())
    }

    pub fn label(&self, slot: &Slot) -> Option<&Label> {
        match self.takes.get(slot) {
            Some(take) => Some(&take.label),
            None => self.kept.get(slot).map(|record| &record.content),
        }
    }

    /// Whether the run on show was trained in this browser.
    pub fn shows_live_run(&self) -> bool {
        self.label(&self.slot()).is_some_and(|label| label.origin.plan().is_some())
    }

    /// The visitor's runs, stored or not, with the one that changed last first.
    pub fn runs(&self) -> Vec<(Slot, &Label)> {
        let mut runs = Vec::new();
        for (slot, take) in &self.takes {
            let is_plain_recording = take.label.summary.number == 0 && matches!(slot, Slot::Recording(_));
            if !is_plain_recording && self.newer_record(slot).is_none() {
                runs.push((slot.clone(), &take.label));
            }
        }
        for (slot, record) in &self.kept {
            if runs.iter().all(|(listed, _)| listed != slot) {
                runs.push((slot.clone(), &record.content));
            }
        }
        runs.sort_by_key(|(_, label)| std::cmp::Reverse((label.summary.changed as u64, label.summary.number)));
        runs
    }

    pub(super) fn next_number(&self) -> usize {
        self.runs().iter().map(|(_, label)| label.summary.number).max().unwrap_or(0) + 1
    }

    pub fn turn_to_recording(&mut self) {
        self.turn_to(&self.recording());
    }

    /// Shows a run, and leaves the plan as it is. For a recording, that is the one that goes with the plan.
    pub fn turn_to(&mut self, slot: &Slot) {
        self.stop_if(|task| matches!(task, Task::Place(_)));
        match (slot, self.label(slot).map(|label| label.origin.show())) {
            (Slot::Run(id), Some(show)) => self.link.view.turn_to(show, Some(id.clone())),
            _ => {
                self.link.view.turn_to(Show::Recording, None);
                // A recording that failed to arrive is asked for again.
                self.asked.0 = None;
            }
        }
        (self.guest, self.replay, self.refusal) = (None, None, None);
    }

    /// Shows a run, and takes up its data and settings, so that Run would make another like it.
    pub fn return_to(&mut self, slot: &Slot) {
        if let Slot::Recording(name) = slot {
            self.change_plan(Plan { data: name.clone(), ..self.link.plan.clone() });
        } else if let Some(plan) = self.label(slot).and_then(|label| label.origin.plan()) {
            self.change_plan(plan.on_device_of(&self.link.plan));
        }
        self.turn_to(slot);
    }

    pub(super) fn film_of(&self, run: RunFile) -> Film {
        let sample = self.manifest.samples.iter().find(|sample| run.credit.as_ref() == Some(&sample.credit));
        Film::new(run, sample.map(|sample| sample.label_names.clone()).unwrap_or_default())
    }

    pub(super) fn take_of(&self, mut label: Label, run: RunFile, files: Blobs) -> Take {
        let outcome = if run.geometry.is_some() { Outcome::whole(run.clone()).ok() } else { None };
        // The exports are made from the outcome, so the views are too.
        let film = self.film_of(outcome.as_ref().map_or(run, |outcome| outcome.run().clone()));
        label.summary.follow(&film);
        let unrelated = outcome.as_ref().map(unrelated).unwrap_or_default();
        Take { label, film, outcome, unrelated, files, revision: None, changes: Changes::None }
    }

    pub(super) fn want_recording(&mut self) {
        let sample = self.link.plan.nearest_sample(&self.manifest);
        let (slot, asset) = (Slot::Recording(sample.name.clone()), sample.recording.clone());
        if self.takes.contains_key(&slot) || self.asked.0.replace(sample.name.clone()).as_ref() == Some(&sample.name) {
            return;
        }
        let label = Label::new(Origin::Recording(asset.sha256.clone()), 0, &self.manifest);
        self.spawn(browser::fetch_asset(asset), |app, fetched| {
            let opened = fetched
                .and_then(|json| Ok((RunFile::from_json(&json).map_err(|error| error.to_string())?, blob(&json))));
            match opened {
                Ok((run, json)) => {
                    let take = app.take_of(label, run, Blobs::from([(file::RUN.into(), json)]));
                    app.takes.entry(slot).or_insert(take);
                }
                Err(cause) => drop(
                    app.trouble
                        .get_or_insert(Trouble::Recording(format!("there is no recording to show, since {cause}"))),
                ),
            }
        });
    }

    pub(super) fn fetch_again(&mut self) {
        (self.trouble, self.asked) = (None, (None, None));
    }

    /// Adds a run file from the command line, or one that this page has exported, to the visitor's runs.
    pub fn open_file(&mut self, name: String, json: Blob) {
        let read = async move {
            check_size(&json)?;
            let json = bytes(&json).await?;
            let run = RunFile::from_json(&json).map_err(|error| error.to_string())?;
            // A chosen file only points at the disk, where the command line may replace it, so a copy is kept.
            Ok::<_, String>((run, Blobs::from([(file::RUN.into(), blob(&json))])))
        };
        self.spawn(read, move |app, opened| match opened {
            Ok((run, files)) => {
                let slot = Slot::unused();
                let label = Label::new(Origin::File(name), app.next_number(), &app.manifest);
                app.takes.insert(slot.clone(), app.take_of(label, run, files));
                app.turn_to(&slot);
                app.link.view.panel = Panel::Clusters;
                app.store(&slot);
            }
            Err(cause) => {
                app.link.view.panel = Panel::Data;
                app.refusal = Some(("open", format!("{name} cannot be opened: {cause}")));
            }
        });
    }
}

/// See [`Take::unrelated`]. It asks the very rows that the exports are made of.
pub(super) fn unrelated(outcome: &Outcome) -> BTreeSet<usize> {
    let records: Option<Vec<_>> = outcome.run().sentences.iter().map(Sentence::record).collect();
    let rows = outcome.assigned(&records.unwrap_or_default());
    (0..rows.len()).filter(|&sentence| rows[sentence].relation().is_none()).collect()
}

fn check_size(json: &Blob) -> Result<(), String> {
    if json.size() > MAX_RUN_BYTES {
        return Err(format!("it is larger than {} MB. Use relscope report", MAX_RUN_BYTES / 1e6));
    }
    Ok(())
}

pub(super) async fn read_run(files: Blobs) -> Result<RunFile, String> {
    let json = files.get(file::RUN).ok_or("its run file is missing")?;
    check_size(json)?;
    RunFile::from_json(&bytes(json).await?).map_err(|error| error.to_string())
}
