//! Deletes runs and uploads, and finds whatever else still holds their sentences.

use std::collections::HashSet;

use relscope_corpus::read_records;
use relscope_protocol::{Blobs, bytes, file};
use serde::Deserialize;

use super::{App, Busy, KNOWN, NOVEL, Slot, uploading::UPLOAD_KEYS};
use crate::{
    browser::storage::{self, Written},
    story::plan::OWN,
};

/// Something that the browser keeps for the visitor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holding {
    Run(Slot),
    /// The upload in this role: [`KNOWN`] or [`NOVEL`].
    Upload(usize),
}

impl App {
    /// Removes these from the page and from the browser's storage. A recording comes back uncorrected.
    pub fn delete(&mut self, holdings: &[Holding]) {
        let own_files = Vec::from_iter(holdings.iter().filter_map(|holding| self.own_files(holding)));
        let removals = Vec::from_iter(holdings.iter().map(|holding| self.let_go(holding)));
        self.doomed = None;
        if !own_files.is_empty() {
            self.forget_typed_text();
        }
        let remove = futures::future::join_all(
            removals.into_iter().map(|(key, seen)| async move { storage::remove(&key, seen.as_deref()).await }),
        );
        self.spawn(remove, move |app, results| {
            if results.contains(&Written::Failed) && app.has_storage {
                app.notify("The browser's storage refused the deletion. Try again, or clear this site's data", None);
            }
            if results.contains(&Written::Conflict) {
                app.notify("Another tab has stored a newer version in the meantime, and that one is kept", None);
            }
            let is_gone = results.iter().all(|written| *written == Written::Done);
            app.spawn(storage::all(), move |app, records| {
                app.take_stock(records);
                app.find_leftovers(own_files, is_gone);
            });
        });
    }

    /// Takes a holding out of the page. Returns its key, and the revision of it that this tab has seen.
    fn let_go(&mut self, holding: &Holding) -> (String, Option<String>) {
        match holding {
            Holding::Run(slot) => {
                if self.trains(slot) {
                    self.stop();
                }
                self.close(slot);
                (slot.key(), self.kept.remove(slot).map(|record| record.revision))
            }
            Holding::Upload(role) => {
                // A run that is still loading its model has no place among the runs yet, and would store them again.
                let is_starting = |busy: &Busy| busy.task.trains() && busy.run.is_none() && busy.plan.data == OWN;
                if self.busy.as_ref().is_some_and(is_starting) {
                    self.stop();
                }
                let seen = self.uploads[*role].as_ref().map(|upload| upload.revision.clone());
                self.set_upload(*role, None);
                (UPLOAD_KEYS[*role].into(), seen)
            }
        }
    }

    /// The visitor's words may also be in the fields, in the address, and in the memory of an idle worker.
    fn forget_typed_text(&mut self) {
        self.pasted.clear();
        self.link.view.search.clear();
        self.link.view.label = None;
        if self.busy.is_none() {
            self.worker = None;
        }
    }

    /// A holding's files, if the sentences in them are the visitor's.
    fn own_files(&self, holding: &Holding) -> Option<Blobs> {
        match holding {
            Holding::Upload(role) => Some(self.uploads[*role].as_ref()?.files()),
            Holding::Run(slot) if !self.label(slot)?.origin.has_own_sentences() => None,
            Holding::Run(slot) => match self.takes.get(slot) {
                Some(take) => Some(take.files.clone()),
                None => Some(self.kept.get(slot)?.files.clone()),
            },
        }
    }

    /// Looks through all that is kept for the sentences of the `deleted` files.
    fn find_leftovers(&mut self, deleted: Vec<Blobs>, is_gone: bool) {
        if deleted.is_empty() {
            return;
        }
        let runs = self.runs().into_iter().map(|(slot, _)| Holding::Run(slot));
        let holdings = runs.chain([NOVEL, KNOWN].map(Holding::Upload));
        let others = Vec::from_iter(holdings.filter_map(|holding| Some((self.own_files(&holding)?, holding))));
        self.spawn(sharing_sentences(deleted, others), move |app, leftovers| {
            if leftovers.is_empty() && is_gone {
                app.notify("Deleted. This browser holds none of those sentences now", None);
            }
            if !leftovers.is_empty() {
                app.focus = Some("#leftovers p");
            }
            for holding in leftovers {
                if !app.leftovers.contains(&holding) {
                    app.leftovers.push(holding);
                }
            }
        });
    }

    /// What still holds sentences that the visitor has deleted, each with its name.
    pub fn named_leftovers(&self) -> Vec<(Holding, String)> {
        let name = |holding: &Holding| match holding {
            Holding::Upload(role) => Some(format!("the upload {}", self.uploads[*role].as_ref()?.about.title)),
            Holding::Run(slot) => {
                let label = self.label(slot)?;
                let corrected = if label.summary.corrections.is_empty() { "" } else { " (with your corrections)" };
                Some(format!("{}{corrected}", label.name()))
            }
        };
        self.leftovers.iter().filter_map(|holding| Some((holding.clone(), name(holding)?))).collect()
    }

    pub fn delete_leftovers(&mut self) {
        let holdings = Vec::from_iter(self.named_leftovers().into_iter().map(|(holding, _)| holding));
        self.leftovers.clear();
        self.delete(&holdings);
    }
}

/// Those of the `others` that have a sentence of the `deleted` files. Where files cannot be read, they are taken to.
async fn sharing_sentences(deleted: Vec<Blobs>, others: Vec<(Blobs, Holding)>) -> Vec<Holding> {
    let mut sought = HashSet::new();
    for files in &deleted {
        match texts(files).await {
            Some(texts) => sought.extend(texts),
            None => return others.into_iter().map(|(_, holding)| holding).collect(),
        }
    }
    let mut sharing = Vec::new();
    for (files, holding) in others {
        if texts(&files).await.is_none_or(|texts| texts.iter().any(|text| sought.contains(text))) {
            sharing.push(holding);
        }
    }
    sharing
}

/// The part of a run file that has its sentences.
#[derive(Deserialize)]
struct RunTexts {
    sentences: Vec<Text>,
    #[serde(default)]
    known: Vec<Text>,
    credit: Option<String>,
}

#[derive(Deserialize)]
struct Text {
    text: String,
}

/// The text of each of the visitor's sentences in these files.
async fn texts(files: &Blobs) -> Option<Vec<String>> {
    let mut texts = Vec::new();
    if let Some(json) = files.get(file::RUN) {
        let run: RunTexts = serde_json::from_slice(&bytes(json).await.ok()?).ok()?;
        texts.extend(run.sentences.into_iter().map(|sentence| sentence.text));
        // A run that credits somebody has borrowed its known relations.
        if run.credit.is_none() {
            texts.extend(run.known.into_iter().map(|sentence| sentence.text));
        }
    }
    for name in [file::RECORDS, file::NOVEL, file::KNOWN] {
        if let Some(records) = files.get(name) {
            let records = read_records(&bytes(records).await.ok()?).ok()?;
            texts.extend(records.instances().map(|instance| instance.text));
        }
    }
    Some(texts)
}
