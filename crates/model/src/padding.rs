//! The sizes that a GPU's tensors are padded to.
//!
//! CubeCL picks a shader by a tensor's size and by what that size is divisible by. With a few round sizes, each
//! shader is compiled once, and freed buffers fit the next step. The CPU pads nothing.

use burn::tensor::Device;

use crate::backend::is_cpu;

/// How many rows a tensor gets for `count` packed tokens.
///
/// On a GPU, `count` is rounded up to one of four evenly spaced sizes between two powers of two, and to at least a
/// multiple of 128, which the tiles of a matrix product divide.
pub fn padded_rows(count: usize, device: &Device) -> usize {
    if is_cpu(device) { count } else { count.next_multiple_of((count.next_power_of_two() / 8).max(128)) }
}

/// The number of keys that attention pads each sentence to, if the `longest` has this many pieces.
pub fn key_slots(longest: usize) -> usize {
    longest.next_power_of_two().max(32)
}

/// The number of queries that attention pads each sentence to, if none has more than `most`.
pub fn query_slots(most: usize) -> usize {
    most.next_power_of_two().max(16)
}
