//! Keeps the page's runs and the browser's storage in step, across reloads and between tabs.

use std::collections::BTreeMap;

use super::{
    App, Slot, Trouble,
    migrating::migrate,
    takes::{Changes, read_run},
    uploading::{NOVEL, UPLOAD_KEYS},
};
use crate::{
    browser::{
        self,
        storage::{self, Record, Unread, Written},
    },
    story::{
        label::{Label, Origin},
        link::Link,
        plan::{OWN, Plan},
        view::{Panel, Show},
    },
};

impl App {
    /// Reads what earlier visits have left.
    pub(super) fn restore(&self) {
        let manifest = self.manifest.clone();
        let read = async move {
            let moved = migrate(&manifest).await;
            (moved, storage::all().await)
        };
        self.spawn(read, |app, (moved, records)| {
            for cause in app.take_stock(records) {
                app.notify(format!("Some of your saved work cannot be opened: {cause}"), None);
            }
            app.is_restored = true;
            app.welcome_back(&moved);
        });
    }

    /// Reads the storage again, since another tab may have changed it.
    pub fn catch_up(&mut self) {
        if self.is_restored {
            self.spawn(storage::all(), |app, records| drop(app.take_stock(records)));
        }
    }

    /// Notes what the storage holds, and returns why any of it cannot be read.
    pub(super) fn take_stock(&mut self, records: Option<Vec<(String, Unread)>>) -> Vec<String> {
        let Some(records) = records else { return Vec::new() };
        self.has_storage = true;
        let mut kept = BTreeMap::new();
        let mut uploads = [None, None];
        let mut faults = Vec::new();
        for (key, unread) in records {
            let read = match UPLOAD_KEYS.iter().position(|upload_key| *upload_key == key) {
                Some(role) => unread.read().map(|record| uploads[role] = Some(record)),
                None => unread.read().map(|record| drop(kept.insert(Slot::of_key(&key), record))),
            };
            faults.extend(read.err());
        }
        self.kept = kept;
        for (role, record) in uploads.into_iter().enumerate() {
            self.follow_stored_upload(role, record);
        }
        faults
    }

    /// A visitor who comes without a link gets their latest work. `moved` has the old and new slots of what was migrated.
    fn welcome_back(&mut self, moved: &[(Slot, Slot)]) {
        if self.busy.is_some() {
            return;
        }
        if browser::fragment().is_empty() && self.link == Link::usual(&self.manifest) {
            if let Some(latest) = self.runs().first().map(|(slot, _)| slot.clone()) {
                self.return_to(&latest);
            } else if self.uploads[NOVEL].is_some() {
                self.change_plan(Plan { data: OWN.into(), ..self.link.plan.clone() });
            }
        }
        for (old, new) in moved {
            if !matches!((old, new), (Slot::Recording(_), Slot::Run(_))) {
                continue;
            }
            let view = &self.link.view;
            if view.show == Show::Recording && view.lesson.is_none() && *old == self.recording() {
                self.point_link_at(new);
            }
            let text = "The site has a newer recording. The one that you corrected is now a run of its own";
            self.notify(text, Some(("Show your runs", |app| app.open_panel(Panel::Runs))));
        }
    }

    /// Has the link name another slot for what it shows, and keeps its step and selection.
    fn point_link_at(&mut self, slot: &Slot) {
        if let Some(show) = self.label(slot).map(|label| label.origin.show()) {
            self.link.view.show = show;
            self.link.view.run = Some(slot.key());
        }
    }

    /// Whether the browser has the run for the next visit, or is about to.
    pub fn is_saved(&self, slot: &Slot) -> bool {
        match self.takes.get(slot).map(|take| &take.changes) {
            Some(Changes::Writing(_)) => true,
            Some(Changes::Unsaved) => false,
            Some(Changes::None) | None => self.kept.contains_key(slot),
        }
    }

    /// The stored run, if it is not open, or if another tab has changed it and this one has not.
    pub(super) fn newer_record(&self, slot: &Slot) -> Option<&Record<Label>> {
        let record = self.kept.get(slot)?;
        let Some(take) = self.takes.get(slot) else { return Some(record) };
        let is_behind = !take.is_unsaved() && take.revision.as_ref() != Some(&record.revision);
        if is_behind && !self.trains(slot) { Some(record) } else { None }
    }

