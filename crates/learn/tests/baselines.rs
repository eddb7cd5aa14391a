//! The other systems, on the tiny encoder and a slice of the demo corpus.
#![allow(clippy::unwrap_used)]

#[allow(dead_code, reason = "each system cuts the encoder its own way")]
#[path = "../../../tests/fixtures/tiny.rs"]
mod tiny;

use futures::executor::block_on;
use relscope_config::Overrides;
use relscope_corpus::{Instance, demo};
use relscope_learn::{
    CachedEncoder, Checkpoint, InitialWeights, LearnError, MethodContext, MethodOptions, Observer, Task,
    baselines::{Baseline, Surface},
};
use relscope_model::{Encoder, MemoryCache, WeightsReader, device::Device};
use relscope_run::{Event, Geometry, Phase, Split};
use relscope_stats::{Scores, by_first_appearance};

#[derive(Default)]
struct Watcher {
    losses: Vec<f32>,
    progress: Vec<(Phase, usize, usize)>,
    clusters: Vec<usize>,
    checkpoints: Vec<Checkpoint>,
}

impl Observer for Watcher {
    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        match event {
            Event::Step(losses) => self.losses.push(losses.total),
            Event::Progress { phase: phase @ (Phase::Pretraining | Phase::Training), done, total } => {
                self.progress.push((phase, done, total));
            }
            Event::Labelled(labelling) => self.clusters = labelling.clusters,
            _ => {}
        }
        Ok(())
    }

    fn wants_checkpoints(&self) -> bool {
        true
    }

    async fn checkpoint(&mut self, checkpoint: Checkpoint) -> Result<(), LearnError> {
        self.checkpoints.push(Checkpoint::from_bytes(&checkpoint.to_bytes(&[]))?.0);
        Ok(())
    }
}

/// Four novel relations.
fn split() -> Split {
    let novel = demo::novel().instances().take(4 * 65).step_by(5).collect();
    Split::new(demo::known().instances().step_by(15).collect(), novel, 8, 0).unwrap()
}

/// Here the types give the relation away, so a system that follows them can find it.
fn surface(instance: &Instance) -> Surface {
    Surface::new(&instance.unlabelled(), ["thing", instance.gold().unwrap()].map(String::from))
}

fn run(recipe: &str, epochs: &str, split: &Split, resume: Option<Checkpoint>) -> (Geometry, Watcher) {
    let pairs = [("recipe", recipe), ("epochs", epochs), ("clusters", "4"), ("batch_size", "16"), ("restarts", "2")];
    let settings = Overrides::default().with(pairs).resolve().unwrap();
    let encoder = Encoder::load(tiny::FILES, settings.model.clone(), &Device::flex()).unwrap();
    let block = encoder.load_layers(&WeightsReader::new(tiny::FILES.weights).unwrap()).unwrap();
    let (task, surfaces) =
        (Task::new(split, &encoder.tokenizer, 120).unwrap(), Vec::from_iter(split.novel.iter().map(surface)));
    let (mut store, mut watcher) = (MemoryCache::default(), Watcher::default());
    let options = MethodOptions { surfaces: &surfaces, resume, ..MethodOptions::default() };
    let initial = InitialWeights::Encoder(Box::new(block));
    let context =
        MethodContext::new(CachedEncoder::new(&encoder, &mut store), &initial, &task, &settings, options).unwrap();
    (block_on(context.discover(&Baseline(settings.recipe), &mut watcher)).unwrap().0, watcher)
}

#[test]
fn each_trained_system_resumes_to_the_unbroken_result() {
    for recipe in ["vae", "etype-plus", "selfore", "rsn", "rsn-bert", "rocore"] {
        let (unbroken, watcher) = run(recipe, "2", &split(), None);
        let (resumed, seen) = run(recipe, "2", &split(), watcher.checkpoints.iter().nth_back(1).cloned());
        assert!(!seen.losses.is_empty() && seen.losses.len() < watcher.losses.len(), "{recipe}");
        assert!(watcher.losses.ends_with(&seen.losses) && resumed == unbroken, "{recipe}");
    }
}

#[test]
fn rocore_counts_its_warm_up_apart_from_its_training() {
    let steps = split().known.len().div_ceil(16);
    let count = |phase, epochs: usize| (1..=epochs * steps).map(move |done| (phase, done, epochs * steps));
    let expected = Vec::from_iter(count(Phase::Pretraining, 10).chain(count(Phase::Training, 2)));
    assert_eq!(run("rocore", "2", &split(), None).1.progress, expected);
}

#[test]
fn no_system_learns_from_the_test_set() {
    let (whole, mut other) = (split(), split());
    let corpus = demo::novel();
    let strangers = corpus.instances().skip(4 * 65).step_by(7);
    let held_out = other.novel.iter_mut().zip(&whole.held_out).filter(|(_, held_out)| **held_out);
    held_out.zip(strangers).for_each(|((instance, _), stranger)| *instance = stranger);
    for recipe in ["vae", "rw-hac", "etype-plus", "selfore", "rsn", "rsn-bert", "rocore"] {
        let [a, b] = [&whole, &other].map(|split| run(recipe, "1", split, None).1);
        let pool = |watcher: &Watcher| {
            Vec::from_iter(watcher.clusters.iter().zip(&whole.held_out).filter(|pair| !pair.1).map(|pair| *pair.0))
        };
        assert_eq!(a.losses, b.losses, "{recipe}");
        assert_eq!(by_first_appearance(&pool(&a)), by_first_appearance(&pool(&b)), "{recipe}");
    }
}

#[test]
fn the_typed_systems_find_relations_that_the_types_give_away() {
    let split = split();
    let average = |recipe| {
        let clusters = run(recipe, "10", &split, None).1.clusters;
        Scores::of(split.novel.iter().map(Instance::gold).zip(clusters)).unwrap().average
    };
    assert_eq!(average("etype"), 1.0);
    for recipe in ["rw-hac", "etype-plus"] {
        assert!(average(recipe) > 0.5, "{recipe}: {}", average(recipe));
    }
}

#[test]
fn training_lowers_each_loss() {
    for recipe in ["vae", "etype-plus", "rsn"] {
        let losses = run(recipe, "12", &split(), None).1.losses;
        let third = losses.len() / 3;
        let [first, last] = [&losses[..third], &losses[losses.len() - third..]].map(|part| part.iter().sum::<f32>());
        assert!(last < first, "{recipe}: {losses:?}");
    }
}
