//! What stands between a training loop and the outside: its events, the monitor and its checkpoints.

use futures::executor::block_on;
use relscope_config::DeviceInfo;
use relscope_learn::{Capl, Checkpoint, Discovery, LearnError, Observer, Weights};
use relscope_run::{Event, Outcome, Recorder, RunFile};

use crate::{Context, Error, folder::Unfinished};

/// The events that a run keeps.
pub trait Log {
    /// Those so far.
    fn events(&mut self) -> &mut Vec<Event>;

    /// Takes one in. Returns it with those that follow from it.
    fn record(&mut self, event: Event) -> Vec<Event>;
}

impl Log for Recorder {
    fn events(&mut self) -> &mut Vec<Event> {
        &mut self.run.events
    }

    fn record(&mut self, event: Event) -> Vec<Event> {
        Recorder::record(self, event)
    }
}

/// Logs a run's events, tells the monitor of them, and saves its checkpoints.
pub struct Keeper<'a, L> {
    log: L,
    unfinished: &'a Unfinished,
    context: &'a Context,
}

/// Takes `capl` to its end, from the `unfinished` checkpoint if there is one, and adds its events to `run`.
pub fn train(
    mut capl: Capl<'_>,
    run: RunFile,
    device: &DeviceInfo,
    unfinished: &Unfinished,
    context: &Context,
) -> Result<(Outcome, Weights, Checkpoint), Error> {
    let (mut keeper, resumed) = Keeper::open(Recorder::new(run), unfinished, context)?;
    keeper.record_takeover(device);
    resumed.map(|checkpoint| capl.resume(checkpoint)).transpose()?;
    let found = block_on(capl.discover(&mut keeper));
    let (log, Discovery { geometry, findings, weights, checkpoint }) = keeper.close(found)?;
    Ok((Outcome::new(log.run, geometry, findings), weights, checkpoint))
}

impl<'a, L: Log> Keeper<'a, L> {
    /// Also returns the checkpoint to go on from, if there is one. Its events then replace those of `log`.
    pub fn open(
        mut log: L,
        unfinished: &'a Unfinished,
        context: &'a Context,
    ) -> Result<(Self, Option<Checkpoint>), Error> {
        let (checkpoint, events) = unfinished.read(context)?.unzip();
        if let Some(events) = events {
            *log.events() = events;
        }
        Ok((Self { log, unfinished, context }, checkpoint))
    }

    /// Logs that `device` has taken over from a GPU, if it has. The events so far name only that GPU.
    pub fn record_takeover(&mut self, device: &DeviceInfo) {
        if device.replaces.is_some() {
            let note = format!("The run was finished on {device}");
            self.log.events().extend([Event::Device(device.clone()), Event::Note(note)]);
        }
    }

    /// The whole log, beside what the loop has `found`.
    pub fn close<T>(self, found: Result<T, LearnError>) -> Result<(L, T), Error> {
        if matches!(found, Err(LearnError::Diverged(_))) {
            self.unfinished.remove();
        }
        Ok((self.log, found?))
    }
}

impl<L: Log> Observer for Keeper<'_, L> {
    const KEEPS_CHECKPOINTS: bool = true;

    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        self.log.record(event).iter().for_each(|event| self.context.monitor.event(event));
        self.context.check_stop()
    }

    async fn checkpoint(&mut self, checkpoint: Checkpoint) -> Result<(), LearnError> {
        self.unfinished.save(&checkpoint, self.log.events()).map_err(|error| LearnError::Observer(error.to_string()))
    }
}
