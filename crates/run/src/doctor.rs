//! The diagnosis of a machine's devices, which the command line and the playground both show.

use std::fmt;

use relscope_config::AdapterReport;
use serde::{Deserialize, Serialize};

/// The adapters on offer, whether the GPU computes rightly, and how fast each device trains.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    /// The version of relscope.
    pub relscope: String,
    /// Every adapter that wgpu offers. It is empty if only the CPU was examined.
    pub adapters: Vec<AdapterReport>,
    /// The GPU's known-answer check, unless only the CPU was examined.
    pub check: Option<KnownAnswerCheck>,
    /// The device that `auto` takes, and why, unless only the CPU was examined.
    pub auto: Option<String>,
    /// One step of joint training.
    pub step: StepCost,
}

/// The result of the known-answer check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KnownAnswerCheck {
    /// Whether a GPU was found and gave the CPU's answers.
    pub passed: bool,
    /// What happened, as a clause.
    pub message: String,
}

/// What one step of joint training costs, for a block with random weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepCost {
    /// The block's width. It is MiniLM's, unless the GPU is a software adapter.
    pub width: usize,
    /// The step has this many known instances, and as many of the pool.
    pub batch_size: usize,
    /// How many times the step starts a shader on the GPU. It is 0 if no GPU took a step.
    pub dispatches: usize,
    /// How many shaders the check and the short run around the step have compiled.
    pub shaders: usize,
    /// The step on each device that was examined.
    pub devices: Vec<Timing>,
}

/// One device's step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// The device's name.
    pub device: String,
    /// Whether it is driven through wgpu.
    pub gpu: bool,
    /// The time of the step, if it was taken.
    pub seconds: Option<f64>,
    /// Its loss, on which all devices should agree but for rounding.
    pub loss: Option<f32>,
    /// Why it could not be taken, if so.
    pub problem: Option<String>,
}

impl Diagnosis {
    /// Why the GPU cannot be trained on, if it was examined and cannot.
    pub fn gpu_problem(&self) -> Option<&str> {
        let check = self.check.as_ref()?;
        if !check.passed {
            return Some(&check.message);
        }
        self.step.devices.iter().find(|timing| timing.gpu)?.problem.as_deref()
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "relscope {}", self.relscope)?;
        for adapter in &self.adapters {
            write!(out, "\n{adapter}")?;
        }
        if let Some(KnownAnswerCheck { passed, message }) = &self.check {
            let verdict = if *passed { "passed" } else { "not passed" };
            writeln!(out, "\nKnown-answer check: {verdict}, since {message}.")?;
        }
        if let Some(device) = &self.auto {
            writeln!(out, "The device auto takes: {device}.")?;
        }
        write!(out, "\n{}", self.step)
    }
}

impl fmt::Display for StepCost {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { width, batch_size, dispatches, shaders, .. } = self;
        write!(out, "One joint step of {batch_size} + {batch_size} sentences, with a random block of width {width}:")?;
        for timing in &self.devices {
            write!(out, "\n  {}: ", timing.device)?;
            if let Some(problem) = &timing.problem {
                write!(out, "failed, since {problem}")?;
            } else if let (Some(seconds), Some(loss)) = (timing.seconds, timing.loss) {
                write!(out, "{:.1} ms, loss {loss:.4}", seconds * 1000.0)?;
            }
        }
        if *dispatches > 0 {
            write!(
                out,
                "\nOn the GPU the step makes {dispatches} dispatches. In all, {shaders} shaders were compiled."
            )?;
        }
        Ok(())
    }
}
