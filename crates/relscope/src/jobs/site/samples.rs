//! The data that the playground offers.

use std::collections::{BTreeMap, BTreeSet};

use relscope_config::Overrides;
use relscope_corpus::{
    Instance,
    catalogue::{DEMO, DataSet, FEWREL, Part},
};
use relscope_run::{cap_per_label, prepare::PrepareError};
use relscope_stats::Rng;

use crate::{Context, Error, error::InputError, input::fewrel};

/// How many of FewRel's novel relations the sample has.
const NOVEL_RELATIONS: usize = 8;
/// How many instances it has of each novel relation.
const INSTANCES_PER_RELATION: usize = 50;
/// How many instances it has of all the known relations together.
const KNOWN_INSTANCES: usize = 200;

/// The instances of one of the playground's samples, and the settings that suit them.
pub struct SampleData {
    pub set: &'static DataSet,
    pub title: &'static str,
    pub known: Vec<Instance>,
    pub novel: Vec<Instance>,
    /// Readable names for labels that are codes.
    pub label_names: BTreeMap<String, String>,
    clusters: usize,
    pretrain_epochs: usize,
}

impl SampleData {
    /// The settings that the page starts from. They make a run short enough for a browser without a GPU.
    pub fn settings(&self) -> BTreeMap<String, String> {
        let settings = [
            ("batch_size", 64),
            ("epochs", 4),
            ("ramp_epochs", 3),
            ("clusters", self.clusters),
            ("pretrain_epochs", self.pretrain_epochs),
        ];
        settings.into_iter().map(|(key, value)| (key.to_owned(), value.to_string())).collect()
    }

    /// The settings of the recorded run. It starts from the shipped block, and keeps what the page's lesson shows.
    pub fn overrides(&self) -> Overrides {
        let settings = self.settings();
        let own = settings.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        Overrides::default().with(own).with([("start", "shipped"), ("explain", "true")])
    }
}

/// The FewRel sample, if it is wanted and can be had, and then the demo corpus.
pub fn available(demo_only: bool, context: &Context) -> Result<Vec<SampleData>, Error> {
    let demo = SampleData {
        set: &DEMO,
        known: load_part(&DEMO, Part::Known, context)?,
        novel: load_part(&DEMO, Part::Novel, context)?,
        title: "Demo corpus",
        clusters: DEMO.novel_relations,
        pretrain_epochs: 2,
        label_names: BTreeMap::new(),
    };
    if demo_only {
        return Ok(vec![demo]);
    }
    match fewrel_sample(context) {
        Ok(sample) => Ok(vec![sample, demo]),
        Err(error @ Error::Input(InputError::FewRel { .. })) => {
            context.note(format!("The site offers only the demo corpus, as relscope {error}"));
            Ok(vec![demo])
        }
        Err(error) => Err(error),
    }
}

/// Draws the FewRel sample. Its relations and instances come from a fixed seed, and are not picked for how well they separate.
fn fewrel_sample(context: &Context) -> Result<SampleData, Error> {
    let mut rng = Rng::new(0, "site sample");
    let known = load_part(&FEWREL, Part::Known, context)?;
    let mut novel = load_part(&FEWREL, Part::Novel, context)?;
    let known: Vec<Instance> =
        rng.sample(known.len(), KNOWN_INSTANCES).into_iter().map(|index| known[index].clone()).collect();

    let relations: BTreeSet<&str> = novel.iter().filter_map(Instance::gold).collect();
    let relations: Vec<String> = relations.into_iter().map(str::to_owned).collect();
    let chosen: Vec<&str> =
        rng.sample(relations.len(), NOVEL_RELATIONS).into_iter().map(|index| relations[index].as_str()).collect();
    novel.retain(|instance| instance.gold().is_some_and(|label| chosen.contains(&label)));
    cap_per_label(&mut novel, INSTANCES_PER_RELATION, 0).map_err(PrepareError::from)?;

    let mut label_names = fewrel::relation_names(context)?;
    label_names.retain(|label, _| chosen.contains(&label.as_str()));
    // The shipped block has had its pre-training on these known relations.
    Ok(SampleData {
        set: &FEWREL,
        known,
        novel,
        title: "FewRel sample",
        clusters: chosen.len(),
        pretrain_epochs: 0,
        label_names,
    })
}

fn load_part(set: &DataSet, part: Part, context: &Context) -> Result<Vec<Instance>, Error> {
    crate::load(format!("{}:{}", set.name, set.parts[part as usize]), context)
}
