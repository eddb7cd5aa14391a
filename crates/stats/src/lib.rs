//! The numerical work of relscope that needs no gradients.
//!
//! Vectors are the rows of a [`Matrix`]. They are damped by a [`Whitening`], reduced by a
//! [`Projection`], grouped by [`ward`], [`kmeans`] or [`balanced`], labelled by [`soft`], drawn by [`map`] and
//! judged by [`Scores`]. Without labels, [`count`] says how many clusters there are, [`stability`] how
//! firm each is, and [`Bounds`] which vectors look known. A [`PermutationTest`] says whether two systems' scores
//! differ, and [`aso`] how far one's lie above the other's. [`LabelScores`] judge a classifier. Every random choice draws from [`Rng`].

pub mod aso;
pub mod balanced;
mod confusion;
pub mod count;
mod f1;
pub mod groups;
pub mod kmeans;
mod likeness;
pub mod louvain;
pub mod map;
mod matrix;
mod metrics;
pub mod neighbours;
mod numbering;
mod permutation;
mod projection;
mod recognition;
mod rng;
pub mod soft;
mod spread;
pub mod stability;
mod tally;
pub mod ward;
mod whitening;

pub use confusion::{Confusion, renumbering};
pub use f1::{LabelScore, LabelScores};
pub use likeness::{Bounds, MAX_COMPANY};
pub use matrix::Matrix;
pub use metrics::{Scores, auroc};
pub use numbering::{Numbering, by_first_appearance};
pub use permutation::PermutationTest;
pub use projection::Projection;
pub use recognition::Recognition;
pub use rng::Rng;
pub use spread::Spread;
pub use tally::{commonest, tally};
pub use whitening::Whitening;
