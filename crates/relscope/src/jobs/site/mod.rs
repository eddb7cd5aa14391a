//! Writes what the playground downloads: its models, its samples of data, and recorded runs on those samples.

mod recorder;
mod samples;

use std::{collections::BTreeMap, path::Path};

use relscope_config::Overrides;
use relscope_learn::Weights;
use relscope_pack::{PackedEncoder, SiteFiles};
use relscope_site::{Amount, Asset, BASE, MANIFEST_PATH, Manifest, Sample, VARIANTS};

use self::{recorder::SiteRecorder, samples::SampleData};
use crate::{
    BERT_BASE, Context, ENTAILMENT_MODEL, Error, ModelFiles, files,
    input::prose,
    start::{DOMAINS, SHIPPED},
};

/// What a site leaves out. By default it has everything.
#[derive(Clone, Debug, Default)]
pub struct SiteOptions {
    /// Leaves out BERT-base and the entailment model.
    pub small: bool,
    /// Leaves out the FewRel sample, and the model for plain text.
    pub demo_only: bool,
    /// The name of the sample whose comparisons are recorded, which takes 24 runs. By default it is the first sample.
    /// If the site has no sample of this name, none are recorded.
    pub compare: Option<String>,
}

/// Writes the playground's files and its manifest into `site/assets`. BERT-base, the entailment model and the FewRel
/// sample are left out, with a note, if they cannot be had.
pub fn site(site: &Path, options: &SiteOptions, context: &Context) -> Result<Manifest, Error> {
    let mut assets = SiteFiles::default();
    let shipped = Weights::from_bytes(SHIPPED)?;
    let hub = ModelFiles::open(&shipped.about.encoder, context)?;
    let minilm = PackedEncoder::new(hub.contents())?;
    let encoders = vec![assets.add_minilm(&shipped.about.encoder, &minilm, SHIPPED)];
    let tagger = (!options.demo_only).then(|| assets.add_tagger(&encoders[0], DOMAINS, prose::WEIGHTS));
    let mut manifest =
        Manifest { version: relscope_site::VERSION, encoders, tagger, checker: None, samples: Vec::new() };

    let mut recorder = SiteRecorder::new(&minilm, shipped, context)?;
    let samples = samples::available(options.demo_only, context)?;
    let compared = options.compare.as_deref().unwrap_or(samples[0].set.name);
    for data in &samples {
        let mut sample = add_sample(data, &mut recorder, &mut assets)?;
        if sample.name == compared {
            sample.tracks = add_comparisons(data, &mut recorder, &mut assets)?;
        }
        manifest.samples.push(sample);
    }

    if !options.small {
        if let Some(hub) = open_optional(BERT_BASE, context) {
            let packed = PackedEncoder::new(hub.contents())?;
            manifest.encoders.push(assets.add_encoder("bert-base", "BERT-base", BERT_BASE, &packed));
        }
        if let Some(hub) = open_optional(ENTAILMENT_MODEL, context) {
            manifest.checker = Some(assets.add_checker(ENTAILMENT_MODEL, hub.contents())?);
        }
    }

    for (path, bytes) in assets.iter() {
        files::write(&site.join(path), bytes)?;
    }
    files::write(&site.join(MANIFEST_PATH), format!("{:#}\n", serde_json::json!(manifest)).as_bytes())?;
    Ok(manifest)
}

/// Adds a sample's records, and the recorded run that the page opens on.
fn add_sample(data: &SampleData, recorder: &mut SiteRecorder<'_>, assets: &mut SiteFiles) -> Result<Sample, Error> {
    let name = data.set.name;
    let recording = recorder.recording(data, &data.overrides())?;
    Ok(Sample {
        name: name.into(),
        title: data.title.into(),
        credit: data.set.credit.into(),
        known: assets.add_records(name, "known", &data.known),
        novel: assets.add_records(name, "novel", &data.novel),
        amounts: [Amount::of(&data.known), Amount::of(&data.novel)],
        label_names: data.label_names.clone(),
        settings: data.settings(),
        recording: assets.add(&format!("{name}-run.json"), &recording.run),
        weights: Some(assets.add(&format!("{name}-weights.safetensors"), &recording.weights)),
        tracks: BTreeMap::new(),
    })
}

/// Adds the tracks of a sample's usual run and of each variant, and returns their files by the variants' keys.
fn add_comparisons(
    data: &SampleData,
    recorder: &mut SiteRecorder<'_>,
    assets: &mut SiteFiles,
) -> Result<BTreeMap<String, Asset>, Error> {
    let mut sides: Vec<(&str, Overrides)> = vec![(BASE, data.overrides())];
    for variant in VARIANTS {
        sides.push((variant.key, data.overrides().with(variant.changes.iter().copied())));
    }
    let mut files = BTreeMap::new();
    for ((key, overrides), number) in sides.iter().zip(1..) {
        let tracks = recorder.tracks(data, overrides, &format!("setting {number} of {}", sides.len()))?;
        let json = serde_json::to_vec(&tracks).expect("a track has only string keys");
        files.insert(key.to_string(), assets.add(&format!("{}-tracks-{key}.json", data.set.name), &json));
    }
    Ok(files)
}

/// Opens a model that the site can do without. If that fails, a note says why.
fn open_optional(name: &str, context: &Context) -> Option<ModelFiles> {
    match ModelFiles::open(name, context) {
        Ok(files) => Some(files),
        Err(error) => {
            context.note(format!("The site will not offer {name}: {error}"));
            None
        }
    }
}
