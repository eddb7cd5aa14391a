//! Packs models and data into the files that the playground downloads.
//!
//! `relscope site` uses this library for a whole site. It needs no Burn, so the program `relscope-pack` can supply
//! the default model to `cargo xtask serve` long before `relscope` itself is built.

use relscope_config::{ModelSettings, sha256};
use relscope_corpus::Instance;
use relscope_site::{Asset, PackedModel, SiteEncoder, SiteTagger};
use relscope_weights::{EncoderConfig, EncoderFiles, ModelError};

/// GitHub Pages takes no file above 100 MiB, so larger weights are split into parts of this size.
const PART_BYTES: usize = 64 << 20;

/// An encoder's weights, cut at its trained block and rounded for the download.
pub struct PackedEncoder<'a> {
    source: EncoderFiles<'a>,
    layer: usize,
    width: usize,
    frozen: Vec<u8>,
    block: Vec<u8>,
}

impl<'a> PackedEncoder<'a> {
    /// Cuts a checkpoint at the block that is trained by default.
    pub fn new(source: EncoderFiles<'a>) -> Result<Self, ModelError> {
        let config = EncoderConfig::from_json(source.config)?;
        let layer = ModelSettings::at(None).layer_of(config.num_hidden_layers);
        let frozen = source.pack(layer - 1)?;
        let block = source.pack_block(layer)?;
        Ok(Self { source, layer, width: config.hidden_size, frozen, block })
    }

    /// The checkpoint with only the weights below the trained block.
    pub fn frozen(&self) -> EncoderFiles<'_> {
        EncoderFiles { weights: &self.frozen, ..self.source }
    }

    /// The weights file of the trained block.
    pub fn block(&self) -> &[u8] {
        &self.block
    }
}

/// Collects the files of a site in memory. Each method returns the entry that the manifest needs.
#[derive(Default)]
pub struct SiteFiles {
    files: Vec<(String, Vec<u8>)>,
}

impl SiteFiles {
    /// Each file's path within the site, and its content.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice()))
    }

    /// Adds a file to the site's folder `assets`.
    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Asset {
        let path = format!("assets/{name}");
        self.files.push((path.clone(), bytes.to_vec()));
        Asset { path, bytes: bytes.len(), sha256: sha256([bytes]) }
    }

    /// Adds the `known` or the `novel` part of a sample, as JSON Lines.
    pub fn add_records(&mut self, sample: &str, part: &str, instances: &[Instance]) -> Asset {
        let mut lines = Vec::new();
        for instance in instances {
            serde_json::to_writer(&mut lines, instance).expect("an instance has only string keys");
            lines.push(b'\n');
        }
        self.add(&format!("{sample}-{part}.jsonl"), &lines)
    }

    /// Adds MiniLM, which is the default encoder, with the pre-trained block that relscope ships for it.
    pub fn add_minilm(&mut self, hub_name: &str, packed: &PackedEncoder<'_>, shipped: &[u8]) -> SiteEncoder {
        let mut encoder = self.add_encoder("minilm", "MiniLM", hub_name, packed);
        encoder.shipped = Some(self.add("minilm-shipped.safetensors", shipped));
        encoder
    }

    /// Adds an encoder. Links call it `key`, and the page calls it `title`.
    pub fn add_encoder(&mut self, key: &str, title: &str, hub_name: &str, packed: &PackedEncoder<'_>) -> SiteEncoder {
        SiteEncoder {
            key: key.into(),
            title: title.into(),
            model: self.add_model(key, hub_name, packed.frozen()),
            layer: packed.layer,
            width: packed.width,
            block: self.add(&format!("{key}-block.safetensors"), &packed.block),
            shipped: None,
        }
    }

    /// Adds the built-in model for plain text, which rests on the files of the default `encoder`.
    pub fn add_tagger(&mut self, encoder: &SiteEncoder, start: &[u8], weights: &[u8]) -> SiteTagger {
        SiteTagger {
            encoder: encoder.model.clone(),
            start: self.add("minilm-domains.safetensors", start),
            weights: self.add("minilm-prose.safetensors", weights),
        }
    }

    /// Adds the entailment model, with all of its blocks.
    pub fn add_checker(&mut self, hub_name: &str, source: EncoderFiles<'_>) -> Result<PackedModel, ModelError> {
        let weights = source.pack(EncoderConfig::from_json(source.config)?.num_hidden_layers)?;
        Ok(self.add_model("checker", hub_name, EncoderFiles { weights: &weights, ..source }))
    }

    fn add_model(&mut self, key: &str, hub_name: &str, packed: EncoderFiles<'_>) -> PackedModel {
        let mut weights = Vec::new();
        for (part, number) in packed.weights.chunks(PART_BYTES).zip(1..) {
            weights.push(self.add(&format!("{key}-frozen.safetensors.{number}"), part));
        }
        PackedModel {
            name: hub_name.into(),
            config: self.add(&format!("{key}-config.json"), packed.config),
            tokenizer: self.add(&format!("{key}-tokenizer.json"), packed.tokenizer),
            weights,
        }
    }
}
