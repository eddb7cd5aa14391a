use std::{collections::HashSet, path::Path};

use futures::executor::block_on;
use relscope_corpus::{
    Instance, Split, cap_per_label,
    catalogue::{FEWREL, Part},
};
use relscope_learn::{Capl, Checkpoint, Encoding, LearnError, Observer, Task};
use relscope_run::{Event, Header, RunFile, Scorer, Settings, Start};

use crate::{
    Context, Error,
    folder::{Found, RunFolder},
    input,
    model::Model,
};

/// What to discover relations in, and how.
pub struct Discover<'a> {
    /// A file or a data set's name. Its labels, if it has any, are only used for scoring.
    pub input: &'a str,
    /// Labelled instances of the known relations: a file or a data set's name.
    pub known: Option<&'a str>,
    /// The settings.
    pub settings: Settings,
    /// The run folder.
    pub out: &'a Path,
    /// Whether another run in that folder may be replaced.
    pub overwrite: bool,
}

/// A finished run.
pub struct Finished {
    /// What the folder's `run.json` holds.
    pub run: RunFile,
    /// Which instances its scores are for: "1600 held-out instances".
    pub scored: String,
}

/// Runs CaPL and writes the run folder. If the folder holds this very run, it goes on from there.
pub fn discover(job: Discover<'_>, context: &Context) -> Result<Finished, Error> {
    let Discover { input, known, mut settings, out, overwrite } = job;
    settings.check()?;
    let mut split = read_split(input, known, &mut settings, context)?;
    settings.clusters_for(split.pool_size())?;

    let model = Model::load(&mut settings, !split.known.is_empty(), context)?;
    if split.known.is_empty() && settings.start == Start::Hub {
        split.known =
            input::load_part(&FEWREL, Part::Known, context).map_err(|cause| Error::NoKnown(Box::new(cause)))?;
    }
    separate(&mut split, &model, context)?;
    if let Some(limit) = settings.known_per_relation {
        cap_per_label(&mut split.known, limit, settings.seed.into())?;
    }
    if settings.start == Start::Shipped {
        context.note("Starting from the shipped block, which was pre-trained on FewRel's 64 known relations");
    }
    let task = Task::new(&split, &model.encoder.tokenizer, settings.max_pieces)?;
    let mut store = model.store(context);
    let mut capl = Capl::new(Encoding::new(&model.encoder, &mut store), model.origin(), &task, &settings)?;

    let start_hash = model.start.as_ref().map(|(_, hash)| hash.clone());
    let header = Header::new(model.device.clone(), settings.clone(), &split, model.encoder_hash.clone(), start_hash);
    let (folder, found) = RunFolder::open(out, &header, overwrite, context)?;
    let scorer = Scorer::new(&split);
    let scored = scorer.scope().to_owned();
    let mut run = RunFile::new(header, &split);
    match found {
        Found::Nothing => run.record(&Event::Device(model.device.clone())),
        Found::Unfinished(checkpoint, events) => {
            context.note("Resuming from the last whole epoch");
            capl.resume(checkpoint)?;
            run.events = events;
        }
        Found::Finished(run) => {
            context.note(format!("{out:?} already holds this run"));
            return Ok(Finished { run: *run, scored });
        }
    }

    let mut recorder = Recorder { run, scorer, folder: &folder, context };
    let discovery = block_on(capl.discover(&mut recorder)).inspect_err(|error| {
        if matches!(error, LearnError::Diverged(_)) {
            folder.drop_checkpoint();
        }
    })?;
    folder.finish(&recorder.run, &split, &discovery, context)?;
    Ok(Finished { run: recorder.run, scored })
}

/// Reads the data. A data set fills in what its protocol says, where the settings are silent.
fn read_split(input: &str, known: Option<&str>, settings: &mut Settings, context: &Context) -> Result<Split, Error> {
    let named = input::data_set(input);
    let whole_set = named.and_then(|(set, part)| part.is_none().then_some(set));
    if let Some((set, None | Some(Part::Novel))) = named {
        settings.clusters.get_or_insert(set.novel_relations);
    }
    let test_size = *settings.test_size.get_or_insert(whole_set.map_or(0, |set| set.test_size));

    let novel = input::load_as(input, Part::Novel, context)?;
    let known = known.or(whole_set.map(|set| set.name)).map(|known| input::load_as(known, Part::Known, context));
    let mut split = Split::new(known.transpose()?.unwrap_or_default(), novel, test_size, settings.seed.into())?;
    if let Some(limit) = settings.pool_per_relation {
        let all = split.novel.len();
        split.cap_pool(limit, settings.seed.into())?;
        context.note(format!(
            "The limit per relation leaves {} of {all} novel instances out of the run",
            all - split.novel.len()
        ));
    }
    Ok(split)
}

/// Keeps the novel instances out of the known ones, and warns if their relations are not new.
fn separate(split: &mut Split, model: &Model, context: &Context) -> Result<(), Error> {
    match split.drop_shared() {
        0 => {}
        _ if split.known.is_empty() => return Err(Error::AllShared),
        shared => {
            context.note(format!("{shared} known instances are also among those to be sorted, and are not trained on"))
        }
    }
    let learnt = model.start.iter().flat_map(|(weights, _)| &weights.about.classes).map(String::as_str);
    let known: HashSet<&str> = split.known.iter().filter_map(Instance::gold).chain(learnt).collect();
    let not_new = split.novel.iter().filter_map(Instance::gold).filter(|label| known.contains(label)).count();
    if not_new > 0 {
        context.note(format!(
            "{not_new} instances have the label of a known relation, so their scores do not measure discovery"
        ));
    }
    Ok(())
}

/// Scores and records a run's events, and saves its checkpoints.
struct Recorder<'a> {
    run: RunFile,
    scorer: Scorer,
    folder: &'a RunFolder,
    context: &'a Context,
}

impl Observer for Recorder<'_> {
    const KEEPS_CHECKPOINTS: bool = true;

    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        let scored = self.scorer.follow(&event);
        for event in [event].iter().chain(&scored) {
            self.run.record(event);
            self.context.monitor.event(event);
        }
        self.context.check_stop()
    }

    async fn checkpoint(&mut self, checkpoint: Checkpoint) -> Result<(), LearnError> {
        self.folder
            .save_checkpoint(&checkpoint, &self.run.events)
            .map_err(|error| LearnError::Observer(error.to_string()))
    }
}
