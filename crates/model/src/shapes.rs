//! The sizes that a GPU's tensors are padded to.
//!
//! CubeCL picks a shader by a tensor's size and by what that divides by. With a few round sizes
//! each shader is compiled once, and freed buffers fit the next step. The CPU pads nothing.

use burn::tensor::Device;

use crate::device::is_cpu;

/// How many rows a tensor gets for `count` packed tokens: four sizes in each doubling, and
/// always a multiple of the tiles of a matrix product.
pub fn rows(count: usize, device: &Device) -> usize {
    if is_cpu(device) { count } else { count.next_multiple_of((count.next_power_of_two() / 8).max(128)) }
}

/// The length that sentences of at most `longest` pieces are padded to for attention.
pub fn key_slots(longest: usize) -> usize {
    longest.next_power_of_two().max(32)
}

/// The same for their queries.
pub fn query_slots(most: usize) -> usize {
    most.next_power_of_two().max(16)
}
