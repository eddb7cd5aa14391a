//! Decides when the answers about some instances give a name to their whole cluster.
//!
//! A pin is a vote in its instance's *home*, which is the cluster that the instance would be in without the pin. All
//! pins count, whenever they were made, so answers add up over many sittings.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use relscope_corpus::LabelKind;

use super::draft::CorrectionDraft;
use crate::{Corrections, Sentence, history::changed_keys};

/// The least number of agreeing answers that may affect instances which are not pinned themselves.
pub(super) const MIN_AGREEING: usize = 3;

/// Whether `agreeing` is at least three quarters of `all`.
pub(super) fn is_clear_majority(agreeing: usize, all: usize) -> bool {
    4 * agreeing >= 3 * all
}

/// How many instances of each home are pinned to each cluster. Equal records count once, and only the pool votes.
pub(super) struct Votes(BTreeMap<usize, BTreeMap<usize, usize>>);

impl Votes {
    pub fn count(corrections: &Corrections, homes: &[usize], sentences: &[Sentence]) -> Self {
        let mut votes = BTreeMap::<usize, BTreeMap<usize, usize>>::new();
        let mut seen = HashSet::new();
        for (&instance, &cluster) in &corrections.pins {
            if !sentences[instance].held_out && seen.insert(sentences[instance].content()) {
                *votes.entry(homes[instance]).or_default().entry(cluster).or_default() += 1;
            }
        }
        Self(votes)
    }

    /// The votes in `home` for `cluster`.
    pub fn between(&self, home: usize, cluster: usize) -> usize {
        self.0.get(&home).and_then(|votes| votes.get(&cluster)).copied().unwrap_or(0)
    }

    /// The votes in all homes for `cluster`.
    pub fn total_for(&self, cluster: usize) -> usize {
        self.0.values().filter_map(|votes| votes.get(&cluster)).sum()
    }

    /// The number of all votes.
    pub fn total(&self) -> usize {
        self.0.keys().map(|&home| self.total_in(home)).sum()
    }

    /// Each home with each cluster that it has votes for. Those with the most votes come first.
    pub fn ranked(&self) -> Vec<(usize, usize)> {
        let mut pairs = Vec::new();
        for (&home, votes) in &self.0 {
            pairs.extend(votes.keys().map(|&cluster| (home, cluster)));
        }
        pairs.sort_by_key(|&(home, cluster)| std::cmp::Reverse(self.between(home, cluster)));
        pairs
    }

    fn total_in(&self, home: usize) -> usize {
        self.0.get(&home).map_or(0, |votes| votes.values().sum())
    }

    /// The cluster that the answers in `home` agree on, if they do.
    pub fn agreed(&self, home: usize) -> Option<usize> {
        let (&cluster, &count) = self.0.get(&home)?.iter().max_by_key(|(_, count)| **count)?;
        (count >= MIN_AGREEING && is_clear_majority(count, self.total_in(home))).then_some(cluster)
    }
}

impl CorrectionDraft<'_> {
    /// Updates the names of the homes whose pins have changed. A home loses a name that came from answers if those no
    /// longer agree. A home without a name gets the one that its answers agree on.
    pub fn weigh_answers(&mut self) {
        let run = &self.outcome.run;
        let homes = self.corrections.homes(&self.outcome.geometry);
        let changed = changed_keys(&run.corrections.pins, &self.corrections.pins);
        // A merge moves pins too, but it is no answer.
        let is_answer = |instance: &usize| {
            let before = run.corrections.pins.get(instance).map(|&cluster| self.corrections.owner(cluster));
            before != self.corrections.pins.get(instance).copied()
        };
        let touched: BTreeSet<usize> = changed.into_iter().filter(is_answer).map(|instance| homes[instance]).collect();

        let votes = Votes::count(&self.corrections, &homes, &run.sentences);
        for &home in &touched {
            self.withdraw_unless_agreed(home, &votes);
        }
        let votes = Votes::count(&self.corrections, &homes, &run.sentences);
        // Where two homes agree on one name, the one with more answers gets it.
        let mut touched: Vec<usize> = touched.into_iter().collect();
        touched.sort_by_key(|&home| std::cmp::Reverse(votes.total_in(home)));
        for home in touched {
            self.name_if_agreed(home, &votes);
        }

        let pinned: HashSet<usize> = self.corrections.pins.values().copied().collect();
        let names = &self.corrections.names;
        self.corrections.answered.retain(|cluster, _| pinned.contains(cluster) || names.contains_key(cluster));
    }

    /// Takes away the name that answers gave `home`, if they no longer agree on it.
    fn withdraw_unless_agreed(&mut self, home: usize, votes: &Votes) {
        let Some(name) = self.corrections.names.get(&home) else { return };
        if !self.corrections.answered.contains_key(&home) || votes.agreed(home) == Some(home) {
            return;
        }
        self.notes.push(format!(
            "Cluster {home} is no longer named {name:?}, since only {} of its {} answers say so",
            votes.between(home, home),
            votes.total_in(home)
        ));
        self.set_answers_apart(home);
    }

    /// Gives `home` the name that its answers agree on, if it has no name yet.
    fn name_if_agreed(&mut self, home: usize, votes: &Votes) {
        let Some(cluster) = votes.agreed(home) else { return };
        let name = if cluster == home {
            self.corrections.answered.get(&home)
        } else if self.corrections.has_only_pins(cluster) {
            self.corrections.names.get(&cluster)
        } else {
            None
        };
        let Some(name) = name.cloned() else { return };
        // That some instances hold no relation says nothing of the rest of their cluster. A user who
        // pins by number is moving instances, and has not said what they are called.
        let is_answer =
            LabelKind::of(&name) == LabelKind::Relation && self.names_answered.contains(&name.to_lowercase());
        let is_taken = self.named(&name).is_some_and(|other| other != cluster);
        if !is_answer || is_taken || self.corrections.names.contains_key(&home) {
            return;
        }
        if cluster != home {
            self.set_answers_apart(home);
            self.corrections.move_pins(cluster, home);
            self.corrections.remove(cluster);
        }
        self.notes.push(format!(
            "Cluster {home} is now named {name:?}, since {} of its {} answers say so",
            votes.between(home, cluster),
            votes.total_in(home)
        ));
        self.corrections.names.insert(home, name.clone());
        self.corrections.answered.insert(home, name);
    }

    /// Takes off a cluster the name that answers gave it. The pinned instances keep that name, in a cluster of their
    /// own.
    pub fn set_answers_apart(&mut self, cluster: usize) {
        let Some(name) = self.corrections.answered.remove(&cluster) else { return };
        self.corrections.names.remove(&cluster);
        if !self.corrections.pinned_to(cluster).is_empty() {
            let own = self.named(&name).unwrap_or_else(|| self.add_cluster(&name));
            self.corrections.move_pins(cluster, own);
        }
    }
}
