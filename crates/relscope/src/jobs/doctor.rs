//! Examines this machine's devices.

use std::time::Instant;

use futures::executor::block_on;
use relscope_config::DeviceChoice;
use relscope_learn::doctor::{Instruments, examine};
use relscope_model::device::calls::{self, Calls};
use relscope_run::doctor::Diagnosis;

use crate::{Context, Error};

/// Lists the adapters, checks the GPU, and times one joint step on it and on the CPU. With the
/// `choice` of the CPU, it leaves the GPU alone.
///
/// It counts the GPU's work by becoming the process's logger, so it should be the first job that a process does.
pub fn doctor(choice: DeviceChoice, context: &Context) -> Result<Diagnosis, Error> {
    if calls::begin_counting().is_err() {
        context.note("This program has a logger already, so dispatches and shaders may go uncounted");
    }
    Ok(block_on(examine(choice, &NativeInstruments { began: Instant::now() }))?)
}

/// The clock and the counters of a native process. A browser has others.
struct NativeInstruments {
    began: Instant,
}

impl Instruments for NativeInstruments {
    fn seconds(&self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }

    fn calls(&self) -> Calls {
        calls::counted()
    }
}
