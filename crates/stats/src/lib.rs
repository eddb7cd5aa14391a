//! The numerical work of relscope that needs no gradients.
//!
//! Vectors are the rows of a [`Matrix`]. They are damped by a [`Whitening`], reduced by a
//! [`Projection`], grouped by [`ward`] and [`kmeans`], labelled by [`soft`], drawn by [`map`] and
//! judged by [`Scores`]. Every random choice draws from [`Rng`].

pub mod kmeans;
pub mod map;
mod matrix;
mod metrics;
pub mod neighbours;
mod projection;
mod rng;
pub mod soft;
pub mod ward;
mod whitening;

pub use matrix::Matrix;
pub use metrics::Scores;
pub use projection::Projection;
pub use rng::Rng;
pub use whitening::Whitening;
