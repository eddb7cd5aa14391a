//! Writes what the playground downloads: models, [`samples`] and [`recording`]s.

mod recording;
mod samples;

use std::path::Path;

use relscope_config::{ModelSettings, sha256};
use relscope_learn::Weights;
use relscope_model::{EncoderConfig, EncoderFiles};
use relscope_site::{Asset, MANIFEST_PATH, Manifest, Model, SiteEncoder};

use self::recording::Studio;
use crate::{
    Context, Error, ModelFiles, files,
    input::ENTITY_MODEL,
    model::{BERT_BASE, SHIPPED},
};

/// GitHub Pages takes no file above 100 MiB.
const PART_BYTES: usize = 64 << 20;

/// Writes the playground's files and its manifest into `site/assets`. A `small` site has neither BERT-base
/// nor the entity finder. Those two and the FewRel sample are left out, with a note, if they cannot be had.
pub fn site(site: &Path, small: bool, context: &Context) -> Result<Manifest, Error> {
    let start = Weights::from_bytes(SHIPPED)?;
    let hub = ModelFiles::open(&start.about.encoder, context)?;
    let (mut default, [frozen, block]) = encoder(site, "minilm", "MiniLM", &start.about.encoder, hub.contents())?;
    default.shipped = Some(asset(site, "minilm-shipped.safetensors", SHIPPED)?);

    let mut studio = Studio::new(EncoderFiles { weights: &frozen, ..hub.contents() }, &block, start, context)?;
    let drawn = samples::all(context)?.into_iter().enumerate();
    let samples = drawn.map(|(index, draft)| draft.write(site, index == 0, &mut studio)).collect::<Result<_, _>>()?;

    let mut manifest = Manifest { version: relscope_site::VERSION, encoders: vec![default], tagger: None, samples };
    let optional = |name| {
        let opened = (!small).then(|| ModelFiles::open(name, context))?;
        opened.inspect_err(|error| context.note(format!("The site will not offer {name}: {error}"))).ok()
    };
    if let Some(hub) = optional(BERT_BASE) {
        manifest.encoders.push(encoder(site, "bert-base", "BERT-base", BERT_BASE, hub.contents())?.0);
    }
    if let Some(hub) = optional(ENTITY_MODEL) {
        let weights = hub.contents().pack(EncoderConfig::from_json(hub.contents().config)?.num_hidden_layers)?;
        manifest.tagger =
            Some(model(site, "tagger", ENTITY_MODEL, EncoderFiles { weights: &weights, ..hub.contents() })?);
    }
    files::write(&site.join(MANIFEST_PATH), format!("{:#}\n", serde_json::json!(manifest)).as_bytes())?;
    Ok(manifest)
}

/// Also returns the packed frozen weights and the packed trained block.
fn encoder(
    site: &Path,
    key: &str,
    title: &str,
    name: &str,
    hub: EncoderFiles<'_>,
) -> Result<(SiteEncoder, [Vec<u8>; 2]), Error> {
    let config = EncoderConfig::from_json(hub.config)?;
    let layer = ModelSettings::at(None).layer_of(config.num_hidden_layers);
    let (frozen, block) = (hub.pack(layer - 1)?, hub.pack_block(layer)?);
    let encoder = SiteEncoder {
        key: key.into(),
        title: title.into(),
        model: model(site, key, name, EncoderFiles { weights: &frozen, ..hub })?,
        layer,
        width: config.hidden_size,
        block: asset(site, &format!("{key}-block.safetensors"), &block)?,
        shipped: None,
    };
    Ok((encoder, [frozen, block]))
}

fn model(site: &Path, key: &str, name: &str, packed: EncoderFiles<'_>) -> Result<Model, Error> {
    let part = |(bytes, number)| asset(site, &format!("{key}-frozen.safetensors.{number}"), bytes);
    Ok(Model {
        name: name.into(),
        config: asset(site, &format!("{key}-config.json"), packed.config)?,
        tokenizer: asset(site, &format!("{key}-tokenizer.json"), packed.tokenizer)?,
        weights: packed.weights.chunks(PART_BYTES).zip(1..).map(part).collect::<Result<_, _>>()?,
    })
}

fn asset(site: &Path, name: &str, bytes: &[u8]) -> Result<Asset, Error> {
    let path = format!("assets/{name}");
    files::write(&site.join(&path), bytes)?;
    Ok(Asset { path, bytes: bytes.len(), sha256: sha256([bytes]) })
}
