use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use relscope_corpus::{
    Instance, cap_per_label,
    catalogue::{DEMO, DataSet, FEWREL, Part},
};
use relscope_learn::Weights;
use relscope_run::{
    prepare::PrepareError,
    sha256,
    site::{self, Asset, EncoderAssets, MANIFEST_PATH, Manifest, Sample},
};
use relscope_stats::Rng;

use crate::{Context, Error, ModelFiles, files, input::fewrel, model::SHIPPED};

/// The FewRel sample: this many novel relations, instances of each, and known instances.
const NOVEL_RELATIONS: usize = 8;
const PER_RELATION: usize = 50;
const KNOWN: usize = 200;

/// A run that is short enough for a browser without a GPU.
const SETTINGS: [(&str, &str); 5] =
    [("start", "shipped"), ("batch_size", "64"), ("pretrain_epochs", "2"), ("epochs", "4"), ("ramp_epochs", "3")];

/// Writes the playground's model, data and manifest into `site/assets`.
/// The FewRel sample is left out, with a note, if FewRel cannot be had.
pub fn site(site: &Path, context: &Context) -> Result<Manifest, Error> {
    let about = Weights::from_bytes(SHIPPED)?.about;
    let model = ModelFiles::open(&about.encoder, context)?;
    let contents = model.contents();
    let encoder = EncoderAssets {
        config: asset(site, "config.json", contents.config)?,
        tokenizer: asset(site, "tokenizer.json", contents.tokenizer)?,
        weights: asset(site, "frozen.safetensors", &contents.pack(about.layer - 1)?)?,
        start: Some(asset(site, "start.safetensors", SHIPPED)?),
        name: about.encoder,
        layer: about.layer,
    };

    let mut samples = Vec::new();
    match fewrel_sample(site, context) {
        Ok(sample) => samples.push(sample),
        Err(error @ Error::FewRel { .. }) => {
            context.note(format!("The site offers only the demo corpus, as relscope {error}"))
        }
        Err(error) => return Err(error),
    }
    let (known, novel) = (load_part(&DEMO, Part::Known, context)?, load_part(&DEMO, Part::Novel, context)?);
    samples.push(sample(site, &DEMO, "Demo corpus", [&known, &novel], DEMO.novel_relations)?);

    let manifest = Manifest { version: site::VERSION, encoder, samples };
    files::write(&site.join(MANIFEST_PATH), format!("{:#}\n", serde_json::json!(manifest)).as_bytes())?;
    Ok(manifest)
}

/// Relations and instances are drawn by a fixed seed, and not picked for how well they separate.
fn fewrel_sample(site: &Path, context: &Context) -> Result<Sample, Error> {
    let mut rng = Rng::new(0, "site sample");
    let (known, mut novel) = (load_part(&FEWREL, Part::Known, context)?, load_part(&FEWREL, Part::Novel, context)?);
    let known: Vec<Instance> = rng.sample(known.len(), KNOWN).into_iter().map(|index| known[index].clone()).collect();

    let relations = Vec::from_iter(BTreeSet::from_iter(novel.iter().filter_map(Instance::gold).map(str::to_owned)));
    let chosen: Vec<&str> =
        rng.sample(relations.len(), NOVEL_RELATIONS).into_iter().map(|index| relations[index].as_str()).collect();
    novel.retain(|instance| instance.gold().is_some_and(|label| chosen.contains(&label)));
    cap_per_label(&mut novel, PER_RELATION, 0).map_err(PrepareError::from)?;

    let mut label_names = fewrel::relation_names(context)?;
    label_names.retain(|label, _| chosen.contains(&label.as_str()));
    let mut sample = sample(site, &FEWREL, "FewRel sample", [&known, &novel], chosen.len())?;
    // The shipped block has had its pre-training on these relations.
    sample.settings.insert("pretrain_epochs".into(), "0".into());
    Ok(Sample { label_names, ..sample })
}

fn sample(
    site: &Path,
    set: &DataSet,
    title: &str,
    [known, novel]: [&[Instance]; 2],
    clusters: usize,
) -> Result<Sample, Error> {
    let records = |part: &str, instances: &[Instance]| {
        let mut lines = Vec::new();
        files::write_lines(instances, &mut lines)?;
        asset(site, &format!("{}-{part}.jsonl", set.name), &lines)
    };
    let mut settings = BTreeMap::from(SETTINGS.map(|(key, value)| (key.to_owned(), value.to_owned())));
    settings.insert("clusters".into(), clusters.to_string());
    Ok(Sample {
        name: set.name.into(),
        title: format!("{title}: {} sentences, {clusters} relations to find", novel.len()),
        credit: set.credit.into(),
        known: records("known", known)?,
        novel: records("novel", novel)?,
        label_names: BTreeMap::new(),
        settings,
    })
}

fn load_part(set: &DataSet, part: Part, context: &Context) -> Result<Vec<Instance>, Error> {
    crate::load(format!("{}:{}", set.name, set.parts[part as usize]), context)
}

fn asset(site: &Path, name: &str, bytes: &[u8]) -> Result<Asset, Error> {
    let path = format!("assets/{name}");
    files::write(&site.join(&path), bytes)?;
    Ok(Asset { path, bytes: bytes.len(), sha256: sha256([bytes]) })
}
