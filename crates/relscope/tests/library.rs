//! The library in memory, and its seams, on the tiny encoder and a slice of the demo corpus.
#![allow(clippy::unwrap_used)]

use std::{fs, path::Path};

use relscope::{
    Clusters, Context, DeviceChoice, Discovery, FittedRun, Instance, Recipe, Reload, Settings, StoredRun,
    corpus::demo,
    extend::{
        JointStep, LearnError, Loss, Matrix, Method, MethodContext, MethodOutput, Observer, burn::tensor::Tensor,
        kmeans,
    },
    jobs::{self, Discover, Refine},
    run::{Assigned, Correction, Event, Losses, Start},
};
use tempfile::TempDir;

fn settings() -> Settings {
    let mut settings = Recipe::Default.settings();
    settings.encoder = Some(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/tiny-encoder").into());
    settings.device = DeviceChoice::Cpu;
    settings.clusters = Some(Clusters::Count(4));
    settings.training.batch_size = 16;
    settings.training.pretrain_epochs = 1;
    settings.training.epochs = 2;
    settings.training.learning_rate = 1e-3;
    settings.check().unwrap()
}

fn known() -> Vec<Instance> {
    demo::known().instances().step_by(15).collect()
}

fn novel() -> Vec<Instance> {
    demo::novel().instances().step_by(13).collect()
}

fn unseen() -> Vec<Instance> {
    demo::novel().instances().skip(1).step_by(52).collect()
}

fn context(folder: &Path) -> Context {
    let mut context = Context::from_environment();
    context.entailment_model = None;
    context.cache = folder.join("cache");
    context
}

fn discovery(folder: &TempDir) -> Discovery {
    Discovery::new(settings()).known(known()).context(context(folder.path()))
}

fn json(rows: &[Assigned]) -> String {
    serde_json::to_string(rows).unwrap()
}

fn joint_steps(run: &FittedRun) -> Vec<Losses> {
    let steps = run.outcome().run().events.iter().filter_map(|event| match event {
        Event::Step(losses) if losses.consistency.is_some() => Some(losses.clone()),
        _ => None,
    });
    steps.collect()
}

fn name(cluster: &str, name: &str) -> Correction {
    Correction::Name { cluster: cluster.into(), name: name.into() }
}

#[test]
fn a_run_in_memory_writes_nothing() {
    let folder = TempDir::new().unwrap();
    let mut run = discovery(&folder).fit(novel()).unwrap();
    run.refine(1).unwrap();
    assert_eq!(run.predict(unseen()).unwrap().len(), unseen().len());
    assert_eq!(run.clusters().map(|cluster| cluster.size).sum::<usize>(), novel().len());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn the_library_and_the_commands_give_the_same_files() {
    let folder = TempDir::new().unwrap();
    let context = context(folder.path());
    let as_file = |name: &str, instances: Vec<Instance>| {
        let lines: Vec<String> = instances.iter().map(|instance| serde_json::to_string(instance).unwrap()).collect();
        let path = folder.path().join(name);
        fs::write(&path, lines.join("\n")).unwrap();
        path.to_str().unwrap().into()
    };
    let out = folder.path().join("by-command");
    let job = Discover {
        input: as_file("novel.jsonl", novel()),
        known: Some(as_file("known.jsonl", known())),
        settings: settings(),
        out: &out,
        overwrite: false,
    };
    let mut stored = jobs::discover(job, &context).unwrap();
    stored.correct(&[name("0", "first")], &context).unwrap();
    let stored = jobs::refine(&stored, Refine { epochs: 1, ..Refine::default() }, &context).unwrap();

    let mut run = discovery(&folder).fit(novel()).unwrap();
    run.correct(&[name("0", "first")]).unwrap();
    run.refine(1).unwrap();
    let saved = folder.path().join("by-library");
    run.save(&saved).unwrap();

    for file in ["run.json", "assignments.jsonl", "weights.safetensors", "pretrained.safetensors", "settings.toml"] {
        assert!(fs::read(out.join(file)).unwrap() == fs::read(saved.join(file)).unwrap(), "{file}");
    }
    let expected = json(&jobs::predict(&stored, unseen(), &Reload::default(), &context).unwrap());
    assert_eq!(json(&run.predict(unseen()).unwrap()), expected);
    let loaded = FittedRun::load(&saved, &Reload::default(), &context).unwrap();
    assert_eq!(json(&loaded.predict(unseen()).unwrap()), expected);
}

#[test]
fn saving_replaces_nothing_unasked_and_stores_just_this_run() {
    let folder = TempDir::new().unwrap();
    let out = folder.path().join("run");
    let stored_name = || StoredRun::open(&out).unwrap().outcome().findings().clusters[0].name.clone();
    let mut run = discovery(&folder).fit(novel()).unwrap();
    run.correct(&[name("0", "old name")]).unwrap();
    run.save(&out).unwrap();

    run.correct(&[name("0", "new name")]).unwrap();
    assert!(run.save(&out).is_err());
    assert_eq!(stored_name(), "old name");
    run.save_over(&out).unwrap();
    assert_eq!(stored_name(), "new name");
}

#[test]
fn a_refused_correction_changes_nothing() {
    let folder = TempDir::new().unwrap();
    let mut run = discovery(&folder).fit(novel()).unwrap();
    let before = json(&run.assigned());
    assert!(run.correct(&[name("0", "fine"), name("99", "no such cluster")]).is_err());
    assert_eq!(json(&run.assigned()), before);
}

/// Pulls the two views of each instance together.
struct ViewDistance(f64);

impl Loss for ViewDistance {
    fn name(&self) -> String {
        format!("views × {}", self.0)
    }

    fn compute(&self, step: &JointStep) -> Tensor<2> {
        let [first, second] = step.vectors.clone();
        (first - second).square().mean_dim(1).mean_dim(0) * self.0
    }
}

#[test]
fn an_added_loss_is_trained_on_and_recorded() {
    let folder = TempDir::new().unwrap();
    let plain = discovery(&folder).fit(novel()).unwrap();
    let extended = discovery(&folder).loss(ViewDistance(50.0)).fit(novel()).unwrap();

    let without = joint_steps(&plain);
    let with = joint_steps(&extended);
    let term = with[0].extra["views × 50"];
    assert!(term > 0.01 && (with[0].total - without[0].total - term).abs() < 1e-4, "{:?}", with[0]);
    assert_eq!(with[0].cross_entropy, without[0].cross_entropy);
    assert_ne!(with[1].cross_entropy, without[1].cross_entropy, "the term's gradient must reach the layers");

    let out = folder.path().join("run");
    extended.save(&out).unwrap();
    let stored = StoredRun::open(&out).unwrap();
    assert_eq!(stored.outcome().run().header.extensions.losses, ["views × 50"]);
    assert_ne!(stored.outcome().run().header.id(), plain.outcome().run().header.id());
}

/// Plain k-means. With `drops_a_row` its result is wrong.
struct KMeans {
    drops_a_row: bool,
}

impl Method for KMeans {
    fn name(&self) -> String {
        "plain k-means".into()
    }

    async fn fit(
        &self,
        context: &mut MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError> {
        let vectors: Matrix = context.relation_vectors(observer).await?;
        let centres = kmeans::fit(&vectors.select(context.pool()), context.k()?, 2, &context.rng("k-means", 0)).centres;
        let rows: Vec<usize> = (usize::from(self.drops_a_row)..vectors.rows()).collect();
        Ok(MethodOutput::from_centres(vectors.select(&rows), centres))
    }
}

#[test]
fn an_added_method_is_scored_corrected_and_saved_but_has_no_model() {
    let folder = TempDir::new().unwrap();
    let mut run = discovery(&folder).fit_with(&KMeans { drops_a_row: false }, novel()).unwrap();
    assert!(run.scores().is_some() && run.clusters().count() == 4 && joint_steps(&run).is_empty());
    run.correct(&[name("1", "second")]).unwrap();

    let out = folder.path().join("run");
    run.save(&out).unwrap();
    let loaded = FittedRun::load(&out, &Reload::default(), &context(folder.path())).unwrap();
    assert_eq!(json(&loaded.assigned()), json(&run.assigned()));
    let refusal = loaded.predict(unseen()).unwrap_err().to_string();
    assert!(refusal.contains("plain k-means keeps no model"), "{refusal}");
}

#[test]
fn an_added_method_can_start_from_weights_that_know_more_relations() {
    let folder = TempDir::new().unwrap();
    let earlier = folder.path().join("earlier");
    discovery(&folder).fit(novel()).unwrap().save(&earlier).unwrap();
    let start = Start::File(earlier.join("pretrained.safetensors").to_str().unwrap().into());

    let settings = settings().with(|settings| settings.start = start).unwrap();
    let fewer_relations = known()[..12].to_vec();
    let discovery = Discovery::new(settings).known(fewer_relations).context(context(folder.path()));
    assert_eq!(discovery.fit_with(&KMeans { drops_a_row: false }, novel()).unwrap().clusters().count(), 4);
}

#[test]
fn a_method_that_misses_an_instance_is_refused_by_name() {
    let folder = TempDir::new().unwrap();
    let refusal = discovery(&folder).fit_with(&KMeans { drops_a_row: true }, novel()).err().unwrap().to_string();
    assert!(refusal.contains("plain k-means") && refusal.contains("a row for each of the 40"), "{refusal}");
}

#[test]
fn no_instances_is_an_error() {
    let folder = TempDir::new().unwrap();
    let estimating = settings().with(|settings| settings.clusters = None).unwrap();
    let refusal =
        Discovery::new(estimating).known(known()).context(context(folder.path())).fit(Vec::new()).err().unwrap();
    assert!(refusal.to_string().contains("no instance to sort"), "{refusal}");
}

#[test]
fn an_instance_whose_text_was_changed_under_its_spans_is_refused() {
    let folder = TempDir::new().unwrap();
    let mut instances = novel();
    instances[3].text.insert_str(0, "Well, ");
    let id = instances[3].id.to_string();
    let refusal = discovery(&folder).fit(instances).err().unwrap().to_string();
    assert!(refusal.contains(&id) && refusal.contains("span"), "{refusal}");
}
