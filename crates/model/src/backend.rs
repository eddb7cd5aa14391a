//! What the layers need to know about the back end that holds their tensors: whether it is the CPU, how large a tensor
//! may be, and whether the GPU has failed.

use std::{any::Any, sync::OnceLock};

use burn::tensor::Device;

/// The size of the GPU's largest buffer, once a GPU has been started.
pub(crate) static GPU_BUFFER_BYTES: OnceLock<u64> = OnceLock::new();
static GPU_FAULT: OnceLock<String> = OnceLock::new();

/// Whether `device` is the CPU, with or without autodiff.
pub fn is_cpu(device: &Device) -> bool {
    device.clone().without_autodiff() == Device::flex()
}

/// The most values that one tensor can have on this device.
pub(crate) fn buffer_values(device: &Device) -> usize {
    match GPU_BUFFER_BYTES.get() {
        Some(&bytes) if !is_cpu(device) => usize::try_from(bytes).map_or(usize::MAX, |bytes| bytes / size_of::<f32>()),
        _ => usize::MAX,
    }
}

/// Marks the GPU as failed, so that no later result from it is used.
///
/// In a browser a rejected shader is only logged, and its output holds believable stale values.
/// The worker's logger therefore passes such messages here.
pub fn report_fault(message: String) {
    // The first fault is the cause. Later ones follow from it.
    GPU_FAULT.get_or_init(|| message.split_whitespace().collect::<Vec<_>>().join(" "));
}

/// What has gone wrong with the GPU, if anything has.
pub fn fault() -> Option<String> {
    GPU_FAULT.get().cloned()
}

/// The cause of a `panic` during work on the GPU, in one line. Burn reports most of a GPU's errors by panicking.
pub fn cause_of_panic(panic: &(dyn Any + Send)) -> String {
    let message = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    // A panic that follows a reported fault says less than the fault does.
    let cause = fault().unwrap_or_else(|| format!("it crashed: {}", message.unwrap_or("no reason was given")));
    cause.lines().take(2).map(str::trim).collect::<Vec<_>>().join(" ")
}
