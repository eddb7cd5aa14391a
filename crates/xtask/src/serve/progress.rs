//! The stages of the build behind `serve`, and which of them are still to come.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use crate::site::Program;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Program(Program),
    /// MiniLM's files and the demo corpus's records.
    DefaultModel,
    /// All that `relscope site` writes. It needs a native build of Burn, so it comes last.
    AllAssets,
}

/// The model comes before the workers, so a worker never asks for a file that is still to come.
const STAGES: [Stage; 6] = [
    Stage::Program(Program::Page),
    Stage::Program(Program::Reader),
    Stage::DefaultModel,
    Stage::Program(Program::CpuWorker),
    Stage::Program(Program::GpuWorker),
    Stage::AllAssets,
];

impl Stage {
    /// What the terminal and the page call it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Program(Program::Page) => "the page",
            Self::Program(Program::Reader) => "the file reader",
            Self::DefaultModel => "MiniLM's files",
            Self::Program(Program::CpuWorker) => "the CPU worker",
            Self::Program(Program::GpuWorker) => "the GPU worker",
            Self::AllAssets => "the other data and models",
        }
    }
}

/// How far the build has come. The building thread writes it, and the server's threads read it.
#[derive(Default)]
pub struct Progress(Mutex<BuildState>);

#[derive(Default)]
struct BuildState {
    done: Vec<Stage>,
    /// Why the first pending stage has failed, if it has.
    failure: Option<String>,
    /// How often the page has been built. An open page reloads itself when this changes.
    page_builds: usize,
}

impl BuildState {
    fn pending(&self) -> impl Iterator<Item = Stage> {
        STAGES.into_iter().filter(|stage| !self.done.contains(stage))
    }
}

impl Progress {
    pub fn next_stage(&self) -> Option<Stage> {
        self.state().pending().next()
    }

    pub fn finish(&self, stage: Stage) {
        let mut state = self.state();
        state.done.push(stage);
        if stage == Stage::Program(Program::Page) {
            state.page_builds += 1;
        }
    }

    pub fn fail(&self, cause: String) {
        self.state().failure = Some(cause);
    }

    /// Makes the programs pending again. The assets take minutes, so they are only made once by each server.
    pub fn begin_again(&self) {
        let mut state = self.state();
        state.done.retain(|stage| !matches!(stage, Stage::Program(_)));
        state.failure = None;
    }

    /// Whether `file` belongs to a program that is still to be built.
    pub fn is_building(&self, file: &str) -> bool {
        let name = file.strip_suffix(".js").or(file.strip_suffix("_bg.wasm"));
        self.state().pending().any(|stage| matches!(stage, Stage::Program(program) if name == Some(program.name())))
    }

    /// The status that `www/building.js` shows.
    pub fn status(&self) -> Value {
        let state = self.state();
        json!({
            "pending": state.pending().map(Stage::title).collect::<Vec<_>>(),
            "failure": state.failure,
            "pageBuilds": state.page_builds,
            "canRun": state.done.contains(&Stage::Program(Program::CpuWorker)),
            "hasAllAssets": state.done.contains(&Stage::AllAssets),
        })
    }

    fn state(&self) -> MutexGuard<'_, BuildState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_builds_the_programs_again_and_not_the_assets() {
        let progress = Progress::default();
        for stage in STAGES {
            assert_eq!(progress.next_stage(), Some(stage));
            progress.finish(stage);
        }
        assert_eq!(progress.next_stage(), None);
        progress.begin_again();
        assert_eq!(
            progress.status()["pending"],
            json!(["the page", "the file reader", "the CPU worker", "the GPU worker"])
        );
        assert_eq!(progress.status()["canRun"], false);
    }
}
