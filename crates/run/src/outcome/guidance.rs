//! Active learning: which instances to ask the user about, and how the answers spread to the instances around them.
//!
//! Both cut the pool into small groups. A question is a group's most typical member. A pin on a typical member labels
//! its whole group, if other pins agree with it. Answers from all over the pool [reach further](super::survey).

use std::collections::HashSet;

use relscope_stats::{commonest, groups, kmeans};

use super::{
    Outcome,
    agreement::{MIN_AGREEING, Votes},
    survey::is_relation,
};
use crate::{Corrections, Reach};

/// The typical members of a group are the 1 / `TYPICAL_PART` of it that is nearest to its centre.
const TYPICAL_PART: usize = 4;
/// A cluster counts as emptied if it would keep less than 1 / `LEAST_PART` of its instances.
const LEAST_PART: usize = 4;

/// The cluster assignment that further training starts from, once the pins have spread to their groups.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PropagatedLabels {
    /// For each member of the pool, the index of its centre.
    pub centres: Vec<usize>,
    /// The user's corrections, and what follows from the pins: merges, and new clusters that may grow.
    pub corrections: Corrections,
    /// One note for each of those changes.
    pub notes: Vec<String>,
    /// Whether the pins are a survey of the pool, around which all of it is regrouped.
    pub is_survey: bool,
}

impl Outcome {
    /// Up to `count` instances that are most worth labelling, the most useful first. Each is the most typical member of
    /// a group that has no pin on a typical member yet.
    pub fn questions(&self, count: usize) -> Vec<usize> {
        if self.run.sentences.is_empty() {
            return Vec::new();
        }
        let groups = self.groups(self.run.corrections.pins.len().saturating_add(count));
        groups.iter().filter(|group| self.majority_label(group).is_none()).map(|group| group[0]).take(count).collect()
    }

    /// Spreads the pins: each group whose typical members are pinned moves into their cluster. If the pins are a
    /// survey of the pool, it is regrouped around them instead.
    pub fn guidance(&self) -> PropagatedLabels {
        let mut corrections = self.run.corrections.clone();
        let homes = corrections.homes(&self.geometry);
        let votes = Votes::count(&corrections, &homes, &self.run.sentences);
        if self.is_surveyed(&votes) {
            return self.regroup(&homes, &votes);
        }
        let mut notes = open_clusters(&mut corrections, &votes);

        let present = self.placement().clusters;
        let mut wanted = present.clone();
        let open_centres = self.k() - corrections.closed_centres().len();
        for group in self.groups(corrections.pins.len().max(2 * open_centres)) {
            let Some(cluster) = self.majority_label(&group) else { continue };
            if corrections.has_only_pins(cluster) {
                continue;
            }
            for member in group {
                if !corrections.pins.contains_key(&member) && votes.between(homes[member], cluster) >= MIN_AGREEING {
                    wanted[member] = cluster;
                }
            }
        }
        notes.extend(self.merge_emptied(&mut corrections, &votes, &present, &mut wanted));
        PropagatedLabels {
            centres: self.nearest_own_centres(&corrections, &wanted),
            corrections,
            notes,
            is_survey: false,
        }
    }

    /// Deals with the clusters that spreading the pins would empty, since k-means would put their centres anywhere.
    /// Returns a note on each merge.
    ///
    /// Such a cluster is merged into the one that its answers agree on, unless the user has named it or pinned to it.
    /// If the answers disagree, it stays for the instances that they do not reach.
    fn merge_emptied(
        &self,
        corrections: &mut Corrections,
        votes: &Votes,
        present: &[usize],
        wanted: &mut [usize],
    ) -> Vec<String> {
        let mut members = vec![Vec::new(); self.k()];
        for member in self.run.pool() {
            members[present[member]].push(member);
        }
        let pinned: HashSet<usize> = corrections.pins.values().copied().collect();
        let mut notes = Vec::new();
        for (cluster, members) in members.iter().enumerate() {
            let staying = members.iter().filter(|&&member| corrections.owner(wanted[member]) == cluster).count();
            if staying * LEAST_PART >= members.len() || pinned.contains(&cluster) {
                continue;
            }
            if corrections.names.contains_key(&cluster) {
                for &member in members {
                    wanted[member] = cluster;
                }
            } else if let Some(taker) = votes.agreed(cluster)
                && !corrections.has_only_pins(taker)
            {
                corrections.merge(cluster, taker);
                notes.push(format!("Cluster {cluster} is merged into {taker}, where its pinned instances belong"));
            }
        }
        notes
    }

    /// For each member of the pool, the nearest of the centres that it may have in its `wanted` cluster.
    pub(super) fn nearest_own_centres(&self, corrections: &Corrections, wanted: &[usize]) -> Vec<usize> {
        let own: Vec<Vec<usize>> = (0..self.k()).map(|cluster| corrections.centres(cluster, self.k())).collect();
        let mut centres = Vec::new();
        for member in self.run.pool() {
            let is_pinned = corrections.pins.contains_key(&member);
            let mut allowed = own[corrections.owner(wanted[member])].clone();
            if !is_pinned && allowed.iter().any(|&centre| !corrections.is_closed(centre)) {
                allowed.retain(|&centre| !corrections.is_closed(centre));
            }
            centres.push(kmeans::nearest_of(self.geometry.points.row(member), &self.geometry.centres, &allowed));
        }
        centres
    }

    /// Cuts the pool into about `count` groups of instances, each with its most typical members first.
    pub(super) fn groups(&self, count: usize) -> Vec<Vec<usize>> {
        let pool = self.run.pool();
        let groups = groups::of(&self.geometry.points.select(&pool), count, &mut self.rng("groups"));
        groups.into_iter().map(|group| group.into_iter().map(|member| pool[member]).collect()).collect()
    }

    /// The cluster that most of a group's typical members are pinned to.
    pub(super) fn majority_label(&self, group: &[usize]) -> Option<usize> {
        let typical = &group[..group.len().div_ceil(TYPICAL_PART)];
        commonest(typical.iter().filter_map(|member| self.run.corrections.pins.get(member)))
            .first()
            .map(|(cluster, _)| **cluster)
    }
}

/// Lets each cluster that holds only its pins take other instances too, if it has several pins and
/// stands for a relation. Returns a note on each.
fn open_clusters(corrections: &mut Corrections, votes: &Votes) -> Vec<String> {
    let mut notes = Vec::new();
    for cluster in corrections.closed_centres() {
        let count = votes.total_for(cluster);
        if corrections.added[&cluster] == Reach::Pins && is_relation(corrections, cluster) && count >= MIN_AGREEING {
            corrections.added.insert(cluster, Reach::Nearest);
            notes.push(format!("Cluster {cluster} has {count} pins, so it now takes the instances near them too"));
        }
    }
    notes
}
