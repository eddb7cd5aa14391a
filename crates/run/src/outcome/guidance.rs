//! Which instances to ask the user about, and how the answers reach the instances around them.
//!
//! Both cut the pool into small groups. A question is a group's most typical member, and a pin on
//! a typical member speaks for its group.

use relscope_stats::{commonest, groups, kmeans};

use super::Outcome;
use crate::{Corrections, Event, RunFile, Settings};

/// A member is typical if it is in this part of its group that is nearest to the centre.
const TYPICAL_PART: usize = 4;
/// A cluster that would keep less than this part of its instances has been taken over.
const LEAST_PART: usize = 4;

/// What further training starts from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guidance {
    /// The centre of each member of the pool.
    pub centres: Vec<usize>,
    /// The user's corrections, and the merges that follow from the pins.
    pub corrections: Corrections,
    /// One note for each of those merges.
    pub notes: Vec<String>,
}

/// A finished run, made ready for more epochs.
#[derive(Clone, Debug)]
pub struct Sequel {
    /// The run file to go on with. It has the guidance's corrections, and notes on them.
    pub run: RunFile,
    /// The run's settings, with the new number of epochs.
    pub settings: Settings,
    /// The centre of each member of the pool.
    pub centres: Vec<usize>,
    /// Those of the notes that tell the user something new.
    pub notes: Vec<String>,
}

impl Outcome {
    /// What to train on for `epochs` more on `device`, after the `first` that are done.
    pub fn sequel(&self, first: usize, epochs: usize, device: &str) -> Sequel {
        let (mut run, Guidance { centres, corrections, mut notes }) = (self.run.clone(), self.guidance());
        let pins = corrections.pins.len();
        if pins > 0 && run.scores().is_some() && !run.sentences.iter().any(|sentence| sentence.held_out) {
            notes.push("There is no test set, so the pinned instances count towards the scores".into());
        }
        let went_on =
            format!("After epoch {first}, training went on for {epochs} more with {pins} pins as labels, on {device}");
        run.events.extend([went_on].into_iter().chain(notes.clone()).map(Event::Note));
        run.corrections = corrections;
        let settings = Settings { epochs: first.saturating_add(epochs), ..run.header.settings.clone() };
        Sequel { run, settings, centres, notes }
    }

    /// Up to `count` instances whose labels would tell most, the most useful first. They lie
    /// in parts of the pool that no pin speaks for yet.
    pub fn questions(&self, count: usize) -> Vec<usize> {
        let groups = self.groups(self.run.corrections.pins.len().saturating_add(count));
        groups.iter().filter(|group| self.verdict(group).is_none()).map(|group| group[0]).take(count).collect()
    }

    /// Moves each group that a pin speaks for into that pin's cluster.
    pub fn guidance(&self) -> Guidance {
        let (mut corrections, mut notes) = (self.run.corrections.clone(), Vec::new());
        let present = self.placement().clusters;
        let mut wanted = present.clone();
        for group in self.groups(corrections.pins.len().max(2 * self.k())) {
            if let Some(cluster) = self.verdict(&group) {
                group
                    .iter()
                    .filter(|member| !corrections.pins.contains_key(member))
                    .for_each(|&member| wanted[member] = cluster);
            }
        }

        // k-means would put the centre of an emptied cluster anywhere. So such a cluster is merged
        // into the one that took it over, unless the user has named it or pinned to it.
        let pool = self.run.pool();
        for cluster in 0..self.k() {
            let members = Vec::from_iter(pool.iter().copied().filter(|&member| present[member] == cluster));
            let goes = commonest(members.iter().map(|&member| corrections.owner(wanted[member])));
            let stay = goes.iter().find(|(to, _)| *to == cluster).map_or(0, |(_, count)| *count);
            let taker = goes.iter().map(|(to, _)| *to).find(|&to| to != cluster);
            let Some(taker) = taker.filter(|_| stay * LEAST_PART < members.len()) else { continue };
            if corrections.pins.values().any(|&pinned| pinned == cluster) {
                continue;
            } else if corrections.names.contains_key(&cluster) {
                members.iter().for_each(|&member| wanted[member] = cluster);
            } else {
                corrections.merge(cluster, taker);
                notes.push(format!("Cluster {cluster} is merged into {taker}, where its pinned instances belong"));
            }
        }

        let centre = |&member: &usize| {
            let own = corrections.centres(corrections.owner(wanted[member]), self.k());
            own[kmeans::assign(&self.geometry.points.select(&[member]), self.geometry.centres.select(&own)).clusters[0]]
        };
        Guidance { centres: pool.iter().map(centre).collect(), corrections, notes }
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
