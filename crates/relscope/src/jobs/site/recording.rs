//! Real runs on the CPU, with the very weights that the page downloads.

use std::{fs, path::PathBuf};

use futures::executor::block_on;
use relscope_config::{DeviceChoice, DeviceInfo, ModelSettings, Overrides, Start, sha256};
use relscope_learn::{CachedEncoder, Capl, Discovery, InitialWeights, LearnError, Observer, Task, Weights};
use relscope_model::{Encoder, EncoderFiles, MemoryCache, Precision, TrainableLayers, WeightsReader, device};
use relscope_run::{Event, Header, Outcome, Recorder, RunFile, prepare};
use relscope_site::Track;

use super::samples::Draft;
use crate::{Context, Error, files, model::SHIPPED, program};

/// Each side of a comparison is run with these.
const SEEDS: [&str; 3] = ["0", "1", "2"];

/// Makes recordings, and keeps them for the next build of the site by the same program.
pub struct Studio<'a> {
    encoder: Encoder,
    hash: String,
    device: DeviceInfo,
    block: TrainableLayers,
    shipped: Weights,
    store: MemoryCache,
    /// The folder of this program's recordings.
    shelf: PathBuf,
    context: &'a Context,
}

impl<'a> Studio<'a> {
    pub fn new(frozen: EncoderFiles<'_>, block: &[u8], shipped: Weights, context: &'a Context) -> Result<Self, Error> {
        let selected = block_on(device::select(DeviceChoice::Cpu))?;
        let encoder = Encoder::load(frozen, ModelSettings::at(Some(shipped.about.layer)), &selected.device)?;
        let shelves = context.cache.join("recordings");
        let shelf = shelves.join(&program::hash()?[..16]);
        if !shelf.exists() {
            // Another program's recordings are of no use any more, and there may be none.
            drop(fs::remove_dir_all(shelves));
        }
        let (block, store) = (encoder.load_layers(&WeightsReader::new(block)?)?, MemoryCache::default());
        Ok(Self { encoder, hash: frozen.hash(), device: selected.info, block, shipped, store, shelf, context })
    }

    /// A run's file, and the weights that place a new sentence among its clusters.
    pub fn recording(&mut self, draft: &Draft, overrides: &Overrides) -> Result<[Vec<u8>; 2], Error> {
        self.kept(draft, overrides, "the opening run", ["run", "weights"], |run, found| {
            let Discovery { geometry, findings, mut weights, .. } = found?;
            weights.whitening = None;
            Ok([Outcome::new(run, geometry, findings).run().to_json(), weights.to_bytes(Precision::Half)])
        })
    }

    /// A list of [`Track`]s as JSON, one for each seed. A run that diverges is a result like any other.
    /// Notes call the runs `what`.
    pub fn tracks(&mut self, draft: &Draft, overrides: &Overrides, what: &str) -> Result<Vec<u8>, Error> {
        let mut tracks = Vec::new();
        for seed in SEEDS {
            let overrides = overrides.clone().with([("seed", seed)]);
            tracks.extend(self.kept(draft, &overrides, what, ["track"], |run, found| {
                let failure = match found {
                    Err(error @ LearnError::Diverged(_)) => Some(error.to_string()),
                    found => found.map(|_| None)?,
                };
                let mut track = Track { seed: run.header.settings.seed, failure, ..Track::default() };
                run.events.into_iter().for_each(|event| track.follow(event));
                Ok([serde_json::to_vec(&track).expect("a track has only string keys")])
            })?);
        }
        Ok([b"[", &tracks.join(&b',')[..], b"]"].concat())
    }

    /// The files of these `kinds` that `make` gives for a run. It only takes place if they are not on the shelf.
    fn kept<const FILES: usize>(
        &mut self,
        draft: &Draft,
        overrides: &Overrides,
        what: &str,
        kinds: [&str; FILES],
        make: impl FnOnce(RunFile, Result<Discovery, LearnError>) -> Result<[Vec<u8>; FILES], Error>,
    ) -> Result<[Vec<u8>; FILES], Error> {
        let mut notes = vec![draft.set.credit.to_owned()];
        let settings = overrides
            .resolve()?
            .with_encoder(&self.shipped.about.encoder)
            .with(|settings| settings.model.layer = Some(self.encoder.layer))?;
        let split = prepare::split(draft.known.clone(), draft.novel.clone(), &settings, &mut notes)?;
        let (origin, start) = match settings.start {
            Start::Hub => (InitialWeights::Encoder(Box::new(self.block.clone())), None),
            _ => (InitialWeights::Pretrained(Box::new(self.shipped.clone())), Some(sha256([SHIPPED]))),
        };
        let header = Header::new(self.device.clone(), settings.clone(), &split, self.hash.clone(), start);
        let paths = kinds.map(|kind| self.shelf.join(format!("{}.{kind}", header.id())));
        let found: Vec<Vec<u8>> = paths.iter().filter_map(|path| fs::read(path).ok()).collect();
        if let Ok(found) = found.try_into() {
            return Ok(found);
        }

        self.context.note(format!("Recording {what} on {}, with the seed {}", draft.set.name, settings.seed));
        let task = Task::new(&split, &self.encoder.tokenizer, settings.data.max_pieces)?;
        let capl = Capl::new(CachedEncoder::new(&self.encoder, &mut self.store), origin, &task, &settings)?;
        let run = RunFile::new(header, &split).introduced(Some(draft.set.credit.into()), notes);
        let mut camera = Camera(Recorder::new(run), self.context);
        let found = block_on(capl.discover(&mut camera));
        let made = make(camera.0.run, found)?;
        paths.iter().zip(&made).try_for_each(|(path, bytes)| files::write(path, bytes))?;
        Ok(made)
    }
}

struct Camera<'a>(Recorder, &'a Context);

impl Observer for Camera<'_> {
    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        self.0.record(event);
        self.1.check_stop()
    }
}
