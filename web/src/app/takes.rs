//! The runs that the page holds: where they come from, their corrections, and their life across reloads.

use relscope_run::{Correction, Outcome, RunFile};
use relscope_wire::{Files, Parcel, blob, bytes, file};
use serde::{Deserialize, Serialize};
use web_sys::Blob;

use super::{App, Task, Trouble};
use crate::{
    browser::{self, storage},
    story::{
        film::Film,
        plan::Plan,
        view::{Panel, Show},
    },
};

/// A larger run file would not fit in a browser's memory once it is parsed.
const MAX_RUN_BYTES: f64 = 300e6;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    /// A sample's, by its name.
    Recording(String),
    Live,
    File,
}

impl Slot {
    fn key(&self) -> String {
        match self {
            Self::Recording(name) => format!("recording {name}"),
            Self::Live => "live".into(),
            Self::File => "file".into(),
        }
    }
}

/// Where a run came from. It is stored with the run's files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The site's recording with this hash.
    Recording(String),
    Live(Plan),
    /// A file of this name.
    File(String),
}

pub struct Take {
    pub origin: Origin,
    pub film: Film,
    /// Once the run has ended, if it has its points.
    pub outcome: Option<Outcome>,
    pub files: Files,
    /// Whether the browser has it for the next visit.
    pub saved: bool,
}

impl Take {
    /// The plan that a live run was started with.
    pub fn plan(&self) -> Option<&Plan> {
        if let Origin::Live(plan) = &self.origin { Some(plan) } else { None }
    }

    pub fn name(&self) -> Option<&str> {
        if let Origin::File(name) = &self.origin { Some(name) } else { None }
    }

    pub fn can_resume(&self) -> bool {
        self.film.findings.is_none() && self.files.contains_key(file::CHECKPOINT)
    }

    pub fn is_corrected(&self) -> bool {
        self.film.corrections != Default::default()
    }
}

impl App {
    /// The run on show. It is the recording whenever the one that is asked for is missing.
    pub fn slot(&self) -> Slot {
        match self.link.view.show {
            Show::Live if self.takes.contains_key(&Slot::Live) => Slot::Live,
            Show::File if self.takes.contains_key(&Slot::File) => Slot::File,
            _ => Slot::Recording(self.link.plan.nearest_sample(&self.manifest).name.clone()),
        }
    }

    pub fn take(&self) -> Option<&Take> {
        self.takes.get(&self.slot())
    }

    pub fn turn_to(&mut self, show: Show) {
        self.stop_if(|task| matches!(task, Task::Place(_)));
        self.link.view.turn_to(show);
        // A recording that failed to arrive is asked for again.
        self.asked.0.take_if(|_| show == Show::Recording);
        (self.guest, self.replay, self.refusal) = (None, None, None);
    }

    pub(super) fn film_of(&self, run: RunFile) -> Film {
        let sample = self.manifest.samples.iter().find(|sample| run.credit.as_ref() == Some(&sample.credit));
        Film::new(run, sample.map(|sample| sample.label_names.clone()).unwrap_or_default())
    }

    pub(super) fn take_of(&self, origin: Origin, run: RunFile, files: Files) -> Take {
        let outcome = run.geometry.is_some().then(|| Outcome::whole(run.clone()).ok()).flatten();
        Take { origin, film: self.film_of(run), outcome, files, saved: false }
    }

