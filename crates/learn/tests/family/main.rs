//! An encoder family that is not BERT goes through loading, CaPL, checkpoints and weights files.
#![allow(clippy::unwrap_used)]

mod toy;

use burn::tensor::Tensor;
use futures::executor::block_on;
use relscope_config::{DeviceChoice, ModelSettings, Overrides, Settings};
use relscope_corpus::demo;
use relscope_learn::{
    CachedEncoder, CaplOutput, Checkpoint, InitialWeights, LearnError, Observer, Task, Trainer, TrainerOptions, Weights,
};
use relscope_model::{
    Dropout, Encoder, EncoderFiles, MemoryCache, Precision, TokenizedInstance, TrainableLayers, WeightsReader,
    WeightsWriter,
    device::{self, Device},
    parameters,
    tensor::read,
};
use relscope_run::{Event, Split};
use relscope_stats::{Matrix, Rng};
use toy::Toy;

const TOKENIZER: &[u8] = include_bytes!("../../../../tests/fixtures/tiny-encoder/tokenizer.json");
const CONFIG: &[u8] = br#"{
    "model_type": "toy", "vocab_size": 482, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2,
    "intermediate_size": 12, "max_position_embeddings": 128
}"#;
const WIDTH: usize = 16;

/// A weights file with random values, under the toy family's names and in PyTorch's layout.
fn checkpoint_file() -> Vec<u8> {
    let mut writer = WeightsWriter::new(Precision::Full);
    let mut rng = Rng::new(0, "toy weights");
    let mut add = |name: &str, [rows, columns]: [usize; 2]| {
        let mean = if name.contains("norm") { 1.0 } else { 0.0 };
        let values = Matrix::from_fn(rows, columns, |_, _| mean + rng.uniform(0.3));
        writer.add(&format!("model.{name}.weight"), &values);
    };
    add("embeddings.tok_embeddings", [482, WIDTH]);
    add("embeddings.norm", [1, WIDTH]);
    add("final_norm", [1, WIDTH]);
    for layer in 0..2 {
        for (part, shape) in [
            ("attn_norm", [1, WIDTH]),
            ("attn.Wqkv", [3 * WIDTH, WIDTH]),
            ("attn.Wo", [WIDTH, WIDTH]),
            ("mlp_norm", [1, WIDTH]),
            ("mlp.Wi", [24, WIDTH]),
            ("mlp.Wo", [WIDTH, 12]),
        ] {
            add(&format!("layers.{layer}.{part}"), shape);
        }
    }
    writer.finish(String::new())
}

/// The toy encoder with its last block to be trained.
fn load(device: &Device) -> (Encoder, TrainableLayers) {
    let weights = checkpoint_file();
    let files = EncoderFiles { config: CONFIG, tokenizer: TOKENIZER, weights: &weights };
    let encoder = Encoder::load_as::<Toy>(files, ModelSettings::at(Some(2)), device).unwrap();
    let layers = encoder.load_layers(&WeightsReader::new(&weights).unwrap()).unwrap();
    (encoder, layers)
}

fn task(encoder: &Encoder) -> Task {
    let known = demo::known().instances().take(4 * 60).step_by(6).collect();
    let novel = demo::novel().instances().take(3 * 65).step_by(8).collect();
    Task::new(&Split::new(known, novel, 0, 0).unwrap(), &encoder.tokenizer, 120).unwrap()
}

fn values(tensor: Tensor<2>) -> Matrix {
    block_on(read(tensor)).unwrap()
}

#[derive(Default)]
struct Recorder {
    pretraining_losses: Vec<f32>,
    checkpoints: Vec<Checkpoint>,
}

impl Observer for Recorder {
    fn wants_checkpoints(&self) -> bool {
        true
    }

    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        if let Event::Step(losses) = event
            && losses.consistency.is_none()
        {
            self.pretraining_losses.push(losses.total);
        }
        Ok(())
    }

    async fn checkpoint(&mut self, checkpoint: Checkpoint) -> Result<(), LearnError> {
        self.checkpoints.push(Checkpoint::from_bytes(&checkpoint.to_bytes(&[]))?.0);
        Ok(())
    }
}

fn settings() -> Settings {
    let pairs = [
        ("clusters", "3"),
        ("pretrain_epochs", "6"),
        ("epochs", "2"),
        ("batch_size", "20"),
        ("learning_rate", "0.01"),
        ("restarts", "2"),
    ];
    Overrides::default().with(pairs).resolve().unwrap()
}

