//! Takes in what an entailment model, or the pair head, has made of a finished run. The crate `relscope-prose` runs those.

use std::collections::BTreeMap;

use relscope_corpus::Statement;

use super::Outcome;
use crate::{
    Checks, Status,
    naming::{Check, Naming},
};

impl Outcome {
    /// The members of each cluster that a pattern is to be found for. The clusters of named relations have none.
    pub fn unsettled_members(&self) -> Vec<Vec<usize>> {
        self.run.corrections.unsettled_members(&self.placement(), self.k())
    }

    /// Gives the clusters these `namings`. From now on a triple needs the support of its sentence.
    pub fn set_namings(&mut self, namings: BTreeMap<usize, Naming>) {
        self.checks_mut().namings = namings;
        self.conclude();
    }

    /// Keeps the `verdicts` on some instances' claims, so that no export has to repeat them.
    pub fn keep_verdicts(&mut self, verdicts: impl IntoIterator<Item = (usize, Check)>) {
        self.checks_mut().verdicts.extend(verdicts);
    }

    /// Replaces the statement of a pair from plain text, once that has been checked.
    pub fn restate(&mut self, instance: usize, statement: Statement) {
        if let Some(found) = &mut self.run.sentences[instance].found {
            found.statement = statement;
        }
    }

    /// Keeps what the pair head has learnt from the user's answers, and marks the instances that it now finds `unrelated`.
    pub fn set_unrelated(&mut self, adaptation: Vec<f32>, unrelated: &[usize]) {
        if let Some(findings) = &mut self.run.findings {
            findings.pair_adaptation = Some(adaptation);
            for &instance in unrelated {
                findings.marks[instance].status = Status::NoRelation;
            }
        }
        self.conclude();
    }

    fn checks_mut(&mut self) -> &mut Checks {
        self.run.findings.as_mut().expect("an outcome is made with findings").checks.get_or_insert_default()
    }
}
