//! What follows when a job fails: the CPU takes over from a GPU, or the page shows an error.

use relscope_config::DeviceChoice;
use relscope_protocol::{Fault, FaultKind};

use super::{ActiveJob, App, AppError, Form, WorkerTask};

impl App {
    /// The device that a task asks for. Once a GPU has failed, `auto` means the CPU.
    pub(super) fn device_for(&self, task: &WorkerTask) -> DeviceChoice {
        match (task, self.settings.device) {
            (WorkerTask::Diagnose(choice), _) => *choice,
            (_, DeviceChoice::Auto) if self.machine.gpu_fault.is_some() => DeviceChoice::Cpu,
            (_, choice) => choice,
        }
    }

    /// Ends the job after a fault. Under `auto`, a GPU's fault starts it again on the CPU.
    pub(super) fn fail(&mut self, mut fault: Fault) {
        let Some(job) = &self.job else { return };
        // A sentence that cannot be placed is no fault of the worker's, which keeps its model.
        if matches!(job.task, WorkerTask::Place(_)) && fault.kind == FaultKind::Input {
            self.messages.refuse(Form::PlaceSentence, fault.message);
            return self.complete_job();
        }
        if fault.kind == FaultKind::Crash && self.may_be_on_gpu(job) {
            fault.kind = FaultKind::Device;
        }
        let falls_back = fault.kind == FaultKind::Device && job.requested_device == DeviceChoice::Auto;
        let goal = job.goal;
        let task = self.remaining_task(job);
        let requested_comparison = self.comparison.requested.clone();
        self.trust_gpu_again_after(&fault);
        self.stop();
        if !falls_back {
            self.messages.error = Some(AppError::Job(task, fault));
            return;
        }

        let from = if task.has_checkpoint() { "goes on from its last epoch" } else { "starts again" };
        // Any further sentence is advice on what to try, which the page is following already.
        let cause = fault.message.split(". ").next().unwrap_or_default();
        self.messages.notify(format!("The GPU failed, so the work {from} on the CPU. The fault: {cause}"));
        self.machine.gpu_fault = Some(fault.message);
        // Asking for a comparison's recorded pairs again would end its live run.
        self.comparison.requested = requested_comparison;
        self.start_until(task, goal);
        if let Some(job) = &mut self.job {
            job.is_fallback = true;
        }
    }

    /// If data or settings that failed on the GPU fail on the CPU too, the GPU was not to blame, and is used again.
    pub(super) fn trust_gpu_again_after(&mut self, fault: &Fault) {
        if fault.kind == FaultKind::Input && self.job.as_ref().is_some_and(|job| job.is_fallback) {
            self.machine.gpu_fault = None;
        }
    }

    /// Whether the job may have been using a GPU. A worker can crash while it checks one, before it names its device.
    fn may_be_on_gpu(&self, job: &ActiveJob) -> bool {
        match &job.device {
            Some(device) => device.gpu,
            None => job.requested_device != DeviceChoice::Cpu && self.environment.has_webgpu(),
        }
    }

    /// The task that takes a failed job on from its last checkpoint.
    fn remaining_task(&self, job: &ActiveJob) -> WorkerTask {
        if matches!(job.task, WorkerTask::Diagnose(_)) {
            return WorkerTask::Diagnose(DeviceChoice::Cpu);
        }
        let mut task = job.task.clone();
        if let Some(id) = &job.run {
            task.move_to(id.clone());
            if matches!(task, WorkerTask::Discover(_)) && self.runs.open.get(id).is_some_and(|run| run.can_resume()) {
                return WorkerTask::Resume(id.clone());
            }
        }
        task
    }
}
