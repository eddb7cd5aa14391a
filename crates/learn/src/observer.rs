//! How a training loop talks to whoever runs it.

use relscope_run::Event;

use crate::{Checkpoint, LearnError};

/// Watches and steers a run.
///
/// The loop awaits each call before it goes on. So an observer pauses or single-steps a run by
/// not returning yet, and cancels it by returning [`LearnError::Stopped`].
#[allow(async_fn_in_trait, reason = "a run stays on one thread, as it must in a browser")]
pub trait Observer {
    /// Whether to report [`Event::Sketch`]es, which take a little time.
    const WANTS_SKETCH: bool = false;

    /// Called after every step, and whenever else there is news.
    async fn event(&mut self, event: Event) -> Result<(), LearnError>;

    /// Whether [`Self::checkpoint`] should be called. Taking a checkpoint reads every weight back from the device.
    fn wants_checkpoints(&self) -> bool {
        false
    }

    /// Called between epochs, with all that a later run needs to go on from there.
    async fn checkpoint(&mut self, _checkpoint: Checkpoint) -> Result<(), LearnError> {
        Ok(())
    }
}

/// Collects the events.
impl Observer for Vec<Event> {
    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        self.push(event);
        Ok(())
    }
}
