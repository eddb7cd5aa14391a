//! What a finished run can say of its instances and clusters. None of it reads a gold label.

mod names;
mod profile;
mod structure;
mod titles;
mod wording;

use std::collections::BTreeMap;

pub(crate) use names::suggest_names;
pub use profile::{ClusterExample, EntityPair, NearestKnown, Profile};
use relscope_config::Settings;
use serde::{Deserialize, Serialize};
pub use structure::{Assessment, Structure};
pub use titles::relation_title;

use crate::{
    Corrections, Geometry, Sentence,
    naming::{Check, Naming},
};

/// Whether an instance's relation has been seen before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It looks like its nearest known relation.
    Known,
    /// It looks like none of them, so its cluster is the answer.
    New,
    /// Its likeness lies between the bounds for new and for known.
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

/// An instance's status, with the known relation that it is nearest to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// Whether it looks known or new.
    pub status: Status,
    /// The nearest known relation and the likeness to it, if there are enough known relations.
    pub nearest: Option<(String, f32)>,
}

/// What a finished run reports about its instances and its clusters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// The known relations that the marks refer to.
    pub known: Vec<String>,
    /// A mark for each novel instance.
    pub marks: Vec<Mark>,
    /// Whether `known` was given only for relations that are present in the pool. Version 0.1.0 also gave it to many
    /// look-alikes, so its marks are kept but name no cluster.
    #[serde(default)]
    pub presence_tested: bool,
    /// Each instance's cluster under other seeds. They are drawn before joint training, which
    /// tightens whatever clusters it is given and would make them all look stable.
    pub reclusterings: Vec<Vec<usize>>,
    /// Whether the pool falls into relations at all. Only CaPL judges that, and version 0.1.0 did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assessment: Option<Assessment>,
    /// A profile for each cluster, at the cluster's number. It is empty until [`Self::describe`] is called.
    pub clusters: Vec<Profile>,
    /// What an entailment model has found, if one has read the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checks: Option<Checks>,
    /// What the pair head for plain text has learnt from the answers that say "no relation".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pair_adaptation: Option<Vec<f32>>,
}

/// An entailment model's findings on a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checks {
    /// The patterns that it has chosen for each cluster.
    pub namings: BTreeMap<usize, Naming>,
    /// Its verdicts on the claims of single instances.
    pub verdicts: BTreeMap<usize, Check>,
}

/// What the clusters' profiles are computed from.
#[derive(Clone, Copy)]
pub struct ProfileInput<'a> {
    /// The novel instances.
    pub sentences: &'a [Sentence],
    /// The instances' points and the clusters' centres.
    pub geometry: &'a Geometry,
    /// The user's names, merges and pins.
    pub corrections: &'a Corrections,
    /// The run's settings.
    pub settings: &'a Settings,
}

impl Findings {
    /// Gives each cluster its profile.
    pub fn describe(&mut self, input: ProfileInput<'_>) {
        self.clusters = Profile::all(input, self);
    }

    /// The verdict on the pool, if the run has one.
    pub fn structure(&self) -> Option<Structure> {
        self.assessment.map(|assessment| assessment.structure)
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

fn tally(count: impl Fn(Status) -> usize) -> String {
    let present = Status::ALL.into_iter().map(|status| (count(status), status)).filter(|(count, _)| *count > 0);
    present.map(|(count, status)| format!("{count} {}", status.name().replace('_', " "))).collect::<Vec<_>>().join(", ")
}
