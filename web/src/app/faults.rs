//! What follows when a job fails: the CPU takes over from a GPU, or the visitor is offered ways on.

use relscope_config::DeviceChoice;
use relscope_protocol::{Fault, FaultKind};

use super::{App, Busy, Task, Trouble, Way};
use crate::{browser, story::view::Panel};

impl Busy {
    /// Whether the job may have been using a GPU. A worker can crash in its check of one, before it names its device.
    fn may_be_on_gpu(&self) -> bool {
        match &self.device {
            Some(device) => device.gpu,
            None => self.choice != DeviceChoice::Cpu && browser::has_webgpu(),
        }
    }
}

impl App {
    /// The device that a task asks for. Once a GPU has failed, `auto` means the CPU.
    pub(super) fn device_for(&self, task: &Task) -> DeviceChoice {
        match (task, self.settings.device) {
            (Task::Diagnose(choice), _) => *choice,
            (_, DeviceChoice::Auto) if self.gpu_fault.is_some() => DeviceChoice::Cpu,
            (_, choice) => choice,
        }
    }

    pub(super) fn fail(&mut self, mut fault: Fault) {
        let Some(busy) = &self.busy else { return };
        // A sentence that cannot be placed is no fault of the worker's, which keeps its model.
        if matches!(busy.task, Task::Place(_)) && fault.cause == FaultKind::Input {
            self.refusal = Some(("place", fault.message));
            return self.rest();
        }
        if fault.cause == FaultKind::Crash && busy.may_be_on_gpu() {
            fault.cause = FaultKind::Device;
        }
        let falls_back = fault.cause == FaultKind::Device && busy.choice == DeviceChoice::Auto;
        let goal = busy.goal;
        let task = self.rest_of(busy);
        let comparison = self.asked.1.clone();
        self.acquit_gpu(&fault);
        self.stop();
        if !falls_back {
            self.trouble = Some(Trouble::Job(task, fault));
            return;
        }

        let from = if task.has_checkpoint() { "goes on from its last epoch" } else { "starts again" };
        // A second sentence is advice on what to try, which is being followed already.
        let cause = fault.message.split(". ").next().unwrap_or_default();
        self.notify(format!("The GPU failed, so the work {from} on the CPU. The fault: {cause}"), None);
        self.gpu_fault = Some(fault.message);
        // Asking for a comparison's recorded pairs again would end its live run.
        self.asked.1 = comparison;
        self.start(task, goal);
        if let Some(busy) = &mut self.busy {
            busy.is_second_try = true;
        }
    }

    /// If data or settings that failed on the GPU fail on the CPU too, the GPU was not to blame, and is used again.
    pub(super) fn acquit_gpu(&mut self, fault: &Fault) {
        if fault.cause == FaultKind::Input && self.busy.as_ref().is_some_and(|busy| busy.is_second_try) {
            self.gpu_fault = None;
        }
    }

    /// The task that takes a job on from its last checkpoint.
    fn rest_of(&self, busy: &Busy) -> Task {
        if matches!(busy.task, Task::Diagnose(_)) {
            return Task::Diagnose(DeviceChoice::Cpu);
        }
        let mut task = busy.task.clone();
        if let Some(slot) = &busy.run {
            task.move_to(slot.clone());
            if matches!(task, Task::Discover(_)) && self.takes.get(slot).is_some_and(|take| take.can_resume()) {
                return Task::Resume(slot.clone());
            }
        }
        task
    }

    /// The trouble's message, and the ways on from it.
    pub fn ways_on(&self) -> Option<(String, Vec<Way>)> {
        match self.trouble.as_ref()? {
            Trouble::Link(fault) => {
                let message = format!("this link is damaged, so none of it is used: {fault}");
                Some((message, vec![("Go on without it", Self::drop_link)]))
            }
            Trouble::Recording(cause) => Some((cause.clone(), vec![("Try again", Self::fetch_again)])),
            Trouble::Job(task, fault) => {
                let mut ways: Vec<Way> = Vec::new();
                if fault.cause == FaultKind::Device && self.device_for(task) != DeviceChoice::Cpu {
                    ways.push(("Use the CPU", Self::retry_on_cpu));
                }
                if fault.cause == FaultKind::Input {
                    ways.push(("Open the settings", Self::open_settings));
                } else if task.has_checkpoint() {
                    ways.push(("Go on from the last epoch", Self::retry));
                } else {
                    ways.push(("Try again", Self::retry));
                }
                ways.push(("Show the recording", Self::back_to_recording));
                Some((fault.message.clone(), ways))
            }
        }
    }

    fn retry(&mut self) {
        if let Some(Trouble::Job(task, _)) = self.trouble.take() {
            self.perform(task);
        }
    }

    fn retry_on_cpu(&mut self) {
        self.change_plan(self.link.plan.with([("device", "cpu")]));
        self.retry();
    }

    fn open_settings(&mut self) {
        self.trouble = None;
        self.open_panel(Panel::Settings);
    }

    fn back_to_recording(&mut self) {
        self.trouble = None;
        self.turn_to_recording();
    }
}
