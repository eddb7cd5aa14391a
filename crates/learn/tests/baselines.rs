//! The baselines, on the tiny encoder and a slice of the demo corpus.
#![allow(clippy::unwrap_used)]

#[allow(dead_code, reason = "each system cuts the encoder its own way")]
#[path = "../../../tests/fixtures/tiny.rs"]
mod tiny;

use futures::executor::block_on;
use relscope_config::{Overrides, Settings};
use relscope_corpus::{Instance, demo};
use relscope_learn::{
    CachedEncoder, Checkpoint, InitialWeights, LearnError, Method, MethodContext, MethodOptions, Observer, Task,
    baselines::{Baseline, Rocore, Surface},
};
use relscope_model::{Encoder, MemoryCache, WeightsReader, device::Device};
use relscope_run::{Event, Geometry, Phase, Split};
use relscope_stats::{Scores, by_first_appearance};

#[derive(Default)]
struct Recorder {
    losses: Vec<f32>,
    progress: Vec<(Phase, usize, usize)>,
    clusters: Vec<usize>,
    checkpoints: Vec<Checkpoint>,
}

impl Observer for Recorder {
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

/// A split with four novel relations.
fn split() -> Split {
    let novel = demo::novel().instances().take(4 * 65).step_by(5).collect();
    Split::new(demo::known().instances().step_by(15).collect(), novel, 8, 0).unwrap()
}

/// A surface whose types give the relation away, so that a baseline which follows the types can find it.
fn surface(instance: &Instance) -> Surface {
    Surface::new(&instance.unlabelled(), ["thing", instance.gold().unwrap()].map(String::from))
}

fn run(recipe: &str, epochs: &str, split: &Split, resume: Option<Checkpoint>) -> (Geometry, Recorder) {
    let settings = settings(recipe, epochs);
    let surfaces: Vec<Surface> = split.novel.iter().map(surface).collect();
    let options = MethodOptions { surfaces: &surfaces, resume, ..MethodOptions::default() };
    run_method(&Baseline(settings.recipe), &settings, split, options).unwrap()
}

fn settings(recipe: &str, epochs: &str) -> Settings {
    let pairs = [("recipe", recipe), ("epochs", epochs), ("clusters", "4"), ("batch_size", "16"), ("restarts", "2")];
    Overrides::default().with(pairs).resolve().unwrap()
}

fn run_method(
    method: &impl Method,
    settings: &Settings,
    split: &Split,
    options: MethodOptions<'_>,
) -> Result<(Geometry, Recorder), LearnError> {
    let encoder = Encoder::load(tiny::FILES, settings.model.clone(), &Device::flex()).unwrap();
    let layers = encoder.load_layers(&WeightsReader::new(tiny::FILES.weights).unwrap()).unwrap();
    let initial = InitialWeights::Encoder(Box::new(layers));
    let task = Task::new(split, &encoder.tokenizer, 120).unwrap();
    let mut cache = MemoryCache::default();
    let context = MethodContext::new(CachedEncoder::new(&encoder, &mut cache), &initial, &task, settings, options)?;
    let mut recorder = Recorder::default();
    let (geometry, _) = block_on(context.discover(method, &mut recorder))?;
    Ok((geometry, recorder))
}

/// A model's field names are its tensors' names, so renaming a field would break the checkpoints that users have.
#[test]
fn checkpoints_keep_the_names_of_their_tensors() {
    let link_prediction = "bias entities entity_bias features relations";
    for (recipe, expected) in [
        ("vae", link_prediction),
        ("etype-plus", link_prediction),
        ("selfore", "novel"),
        ("rsn", "dense distance filters from_head from_tail words"),
        ("rsn-bert", "dense distance"),
        ("rocore", "decode.0 decode.1 decode.2 encode.0 encode.1 encode.2 known novel"),
    ] {
        let bytes = run(recipe, "1", &split(), None).1.checkpoints.last().unwrap().to_bytes(&[]);
        let reader = WeightsReader::new(&bytes).unwrap();
        for prefix in ["head.", "adam.first.head.", "adam.second.head."] {
            let names = reader.names().filter_map(|name| name.strip_prefix(prefix));
            let layers = names.filter(|name| !name.ends_with(".bias")).map(|name| name.trim_end_matches(".weight"));
            assert_eq!(layers.collect::<Vec<_>>().join(" "), expected, "{recipe}: {prefix}");
        }
    }
}

#[test]
fn a_changed_hyperparameter_changes_a_baselines_name_and_its_training() {
    let changed = Rocore { warm_up_epochs: 2, autoencoder_sizes: [16, 16, 8], ..Rocore::default() };
    assert_eq!(Rocore::default().name(), "rocore");
    assert!(changed.name().contains("warm_up_epochs: 2"));
    let (_, recorder) = run_method(&changed, &settings("rocore", "1"), &split(), MethodOptions::default()).unwrap();
    assert_eq!(recorder.checkpoints.len(), 3);
}

#[test]
fn a_baseline_refuses_a_run_that_lacks_what_it_learns_from() {
    let no_known = Split::new(Vec::new(), split().novel, 8, 0).unwrap();
    let error = |recipe| {
        let settings = settings(recipe, "1");
        run_method(&Baseline(settings.recipe), &settings, &no_known, MethodOptions::default()).err().unwrap()
    };
    for recipe in ["rsn", "rsn-bert", "rocore"] {
        assert!(matches!(error(recipe), LearnError::TooFewKnown(0)), "{recipe}");
    }
    for recipe in ["vae", "rw-hac", "etype", "etype-plus"] {
        assert!(matches!(error(recipe), LearnError::NoEntityTypes), "{recipe}");
    }
    assert!(matches!(error("paper"), LearnError::Settings(_)));
}

#[test]
fn each_trained_system_resumes_to_the_unbroken_result() {
    for recipe in ["vae", "etype-plus", "selfore", "rsn", "rsn-bert", "rocore"] {
        let (unbroken, recorder) = run(recipe, "2", &split(), None);
        let (resumed, seen) = run(recipe, "2", &split(), recorder.checkpoints.iter().nth_back(1).cloned());
        assert!(!seen.losses.is_empty() && seen.losses.len() < recorder.losses.len(), "{recipe}");
        assert!(recorder.losses.ends_with(&seen.losses) && resumed == unbroken, "{recipe}");
    }
}

#[test]
fn rocore_counts_its_warm_up_apart_from_its_training() {
    let steps = split().known.len().div_ceil(16);
    let count = |phase, epochs: usize| (1..=epochs * steps).map(move |done| (phase, done, epochs * steps));
    let expected: Vec<_> = count(Phase::Pretraining, 10).chain(count(Phase::Training, 2)).collect();
    assert_eq!(run("rocore", "2", &split(), None).1.progress, expected);
}

#[test]
fn no_system_learns_from_the_test_set() {
    let whole = split();
    let mut other = split();
    let corpus = demo::novel();
    let strangers = corpus.instances().skip(4 * 65).step_by(7);
    let held_out = other.novel.iter_mut().zip(&whole.held_out).filter(|(_, held_out)| **held_out);
    for ((instance, _), stranger) in held_out.zip(strangers) {
        *instance = stranger;
    }
    for recipe in ["vae", "rw-hac", "etype-plus", "selfore", "rsn", "rsn-bert", "rocore"] {
        let [a, b] = [&whole, &other].map(|split| run(recipe, "1", split, None).1);
        let pool = |recorder: &Recorder| -> Vec<usize> {
            let members = recorder.clusters.iter().zip(&whole.held_out).filter(|(_, held_out)| !**held_out);
            members.map(|(&cluster, _)| cluster).collect()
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
