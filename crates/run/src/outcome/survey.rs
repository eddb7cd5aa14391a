//! Regroups the whole pool around the user's answers, once those cover most of it.
//!
//! A few pins only correct the clusters that the run found. But answers to `ask` are about typical instances from all
//! over the pool, so they also say which relations there are and where each lies. Further training then starts with one
//! cluster for each relation that was answered.

use std::collections::{BTreeMap, HashSet};

use relscope_corpus::LabelKind;
use relscope_stats::{Matrix, kmeans};

use super::{Outcome, PropagatedLabels, agreement::Votes};
use crate::{Corrections, Reach};

/// Fewer answers than this would leave too many relations out.
const MIN_ANSWERS: usize = 16;
/// For the same reason there must be this many answers for each cluster.
const MIN_ANSWERS_PER_CLUSTER: f32 = 1.5;

impl Outcome {
    /// Whether the answers are a survey of the pool: there are enough, and the groups that they cover hold at least
    /// half of it. Pins on the run's mistakes are seldom on typical instances, so they cover little.
    pub(super) fn is_surveyed(&self, votes: &Votes) -> bool {
        let corrections = &self.run.corrections;
        let found = (0..self.k()).filter(|&cluster| corrections.stands(cluster) && !corrections.is_closed(cluster));
        let answers = votes.total();
        if answers < MIN_ANSWERS || (answers as f32) < MIN_ANSWERS_PER_CLUSTER * found.count() as f32 {
            return false;
        }
        let groups = self.groups(answers);
        let covered: usize = groups.iter().filter(|group| self.majority_label(group).is_some()).map(Vec::len).sum();
        2 * covered >= self.run.pool().len()
    }

    /// Sends the members of each answered cluster to the relation whose pins they lie nearest to. `homes` has each
    /// instance's cluster without the pins.
    pub(super) fn regroup(&self, homes: &[usize], votes: &Votes) -> PropagatedLabels {
        let mut corrections = self.run.corrections.clone();
        let regrouped = answered_homes(&corrections, votes);
        let mut notes = vec!["The answers cover most of the pool, so it is regrouped around them".to_owned()];
        notes.extend(match_homes(&mut corrections, &regrouped, votes));

        let (clusters, middles) = self.middles_of_pins(&corrections);
        let mut wanted = homes.to_vec();
        if !clusters.is_empty() {
            let nearest = kmeans::assign(&self.geometry.points, middles).clusters;
            for member in self.run.pool().into_iter().filter(|&member| regrouped.contains(&homes[member])) {
                wanted[member] = clusters[nearest[member]];
            }
        }
        for (&instance, &cluster) in &corrections.pins {
            wanted[instance] = cluster;
        }
        PropagatedLabels {
            centres: self.nearest_own_centres(&corrections, &wanted),
            corrections,
            notes,
            is_survey: true,
        }
    }

    /// The clusters that stand for an answered relation, and the mean of the pins of each.
    fn middles_of_pins(&self, corrections: &Corrections) -> (Vec<usize>, Matrix) {
        let mut pinned = BTreeMap::<usize, Vec<usize>>::new();
        for (&instance, &cluster) in &corrections.pins {
            if is_relation(corrections, cluster) {
                pinned.entry(cluster).or_default().push(instance);
            }
        }
        let points = &self.geometry.points;
        let means = pinned.values().flat_map(|instances| points.select(instances).mean().into_values()).collect();
        (pinned.keys().copied().collect(), Matrix::new(pinned.len(), points.columns(), means))
    }
}

/// Whether a cluster stands for a relation, and not for the lack of one.
pub(super) fn is_relation(corrections: &Corrections, cluster: usize) -> bool {
    corrections.names.get(&cluster).is_none_or(|name| LabelKind::of(name) == LabelKind::Relation)
}

/// The homes whose members are regrouped, which are those whose commonest answer is a relation. A cluster without
/// answers may hold a relation that no question touched, so it stays. So does one that the user has named but not pinned
/// anything to.
fn answered_homes(corrections: &Corrections, votes: &Votes) -> HashSet<usize> {
    let mut commonest_answers = BTreeMap::new();
    for (home, cluster) in votes.ranked() {
        commonest_answers.entry(home).or_insert(cluster);
    }
    commonest_answers.retain(|&home, &mut answer| {
        let is_kept_by_its_name = corrections.names.contains_key(&home) && votes.total_for(home) == 0;
        is_relation(corrections, answer) && !is_kept_by_its_name
    });
    commonest_answers.into_keys().collect()
}

/// Leaves one cluster for each answered relation, and returns a note on each change.
///
/// A relation that has only pins so far takes over the home that has most of them, so that the home keeps its number. If
/// every such home is taken, the relation gets a centre of its own. A home that is left over is merged.
fn match_homes(corrections: &mut Corrections, regrouped: &HashSet<usize>, votes: &Votes) -> Vec<String> {
    let mut free: HashSet<usize> = regrouped.iter().copied().filter(|&home| votes.total_for(home) == 0).collect();
    let mut answers = votes.ranked();
    answers.retain(|&(_, cluster)| is_relation(corrections, cluster));
    let mut notes = Vec::new();

    let mut successors = BTreeMap::new();
    for &(home, cluster) in &answers {
        if corrections.has_only_pins(cluster) && free.remove(&home) {
            corrections.hand_over(cluster, home);
            successors.insert(cluster, home);
            notes.extend(corrections.answered.get(&home).map(|name| format!("Cluster {home} now stands for {name:?}")));
        }
    }
    for &(home, cluster) in &answers {
        let cluster = successors.get(&cluster).copied().unwrap_or(cluster);
        if corrections.has_only_pins(cluster) {
            corrections.open_as_suggestion(cluster);
            notes.push(format!("Cluster {cluster} now takes the instances near its pins too"));
        }
        if free.remove(&home) {
            corrections.merge(home, cluster);
            notes.push(format!("Cluster {home} is merged into {cluster}, where its pinned instances belong"));
        }
    }
    notes
}

impl Corrections {
    /// Gives `home` the pins of a `cluster` that has nothing else, and removes that. Its name is only a suggestion for
    /// the home, since few of the home's instances were answered.
    pub(super) fn hand_over(&mut self, cluster: usize, home: usize) {
        if let Some(name) = self.names.get(&cluster).cloned() {
            self.answered.insert(home, name);
        }
        self.move_pins(cluster, home);
        self.remove(cluster);
    }

    /// Lets a `cluster` that has only pins take other instances too. For the same reason its name becomes a suggestion.
    pub(super) fn open_as_suggestion(&mut self, cluster: usize) {
        self.added.insert(cluster, Reach::Nearest);
        if let Some(name) = self.names.remove(&cluster) {
            self.answered.insert(cluster, name);
        }
    }
}