    pub(super) fn want_recording(&mut self) {
        let sample = self.link.plan.nearest_sample(&self.manifest);
        let (slot, asset) = (Slot::Recording(sample.name.clone()), sample.recording.clone());
        if self.takes.contains_key(&slot) || self.asked.0.replace(sample.name.clone()).as_ref() == Some(&sample.name) {
            return;
        }
        let origin = Origin::Recording(asset.sha256.clone());
        self.spawn(browser::fetch_asset(asset), |app, fetched| {
            let opened = fetched
                .and_then(|json| Ok((RunFile::from_json(&json).map_err(|error| error.to_string())?, blob(&json))));
            match opened {
                Ok((run, json)) => {
                    let take = app.take_of(origin, run, Files::from([(file::RUN.into(), json)]));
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

    /// Shows a run file from the command line, or one that this page has exported.
    pub fn open_run(&mut self, name: String, json: Blob) {
        let files = Files::from([(file::RUN.into(), json)]);
        let is_free = !self.takes.get(&Slot::File).is_some_and(|take| take.is_corrected());
        let taken = "it would replace the file that you have corrected. Export and delete that one under “Share” first";
        self.spawn(read_run(files.clone()), move |app, run| {
            match run.and_then(|run| is_free.then_some(run).ok_or(taken.into())) {
                Ok(run) => {
                    app.takes.insert(Slot::File, app.take_of(Origin::File(name), run, files));
                    app.turn_to(Show::File);
                    app.link.view.panel = Panel::Clusters;
                    app.store(&Slot::File);
                }
                Err(cause) => {
                    app.link.view.panel = Panel::Data;
                    app.refusal = Some(("open", format!("{name} cannot be opened: {cause}")));
                }
            }
        });
    }

    /// `control` is where a refusal is shown.
    pub fn correct(&mut self, control: &'static str, correction: Correction) {
        let slot = self.slot();
        let Some(outcome) = self.takes.get_mut(&slot).and_then(|take| take.outcome.as_mut()) else { return };
        let corrected = outcome.correct(&[correction]).map(|notes| (notes, outcome.run().clone()));
        self.refusal = corrected.as_ref().err().map(|error| (control, error.to_string()));
        let Ok((notes, run)) = corrected else { return };
        let view = &mut self.link.view;
        (view.at, view.cluster) = (None, view.cluster.map(|cluster| run.corrections.owner(cluster)));
        view.sentence = self.showing.selected;
        let (json, film) = (blob(&run.to_json()), self.film_of(run));
        if let Some(take) = self.takes.get_mut(&slot) {
            take.files.insert(file::RUN.into(), json);
            take.film = film;
        }
        notes.into_iter().for_each(|note| self.notify(note, None));
        self.guest.take().into_iter().for_each(|guest| self.land(guest.sentence, guest.landing));
        self.store(&slot);
    }

    /// Whether the run on show takes corrections now.
    pub fn can_correct(&self) -> bool {
        self.take().is_some_and(|take| take.outcome.is_some())
            && !self.busy.as_ref().is_some_and(|busy| busy.task.trains())
    }

    /// Drops the run on show from the page and from the browser's storage. A recording comes back uncorrected.
    pub fn discard(&mut self) {
        let slot = self.slot();
        self.trouble
            .take_if(|trouble| slot == Slot::Live && matches!(trouble, Trouble::Job(Task::Resume | Task::Refine, _)));
        // A live run that never reached a checkpoint has not replaced the stored one.
        if self.takes.remove(&slot).is_some_and(|take| !take.files.is_empty()) {
            self.store(&slot);
        }
        self.turn_to(Show::Recording);
    }

    pub(super) fn store(&self, slot: &Slot) {
        let parcel =
            self.takes.get(slot).map(|take| Parcel { message: take.origin.clone(), files: take.files.clone() });
        let slot = slot.clone();
        self.spawn(storage::put(slot.key(), parcel), move |app, done| {
            app.takes.entry(slot).and_modify(|take| take.saved = done);
            app.stored(done);
        });
    }

    pub(super) fn stored(&mut self, done: bool) {
        if !done {
            let text = "The browser's storage is full or closed, so your work will not survive a reload";
            self.notify(text, Some(("Export it", |app| app.open_panel(Panel::Share))));
        }
    }

    pub(super) fn restore(&self) {
        let recordings = self.manifest.samples.iter().map(|sample| Slot::Recording(sample.name.clone()));
        for slot in [Slot::Live, Slot::File].into_iter().chain(recordings) {
            let key = slot.key();
            let read = async move {
                let Some(Parcel { message, files }) = storage::get::<Origin>(&key).await? else { return Ok(None) };
                Ok::<_, String>(Some((message, read_run(files.clone()).await?, files)))
            };
            self.spawn(read, move |app, found| match found {
                // The visitor may have been quicker than the storage.
                Ok(Some(_)) if !matches!(slot, Slot::Recording(_)) && app.takes.contains_key(&slot) => {}
                Ok(Some((origin, run, files))) => {
                    drop(app.takes.insert(slot, Take { saved: true, ..app.take_of(origin, run, files) }))
                }
                Ok(None)
                    if matches!((app.link.view.show, slot), (Show::Live, Slot::Live) | (Show::File, Slot::File)) =>
                {
                    app.turn_to(Show::Recording);
                    app.notify(
                        "The run that this address points at is not saved in this browser, so here is the recording",
                        None,
                    );
                }
                Ok(None) => {}
                Err(cause) => app.notify(format!("Your saved work cannot be opened: {cause}"), None),
            });
        }
    }
}

pub(super) async fn read_run(files: Files) -> Result<RunFile, String> {
    let json = files.get(file::RUN).ok_or("its run file is missing")?;
    if json.size() > MAX_RUN_BYTES {
        return Err(format!("it is larger than {} MB. Use relscope report", MAX_RUN_BYTES / 1e6));
    }
    RunFile::from_json(&bytes(json).await?).map_err(|error| error.to_string())
}
