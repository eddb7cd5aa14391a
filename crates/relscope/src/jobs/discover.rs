use std::{collections::HashSet, path::Path};

use relscope_config::{Clusters, RecipeKind, Settings, Start};
use relscope_corpus::{
    Instance,
    catalogue::{FEWREL, Part},
};
use relscope_learn::Task;
use relscope_run::{RunFile, Scorer, Split, make_room, prepare};

use super::{fit::Fit, usable};
use crate::{
    Context, ENTITY_MODEL, Error, Input, StoredRun,
    error::InputError,
    folder::{Contents, RunFolder, Trained},
    model::Model,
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

/// Runs CaPL, or another system that the recipe names, and writes the run folder.
/// If the folder holds this very run, it goes on from there.
pub fn discover(job: Discover<'_>, context: &Context) -> Result<StoredRun, Error> {
    let Discover { input, known, settings, out, overwrite } = job;
    let mut unchecked = settings.to_unchecked();
    let own_known = follow_protocol(&input, &mut unchecked);
    let mut settings = unchecked.check()?;
    let mut inputs = Protected::new(known.iter().chain([&input]), context);
    inputs.add_start(&settings);
    let is_capl = settings.recipe.info().kind == RecipeKind::Capl;
    if known.is_some() && !is_capl && !settings.uses_known() {
        context.note(format!("{} has no use for known relations, so they are not read", settings.recipe.name()));
    }
    let known = known.or(own_known).filter(|_| is_capl || settings.uses_known());
    // The run file keeps the data's credit, and what the monitor is told of the data.
    let mut notes = Vec::from_iter(input.credit());
    let known = known.map(|known| known.load(Some(Part::Known), &mut notes, context)).transpose()?;
    let novel = input.load(Some(Part::Novel), &mut notes, context)?;
    let mut split = context.noting(&mut notes, |notes| prepare::pool(novel, &settings, notes))?;
    Fit::check(&settings, &split)?;

    let model = Model::load(&mut settings, known.is_some() || !is_capl, context)?;
    let mut known = match known {
        None if settings.start == Start::Hub && settings.uses_known() => Input::from(FEWREL.name)
            .load(Some(Part::Known), &mut notes, context)
            .map_err(|cause| InputError::NoKnown(Box::new(cause)))?,
        known => known.unwrap_or_default(),
    };
    context.noting(&mut notes, |notes| {
        if input.options.skip_bad {
            usable::leave_out_unlabelled(&mut known, notes);
        }
        prepare::add_known(&mut split, known, &settings, notes)?;
        if input.options.skip_bad {
            Task::leave_out_refused(&mut split, &model.encoder.tokenizer, settings.data.max_pieces, notes)?;
        }
        notes.extend(make_room(&mut split.novel).into_iter().chain(not_new(&split, &model)));
        if settings.start == Start::Shipped {
            notes.push("Starting from the shipped block, which was pre-trained on FewRel's 64 known relations".into());
        }
        Ok::<_, prepare::PrepareError>(())
    })?;
    let task = Task::new(&split, &model.encoder.tokenizer, settings.data.max_pieces)?;

    let header = model.header(settings, &split, input.entity_model.as_deref().unwrap_or(ENTITY_MODEL));
    let (folder, finished) = RunFolder::open(out, &header, overwrite, inputs, context)?;
    if finished {
        context.note(format!("{out:?} already holds this run"));
    } else {
        let run = RunFile::new(header, &split).introduced(input.credit(), notes);
        let fit = Fit {
            model: &model,
            split: &split,
            task: &task,
            unfinished: &folder.unfinished,
            shares_pretraining: false,
        };
        let (outcome, trained) = fit.run(run, context)?;
        let trained =
            trained.as_ref().map_or(Trained::NoModel, |(weights, checkpoint)| Trained::Model(weights, checkpoint));
        folder.finish(&Contents { outcome: &outcome, records: &split.novel, trained })?;
    }
    StoredRun::open(out)
}

/// A data set fills in K and the test size where the settings are silent. Returns its known part.
fn follow_protocol(input: &Input, settings: &mut relscope_config::UncheckedSettings) -> Option<Input> {
    let named = input.data_set();
    let whole_set = named.and_then(|(set, part)| part.is_none().then_some(set));
    settings.clusters.get_or_insert(match named {
        Some((set, None | Some(Part::Novel))) => Clusters::Count(set.novel_relations),
        _ => Clusters::Auto,
    });
    settings.data.test_size.get_or_insert(whole_set.map_or(0, |set| set.test_size));
    whole_set.map(|set| set.name.into())
}

/// A warning, if the labels say that some relations to be found are known ones.
fn not_new(split: &Split, model: &Model) -> Option<String> {
    let known: HashSet<&str> = split.known.iter().filter_map(Instance::gold).chain(model.learnt()).collect();
    let count = split
        .novel
        .iter()
        .filter_map(Instance::gold)
        .filter(|label| known.contains(label) && Scorer::counts(label))
        .count();
    (count > 0).then(|| format!("{count} instances have the label of a known relation, so the clusters' scores do not measure discovery alone"))
}
