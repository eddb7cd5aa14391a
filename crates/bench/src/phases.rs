//! Runs `discover` on all of FewRel within a time limit, and times each of its phases.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use anyhow::Result;
use relscope::{
    Context, Monitor,
    jobs::{self, Discover},
    run::Event,
};
use relscope_config::Overrides;
use serde::Serialize;
use serde_json::{Value, json};

pub fn measure(encoder: &str, device: &str, limit: Duration, out: &Path) -> Result<Value> {
    let began = Instant::now();
    let times = Mutex::new(PhaseTimes { last_report: began, phases: BTreeMap::new() });
    let clock = Arc::new(PhaseClock { deadline: began + limit, times });
    let mut context = Context::from_environment();
    context.monitor = clock.clone();
    let settings = Overrides::default().set("encoder", encoder).set("device", device).resolve()?;
    let job = Discover { input: "fewrel".into(), known: None, settings, out, overwrite: false };
    let finished = match jobs::discover(job, &context) {
        Ok(_) => true,
        Err(error) if error.is_stop() => false,
        Err(error) => return Err(error.into()),
    };
    let times = clock.times.lock().expect("the clock cannot panic");
    Ok(json!({"finished": finished, "seconds": began.elapsed().as_secs_f64(), "phases": times.phases}))
}

#[derive(Default, Serialize)]
struct PhaseTime {
    seconds: f64,
    /// The share of the phase that was done, from 0 to 1.
    done: f64,
}

struct PhaseTimes {
    /// When progress was last reported.
    last_report: Instant,
    /// The time of each phase up to the last report, by the phase's name.
    phases: BTreeMap<&'static str, PhaseTime>,
}

/// Adds the time between two reports of progress to the later one's phase, and stops the run at a deadline.
struct PhaseClock {
    deadline: Instant,
    times: Mutex<PhaseTimes>,
}

impl Monitor for PhaseClock {
    fn event(&self, event: &Event) {
        let Event::Progress { phase, done, total } = *event else { return };
        let PhaseTimes { last_report, phases } = &mut *self.times.lock().expect("the clock cannot panic");
        // What comes before a phase's start is loading, clustering or a checkpoint.
        let name = if done == 0 { "between phases" } else { phase.name() };
        let spent = phases.entry(name).or_default();
        spent.seconds += last_report.elapsed().as_secs_f64();
        spent.done = done as f64 / total.max(1) as f64;
        *last_report = Instant::now();
    }

    fn should_stop(&self) -> bool {
        Instant::now() >= self.deadline
    }
}
