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
    let clock = Arc::new(Clock { deadline: began + limit, state: Mutex::new((began, BTreeMap::new())) });
    let mut context = Context::from_environment();
    context.monitor = clock.clone();
    let settings = Overrides::default().set("encoder", encoder).set("device", device).resolve()?;
    let job = Discover { input: "fewrel".into(), known: None, settings, out, overwrite: false };
    let finished = match jobs::discover(job, &context) {
        Ok(_) => true,
        Err(error) if error.is_stop() => false,
        Err(error) => return Err(error.into()),
    };
    let (_, phases) = &*clock.state.lock().expect("the clock cannot panic");
    Ok(json!({"finished": finished, "seconds": began.elapsed().as_secs_f64(), "phases": phases}))
}

#[derive(Default, Serialize)]
struct Spent {
    seconds: f64,
    /// The share of the phase that was done, from 0 to 1.
    done: f64,
}

struct Clock {
    deadline: Instant,
    /// When progress was last reported, and the time of each phase until then.
    state: Mutex<(Instant, BTreeMap<&'static str, Spent>)>,
}

impl Monitor for Clock {
    fn event(&self, event: &Event) {
        let Event::Progress { phase, done, total } = *event else { return };
        let (since, phases) = &mut *self.state.lock().expect("the clock cannot panic");
        // What comes before a phase's start is loading, clustering or a checkpoint.
        let name = if done == 0 { "between phases" } else { phase.name() };
        let spent = phases.entry(name).or_default();
        spent.seconds += since.elapsed().as_secs_f64();
        spent.done = done as f64 / total.max(1) as f64;
        *since = Instant::now();
    }

    fn should_stop(&self) -> bool {
        Instant::now() >= self.deadline
    }
}
