//! Watches the GPU for faults.

use log::{Level, LevelFilter, Log, Metadata, Record};
use relscope_model::{ModelError, device};
use relscope_protocol::Fault;
use web_sys::console;

use crate::error::JobError;

/// What has gone wrong with the GPU. A panic that follows from it says less.
pub fn fault() -> Option<Fault> {
    device::fault().map(|fault| JobError::from(ModelError::Device(fault)).into())
}

/// In a browser CubeCL only logs a rejected shader, and goes on with stale values.
/// From now on such a message is a fault that ends the job.
pub fn watch_log() {
    if log::set_logger(&GpuWatch).is_ok() {
        log::set_max_level(LevelFilter::Warn);
    }
}

struct GpuWatch;

impl Log for GpuWatch {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= Level::Warn
    }

    fn log(&self, record: &Record<'_>) {
        let message = record.args().to_string();
        console::warn_1(&message.as_str().into());
        if record.level() == Level::Error && record.target().starts_with("cubecl") {
            // The shader's source follows the first lines.
            device::report_fault(message.lines().take(2).collect::<Vec<_>>().join(" "));
        }
    }

    fn flush(&self) {}
}
