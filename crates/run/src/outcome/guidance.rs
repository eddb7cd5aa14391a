//! Which instances to ask the user about, and how the answers reach the instances around them.
//!
//! Both cut the pool into small groups. A question is a group's most typical member. A pin on a
//! typical member speaks for its group, if other pins bear it out.

use std::collections::HashSet;

use relscope_corpus::LabelKind;
use relscope_stats::{commonest, groups, kmeans};

use super::{
    Outcome,
    agreement::{SEVERAL, Votes},
};
use crate::{Corrections, Reach};

/// A member is typical if it is in this part of its group that is nearest to the centre.
const TYPICAL_PART: usize = 4;
/// A cluster that would keep less than this part of its instances has been taken over.
const LEAST_PART: usize = 4;

/// What further training starts from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PropagatedLabels {
    /// The centre of each member of the pool.
    pub centres: Vec<usize>,
    /// The user's corrections, and what follows from the pins: merges, and new clusters that may grow.
    pub corrections: Corrections,
    /// One note for each of those changes.
    pub notes: Vec<String>,
}

impl Outcome {
    /// Up to `count` instances whose labels would tell most, the most useful first. They lie
    /// in parts of the pool that no pin speaks for yet.
    pub fn questions(&self, count: usize) -> Vec<usize> {
        let groups = self.groups(self.run.corrections.pins.len().saturating_add(count));
        groups.iter().filter(|group| self.verdict(group).is_none()).map(|group| group[0]).take(count).collect()
    }

    /// Moves each group that pins speak for into their cluster.
    pub fn guidance(&self) -> PropagatedLabels {
        let mut corrections = self.run.corrections.clone();
        let homes = corrections.homes(&self.geometry);
        let votes = Votes::count(&corrections, &homes, &self.run.sentences);
        let mut notes = open_clusters(&mut corrections, &votes);

        let present = self.placement().clusters;
        let mut wanted = present.clone();
        let open_centres = self.k() - corrections.closed_centres().len();
        for group in self.groups(corrections.pins.len().max(2 * open_centres)) {
            let Some(cluster) = self.verdict(&group) else { continue };
            if corrections.has_only_pins(cluster) {
                continue;
            }
            for member in group {
                if !corrections.pins.contains_key(&member) && votes.between(homes[member], cluster) >= SEVERAL {
                    wanted[member] = cluster;
                }
            }
        }
        notes.extend(self.merge_emptied(&mut corrections, &votes, &present, &mut wanted));
        PropagatedLabels { centres: self.nearest_own_centres(&corrections, &wanted), corrections, notes }
    }

    /// k-means would put the centre of an emptied cluster anywhere. So such a cluster is merged into
    /// the one that its answers agree on, unless the user has named it or pinned to it. If they disagree,
    /// it stays for the instances that no answer speaks for. Returns a note on each merge.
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
    fn nearest_own_centres(&self, corrections: &Corrections, wanted: &[usize]) -> Vec<usize> {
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

    fn groups(&self, count: usize) -> Vec<Vec<usize>> {
        let pool = self.run.pool();
        let groups = groups::of(&self.geometry.points.select(&pool), count, &mut self.rng("groups"));
        groups.into_iter().map(|group| group.into_iter().map(|member| pool[member]).collect()).collect()
    }

    /// The cluster that most of a group's typical members are pinned to.
    fn verdict(&self, group: &[usize]) -> Option<usize> {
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
        let is_relation = corrections.names.get(&cluster).is_none_or(|name| LabelKind::of(name) == LabelKind::Relation);
        let count = votes.total_for(cluster);
        if is_relation && count >= SEVERAL {
            corrections.added.insert(cluster, Reach::Nearest);
            notes.push(format!("Cluster {cluster} has {count} pins, so it now takes the instances near them too"));
        }
    }
    notes
}
