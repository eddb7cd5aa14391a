//! Under `auto`, a job whose GPU fails goes on from its last epoch on the CPU.
//!
//! A software adapter stands in for the GPU. That choice and a GPU's fault both last for the whole process, so these
//! checks have one to themselves, and run in turn.
#![allow(clippy::unwrap_used)]

use std::{
    fs,
    path::Path,
    sync::{Arc, Mutex},
};

use relscope::{
    Context, Error, Monitor, StoredRun,
    corpus::demo,
    jobs::{self, Classify, Discover, Refine},
    run::{Event, export},
};
use relscope_config::{Overrides, Settings};
use relscope_model::device;

const TINY_ENCODER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/tiny-encoder");

/// Keeps a job's events, and lets its GPU fail after a step in the second epoch.
struct Saboteur {
    fail: fn(),
    events: Mutex<Vec<Event>>,
}

impl Monitor for Saboteur {
    fn event(&self, event: &Event) {
        let mut events = self.events.lock().unwrap();
        events.push(event.clone());
        let is_second_step = matches!(event, Event::Step(_)) && steps(&events).len() == 2;
        drop(events);
        if is_second_step {
            (self.fail)();
        }
    }
}

fn steps(events: &[Event]) -> Vec<(usize, f32)> {
    events
        .iter()
        .filter_map(|event| if let Event::Step(step) = event { Some((step.epoch, step.total)) } else { None })
        .collect()
}

fn crash() {
    panic!("the driver has crashed");
}

/// A job's result, the epoch of each step that it took, and why it left the GPU. Each epoch is one step.
fn sabotaged<T>(folder: &Path, fail: fn(), job: impl FnOnce(&Context) -> T) -> (T, Vec<usize>, Option<String>) {
    let saboteur = Arc::new(Saboteur { fail, events: Mutex::default() });
    let mut context = Context::from_environment();
    context.entailment_model = None;
    context.cache = folder.join("cache");
    context.monitor = saboteur.clone();
    let result = job(&context);
    let events = saboteur.events.lock().unwrap();
    let reason = events.iter().find_map(|event| match event {
        Event::Device(device) if device.replaces.is_some() => device.fallback.clone(),
        _ => None,
    });
    (result, steps(&events).into_iter().map(|(epoch, _)| epoch).collect(), reason)
}

fn settings(device: &str) -> Settings {
    let pairs = [("encoder", TINY_ENCODER), ("device", device), ("clusters", "2"), ("pretrain_epochs", "3")];
    Overrides::default().with(pairs).set("epochs", "1").resolve().unwrap()
}

fn discover(folder: &Path, out: &str, settings: Settings, context: &Context) -> Result<StoredRun, Error> {
    let [known, input] = ["known", "novel"].map(|name| folder.join(name).to_str().unwrap().into());
    jobs::discover(Discover { input, known: Some(known), settings, out: &folder.join(out), overwrite: false }, context)
}

#[test]
fn every_training_job_outlives_its_gpu() {
    device::let_auto_take_software();
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    for (name, part) in [("known", demo::known()), ("novel", demo::novel())] {
        let mut file = fs::File::create(folder.join(name)).unwrap();
        export::json_lines(part.instances().step_by(40), &mut file).unwrap();
    }

    let expected = sabotaged(folder, || (), |context| discover(folder, "cpu", settings("cpu"), context)).0.unwrap();
    let run = a_crashed_discovery_ends_as_on_the_cpu(folder, &expected);
    other_jobs_go_on_from_their_last_epoch(folder, &run);
    the_settings_are_blamed_for_nan_only_once_the_cpu_has_it_too(folder);

    // This comes last, since the GPU stays marked as failed.
    let reject = || device::report_fault("a shader was rejected".into());
    let (run, epochs, reason) =
        sabotaged(folder, reject, |context| discover(folder, "fault", settings("auto"), context));
    assert!(run.is_ok() && reason.unwrap().contains("a shader was rejected"));
    assert_eq!(epochs, [1, 2, 2, 3, 1]);
}

fn a_crashed_discovery_ends_as_on_the_cpu(folder: &Path, expected: &StoredRun) -> StoredRun {
    let (run, epochs, reason) =
        sabotaged(folder, crash, |context| discover(folder, "crash", settings("auto"), context));
    let run = run.unwrap();
    assert_eq!(epochs, [1, 2, 2, 3, 1]);
    assert!(reason.unwrap().contains("the driver has crashed"));
    let file = run.outcome().run();
    assert!(!file.header.device.gpu && file.header.device.replaces.is_some());
    let found = steps(&file.events);
    let wanted = steps(&expected.outcome().run().events);
    assert_eq!(found.len(), wanted.len());
    assert!(found.iter().zip(&wanted).all(|(found, wanted)| (found.1 - wanted.1).abs() < 1e-3));
    assert_eq!(run.outcome().placement().clusters, expected.outcome().placement().clusters);

    // The same command finds its run there, and with the device gpu the crash is an error.
    let (again, epochs, _) = sabotaged(folder, crash, |context| discover(folder, "crash", settings("auto"), context));
    assert!(again.is_ok() && epochs.is_empty());
    let (failed, ..) = sabotaged(folder, crash, |context| discover(folder, "gpu", settings("gpu"), context));
    assert!(failed.unwrap_err().to_string().contains("Run again with the device cpu"));
    run
}

fn other_jobs_go_on_from_their_last_epoch(folder: &Path, run: &StoredRun) {
    let (refined, epochs, _) = sabotaged(folder, crash, |context| jobs::refine(run, Refine::default(), context));
    assert!(refined.is_ok());
    assert_eq!(epochs, [2, 3, 3, 4]);

    let known = || folder.join("known").to_str().unwrap().into();
    let pretrain = |context: &Context| {
        jobs::pretrain(jobs::Pretrain::new(known(), settings("auto"), &folder.join("start")), context)
    };
    let (pretrained, epochs, _) = sabotaged(folder, crash, pretrain);
    assert!(pretrained.is_ok());
    assert_eq!(epochs, [1, 2, 2, 3]);

    let mut overrides = Overrides::default().with([("encoder", TINY_ENCODER), ("epochs", "3")]);
    let settings = relscope::classify::ClassifierSettings::resolve(overrides.set("batch_size", "16")).unwrap();
    let out = &folder.join("classifier");
    let job = Classify { train: vec![known()], dev: None, tests: Vec::new(), settings, out, overwrite: false };
    let (classifier, epochs, _) = sabotaged(folder, crash, |context| jobs::classify(job, context));
    assert!(!classifier.unwrap().run().header.device.gpu);
    assert_eq!(epochs, [1, 2, 2, 3]);
}

fn the_settings_are_blamed_for_nan_only_once_the_cpu_has_it_too(folder: &Path) {
    let wild = |device| settings(device).with(|wild| wild.training.learning_rate = 1e30).unwrap();
    let (failed, _, reason) = sabotaged(folder, || (), |context| discover(folder, "nan", wild("auto"), context));
    assert!(reason.unwrap().contains("NaN"));
    assert!(failed.unwrap_err().to_string().contains("Lower the learning rate"));
    let (failed, ..) = sabotaged(folder, || (), |context| discover(folder, "nan", wild("gpu"), context));
    assert!(failed.unwrap_err().to_string().contains("Run again with the device cpu"));
}
