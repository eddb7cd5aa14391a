//! Goes on with a job on the CPU when the GPU that `auto` took crashes or gives NaN.

use std::panic::{self, AssertUnwindSafe};

use relscope_model::device::{self, Selected};
use relscope_run::Event;

use crate::{Context, Error, error::LoadError};

/// Something that lies on a device, and can be made again on another.
pub(crate) trait OnDevice: Sized {
    /// The device that it lies on.
    fn selected(&self) -> &Selected;

    /// The same thing on another `device`.
    fn moved_to(&self, device: Selected) -> Result<Self, Error>;

    /// Does `work` with it. If its GPU fails and `auto` took that, it says so and calls `work` once more, with a copy
    /// on the CPU. So `work` must take up where it left off, as from a checkpoint, or be safe to do twice.
    fn or_on_cpu<T>(&self, context: &Context, mut work: impl FnMut(&Self) -> Result<T, Error>) -> Result<T, Error> {
        let selected = self.selected();
        if !selected.info.gpu {
            return work(self);
        }
        let outcome = match panic::catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(outcome) => outcome,
            Err(panic) => Err(relscope_model::ModelError::Device(device::cause_of_panic(&*panic)).into()),
        };
        let failure = outcome.as_ref().err().and_then(gpu_failure);
        let Some(cause) = failure.filter(|_| selected.may_fall_back) else {
            return outcome;
        };
        let cpu = selected.replaced_by_cpu(&cause);
        context.note("The GPU has failed, so the CPU takes over");
        context.monitor.event(&Event::Device(cpu.info.clone()));
        work(&self.moved_to(cpu)?)
    }
}

/// A bare device, for work that loads its own model.
impl OnDevice for Selected {
    fn selected(&self) -> &Selected {
        self
    }

    fn moved_to(&self, device: Selected) -> Result<Self, Error> {
        Ok(device)
    }
}

/// What went wrong, if it is something that a GPU may be to blame for.
fn gpu_failure(error: &Error) -> Option<String> {
    match error {
        Error::Model(cause) | Error::Load(LoadError::Encoder { cause, .. }) if cause.may_be_the_devices_fault() => {
            Some(cause.cause())
        }
        Error::Learn(cause) if cause.may_be_the_devices_fault() => Some(cause.cause()),
        _ => None,
    }
}
