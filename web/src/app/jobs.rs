//! Gives the model's worker its jobs, and steers them.

use relscope_config::{DeviceChoice, DeviceInfo};
use relscope_protocol::{Blobs, Envelope, FaultKind, Goal, Job, JobData, WorkerRequest, file};
use relscope_run::{Phase, Sentence};
use relscope_site::Track;
use web_sys::Blob;

use super::{App, Slot, Trouble};
use crate::{
    browser::worker::{self, Line},
    story::plan::{OWN, Plan},
};

/// How many epochs "Train on" adds.
pub const FURTHER_EPOCHS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    /// Makes a new live run.
    Discover(Goal),
    /// Takes a live run on from its last checkpoint.
    Resume(Slot),
    /// Trains a corrected live run further.
    Refine {
        run: Slot,
        /// The checkpoint after the last of the further epochs that has ended.
        progress: Option<Blob>,
    },
    /// One run of a comparison. It is the variant's if the usual one is there already.
    Side {
        variant: usize,
        seed: u32,
        usual: Option<Track>,
        /// The run file and the checkpoint after its last finished epoch, if there is one.
        progress: Blobs,
    },
    Place(Sentence),
    /// Finds the entities in the draft's plain text.
    Tag,
    /// Gets ready to work offline.
    Prepare,
    /// Examines the CPU and, unless that is the choice, the GPU.
    Diagnose(DeviceChoice),
}

impl Task {
    /// Whether it trains a live run.
    pub fn trains(&self) -> bool {
        matches!(self, Self::Discover(_) | Self::Resume(_) | Self::Refine { .. })
    }

    /// The run that it takes further.
    pub(super) fn run(&self) -> Option<&Slot> {
        match self {
            Self::Resume(run) | Self::Refine { run, .. } => Some(run),
            _ => None,
        }
    }

    /// Follows that run to another slot.
    pub(super) fn move_to(&mut self, slot: Slot) {
        if let Self::Resume(run) | Self::Refine { run, .. } = self {
            *run = slot;
        }
    }

    /// Whether it goes on with training that has broken off.
    pub(super) fn has_checkpoint(&self) -> bool {
        match self {
            Self::Resume(_) => true,
            Self::Refine { progress, .. } => progress.is_some(),
            Self::Side { progress, .. } => !progress.is_empty(),
            _ => false,
        }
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
    /// The live run that it trains. A new one gets its slot when it has begun.
    pub(super) run: Option<Slot>,
    /// Whether the worker has reported the run's beginning.
    pub(super) begun: bool,
    /// The run that was on show before a new one took its place.
    pub(super) displaced: Option<Slot>,
    /// The visitor's own data, if a run is on that: its description and its files.
    pub(super) own_data: Option<(JobData, Blobs)>,
    pub(super) track: Track,
    /// The device that the worker was asked for, and the one that it has named.
    pub(super) choice: DeviceChoice,
    pub(super) device: Option<DeviceInfo>,
    /// Whether the CPU has taken this job over from a GPU.
    pub(super) is_second_try: bool,
}

impl App {
    pub fn perform(&mut self, task: Task) {
        let goal = if let Task::Discover(goal) = task { goal } else { Goal::End };
        self.start(task, goal);
    }

    pub(super) fn start(&mut self, task: Task, goal: Goal) {
        self.stop();
        self.trouble = None;
        if matches!(task, Task::Diagnose(_)) {
            // Only a new worker compiles, and so counts, every shader.
            self.worker = None;
        }
        let started = self.job(&task).map_err(|cause| FaultKind::Input.fault(cause)).and_then(|job| {
            let address = worker::model_address(match self.device_for(&task) {
                // The diagnosis also examines a software adapter, which `auto` would pass over.
                DeviceChoice::Auto if matches!(task, Task::Diagnose(_)) => DeviceChoice::Gpu,
                choice => choice,
            });
            let line = match self.worker.take() {
                Some(idle) if idle.address == address => idle,
                _ => Line::start(address, self.on(Self::hear))?,
            };
            Ok((line, job))
        });
        let (line, (plan, job, files)) = match started {
            Ok(started) => started,
            Err(fault) => {
                self.trouble = Some(Trouble::Job(task, fault));
                return;
            }
        };
        let own_data = match &job {
            Job::Discover { data, .. } if plan.data == OWN => Some((data.clone(), inputs(&files))),
            _ => None,
        };
        line.send(&Envelope { message: WorkerRequest::Start(Box::new(job), goal), files });
        self.worker = Some(line);
        self.busy = Some(Busy {
            run: task.run().cloned(),
            choice: self.device_for(&task),
            task,
            plan,
            progress: (Phase::Loading, 0, 0),
            starting: None,
            goal,
            paused: false,
            begun: false,
            displaced: None,
            own_data,
            track: Track::default(),
            device: None,
            is_second_try: false,
        });
    }

    /// Whether this tab is training the run in `slot`.
    pub fn trains(&self, slot: &Slot) -> bool {
        self.busy.as_ref().is_some_and(|busy| busy.run.as_ref() == Some(slot))
    }

    pub fn aim(&mut self, goal: Goal) {
        if let Some((busy, line)) = self.busy.as_mut().zip(self.worker.as_ref()) {
            (busy.goal, busy.paused) = (goal, false);
            line.send(&WorkerRequest::Until(goal).into());
        }
    }

    /// Ends the job at once. A live run keeps its finished epochs, and a refined one what it was before.
    pub fn stop(&mut self) {
        self.replay = None;
        let Some(busy) = self.busy.take() else { return };
        self.worker = None;
        match (busy.task, busy.run) {
            (Task::Discover(_), Some(slot)) => {
                let is_empty = self.takes.get(&slot).is_some_and(|take| !take.has_result());
                if let Some(displaced) = busy.displaced.filter(|_| is_empty && self.slot() == slot) {
                    self.turn_to(&displaced);
                }
            }
            (Task::Refine { .. }, Some(slot)) => {
                let before = self.takes.get(&slot).and_then(|take| take.outcome.as_ref());
                let film = before.map(|outcome| self.film_of(outcome.run().clone()));
                if let Some((film, take)) = film.zip(self.takes.get_mut(&slot)) {
                    take.film = film;
                }
            }
            (Task::Side { seed, .. }, _) => {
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
}

/// The visitor's records among a job's files.
fn inputs(files: &Blobs) -> Blobs {
    let mut inputs = files.clone();
    inputs.retain(|name, _| name == file::KNOWN || name == file::NOVEL);
    inputs
}
