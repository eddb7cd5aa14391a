//! Turns the GPU's errors into faults that end a job.

use log::{Level, LevelFilter, Log, Metadata, Record};
use relscope_model::{ModelError, device};
use relscope_protocol::Fault;
use web_sys::console;

use crate::error::JobError;

/// The fault that the GPU has had, if any. It tells the user more than a panic that follows from it.
pub fn fault() -> Option<Fault> {
    device::fault().map(|fault| JobError::from(ModelError::Device(fault)).into())
}

/// Installs a logger that treats CubeCL's errors as faults. In a browser, CubeCL only logs a rejected shader, and
/// then goes on with stale values.
pub fn watch_log() {
    if log::set_logger(&GpuErrorLogger).is_ok() {
        log::set_max_level(LevelFilter::Warn);
    }
}

struct GpuErrorLogger;

impl Log for GpuErrorLogger {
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
