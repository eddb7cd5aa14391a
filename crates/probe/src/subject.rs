//! The model that is measured.

use anyhow::Result;
use futures::executor::block_on;
use relscope::{
    Context, ModelFiles,
    corpus::{Instance, Split},
    run::{Overrides, Recipe, Settings, Shape},
};
use relscope_learn::{Capl, Encoding, LearnError, Observer, Origin, Task};
use relscope_model::{
    Encoder, Pieces, Store, Top, WeightsReader,
    device::{self, Selected},
};

pub struct Subject {
    pub name: String,
    pub encoder: Encoder,
    pub block: Top,
    /// Whether its device is a GPU that is only emulated.
    pub software: bool,
}

/// The device for `auto`, `gpu` or `cpu`.
pub fn select(device: &str) -> Result<Selected> {
    Ok(block_on(device::select(Overrides::default().set("device", device).resolve()?.device))?)
}

impl Subject {
    pub fn load(name: &str, device: &str) -> Result<Self> {
        let files = ModelFiles::open(name, &Context::from_environment())?;
        let selected = select(device)?;
        let encoder = Encoder::load(files.contents(), Shape::at(None), &selected.device)?;
        let block = encoder.block(&WeightsReader::new(files.contents().weights)?)?;
        Ok(Self { name: name.into(), encoder, block, software: selected.software })
    }

    pub fn pieces(&self, instances: &[Instance]) -> Result<Vec<Pieces>> {
        let max_pieces = Settings::of(Recipe::Default).max_pieces;
        let encode = |instance: &Instance| self.encoder.tokenizer.encode(&instance.unlabelled(), max_pieces);
        Ok(instances.iter().map(encode).collect::<Result<_, _>>()?)
    }

    /// Runs the product's own loop, to its end or until the observer stops it.
    pub fn discover(
        &self,
        split: &Split,
        settings: &Settings,
        store: &mut dyn Store,
        observer: &mut impl Observer,
    ) -> Result<()> {
        let task = Task::new(split, &self.encoder.tokenizer, settings.max_pieces)?;
        let origin = Origin::Encoder(Box::new(self.block.clone()));
        match block_on(Capl::new(Encoding::new(&self.encoder, store), origin, &task, settings)?.discover(observer)) {
            Ok(_) | Err(LearnError::Stopped) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}
