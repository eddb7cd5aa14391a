//! How two corpora overlap and disagree, after Bassignana and Plank (2022).
//!
//! A [`Mapping`](relscope_corpus::Mapping) brings their labels together. An [`Audit`] then finds the texts that both
//! have, however each was tokenised, and compares the entities and relations that each marks in them. Nothing here
//! touches a file system.

mod agreement;
mod alignment;
mod audit;
mod marked;
mod page;
mod text;

pub use agreement::{Agreement, conflicts};
pub use audit::{Audit, AuditedCorpus, Disagreement, DisputedSentence, Leaks};
pub use marked::{MarkedRelation, MarkedSentence};
pub use page::AuditTable;
pub use text::vocabulary;
