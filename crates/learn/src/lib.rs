//! CaPL, cluster-aware pseudo-labelling for open relation extraction, and the methods that it is compared with.
//!
//! - [`capl`] is the paper: its equations, its loop and its pseudo-labelling. Start there to learn the method.
//! - [`pipeline`] takes instances to a finished run. Start there to build a front end.
//! - [`loss::Loss`] and [`Method`] are where a new loss and a new method plug in. The [`baselines`] are such methods.
//!
//! A [`Task`] holds the tokenised instances, without the novel ones' gold labels. A [`Trainer`] holds the state of a
//! run of CaPL, and tells an [`Observer`] of every step. Everything is async and touches no file, so that the same
//! code runs natively and in a browser.

mod analysis;
pub mod baselines;
mod cached_encoder;
pub mod capl;
mod capl_model;
mod checkpoint;
mod clustering;
pub mod doctor;
mod error;
mod initial;
pub mod loss;
mod many_sets;
mod method;
mod observer;
mod optimiser;
pub mod parameters;
pub mod pipeline;
mod task;
mod trainer;
pub mod training;
pub mod weights;

pub use cached_encoder::CachedEncoder;
pub use capl_model::CaplModel;
pub use checkpoint::Checkpoint;
use clustering::PoolClusters;
pub use error::LearnError;
pub use initial::{InitialWeights, StartingPoint};
pub use many_sets::ManySets;
pub use method::{Method, MethodContext, MethodOptions, MethodOutput};
pub use observer::Observer;
pub use optimiser::Optimiser;
pub use task::Task;
pub use trainer::{CaplOutput, Trainer, TrainerOptions};
pub use weights::{Weights, WeightsMetadata};
