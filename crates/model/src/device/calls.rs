//! Counts what is asked of a GPU, from the calls that native wgpu logs. Unlike times, the counts on a
//! software adapter carry over to a real one.

use std::sync::atomic::{AtomicUsize, Ordering};

use log::{LevelFilter, Log, Metadata, Record, SetLoggerError};

/// How the log lines of a dispatch, a new shader and a read-back begin.
const LINES: [&str; 3] = ["ComputePass::dispatch", "Device::create_compute_pipeline", "Buffer::map_async"];
static COUNTS: [AtomicUsize; 3] = [const { AtomicUsize::new(0) }; 3];

/// How often each kind of call was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Calls {
    /// Starts of a shader.
    pub dispatches: usize,
    /// Shaders that were compiled.
    pub shaders: usize,
    /// Buffers that were read back.
    pub read_backs: usize,
}

impl Calls {
    /// The calls that were made after the `earlier` count.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            dispatches: self.dispatches - earlier.dispatches,
            shaders: self.shaders - earlier.shaders,
            read_backs: self.read_backs - earlier.read_backs,
        }
    }
}

/// Begins to count, which takes the place of the process's logger. It must come before the GPU is started,
/// or the first shaders go uncounted.
pub fn begin_counting() -> Result<(), SetLoggerError> {
    log::set_logger(&Counter)?;
    log::set_max_level(LevelFilter::Trace);
    Ok(())
}

/// The calls since [`begin_counting`].
pub fn counted() -> Calls {
    let [dispatches, shaders, read_backs] = COUNTS.each_ref().map(|count| count.load(Ordering::Relaxed));
    Calls { dispatches, shaders, read_backs }
}

struct Counter;

impl Log for Counter {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("wgpu_core")
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let line = record.args().to_string();
        if let Some(kind) = LINES.iter().position(|start| line.starts_with(start)) {
            COUNTS[kind].fetch_add(1, Ordering::Relaxed);
        }
    }

    fn flush(&self) {}
}
