//! What a classifier reads its input with: an encoder, or a file of word vectors.

use std::{
    fs,
    io::BufReader,
    path::{Path, PathBuf},
};

use futures::executor::block_on;
use relscope_classify::{Header, Settings, WordVectors};
use relscope_corpus::Instance;
use relscope_learn::{
    Encoding, Observer,
    classifier::{Classifier, Features, check_instance},
};
use relscope_model::{
    MemoryStore, Store,
    device::{self, Device},
};
use relscope_run::{DeviceInfo, Event, SettingsError};

use crate::{Context, Error, Reload, model::Model};

pub enum Source {
    Encoder(Box<Model>),
    Vectors(WordVectors, Device, DeviceInfo),
}

impl Source {
    /// Loads what `settings` ask for, and fills in their encoder and blocks. Of vectors, it keeps only
    /// those of the `instances`.
    pub fn load(settings: &mut Settings, instances: &[&Instance], context: &Context) -> Result<Self, Error> {
        let Some(name) = &settings.vectors else {
            let mut own = settings.for_encoder();
            let model = Model::load(&mut own, true, context)?;
            (settings.encoder, settings.layer) = (own.encoder, own.layer);
            settings.trained_blocks = model.encoder.trained.len();
            return Ok(Self::Encoder(model.into()));
        };
        let (path, selected) = (locate(name, context)?, block_on(device::select(settings.device))?);
        context.monitor.event(&Event::Device(selected.info.clone()));
        let file = BufReader::new(fs::File::open(&path).map_err(Error::reading(&path))?);
        let vectors = WordVectors::read(file, &Vec::from_iter(instances.iter().map(|instance| instance.unlabelled())));
        Ok(Self::Vectors(vectors.map_err(|cause| Error::Vectors { path, cause })?, selected.device, selected.info))
    }

    /// Loads what a finished run's `classifier` was trained on, wherever that is now.
    pub fn reload(
        header: &Header,
        classifier: &Classifier,
        reload: &Reload,
        instances: &[&Instance],
        context: &Context,
    ) -> Result<(Self, Settings), Error> {
        let mut settings = header.settings.clone();
        let (place, moved, other) = match settings.vectors {
            Some(_) => (&mut settings.vectors, &reload.vectors, ("encoder", &reload.encoder)),
            None => (&mut settings.encoder, &reload.encoder, ("vectors", &reload.vectors)),
        };
        if let (key, Some(value)) = other {
            return Err(SettingsError::value(key, value, "the run was trained without that").into());
        }
        let own = place.clone().unwrap_or_default();
        let given = place.insert(moved.clone().unwrap_or_else(|| own.clone())).clone();
        settings.device = reload.device.unwrap_or(settings.device);
        let source = Self::load(&mut settings, instances, context)?;
        match &source {
            _ if source.hash() == header.model => Ok((source, settings)),
            Self::Encoder(_) => Err(Error::OtherEncoder { given, own }),
            Self::Vectors(vectors, ..) => {
                Err(Error::OtherVectors { given, own, width: vectors.width(), expected: classifier.width() })
            }
        }
    }

    /// A note that leaves out an instance, if the encoder cannot read it.
    pub fn refusal(&self, instance: &Instance, settings: &Settings) -> Option<String> {
        let Self::Encoder(model) = self else { return None };
        check_instance(&model.encoder.tokenizer, instance, settings)
            .err()
            .map(|cause| format!("Left out, since {cause}"))
    }

    pub fn hash(&self) -> &str {
        match self {
            Self::Encoder(model) => &model.encoder_hash,
            Self::Vectors(vectors, ..) => &vectors.hash,
        }
    }

    pub fn device(&self) -> &DeviceInfo {
        match self {
            Self::Encoder(model) => &model.device,
            Self::Vectors(.., device) => device,
        }
    }

    /// Where the frozen blocks' output is kept between runs.
    pub fn store(&self, context: &Context) -> Box<dyn Store> {
        match self {
            Self::Encoder(model) => Box::new(model.store(context)),
            Self::Vectors(..) => Box::new(MemoryStore::default()),
        }
    }

    pub fn features<'a>(
        &'a self,
        store: &'a mut dyn Store,
        instances: &[&Instance],
        settings: &Settings,
        observer: &mut impl Observer,
    ) -> Result<Features<'a>, Error> {
        Ok(match self {
            Self::Encoder(model) => {
                let encoding = Encoding::new(&model.encoder, store);
                block_on(Features::encoded(encoding, &model.block, instances, settings, observer))?
            }
            Self::Vectors(vectors, device, _) => Features::looked_up(vectors, instances, settings, device.clone()),
        })
    }
}

/// The file `name`, or else the one file of vectors in the folder of that name among the user's data sets.
fn locate(name: &str, context: &Context) -> Result<PathBuf, Error> {
    if Path::new(name).is_file() {
        return Ok(name.into());
    }
    let entries = context.data.iter().flat_map(|data| fs::read_dir(data.join(name))).flatten().flatten();
    let is_vectors = |path: &PathBuf| path.extension().is_some_and(|end| end == "vec" || end == "txt");
    let found: Result<[PathBuf; 1], _> =
        Vec::from_iter(entries.map(|entry| entry.path()).filter(is_vectors)).try_into();
    found.map(|[path]| path).map_err(|_| Error::NoSuchVectors(name.into()))
}
