//! The numerical work of relscope that needs no gradients.
//!
//! A set of vectors is a [`Matrix`] with one vector in each row, and every random choice draws from an [`Rng`].
//!
//! - Reducing: [`Whitening`], [`Projection`] (PCA) and the t-SNE [`map`].
//! - Clustering: [`kmeans`], [`ward`], [`balanced`] and [`louvain`], with [`soft`] for soft labels.
//! - Judging without labels: the [`count`] of clusters, their [`stability`], and [`Bounds`] on what looks known.
//! - Judging with labels: [`Scores`] for a clustering, and [`LabelScores`] for a classifier.
//! - Comparing systems over seeds: [`PermutationTest`] and [`aso`].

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
mod probe;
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
pub use probe::Probe;
pub use projection::Projection;
pub use recognition::Recognition;
pub use rng::Rng;
pub use spread::Spread;
pub use tally::{commonest, tally};
pub use whitening::Whitening;
