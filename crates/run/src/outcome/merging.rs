//! Merging clusters, and parting them again.

use std::collections::BTreeSet;

use super::{
    correction::{CorrectionError, Result},
    draft::{CorrectionDraft, same_name},
};
use crate::Absorbed;

impl CorrectionDraft<'_> {
    /// Merges the `given` clusters into the first of them.
    pub fn merge(&mut self, given: &[String]) -> Result<()> {
        let clusters = given.iter().map(|cluster| self.cluster(cluster)).collect::<Result<Vec<_>>>()?;
        let others: BTreeSet<usize> = clusters.iter().copied().filter(|&cluster| cluster != clusters[0]).collect();
        if others.is_empty() {
            return Err(CorrectionError::LoneMerge(given.join(",")));
        }
        let into = clusters[0];
        for from in others {
            let names = &self.corrections.names;
            if let (Some(name), Some(kept)) = (names.get(&from), names.get(&into)) {
                self.notes.push(format!("{name:?} is now part of {kept:?}"));
            }
            self.corrections.merge(from, into);
        }
        Ok(())
    }

    /// Undoes the merge of the `given` cluster, or all merges into it if it was not merged away itself.
    pub fn unmerge(&mut self, given: &str) -> Result<()> {
        if let Some(part) = self.merged_away(given.trim()) {
            self.release(part);
            return Ok(());
        }
        let owner = self.cluster(given)?;
        let parts = self.corrections.parts(owner);
        if parts.is_empty() {
            return Err(CorrectionError::NotMerged(given.into()));
        }
        // A part that came with another part leaves with that one.
        let direct: Vec<usize> =
            parts.iter().copied().filter(|&part| !parts.iter().any(|&other| self.came_with(part, other))).collect();
        for part in direct {
            self.release(part);
        }
        Ok(())
    }

    /// The cluster that was merged away with this number or this name.
    fn merged_away(&self, given: &str) -> Option<usize> {
        if let Ok(number) = given.parse::<usize>() {
            return self.corrections.merged.contains_key(&number).then_some(number);
        }
        let had_name = |absorbed: &Absorbed| absorbed.name.as_deref().is_some_and(|name| same_name(name, given));
        self.corrections.absorbed.iter().find(|(_, absorbed)| had_name(absorbed)).map(|(&cluster, _)| cluster)
    }

    /// Whether `part` had been merged into `cluster`, directly or not, when that one was merged away.
    fn came_with(&self, part: usize, cluster: usize) -> bool {
        let absorbed = &self.corrections.absorbed;
        let next = |part: &usize| absorbed.get(part).map(|absorbed| absorbed.into);
        // The limit only matters in a damaged file, whose merges may form a circle.
        std::iter::successors(next(&part), next).take(absorbed.len()).any(|into| into == cluster)
    }

    /// Makes a cluster that was merged away stand again.
    fn release(&mut self, cluster: usize) {
        let owner = self.corrections.owner(cluster);
        for part in self.corrections.parts(owner) {
            if self.came_with(part, cluster) {
                self.corrections.merged.insert(part, cluster);
            }
        }
        self.corrections.merged.remove(&cluster);
        self.notes.push(format!("Cluster {cluster} is no longer part of cluster {owner}"));
        let Some(absorbed) = self.corrections.absorbed.remove(&cluster) else { return };

        for instance in absorbed.pins {
            if self.corrections.pins.get(&instance) == Some(&owner) {
                self.corrections.pins.insert(instance, cluster);
            }
        }
        if let Some(name) = absorbed.name {
            if let Some(other) = self.named(&name) {
                if other != owner {
                    self.notes.push(format!("It was named {name:?}, which is now the name of cluster {other}"));
                    return;
                }
                // The owner had no name of its own, and took this one in the merge.
                self.corrections.names.remove(&owner);
                self.corrections.answered.remove(&owner);
            }
            self.corrections.names.insert(cluster, name);
        }
        if let Some(answered) = absorbed.answered {
            self.corrections.answered.insert(cluster, answered);
        }
    }
}
