//! The clusters that discovery did not find: their numbers, their centres and their removal. They come from pins to a
//! new name, and from the named relations of plain text.

use std::collections::{BTreeMap, HashSet};

use relscope_stats::{Matrix, commonest};

use super::{Outcome, draft::CorrectionDraft};
use crate::{Corrections, Event, Reach, RunFile};

/// Pins may create at most this many clusters, since every record gets a probability for each.
pub(super) const MAX_ADDED: usize = 1000;

/// The number of clusters, given how many `centres` exist so far.
pub(super) fn count(corrections: &Corrections, centres: usize) -> usize {
    corrections.added.keys().next_back().map_or(centres, |&last| centres.max(last.saturating_add(1)))
}

impl CorrectionDraft<'_> {
    /// Creates a cluster that will hold only its pins, and returns its number.
    pub fn add_cluster(&mut self, name: &str) -> usize {
        let cluster = self.k();
        self.corrections.added.insert(cluster, Reach::Pins);
        self.corrections.names.insert(cluster, name.into());
        cluster
    }

    /// Removes each cluster that pins created and that has no pins left, unless a cluster that the run found was merged
    /// into it.
    pub fn remove_clusters_without_pins(&mut self) {
        let pinned: HashSet<usize> = self.corrections.pins.values().copied().collect();
        for cluster in self.corrections.added.keys().copied().collect::<Vec<_>>() {
            if pinned.contains(&cluster) || !self.corrections.stands(cluster) {
                continue;
            }
            let parts = self.corrections.parts(cluster);
            let is_from_pins = |part| self.corrections.added.get(part).is_some_and(|reach| *reach != Reach::Settled);
            if is_from_pins(&cluster) && parts.iter().all(is_from_pins) {
                for part in parts {
                    self.corrections.remove(part);
                }
                self.corrections.remove(cluster);
                if cluster < self.outcome.k() {
                    self.notes.push(format!("Cluster {cluster} is taken away, since its last pin is gone"));
                }
            }
        }
    }

    /// Gives consecutive numbers to the new clusters that have not been removed again, and adds a note on each.
    pub fn number_new_clusters(&mut self) {
        let first = self.outcome.k();
        let mut numbers = BTreeMap::new();
        for (cluster, reach) in self.corrections.added.split_off(&first) {
            if reach != Reach::Removed {
                numbers.insert(cluster, first + numbers.len());
            }
        }
        renumber(&mut self.corrections, &numbers);
        for cluster in numbers.into_values() {
            self.corrections.added.insert(cluster, Reach::Pins);
            if let Some(name) = self.corrections.names.get(&cluster) {
                self.notes.push(format!("{name:?} is a new cluster, number {cluster}, which holds only its pins"));
            }
        }
    }
}

/// Replaces each cluster that is a key of `numbers` by its value, everywhere but in `added`.
fn renumber(corrections: &mut Corrections, numbers: &BTreeMap<usize, usize>) {
    fn renumber_keys<T>(map: &mut BTreeMap<usize, T>, number: impl Fn(usize) -> usize) {
        *map = std::mem::take(map).into_iter().map(|(cluster, value)| (number(cluster), value)).collect();
    }
    let number = |cluster: usize| numbers.get(&cluster).copied().unwrap_or(cluster);
    renumber_keys(&mut corrections.names, number);
    renumber_keys(&mut corrections.answered, number);
    renumber_keys(&mut corrections.merged, number);
    renumber_keys(&mut corrections.absorbed, number);
    let targets = corrections.absorbed.values_mut().map(|absorbed| &mut absorbed.into);
    for cluster in targets.chain(corrections.merged.values_mut()).chain(corrections.pins.values_mut()) {
        *cluster = number(*cluster);
    }
}

impl Outcome {
    /// Gives each named relation of plain text a cluster, the commonest first, and settles its pairs there.
    pub(super) fn settle_named_pairs(&mut self) {
        let mut pairs = Vec::new();
        for (instance, sentence) in self.run.sentences.iter().enumerate() {
            if let Some(found) = sentence.found.as_ref().filter(|found| found.statement.is_supported()) {
                pairs.extend(found.statement.relation.as_ref().map(|relation| (instance, relation)));
            }
        }
        let corrections = &mut self.run.corrections;
        for (relation, _) in commonest(pairs.iter().map(|&(_, relation)| relation)) {
            let cluster = count(corrections, self.geometry.centres.rows());
            corrections.added.insert(cluster, Reach::Settled);
            let own = pairs.iter().filter(|(_, own)| *own == relation);
            corrections.settled.extend(own.map(|&(instance, _)| (instance, cluster)));
        }
    }

    /// Marks the clusters that pins created in a run file of the first release, which did not record them. They have a
    /// name and pins, and their numbers are higher than any in the run's reclusterings.
    pub(super) fn recognise_added_clusters(&mut self) {
        let Some(&last_found) = self.findings().reclusterings.iter().flatten().max() else { return };
        let corrections = &mut self.run.corrections;
        for &cluster in corrections.pins.values() {
            if cluster > last_found && corrections.names.contains_key(&cluster) {
                corrections.added.entry(cluster).or_insert(Reach::Nearest);
            }
        }
    }

    /// Gives each cluster a centre, and drops the last centres if their clusters are gone. The centre
    /// of a cluster that is new or closed is the mean of its pinned and settled instances.
    pub(super) fn fit_centres(&mut self) {
        let mentioned = self.run.clusters_in_earlier_events();
        let corrections = &mut self.run.corrections;
        let centres = &self.geometry.centres;
        let mut k = count(corrections, centres.rows()).max(mentioned);
        for cluster in centres.rows()..k {
            corrections.added.entry(cluster).or_insert(Reach::Removed);
        }
        while k > mentioned && corrections.is_removed(k - 1) {
            k -= 1;
            corrections.added.remove(&k);
        }

        let kept = centres.rows().min(k);
        let mut fitted =
            centres.select(&(0..kept).collect::<Vec<_>>()).vstack(&Matrix::zeros(k - kept, centres.columns()));
        let mut pinned = BTreeMap::<usize, Vec<usize>>::new();
        for (&instance, &cluster) in corrections.pins.iter().chain(&corrections.settled) {
            if cluster >= kept || corrections.is_closed(cluster) {
                pinned.entry(cluster).or_default().push(instance);
            }
        }
        for (cluster, instances) in pinned {
            fitted.row_mut(cluster).copy_from_slice(self.geometry.points.select(&instances).mean().values());
        }
        self.geometry.centres = fitted;
    }
}

impl RunFile {
    /// How many clusters the events refer to, apart from the last labelling. Corrections do not rewrite those events,
    /// so these clusters must keep their centres.
    fn clusters_in_earlier_events(&self) -> usize {
        let labelled = self.labellings().rev().skip(1).flat_map(|labelling| &labelling.clusters);
        let mut k = labelled.max().map_or(0, |last| last + 1);
        for event in &self.events {
            if let Event::Traced(trace) = event
                && trace.moment >= crate::Moment::Clustered
            {
                k = k.max(trace.nearness.distances.columns());
            }
        }
        k
    }

    /// Records that the centre of a `removed` cluster means nothing any more, since training moves it anywhere. If an
    /// undo brings the cluster back, it takes only its pins.
    pub(super) fn forget_centre(&mut self, removed: usize) {
        for revision in &mut self.history {
            revision.close(removed);
        }
        if self.corrections.added.get(&removed) == Some(&Reach::Nearest) {
            self.corrections.added.insert(removed, Reach::Pins);
        }
    }
}
