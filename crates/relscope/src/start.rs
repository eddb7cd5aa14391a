//! Settles which encoder, which layer and which initial weights a run starts from, and loads them.

use std::{fs, path::Path};

use relscope_config::{ModelSettings, Settings, Start};
use relscope_learn::StartingPoint;

use crate::{BERT_BASE, Context, Error, encoder::LoadedEncoder, error::LoadError, whereabouts};

/// MiniLM's block 4, pre-trained on FewRel's known relations. `assets/README.md` has the command that made it.
pub(crate) const SHIPPED: &[u8] = include_bytes!("../assets/minilm-block4.safetensors");

/// The model that a run begins with.
pub(crate) struct StartingModel {
    pub encoder: LoadedEncoder,
    /// The settings, with their encoder, layer and start filled in.
    pub settings: Settings,
    /// The pre-trained weights that replace the encoder's own trainable layers, if there are any.
    pretrained: Option<StartingPoint>,
}

impl StartingModel {
    /// Loads what `settings` ask for. `has_known` says whether there are known relations to pre-train on, which
    /// decides the start `auto`.
    pub fn load(settings: &Settings, has_known: bool, context: &Context) -> Result<Self, Error> {
        let mut pretrained = open_pretrained(settings, has_known)?;
        let about = pretrained.as_ref().and_then(StartingPoint::pretrained_weights).map(|weights| &weights.about);

        // Pre-trained weights bring their encoder with them, unless the settings name one.
        let own_name = about.map_or(BERT_BASE, |about| &about.encoder);
        let name = settings.encoder.clone().unwrap_or_else(|| own_name.into());
        let location = match (&settings.encoder, about, &settings.start) {
            (None, Some(about), Start::File(file)) => {
                whereabouts::find(&name, about.encoder_path.as_deref(), Path::new(file))
            }
            _ => name.clone(),
        };
        // Weights that were asked for also bring their layer. Those of `auto` are only used where they happen to fit.
        let mut layer = settings.model.layer;
        if layer.is_none() && settings.start != Start::Auto {
            layer = about.map(|about| about.layer);
        }
        let model = ModelSettings { layer, ..settings.model.clone() };
        let encoder = LoadedEncoder::plain(Some(&location), &model, settings.device, context)?;

        let mut start = settings.start.clone();
        if start == Start::Auto {
            if about.is_some_and(|about| about.fits(&encoder.encoder)) {
                start = Start::Shipped;
            } else {
                start = Start::Hub;
                pretrained = None;
            }
        }
        let settings = settings.with(|settings| {
            settings.encoder = Some(name);
            settings.model.layer = Some(encoder.encoder.layer);
            settings.start = start;
        })?;
        Ok(Self { encoder, settings, pretrained })
    }

    /// The run's initial weights, for this model's encoder or for a copy of it on another device.
    pub fn start_on(&self, encoder: &LoadedEncoder) -> StartingPoint {
        self.pretrained.clone().unwrap_or_else(|| StartingPoint::encoder(encoder.layers.clone()))
    }

    /// The relations that the initial weights were pre-trained on.
    pub fn pretrained_classes(&self) -> &[String] {
        self.pretrained.as_ref().map_or(&[], |start| start.weights.classes())
    }
}

/// The pre-trained weights that the settings' start stands for, if it stands for any.
fn open_pretrained(settings: &Settings, has_known: bool) -> Result<Option<StartingPoint>, Error> {
    let open = |name: &str, bytes: &[u8]| match StartingPoint::pretrained(bytes) {
        Ok(start) => Ok(Some(start)),
        Err(cause) => Err(LoadError::Start { path: name.into(), cause }.into()),
    };
    match &settings.start {
        Start::Hub => Ok(None),
        // The shipped block has not learnt to read a prompt.
        Start::Auto if has_known || settings.model.active_prompt().is_some() => Ok(None),
        Start::Auto | Start::Shipped => open("shipped", SHIPPED),
        Start::File(path) => open(path, &fs::read(path).map_err(Error::reading(path.as_ref()))?),
    }
}
