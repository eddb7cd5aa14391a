//! Gives the model's worker its jobs, and steers them.

use relscope_run::{Phase, Sentence, site::Track};
use relscope_wire::{Cause, Goal, Parcel, Request};

use super::{App, Slot, Trouble};
use crate::{
    browser::worker::{self, Line},
    story::{plan::Plan, view::Show},
};

/// How many epochs "Train on" adds.
pub const FURTHER_EPOCHS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    Discover(Goal),
    /// Takes the live run on from its last checkpoint.
    Resume,
    /// Trains the corrected live run further.
    Refine,
    /// One run of a comparison. It is the variant's if the usual one is there already.
    Side {
        variant: usize,
        seed: u32,
        usual: Option<Track>,
    },
    Place(Sentence),
    /// Finds the entities in the draft's plain text.
    Tag,
    /// Gets ready to work offline.
    Prepare,
}

impl Task {
    /// Whether it makes the live run.
    pub fn trains(&self) -> bool {
        matches!(self, Self::Discover(_) | Self::Resume | Self::Refine)
    }
}

pub struct Busy {
    pub task: Task,
    pub plan: Plan,
    /// The phase, and how much of it is done.
    pub progress: (Phase, usize, usize),
    /// The bytes of the worker's own program so far, while that is arriving.
    pub starting: Option<usize>,
    pub goal: Goal,
    pub paused: bool,
    /// Whether the run has been heard of, so that the live slot is its own.
    pub(super) begun: bool,
    pub(super) track: Track,
}

impl App {
    pub fn perform(&mut self, task: Task) {
        if self.busy.is_some() {
            self.stop();
        }
        (self.trouble, self.replay) = (None, None);
        let started = self.job(&task).map_err(|cause| Cause::Input.fault(cause)).and_then(|job| {
            let line = self.worker.take().map_or_else(|| Line::start(worker::MODEL, self.on(Self::hear)), Ok)?;
            Ok((line, job))
        });
        match started {
            Ok((line, (plan, job, files))) => {
                let goal = if let Task::Discover(goal) = task { goal } else { Goal::End };
                line.send(&Parcel { message: Request::Start(Box::new(job), goal), files });
                let (progress, track) = ((Phase::Loading, 0, 0), Track::default());
                self.busy =
                    Some(Busy { task, plan, progress, starting: None, goal, paused: false, begun: false, track });
                self.worker = Some(line);
            }
            Err(fault) => self.trouble = Some(Trouble::Job(task, fault)),
        }
    }

    pub fn aim(&mut self, goal: Goal) {
        if let Some((busy, line)) = self.busy.as_mut().zip(self.worker.as_ref()) {
            (busy.goal, busy.paused) = (goal, false);
            line.send(&Request::Until(goal).into());
        }
    }

    /// Ends the job at once. A live run keeps its finished epochs, and a refined one what it was before.
    pub fn stop(&mut self) {
        self.replay = None;
        let Some(busy) = self.busy.take() else { return };
        self.worker = None;
        match busy.task {
            Task::Refine => {
                let before = self.takes.get(&Slot::Live).and_then(|take| take.outcome.as_ref());
                if let Some((film, take)) =
                    before.map(|outcome| self.film_of(outcome.run().clone())).zip(self.takes.get_mut(&Slot::Live))
                {
                    take.film = film;
                }
            }
            Task::Side { seed, .. } => {
                let live = self.comparison.iter_mut().filter(|comparison| comparison.live);
                live.for_each(|comparison| comparison.pairs.retain(|pair| pair.seed != seed));
                if self.comparison.take_if(|comparison| comparison.pairs.is_empty()).is_some() {
                    self.asked.1 = None;
                }
            }
            _ => {}
        }
        self.check_cache();
    }

    pub(super) fn stop_if(&mut self, is_void: impl Fn(&Task) -> bool) {
        if self.busy.as_ref().is_some_and(|busy| is_void(&busy.task)) {
            self.stop();
        }
    }

    pub(super) fn retry(&mut self) {
        if let Some(Trouble::Job(task, _)) = self.trouble.take() {
            self.perform(task);
        }
    }

    pub(super) fn retry_on_cpu(&mut self) {
        self.change_plan(self.link.plan.with([("device", "cpu")]));
        self.retry();
    }

    pub(super) fn back_to_recording(&mut self) {
        self.trouble = None;
        self.turn_to(Show::Recording);
    }
}
