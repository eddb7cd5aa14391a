//! The whole loop, on the tiny encoder and a slice of the demo corpus.
#![allow(clippy::unwrap_used)]

#[path = "../../../tests/fixtures/tiny.rs"]
mod tiny;

use futures::executor::block_on;
use relscope_config::{Overrides, Recipe, Settings};
use relscope_corpus::demo;
use relscope_learn::{
    CachedEncoder, CaplOutput, Checkpoint, InitialWeights, LearnError, Observer, Task, Trainer, TrainerOptions, Weights,
};
use relscope_model::{MemoryCache, Precision, WeightsReader, device::Device};
use relscope_run::{Corrections, Event, Losses, Moment, Phase, Place, Placement, Split};
use relscope_stats::{Matrix, Scores, kmeans, soft};

#[derive(Default)]
struct Watcher {
    steps: Vec<Losses>,
    labelled: Vec<usize>,
    sketches: Vec<Vec<Place>>,
    encoded: Vec<(usize, usize)>,
    checkpoints: Vec<Checkpoint>,
    notes: Vec<String>,
}

impl Observer for Watcher {
    const WANTS_SKETCH: bool = true;

    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        match event {
            Event::Step(losses) => self.steps.push(losses),
            Event::Labelled(labelling) => self.labelled.push(labelling.epoch),
            Event::Sketch(places) => self.sketches.push(places),
            Event::Note(note) => self.notes.push(note),
            Event::Progress { phase: Phase::Encoding, done, total } => self.encoded.push((done, total)),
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

/// A run's result, with the clusters that follow from it.
#[derive(PartialEq)]
struct Found {
    output: CaplOutput,
    clusters: Vec<usize>,
    probabilities: Matrix,
}

impl std::ops::Deref for Found {
    type Target = CaplOutput;

    fn deref(&self) -> &CaplOutput {
        &self.output
    }
}

fn split() -> Split {
    Split::new(demo::known().instances().step_by(15).collect(), demo::novel().instances().step_by(13).collect(), 8, 0)
        .unwrap()
}

fn run(split: &Split, settings: &str, start: Option<&Weights>, resume: Option<Checkpoint>) -> (Found, Watcher) {
    let mut watcher = Watcher::default();
    (run_with(split, settings, start, resume, Corrections::default(), &mut watcher), watcher)
}

fn run_with(
    split: &Split,
    settings: &str,
    start: Option<&Weights>,
    resume: Option<Checkpoint>,
    corrections: Corrections,
    observer: &mut impl Observer,
) -> Found {
    let mut overrides =
        Overrides::from_toml("clusters = 4\nbatch_size = 16\npretrain_epochs = 2\nepochs = 3\nlearning_rate = 1e-3")
            .unwrap();
    for (key, value) in settings.split_whitespace().map(|pair| pair.split_once('=').unwrap()) {
        overrides.set(key, value);
    }
    let settings = overrides.resolve().unwrap();
    let (encoder, block) = tiny::load(&Device::flex());
    let initial = start.map_or(InitialWeights::Encoder(Box::new(block)), |weights| {
        InitialWeights::Pretrained(Box::new(weights.clone()))
    });
    let task = Task::new(split, &encoder.tokenizer, 128).unwrap();
    let mut cache = MemoryCache::default();
    let options = TrainerOptions { resume, corrections: corrections.clone(), ..TrainerOptions::default() };
    let trainer = Trainer::new(CachedEncoder::new(&encoder, &mut cache), &initial, &task, &settings, options).unwrap();
    let output = block_on(trainer.discover(observer)).unwrap();
    let Placement { clusters, probabilities } = corrections.place(&output.geometry, settings.capl.alpha);
    Found { output, clusters, probabilities }
}

#[test]
fn a_run_that_can_mark_nothing_as_known_says_why() {
    let notes = |known| {
        let mut split = split();
        split.known.truncate(known);
        run(&split, "recipe=frozen pretrain_epochs=0 epochs=0", None, None).1.notes.join("\n")
    };
    assert!(notes(0).contains("uses no known instances"));
    assert!(notes(6).contains("takes three known relations"));
    assert!(!notes(usize::MAX).contains("marked known"));
}

#[test]
fn every_checkpoint_resumes_to_the_unbroken_result() {
    for (settings, checkpoints) in [
        ("clusters=auto explain=true", 5),
        ("recipe=paper refresh_epochs=2 train_centres=true", 4),
        ("recipe=best balance=true refits=4", 5),
    ] {
        let (unbroken, watcher) = run(&split(), settings, None, None);
        assert_eq!(watcher.checkpoints.len(), checkpoints);
        for checkpoint in watcher.checkpoints {
            let (resumed, seen) = run(&split(), settings, None, Some(checkpoint));
            assert!(seen.steps.len() < watcher.steps.len() && watcher.steps.ends_with(&seen.steps));
            assert!(resumed.probabilities == unbroken.probabilities && resumed.weights == unbroken.weights);
        }
    }
}

#[test]
fn balance_evens_the_clusters_out_and_a_refit_draws_each_together() {
    let split = Split::new(split().known, demo::novel().instances().step_by(3).collect(), 0, 0).unwrap();
    let found = |settings: &str| run(&split, &format!("epochs=0 clusters=8 components=8 {settings}"), None, None).0;
    let unevenness = |found: &Found| {
        (0..8).map(|cluster| found.clusters.iter().filter(|&&own| own == cluster).count().pow(2)).sum::<usize>()
    };
    let inertia =
        |CaplOutput { geometry, .. }: &CaplOutput| kmeans::assign(&geometry.points, geometry.centres.clone()).inertia;
    let plain = found("");
    assert!(unevenness(&found("balance=true")) < unevenness(&plain));
    assert!(inertia(&found("refits=3")) < inertia(&plain));
}

#[test]
fn a_sketch_grows_during_the_fill_and_changes_nothing() {
    let split = Split::new(split().known, demo::novel().instances().step_by(3).collect(), 8, 0).unwrap();
    let (sketched, Watcher { sketches, encoded, .. }) = run(&split, "", None, None);
    assert_eq!(sketches.iter().map(Vec::len).collect::<Vec<_>>(), [64, 128, split.pool_size()]);
    assert!(sketches[2].starts_with(&sketches[0]) && sketches[2].iter().all(|place| !split.held_out[place.instance]));
    assert!(encoded.is_sorted() && encoded[0].0 == 0 && encoded.ends_with(&[(encoded[0].1, encoded[0].1)]));

    let mut events = Vec::new();
    assert!(run_with(&split, "", None, None, Corrections::default(), &mut events) == sketched);
    assert!(!events.iter().any(|event| matches!(event, Event::Sketch(_))));
}

#[test]
fn explaining_changes_only_the_clusters_numbers() {
    let mut events = Vec::new();
    let explained = run_with(&split(), "explain=true", None, None, Corrections::default(), &mut events);
    let plain = run(&split(), "", None, None).0;
    assert_eq!(Scores::of(plain.clusters.iter().zip(&explained.clusters)).unwrap().ari, 1.0);
    let steps = [Moment::Encoded, Moment::Pretrained, Moment::Clustered, Moment::SoftLabelled];
    assert!(events.iter().filter_map(Event::moment).eq(steps.into_iter().chain((1..=3).map(Moment::Trained))));
}

#[test]
fn a_trace_gives_the_terms_that_training_minimises() {
    // Without dropout, and with the whole pool in one batch, the first step must see just what was traced.
    let mut events = Vec::new();
    run_with(&split(), "explain=true dropout=0 batch_size=32", None, None, Corrections::default(), &mut events);
    let mut later = events.into_iter().skip_while(|event| event.moment() != Some(Moment::SoftLabelled));
    let Some(Event::Traced(trace)) = later.next() else { panic!("there is no trace") };
    let trained = later.find_map(|event| if let Event::Step(losses) = event { losses.consistency } else { None });

    let p = trace.nearness.targets(&Settings::of(Recipe::Default));
    let q = soft::at_distances(trace.views.unwrap()[0].clone(), 10.0);
    let traced = p.iter().zip(q.iter()).map(|(p, q)| soft::divergence(p, q)).sum::<f32>() / 32.0;
    assert!(traced > 0.01 && (traced / trained.unwrap()[0] - 1.0).abs() < 1e-3, "{traced} {trained:?}");
    assert!(trace.known.is_some_and(|known| known.accuracy.is_some() && known.map.len() == 64));
}

#[test]
fn a_joint_step_is_equation_six() {
    let (_, Watcher { steps, labelled, .. }) = run(&split(), "recipe=paper lambda=2 ramp_epochs=2", None, None);
    assert_eq!(labelled, [0, 1, 2, 3]);
    let (pretraining, joint) = steps.split_at(4);
    assert!(pretraining.iter().all(|step| step.consistency.is_none() && step.cross_entropy == Some(step.total)));
    assert_eq!(
        joint.iter().map(|step| step.ramp.unwrap()).collect::<Vec<_>>(),
        [0.5730096, 0.5730096, 2.0, 2.0, 2.0, 2.0]
    );
    for step in joint {
        let terms = step.consistency.unwrap();
        assert!(terms.iter().all(|&term| term > 0.0) && terms[0] != terms[1], "the views must differ: {terms:?}");
        assert!(
            (step.cross_entropy.unwrap() + step.ramp.unwrap() * terms.iter().sum::<f32>() - step.total).abs() < 1e-5
        );
    }
}

#[test]
fn training_lowers_both_losses() {
    let (_, Watcher { steps, .. }) =
        run(&split(), "epochs=60 refresh_epochs=60 ramp_epochs=1 dropout=0 batch_size=32", None, None);
    let first = &steps[2];
    let last = &steps[61];
    assert!(last.cross_entropy.unwrap() < 0.8 * first.cross_entropy.unwrap());
    assert!(last.consistency.unwrap()[0] < 0.8 * first.consistency.unwrap()[0]);
}

#[test]
fn held_out_instances_do_not_shape_the_run() {
    let original = split();
    let mut changed = split();
    for (instance, _) in changed.novel.iter_mut().zip(&changed.held_out).filter(|(_, held_out)| **held_out) {
        *instance = tiny::sentences().remove(0);
    }
    let [a, b] = [&original, &changed].map(|split| run(split, "", None, None).0);
    assert_ne!(a.probabilities, b.probabilities);
    for (index, (a, b)) in a.probabilities.iter().zip(b.probabilities.iter()).enumerate() {
        assert!(original.held_out[index] || a == b);
    }
}

#[test]
fn every_setting_of_the_method_changes_the_result() {
    let baseline = run(&split(), "", None, None).0.probabilities;
    let changes = "seed=1 dropout=0.2 lambda=3 ramp_epochs=1 alpha=5 refresh_epochs=2 train_centres=true first_centres=kmeans \
                   whiten=false components=8 length=2 neighbours=1 sharpen=false hard_labels=true known_weight=0";
    for change in changes.split_whitespace() {
        assert_ne!(run(&split(), change, None, None).0.probabilities, baseline, "{change}");
    }
}

#[test]
fn saved_weights_open_whole_and_start_another_run() {
    let trained = run(&split(), "", None, None).0.output.weights;
    assert!(trained.whitening.is_some() && trained.projection.is_some() && trained.centres.is_some());
    assert_eq!(Weights::from_bytes(&trained.to_bytes(Precision::Full)).unwrap(), trained);

    let again = |settings| run(&split(), settings, Some(&trained), None).0.output.weights;
    let unclustered = |mut weights: Weights| {
        weights.projection = None;
        weights.centres = None;
        weights
    };
    assert!(unclustered(again("epochs=0 pretrain_epochs=0")) == unclustered(trained.clone()));
    assert_eq!(again("epochs=1 pretrain_epochs=0").whitening, trained.whitening);
    assert_ne!(again("epochs=0 pretrain_epochs=1").whitening, trained.whitening);
}

#[test]
fn pins_are_learnt_as_labels() {
    let (first, _) = run(&split(), "", None, None);
    let split = Split { known: Vec::new(), ..split() };
    let pool = (0..40).filter(|&index| !split.held_out[index]);
    let pins = pool.take(4).map(|index| (index, (first.clusters[index] + 1) % 4));
    let corrections = Corrections { pins: pins.collect(), ..Corrections::default() };
    let last_loss = |weight: f32| {
        let settings = format!("epochs=20 dropout=0 pin_weight={weight}");
        let mut watcher = Watcher::default();
        let checkpoint = Some(first.checkpoint.clone());
        let found = run_with(&split, &settings, Some(&first.weights), checkpoint, corrections.clone(), &mut watcher);
        assert!(corrections.pins.iter().all(|(&index, &cluster)| found.clusters[index] == cluster));
        watcher.steps.last().unwrap().pins.unwrap() / weight
    };
    assert!(last_loss(1.0) < 0.7 * last_loss(1e-6));
}

#[test]
fn joint_training_leaves_the_marks_alone() {
    let [before, after] = ["epochs=0", "epochs=3"].map(|settings| run(&split(), settings, None, None).0);
    assert!(before.probabilities != after.probabilities && before.findings.marks[0].nearest.is_some());
    assert_eq!(before.findings.marks, after.findings.marks);
}

#[test]
fn equal_instances_share_a_cluster() {
    let copies = Split { novel: vec![tiny::sentences().remove(0); 40], ..split() };
    assert_eq!(run(&copies, "", None, None).0.clusters, [0; 40]);
}

#[test]
fn saved_tensors_have_the_layout_of_the_checkpoint() {
    let bytes = run(&split(), "epochs=0 pretrain_epochs=0", None, None).0.weights.to_bytes(Precision::Full);
    let [saved, original] = [&bytes[..], tiny::FILES.weights].map(|bytes| WeightsReader::new(bytes).unwrap());
    let names: Vec<&str> = original.names().filter(|name| name.starts_with("encoder.layer.1.")).collect();
    assert_eq!(names.len(), 16);
    assert!(names.into_iter().all(|name| saved.any_matrix(name).unwrap() == original.any_matrix(name).unwrap()));
}

#[test]
fn without_known_instances_the_anchor_holds_the_block_near_its_start() {
    let start = run(&split(), "epochs=0", None, None).0.output.weights;
    let unlabelled = Split { known: Vec::new(), ..split() };
    let drift = |anchor: f32| {
        let (_, Watcher { steps, .. }) = run(&unlabelled, &format!("epochs=8 anchor={anchor}"), Some(&start), None);
        assert_eq!((steps[0].anchor, steps[0].cross_entropy), (Some(0.0), None));
        steps[15].anchor.unwrap() / anchor
    };
    assert!(drift(10.0) < 0.2 * drift(1e-4));
}

#[test]
fn each_term_of_the_consistency_loss_can_be_left_out() {
    for (settings, used) in [
        ("target_views=0", [0.0, 0.0, 1.0]),
        ("target_views=1 match_views=false", [1.0, 0.0, 0.0]),
        ("match_views=false", [1.0, 1.0, 0.0]),
    ] {
        let last = run(&split(), &format!("{settings} epochs=1 ramp_epochs=1"), None, None).1.steps.pop().unwrap();
        let consistency: f32 = last.consistency.unwrap().iter().zip(used).map(|(term, used)| term * used).sum();
        assert!(last.consistency.unwrap().iter().all(|&term| term > 1e-3), "{last:?}");
        assert!((last.total - last.cross_entropy.unwrap() - consistency).abs() < 1e-5, "{settings}: {last:?}");
    }
}
