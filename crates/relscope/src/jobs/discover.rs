//! The command `discover`: a [`Discovery`] from files into a run folder, which resumes if it is interrupted.

use std::path::Path;

use futures::executor::block_on;
use relscope_config::{Clusters, DeviceChoice, RecipeKind, Settings, UncheckedSettings};
use relscope_corpus::catalogue::Part;
use relscope_model::device;
use relscope_run::{Header, Outcome, Provenance, RunFile, Split};

use crate::{
    BUILT_IN_MODEL, Context, Discovery, Error, Input, StoredRun, checking,
    fit::DiskUse,
    folder::{Contents, RunFolder, Trained},
    protected::Protected,
};

/// What to discover relations in, and how.
pub struct Discover<'a> {
    /// The instances to sort. Their labels, if they have any, are only used for scoring.
    pub input: Input,
    /// Labelled instances of the known relations.
    pub known: Option<Input>,
    /// The settings.
    pub settings: Settings,
    /// The run folder.
    pub out: &'a Path,
    /// Whether another run in that folder may be replaced.
    pub overwrite: bool,
}

/// Runs CaPL, or another method that the recipe names, and writes the run folder.
/// If the folder holds this very run, it goes on from there.
pub fn discover(job: Discover<'_>, context: &Context) -> Result<StoredRun, Error> {
    let Discover { input, known, settings, out, overwrite } = job;
    let mut inputs = Protected::new(known.iter().chain([&input]), context);
    inputs.add_start(&settings);
    let settings = settings.with(|settings| follow_protocol(&input, settings))?;

    let mut discovery = Discovery::new(settings.clone()).context(context.clone()).skip_bad(input.options.skip_bad);
    if let Some(name) = input.entity_model.as_ref().filter(|name| *name != BUILT_IN_MODEL) {
        discovery = discovery.entity_model(name);
    }
    let mut provenance = Provenance::credited(input.credit());
    if let Some(known) = known_input(known, &input, &settings, context) {
        discovery =
            discovery.known(known.for_run(&settings).load(Some(Part::Known), &mut provenance.notes, context)?);
    }
    let novel = input.for_run(&settings).load_with_provenance(Some(Part::Novel), &mut provenance, context)?;
    if novel.is_empty() && provenance.entities_found {
        return store_empty_run(settings, &provenance, out, overwrite, inputs, context);
    }
    let mut fit = discovery.provenance(provenance).prepare(novel, None)?;

    let (folder, is_finished) = RunFolder::open(out, &fit.prepared.run.header, overwrite, inputs, context)?;
    if is_finished {
        context.note(format!("{out:?} already holds this run"));
    } else {
        let (mut outcome, model) = fit.run(DiskUse::resumable(&folder.unfinished), context)?;
        checking::name_clusters(&mut outcome, context)?;
        let records = &fit.prepared.split.novel;
        folder.finish(&Contents { outcome: &outcome, records, trained: Trained::of(model.as_ref()) })?;
    }
    StoredRun::open(out)
}

/// Writes the run of a plain text in which no two entities are related. Its exports are an empty graph.
fn store_empty_run(
    settings: Settings,
    provenance: &Provenance,
    out: &Path,
    overwrite: bool,
    inputs: Protected,
    context: &Context,
) -> Result<StoredRun, Error> {
    let split = Split::default();
    let device = block_on(device::select(DeviceChoice::Cpu))?.info;
    let run = RunFile::new(Header::new(device, settings, &split, String::new(), None), &split).introduced(provenance);
    let (folder, _) = RunFolder::open(out, &run.header, overwrite, inputs, context)?;
    folder.finish(&Contents { outcome: &Outcome::empty(run), records: &[], trained: Trained::NoModel })?;
    StoredRun::open(out)
}

/// Where the settings are silent, a data set with a protocol of its own gives K and the size of the test set.
fn follow_protocol(input: &Input, settings: &mut UncheckedSettings) {
    let Some((set, part)) = input.data_set() else { return };
    if part != Some(Part::Known) {
        settings.clusters.get_or_insert(Clusters::Count(set.novel_relations));
    }
    if part.is_none() {
        settings.data.test_size.get_or_insert(set.test_size);
    }
}

/// What to read the known relations from: the input that was `given` for them, or else the known part of a whole data
/// set. It is `None` if the recipe's method has no use for them.
fn known_input(given: Option<Input>, novel: &Input, settings: &Settings, context: &Context) -> Option<Input> {
    if settings.recipe.info().kind != RecipeKind::Capl && !settings.uses_known() {
        if given.is_some() {
            context.note(format!("{} has no use for known relations, so they are not read", settings.recipe.name()));
        }
        return None;
    }
    match (given, novel.data_set()) {
        (Some(given), _) => Some(given),
        (None, Some((set, None))) => Some(set.name.into()),
        (None, _) => None,
    }
}
