//! Chooses at run time between a GPU, through wgpu, and Burn's CPU back end, Flex.
//!
//! Without the cargo feature `gpu`, wgpu and the shader compiler are left out, and every machine seems to have no GPU.

#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
mod assignment;
pub mod calls;
pub mod check;
#[cfg_attr(not(feature = "gpu"), path = "no_gpu.rs")]
mod gpu;
mod selected;
mod selection;

pub use burn::tensor::Device;
pub use gpu::adapters;
pub use selected::Selected;
pub use selection::{choose_gpu, let_auto_take_software, rule_out_gpu, select};

pub use crate::backend::{cause_of_panic, fault, is_cpu, report_fault};
