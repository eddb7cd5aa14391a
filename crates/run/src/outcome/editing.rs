//! Making corrections, and undoing them.

use super::{
    Outcome,
    correction::{self, Correction, CorrectionError, Result},
    draft::CorrectionDraft,
};
use crate::{Corrections, Revision, RunFile};

impl Outcome {
    /// Makes all of the corrections, in order, or none. Returns notes on what followed from them.
    pub fn correct(&mut self, corrections: &[Correction]) -> Result<Vec<String>> {
        let mut changed = self.clone();
        let mut notes = Vec::new();
        changed.recognise_added_clusters();
        for (index, batch) in corrections.split(|correction| matches!(correction, Correction::Undo)).enumerate() {
            // An undo came before each batch but the first.
            if index > 0 {
                notes.push(changed.undo()?);
            }
            if !batch.is_empty() {
                notes.extend(changed.apply(batch)?);
            }
        }
        *self = changed;
        Ok(notes)
    }

    /// What [`Correction::Undo`] would take back, as a phrase: "merging 3 and 5".
    pub fn last_correction(&self) -> Option<String> {
        self.run.history.last().map(|revision| revision.what.clone())
    }

    /// Makes corrections as one step of the history.
    fn apply(&mut self, batch: &[Correction]) -> Result<Vec<String>> {
        let mut draft = CorrectionDraft::new(self);
        for correction in batch {
            match correction {
                Correction::Name { cluster, name } => draft.name(draft.cluster(cluster)?, name.trim())?,
                Correction::Confirm(cluster) => draft.confirm(draft.cluster(cluster)?)?,
                Correction::Merge(clusters) => draft.merge(clusters)?,
                Correction::Unmerge(cluster) => draft.unmerge(cluster)?,
                Correction::Pin { id, cluster } => draft.pin_by_id(id, cluster.trim())?,
                Correction::Unpin(id) => draft.unpin(id)?,
                Correction::Answers(records) => draft.answer(records)?,
                Correction::Entity { entity, name } => draft.rename_entity(entity.trim(), name.trim())?,
                Correction::Mention { id, role, name } => draft.name_mention(id, *role, name.trim())?,
                Correction::Undo => unreachable!("undoing is what divides the batches"),
            }
        }
        draft.remove_clusters_without_pins();
        draft.weigh_answers();
        let (corrections, notes) = draft.finish();
        self.run.revise(corrections, correction::describe(batch));
        self.conclude();
        Ok(notes)
    }

    fn undo(&mut self) -> Result<String> {
        let revision = self.run.history.pop().ok_or(CorrectionError::NothingToUndo)?;
        let note = format!("Undid {}", revision.what);
        let corrections = &mut self.run.corrections;
        let most_clusters = self.geometry.centres.rows() + super::added::MAX_ADDED;
        revision.revert(corrections);
        let k = super::added::count(corrections, self.geometry.centres.rows());
        if k > most_clusters || !corrections.fits(self.run.sentences.len(), k) {
            return Err(CorrectionError::DamagedHistory);
        }
        self.conclude();
        Ok(note)
    }
}

impl RunFile {
    /// Replaces the corrections, in a way that can be undone. `what` says what was done.
    pub(super) fn revise(&mut self, corrections: Corrections, what: String) {
        self.history.extend(Revision::between(&self.corrections, &corrections, what));
        self.corrections = corrections;
    }
}
