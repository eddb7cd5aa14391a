//! What a finished run can say of its instances and clusters. None of it reads a gold label.

mod profile;
mod titles;
mod wording;

use std::collections::HashSet;

pub use profile::{ClusterExample, EntityPair, NearestKnown, Profile};
use serde::{Deserialize, Serialize};
pub use titles::relation_title;

use relscope_config::Settings;

use crate::{Corrections, Geometry, Sentence};

/// Whether an instance's relation has been seen before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It looks like its nearest known relation.
    Known,
    /// It looks like none of them, so its cluster is the answer.
    New,
    /// It lies between the two.
    Unsure,
    /// It looks like the known instances that hold no relation.
    NoRelation,
}

impl Status {
    /// Every status.
    pub const ALL: [Self; 4] = [Self::New, Self::Unsure, Self::Known, Self::NoRelation];

    /// Its name in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Known => "known",
            Self::New => "new",
            Self::Unsure => "unsure",
            Self::NoRelation => "no_relation",
        }
    }
}

/// How an instance stands to the known relations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// The verdict.
    pub status: Status,
    /// The nearest known relation and the likeness to it, if there are enough known relations.
    pub nearest: Option<(String, f32)>,
}

/// A run's account of its result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// The known relations that the marks refer to.
    pub known: Vec<String>,
    /// One for each novel instance.
    pub marks: Vec<Mark>,
    /// Whether `known` was given only for relations that are present in the pool. Version 0.1.0 also gave it to many
    /// look-alikes, so its marks are kept but name no cluster.
    #[serde(default)]
    pub presence_tested: bool,
    /// Each instance's cluster under other seeds. They are drawn before joint training, which
    /// tightens whatever clusters it is given and would make them all look stable.
    pub reclusterings: Vec<Vec<usize>>,
    /// One for each cluster, at its number, once they have been [described](Self::describe).
    pub clusters: Vec<Profile>,
}

/// What profiles are drawn from.
#[derive(Clone, Copy)]
pub struct ProfileInput<'a> {
    /// The novel instances.
    pub sentences: &'a [Sentence],
    /// Where they lie.
    pub geometry: &'a Geometry,
    /// What the user has said.
    pub corrections: &'a Corrections,
    /// The run's settings.
    pub settings: &'a Settings,
}

impl Findings {
    /// Gives each cluster its profile.
    pub fn describe(&mut self, evidence: ProfileInput<'_>) {
        self.clusters = Profile::all(evidence, self);
    }

    /// The clusters that have been neither merged away nor taken away.
    pub fn standing(&self) -> impl Iterator<Item = &Profile> {
        self.clusters.iter().filter(|profile| profile.merged_into.is_none() && !profile.removed)
    }

    /// How many instances have each status, as a phrase: "70 new, 20 unsure, 10 known".
    pub fn tally(&self) -> String {
        tally(|status| self.marks.iter().filter(|mark| mark.status == status).count())
    }
}

/// A name for each list of `members`, as their profiles would suggest.
pub(crate) fn suggest_names(sentences: &[Sentence], members: &[Vec<usize>]) -> Vec<String> {
    let (mut taken, all) = (HashSet::new(), wording::distinctive(sentences, members));
    all.iter().enumerate().map(|(cluster, wording)| suggest_name(cluster, wording, &mut taken)).collect()
}

/// The first phrase of a cluster's `wording` that no other cluster has taken. Phrases and `taken` are in lower case.
fn suggest_name(cluster: usize, wording: &[String], taken: &mut HashSet<String>) -> String {
    wording.iter().find(|&phrase| taken.insert(phrase.clone())).cloned().unwrap_or_else(|| format!("cluster {cluster}"))
}

fn tally(count: impl Fn(Status) -> usize) -> String {
    let present = Status::ALL.into_iter().map(|status| (count(status), status)).filter(|(count, _)| *count > 0);
    present.map(|(count, status)| format!("{count} {}", status.name().replace('_', " "))).collect::<Vec<_>>().join(", ")
}
