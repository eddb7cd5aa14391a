//! CaPL, as Duan, Wang, Liu and Xu describe it (COLING 2022). Equation numbers are the paper's.
//!
//! The method is in three files, which are best read in this order:
//!
//! 1. [`equations`] has eq. 1 to 8 as functions.
//! 2. `train` has the loop: pre-training on the known relations, and then joint training.
//! 3. `pseudo_label` has the step between epochs: k-means, and then soft labels.
//!
//! What relscope adds to the paper lives beside this folder. `trainer` keeps the state, draws the batches and takes
//! checkpoints. `clustering` has whitening, balance and pins. [`loss`](crate::loss) has further terms of the loss, and
//! `analysis` has the maps, the estimate of K, known-or-new marks and the traces for teaching.

pub mod equations;
mod pseudo_label;
pub(crate) mod train;
