//! From plain text to pairs of entities, with the relation that each holds.
//!
//! A [`ProseReader`] takes each document through four stages:
//!
//! 1. The [`ProseModel`]'s tagger finds the mentions of each sentence.
//! 2. Short names and pronouns are linked to the entities that they stand for.
//! 3. The model's pair head gives each ordered pair one of the lexicon's relations, another relation, or none.
//! 4. An entailment model checks that the sentence supports each named relation, and looks for the user's own
//!    [`Pattern`]s.
//!
//! After discovery, [`name_clusters`] and [`check_rows`] use the same entailment model on the clusters, and
//! [`PairFeatures`] let the pair head learn from a user's answers.
//!
//! [`training`] makes the model's weights. Nothing here touches a file.

mod adapting;
mod checking;
mod claims;
mod kind;
mod lexicon;
mod linking;
mod mention;
mod model;
mod naming;
mod network;
mod pairs;
mod pattern;
mod reader;
mod resolved;
mod sentence;
mod tags;
pub mod training;
mod wanted;

pub use adapting::{Adaptation, PairFeatures};
pub use claims::{check_rows, check_run};
pub use kind::Kind;
pub use model::ProseModel;
pub use naming::name_clusters;
pub use pattern::Pattern;
pub use reader::{ProseCounts, ProseReader};
