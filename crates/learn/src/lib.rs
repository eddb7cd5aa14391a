//! CaPL, cluster-aware pseudo-labelling (Duan, Wang, Liu and Xu, COLING 2022), as one async loop
//! that the command line and the browser both drive.
//!
//! A [`Task`] holds the tokenised instances. [`Capl`] pre-trains on the known ones, then alternates
//! pseudo-labelling and joint training, and tells an [`Observer`] of every step. It ends in a
//! [`Discovery`], whose [`Weights`] can place other sentences. Equation numbers are the paper's.
//!
//! The methods that it is compared with are in [`baselines`].

pub mod baselines;
mod capl;
mod checkpoint;
pub mod doctor;
mod encoding;
mod error;
pub mod loss;
pub mod net;
mod network;
mod observer;
mod optimiser;
pub mod parameters;
mod placing;
mod pseudo_label;
mod task;
pub mod training;
pub mod weights;

pub use capl::{Capl, Discovery, InitialWeights};
pub use checkpoint::Checkpoint;
pub use encoding::CachedEncoder;
pub use error::LearnError;
pub use network::Network;
pub use observer::Observer;
pub use optimiser::{Optimiser, Trainable};
pub use task::Task;
pub use weights::{Weights, WeightsMetadata};
