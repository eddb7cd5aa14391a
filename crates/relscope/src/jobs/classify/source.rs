//! What a classifier reads its input with: an encoder, or a file of word vectors.

use std::{
    fs,
    io::BufReader,
    path::{Path, PathBuf},
    rc::Rc,
};

use futures::executor::block_on;
use relscope_classify::{
    ClassifierSettings, WordVectors,
    classifier::{Classifier, Features, check_instance},
};
use relscope_config::SettingsError;
use relscope_corpus::Instance;
use relscope_learn::{CachedEncoder, Observer};
use relscope_model::{
    ActivationCache, MemoryCache,
    device::{self, Selected},
};
use relscope_run::Event;

use crate::{
    Context, Error, Reload, StoredClassifier, encoder::LoadedEncoder, error::LoadError, fallback::OnDevice, whereabouts,
};

pub enum FeatureSource {
    Encoder(Box<LoadedEncoder>),
    Vectors { vectors: Rc<WordVectors>, path: PathBuf, device: Box<Selected> },
}

impl OnDevice for FeatureSource {
    fn selected(&self) -> &Selected {
        match self {
            Self::Encoder(model) => &model.device,
            Self::Vectors { device, .. } => device,
        }
    }

    fn moved_to(&self, device: Selected) -> Result<Self, Error> {
        Ok(match self {
            Self::Encoder(model) => Self::Encoder(model.moved_to(device)?.into()),
            Self::Vectors { vectors, path, .. } => {
                Self::Vectors { vectors: vectors.clone(), path: path.clone(), device: device.into() }
            }
        })
    }
}

impl FeatureSource {
    /// Loads what `settings` ask for, and fills in their encoder and blocks. Of vectors, it keeps only
    /// those of the `instances`.
    pub fn load(settings: &mut ClassifierSettings, instances: &[&Instance], context: &Context) -> Result<Self, Error> {
        let Some(name) = &settings.vectors else {
            let own = settings.for_encoder()?;
            let model = LoadedEncoder::plain(own.encoder.as_deref(), &own.model, own.device, context)?;
            settings.encoder = Some(model.name.clone());
            settings.layer = Some(model.encoder.layer);
            settings.trained_blocks = model.encoder.trained.len();
            return Ok(Self::Encoder(model.into()));
        };
        let (path, selected) = (locate(name, context)?, block_on(device::select(settings.device))?);
        context.monitor.event(&Event::Device(selected.info.clone()));
        let file = BufReader::new(fs::File::open(&path).map_err(Error::reading(&path))?);
        let vectors = WordVectors::read(file, &Vec::from_iter(instances.iter().map(|instance| instance.unlabelled())));
        let vectors = vectors.map_err(|cause| LoadError::Vectors { path: path.clone(), cause })?;
        Ok(Self::Vectors { vectors: vectors.into(), path, device: selected.into() })
    }

    /// Loads what a finished run's `classifier` was trained on, wherever that is now.
    pub fn reload(
        stored: &StoredClassifier,
        classifier: &Classifier,
        reload: &Reload,
        instances: &[&Instance],
        context: &Context,
    ) -> Result<(Self, ClassifierSettings), Error> {
        let header = &stored.run().header;
        let mut settings = header.settings.clone();
        let (place, moved, other) = match settings.vectors {
            Some(_) => (&mut settings.vectors, &reload.vectors, ("encoder", &reload.encoder)),
            None => (&mut settings.encoder, &reload.encoder, ("vectors", &reload.vectors)),
        };
        if let (key, Some(value)) = other {
            return Err(SettingsError::value(key, value, "the run was trained without that").into());
        }
        let own = place.clone().unwrap_or_default();
        let given = match moved {
            Some(moved) => moved.clone(),
            None => whereabouts::find(&own, header.model_path.as_deref(), stored.path()),
        };
        *place = Some(given.clone());
        settings.device = reload.device.unwrap_or(settings.device);
        let source = Self::load(&mut settings, instances, context)?;
        match &source {
            _ if source.hash() == header.model => Ok((source, settings)),
            Self::Encoder(_) => Err(LoadError::OtherEncoder { given, own }.into()),
            Self::Vectors { vectors, .. } => {
                Err(LoadError::OtherVectors { given, own, width: vectors.width(), expected: classifier.width() }.into())
            }
        }
    }

    /// A note that leaves out an instance, if the encoder cannot read it.
    pub fn refusal(&self, instance: &Instance, settings: &ClassifierSettings) -> Option<String> {
        let Self::Encoder(model) = self else { return None };
        check_instance(&model.encoder.tokenizer, instance, settings)
            .err()
            .map(|cause| format!("Left out, since {cause}"))
    }

    pub fn hash(&self) -> &str {
        match self {
            Self::Encoder(model) => &model.hash,
            Self::Vectors { vectors, .. } => &vectors.hash,
        }
    }

    /// The absolute path of the encoder's folder or of the vectors' file.
    pub fn path(&self) -> Option<String> {
        match self {
            Self::Encoder(model) => model.encoder.path.clone(),
            Self::Vectors { path, .. } => whereabouts::absolute(path.to_str()?),
        }
    }

    /// Where the frozen blocks' output is kept between runs.
    pub fn store(&self, context: &Context) -> Result<Box<dyn ActivationCache>, Error> {
        Ok(match self {
            Self::Encoder(model) => Box::new(model.disk_cache(context)?),
            Self::Vectors { .. } => Box::new(MemoryCache::default()),
        })
    }

    pub fn features<'a>(
        &'a self,
        store: &'a mut dyn ActivationCache,
        instances: &[&Instance],
        settings: &ClassifierSettings,
        observer: &mut impl Observer,
    ) -> Result<Features<'a>, Error> {
        Ok(match self {
            Self::Encoder(model) => {
                let encoding = CachedEncoder::new(&model.encoder, store);
                block_on(Features::encoded(encoding, &model.layers, instances, settings, observer))?
            }
            Self::Vectors { vectors, device, .. } => {
                Features::looked_up(vectors, instances, settings, device.device.clone())
            }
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
    found.map(|[path]| path).map_err(|_| LoadError::NoSuchVectors(name.into()).into())
}
