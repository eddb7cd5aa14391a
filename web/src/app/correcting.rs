//! The visitor's corrections to the run on show.

use relscope_protocol::{blob, file};
use relscope_run::Correction;

use super::{App, Slot, Trouble, takes::unrelated};
use crate::browser::storage;

impl App {
    /// Whether the run on show takes corrections now.
    pub fn can_correct(&self) -> bool {
        self.take().is_some_and(|take| take.outcome.is_some()) && !self.is_training()
    }

    /// `control` is where a refusal is shown.
    pub fn correct(&mut self, control: &'static str, correction: Correction) {
        if !self.can_correct() {
            return;
        }
        let slot = self.slot();
        let Some(outcome) = self.takes.get_mut(&slot).and_then(|take| take.outcome.as_mut()) else { return };
        let notes = match outcome.correct(&[correction]) {
            Ok(notes) => notes,
            Err(error) => {
                self.refusal = Some((control, error.to_string()));
                return;
            }
        };
        let run = outcome.run().clone();
        let unrelated = unrelated(outcome);
        let json = blob(&run.to_json());
        let film = self.film_of(run);
        if let Some(take) = self.takes.get_mut(&slot) {
            take.files.insert(file::RUN.into(), json);
            take.film = film;
            take.unrelated = unrelated;
        }
        self.refusal = None;
        self.link.view.at = None;
        self.link.view.sentence = self.showing.selected;
        self.follow_corrections(&slot);

        // What an earlier correction led to may have been undone by this one.
        let earlier = std::mem::replace(&mut self.correction_notes, notes.clone());
        self.notices.retain(|notice| !earlier.contains(&notice.text));
        for note in notes {
            self.notify(note, None);
        }
        self.store(&slot);
        storage::ask_to_persist();
    }

    /// Brings all that depends on a run's clusters up to date, after this tab or another has changed them.
    pub(super) fn follow_corrections(&mut self, slot: &Slot) {
        // Training that broke off cannot go on from a checkpoint that these changes are missing from.
        self.trouble.take_if(|trouble| matches!(trouble, Trouble::Job(task, _) if task.run() == Some(slot)));
        if *slot != self.slot() {
            return;
        }
        if let Some(film) = self.film()
            && let Some(findings) = &film.findings
        {
            let owner = self.link.view.cluster.map(|cluster| film.corrections.owner(cluster));
            self.link.view.cluster = owner.filter(|&cluster| cluster < findings.clusters.len());
        }
        if let Some(guest) = self.guest.take() {
            self.land(guest.sentence, guest.landing);
        }
    }
}