    /// Opens the stored run that the link asks for, and closes the runs that are no longer needed.
    pub(super) fn want_run(&mut self) {
        if !self.is_restored {
            return;
        }
        let show = self.link.view.show;
        if show != Show::Recording && self.link.view.run.is_none() {
            let fits = |origin: &Origin| origin.show() == show && !matches!(origin, Origin::Recording(_));
            self.link.view.run = self.runs().iter().find(|(_, label)| fits(&label.origin)).map(|(slot, _)| slot.key());
        }
        self.close_runs();
        if self.link.view.show != Show::Recording && matches!(self.slot(), Slot::Recording(_)) {
            self.turn_to_recording();
            self.notify("The run that this address points at is not in this browser, so here is the recording", None);
        }

        let slot = self.slot();
        let Some(record) = self.newer_record(&slot).cloned() else { return };
        let wanted = Some((slot.clone(), record.revision.clone()));
        if self.opening == wanted {
            return;
        }
        self.opening = wanted;
        self.spawn(read_run(record.files.clone()), move |app, run| match run {
            Ok(run) => {
                app.opening = None;
                // While it was read, it may have been corrected, trained or deleted.
                if app.newer_record(&slot).is_some_and(|newer| newer.revision == record.revision) {
                    let mut take = app.take_of(record.content, run, record.files);
                    take.revision = Some(record.revision);
                    app.takes.insert(slot.clone(), take);
                    app.follow_corrections(&slot);
                }
            }
            Err(cause) => {
                app.notify(format!("{} cannot be opened: {cause}", record.content.name()), None);
                // A recording stays marked as being opened, or it would be tried for ever.
                if matches!(slot, Slot::Run(_)) {
                    app.opening = None;
                    if app.slot() == slot {
                        app.turn_to_recording();
                    }
                }
            }
        });
    }

    /// Closes what another tab has deleted, and frees the memory of the runs that are not on show.
    fn close_runs(&mut self) {
        let shown = self.slot();
        // A job, or the way on from its fault, may need a run that is not on show.
        let is_idle = self.busy.is_none() && self.trouble.is_none();
        let mut closed = Vec::new();
        for (slot, take) in &self.takes {
            if take.is_unsaved() || self.trains(slot) {
                continue;
            }
            let is_deleted = take.revision.is_some() && !self.kept.contains_key(slot);
            let is_spare = matches!(slot, Slot::Run(_)) && *slot != shown && (is_idle || !take.has_result());
            if is_deleted || is_spare {
                closed.push((slot.clone(), take.label.name()));
            }
        }
        for (slot, name) in closed {
            if slot == shown {
                self.notify(format!("{name} was deleted in another tab"), None);
            }
            self.close(&slot);
        }
    }

    /// Takes a run out of the page's memory.
    pub(super) fn close(&mut self, slot: &Slot) {
        if *slot == self.slot() {
            self.turn_to_recording();
        }
        self.trouble.take_if(|trouble| matches!(trouble, Trouble::Job(task, _) if task.run() == Some(slot)));
        self.takes.remove(slot);
    }

    /// Writes a run that has changed to the storage.
    pub(super) fn store(&mut self, slot: &Slot) {
        let number = self.next_number();
        let Some(take) = self.takes.get_mut(slot) else { return };
        let summary = &mut take.label.summary;
        summary.follow(&take.film);
        summary.changed = js_sys::Date::now();
        if summary.number == 0 {
            summary.number = number;
        }
        let record = Record::new(take.label.clone(), take.files.clone());
        take.changes = Changes::Writing(record.revision.clone());
        let seen = take.revision.clone();
        let key = slot.key();
        let write = async move {
            let written = storage::update(&key, seen.as_deref(), &record).await;
            (written, record)
        };
        let slot = slot.clone();
        self.spawn(write, move |app, (written, record)| app.after_storing(slot, record, written));
    }

    fn after_storing(&mut self, slot: Slot, record: Record<Label>, written: Written) {
        let Some(take) = self.takes.get_mut(&slot) else { return };
        if take.changes != Changes::Writing(record.revision.clone()) {
            // A later write is on its way, and its result counts.
            return;
        }
        match written {
            Written::Done => {
                take.changes = Changes::None;
                take.revision = Some(record.revision.clone());
                self.kept.insert(slot, record);
            }
            Written::Conflict => self.keep_apart(&slot),
            Written::Failed => {
                take.changes = Changes::Unsaved;
                self.warn_of_full_storage();
            }
        }
    }

    /// Two tabs have changed one run at the same time. This tab's version becomes a run of its own.
    fn keep_apart(&mut self, old: &Slot) {
        let number = self.next_number();
        let is_shown = *old == self.slot();
        let Some(mut take) = self.takes.remove(old) else { return };
        let old_name = take.label.name();
        take.label.summary.number = number;
        take.revision = None;
        let text = format!(
            "Another tab changed {old_name} at the same time as this one. Both are kept: this tab's is now {}",
            take.label.name()
        );
        let new = Slot::unused();
        self.takes.insert(new.clone(), take);
        if is_shown {
            self.point_link_at(&new);
        }
        if let Some(busy) = self.busy.as_mut().filter(|busy| busy.run.as_ref() == Some(old)) {
            busy.run = Some(new.clone());
        }
        if let Some(Trouble::Job(task, _)) = &mut self.trouble
            && task.run() == Some(old)
        {
            task.move_to(new.clone());
        }
        // If it was a recording, that has to be fetched again.
        self.asked.0 = None;
        self.notify(text, Some(("Show your runs", |app| app.open_panel(Panel::Runs))));
        self.store(&new);
        self.catch_up();
    }

    pub(super) fn warn_of_full_storage(&mut self) {
        let text = "The browser's storage is full or closed, so your work will not survive a reload";
        self.notify(text, Some(("Export it", |app| app.open_panel(Panel::Share))));
    }
}
