//! The data that the playground offers.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use relscope_config::Overrides;
use relscope_corpus::{
    Instance,
    catalogue::{DEMO, DataSet, FEWREL, Part},
};
use relscope_run::{cap_per_label, prepare::PrepareError};
use relscope_site::{Amount, BASE, Sample, VARIANTS};
use relscope_stats::Rng;

use super::{asset, recording::Studio};
use crate::{Context, Error, error::InputError, files, input::fewrel};

/// The FewRel sample: this many novel relations, instances of each, and known instances.
const NOVEL_RELATIONS: usize = 8;
const PER_RELATION: usize = 50;
const KNOWN: usize = 200;

/// A run that is short enough for a browser without a GPU.
const SETTINGS: [(&str, &str); 3] = [("batch_size", "64"), ("epochs", "4"), ("ramp_epochs", "3")];

/// A sample that has not been run or written yet.
pub struct Draft {
    pub set: &'static DataSet,
    pub known: Vec<Instance>,
    pub novel: Vec<Instance>,
    title: &'static str,
    clusters: usize,
    pretrain_epochs: usize,
    label_names: BTreeMap<String, String>,
}

/// FewRel's sample if FewRel can be had, and the demo corpus.
pub fn all(context: &Context) -> Result<Vec<Draft>, Error> {
    let demo = Draft {
        set: &DEMO,
        known: load_part(&DEMO, Part::Known, context)?,
        novel: load_part(&DEMO, Part::Novel, context)?,
        title: "Demo corpus",
        clusters: DEMO.novel_relations,
        pretrain_epochs: 2,
        label_names: BTreeMap::new(),
    };
    match fewrel_sample(context) {
        Ok(sample) => Ok(vec![sample, demo]),
        Err(error @ Error::Input(InputError::FewRel { .. })) => {
            context.note(format!("The site offers only the demo corpus, as relscope {error}"));
            Ok(vec![demo])
        }
        Err(error) => Err(error),
    }
}

/// Relations and instances are drawn by a fixed seed, and not picked for how well they separate.
fn fewrel_sample(context: &Context) -> Result<Draft, Error> {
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
    // The shipped block has had its pre-training on these known relations.
    Ok(Draft {
        set: &FEWREL,
        known,
        novel,
        title: "FewRel sample",
        clusters: chosen.len(),
        pretrain_epochs: 0,
        label_names,
    })
}

impl Draft {
    /// Writes its records and its recording, and those of the variants if it is to be `compared`.
    pub fn write(self, site: &Path, compared: bool, studio: &mut Studio<'_>) -> Result<Sample, Error> {
        let file = |name: &str, bytes: &[u8]| asset(site, &format!("{}-{name}", self.set.name), bytes);
        let records = |name: &str, instances: &[Instance]| {
            let mut lines = Vec::new();
            files::write_lines(instances, &mut lines)?;
            file(name, &lines)
        };
        let mut settings = BTreeMap::from(SETTINGS.map(|(key, value)| (key.to_owned(), value.to_owned())));
        settings.insert("clusters".into(), self.clusters.to_string());
        settings.insert("pretrain_epochs".into(), self.pretrain_epochs.to_string());
        let own = settings.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let base = Overrides::default().with(own).with([("start", "shipped"), ("explain", "true")]);

        let [run, weights] = studio.recording(&self, &base)?;
        let mut tracks = BTreeMap::new();
        let variants = VARIANTS.iter().map(|variant| (variant.key, variant.changes));
        let sides = Vec::from_iter([(BASE, &[][..])].into_iter().chain(variants).filter(|_| compared));
        for (&(key, changes), number) in sides.iter().zip(1..) {
            let what = format!("setting {number} of {}", sides.len());
            let recorded = studio.tracks(&self, &base.clone().with(changes.iter().copied()), &what)?;
            tracks.insert(key.into(), file(&format!("tracks-{key}.json"), &recorded)?);
        }
        Ok(Sample {
            name: self.set.name.into(),
            title: self.title.into(),
            credit: self.set.credit.into(),
            known: records("known.jsonl", &self.known)?,
            novel: records("novel.jsonl", &self.novel)?,
            amounts: [Amount::of(&self.known), Amount::of(&self.novel)],
            recording: file("run.json", &run)?,
            weights: file("weights.safetensors", &weights)?,
            label_names: self.label_names,
            settings,
            tracks,
        })
    }
}

fn load_part(set: &DataSet, part: Part, context: &Context) -> Result<Vec<Instance>, Error> {
    crate::load(format!("{}:{}", set.name, set.parts[part as usize]), context)
}