fn discover(resume: Option<Checkpoint>) -> (CaplOutput, Recorder) {
    let (encoder, layers) = load(&Device::flex());
    let task = task(&encoder);
    let settings = settings();
    let mut cache = MemoryCache::default();
    let initial = InitialWeights::Encoder(Box::new(layers));
    let options = TrainerOptions { resume, ..TrainerOptions::default() };
    let trainer = Trainer::new(CachedEncoder::new(&encoder, &mut cache), &initial, &task, &settings, options).unwrap();
    let mut recorder = Recorder::default();
    (block_on(trainer.discover(&mut recorder)).unwrap(), recorder)
}

#[test]
fn capl_trains_every_parameter_of_a_new_family_and_saves_and_resumes_it() {
    let (output, recorder) = discover(None);
    let losses = &recorder.pretraining_losses;
    let first_epoch: f32 = losses[..2].iter().sum();
    let last_epoch: f32 = losses[losses.len() - 2..].iter().sum();
    assert!(last_epoch < 0.8 * first_epoch, "{losses:?}");

    let weights = Weights::from_bytes(&output.weights.to_bytes(Precision::Full)).unwrap();
    assert_eq!(weights, output.weights);
    let (encoder, untrained) = load(&Device::flex());
    let trained = parameters::list(&weights.layers(&encoder).unwrap());
    assert_eq!(trained.len(), 7);
    assert_eq!(trained[1].name, "encoder.model.layers.1.attn.Wqkv.weight");
    for (after, before) in trained.into_iter().zip(parameters::list(&untrained)) {
        assert_ne!(values(after.tensor), values(before.tensor), "{}", after.name);
    }

    let halfway = recorder.checkpoints.iter().find(|checkpoint| checkpoint.epochs() == 1).unwrap();
    let (resumed, _) = discover(Some(halfway.clone()));
    assert!(resumed.weights == output.weights && resumed.geometry == output.geometry);
}

/// Two dropout views and the plain relation vectors of a few instances, and the instances' full output.
fn outputs(device: &Device) -> (Vec<TokenizedInstance>, [Matrix; 3], Matrix) {
    let (encoder, layers) = load(device);
    let instances = task(&encoder).novel[..3].to_vec();
    let mut cache = MemoryCache::default();
    let mut cached = CachedEncoder::new(&encoder, &mut cache);
    block_on(cached.fill(&instances, &mut Vec::new())).unwrap();
    let batch = cached.batch(&instances.iter().collect::<Vec<_>>(), device).unwrap();
    let [first, second] = layers.views(&batch, &mut Dropout::new(0.2, Rng::new(0, "test")));
    let vectors = [layers.vectors(&batch), first, second].map(values);
    let states = block_on(cached.every_state(&layers, &[&instances[2].ids])).unwrap();
    (instances, vectors, states)
}

#[test]
fn a_family_without_the_shortcut_pools_its_full_output_and_has_two_views() {
    let (instances, [plain, first, second], states) = outputs(&Device::flex());
    let mean = |span: &std::ops::Range<usize>| states.select(&span.clone().collect::<Vec<_>>()).mean().into_values();
    let expected = [mean(&instances[2].head), mean(&instances[2].tail)].concat();
    assert_eq!(plain.shape(), [3, 2 * WIDTH]);
    assert!(plain.row(2).iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5));
    for (first, second) in first.iter().zip(second.iter()) {
        assert!(first.iter().zip(second).any(|(a, b)| (a - b).abs() > 0.01));
    }
}

#[test]
fn a_new_family_gives_the_cpus_views_on_a_gpu() {
    let gpu = block_on(device::select(DeviceChoice::Gpu)).expect("an adapter, even a software one").device;
    let (_, found, _) = outputs(&gpu);
    let (_, expected, _) = outputs(&Device::flex());
    // Each device rounds its own frozen states to 16 bits.
    for (found, expected) in found.iter().zip(&expected) {
        assert!(found.values().iter().zip(expected.values()).all(|(a, b)| (a - b).abs() < 0.01));
    }
}

#[test]
fn a_family_that_is_not_registered_is_refused_by_name() {
    let files = EncoderFiles { config: CONFIG, tokenizer: TOKENIZER, weights: &checkpoint_file() };
    let error = Encoder::load(files, ModelSettings::at(Some(2)), &Device::flex()).err().unwrap();
    assert!(error.to_string().contains("model_type \"toy\""), "{error}");
}
