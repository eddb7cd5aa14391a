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
//! [`training`] makes the model's weights. Nothing here touches a file.

mod checking;
mod kind;
mod lexicon;
mod linking;
mod mention;
mod model;
mod network;
mod pairs;
mod pattern;
mod reader;
mod resolved;
mod sentence;
mod tags;
pub mod training;
mod wanted;

pub use checking::check_names;
pub use kind::Kind;
pub use model::ProseModel;
pub use pattern::Pattern;
pub use reader::{ProseCounts, ProseReader};
