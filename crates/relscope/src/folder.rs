//! The run folder. Nothing in it is replaced until a run has finished.

use std::{
    fs,
    path::{Path, PathBuf},
};

use relscope_corpus::{Instance, Split};
use relscope_learn::{Checkpoint, Discovery};
use relscope_model::Precision;
use relscope_run::{Event, Header, RunFile};
use serde::Serialize;

use crate::{
    Context, Error,
    files::{self, Staged},
};

const RUN_FILE: &str = "run.json";
/// The run file comes last: a folder that has it is whole.
const FILES: [&str; 6] =
    ["settings.toml", "metrics.json", "assignments.jsonl", "weights.safetensors", "checkpoint.safetensors", RUN_FILE];
const UNFINISHED: &str = "unfinished-";
/// The keys that a run adds to each record.
const ADDED_KEYS: [&str; 3] = ["cluster", "probabilities", "held_out"];

/// What a folder already holds of the run that is about to start.
pub enum Found {
    Nothing,
    Unfinished(Checkpoint, Vec<Event>),
    Finished(Box<RunFile>),
}

pub struct RunFolder {
    path: PathBuf,
    /// The [`Header::id`] of the run.
    id: String,
    /// This run's checkpoint while it is under way.
    unfinished: PathBuf,
    overwrite: bool,
    existed: bool,
}

impl RunFolder {
    /// Checks that the run with this `header` may use `path`, and that it can be written.
    pub fn open(path: &Path, header: &Header, overwrite: bool, context: &Context) -> Result<(Self, Found), Error> {
        let id = header.id();
        let unfinished = path.join(format!("{UNFINISHED}{id}.safetensors"));
        let folder = Self { path: path.into(), id, unfinished, overwrite, existed: path.exists() };
        if let Some(run) = folder.check_vacant()? {
            return Ok((folder, Found::Finished(Box::new(run))));
        }
        drop(Staged::new(&path.join(RUN_FILE), &[])?);
        for other in fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if other != folder.unfinished
                && other.file_name().is_some_and(|name| name.to_string_lossy().starts_with(UNFINISHED))
            {
                context.note(format!("{other:?} is from a run with other data or settings. Its own command resumes it, or you may delete it"));
            }
        }

        let found = match fs::read(&folder.unfinished).map(|bytes| Checkpoint::from_bytes(&bytes)) {
            Ok(Ok((checkpoint, events))) => Found::Unfinished(checkpoint, events),
            Ok(Err(_)) => {
                context.note(format!("The checkpoint {:?} is damaged, so the run starts again", folder.unfinished));
                Found::Nothing
            }
            Err(_) => Found::Nothing,
        };
        Ok((folder, found))
    }

    /// Fails if finishing would replace what it may not. Returns this very run if it is there, whole.
    fn check_vacant(&self) -> Result<Option<RunFile>, Error> {
        if self.overwrite {
            return Ok(None);
        }
        let present: Vec<&str> = FILES.into_iter().filter(|name| self.path.join(name).exists()).collect();
        let holds = match fs::read(self.path.join(RUN_FILE)).map(|bytes| RunFile::from_json(&bytes)) {
            Ok(Ok(run)) if run.header.id() == self.id => return Ok(Some(run).filter(|_| present.len() == FILES.len())),
            Ok(Ok(_)) => "holds another run, with other data, settings, device or version".into(),
            Ok(Err(cause)) => format!("has a {RUN_FILE}, but {cause}"),
            // With this run's checkpoint beside them, such files are from its interrupted last step.
            Err(_) if present.is_empty() || self.unfinished.exists() => return Ok(None),
            Err(_) => format!("already has a {}", present[0]),
        };
        Err(Error::Occupied { path: self.path.clone(), holds })
    }

    pub fn save_checkpoint(&self, checkpoint: &Checkpoint, events: &[Event]) -> Result<(), Error> {
        files::write(&self.unfinished, &checkpoint.to_bytes(events))
    }

    /// Drops the checkpoint of a run that has finished, or that could only fail again.
    pub fn drop_checkpoint(&self) {
        fs::remove_file(&self.unfinished).ok();
    }

    /// Writes every file under a temporary name, and only then gives each its own.
    pub fn finish(&self, run: &RunFile, split: &Split, discovery: &Discovery, context: &Context) -> Result<(), Error> {
        let metrics = run.scores().map_or_else(|| serde_json::json!({}), |scores| serde_json::json!(scores));
        let contents = [
            run.header.settings.to_toml().into_bytes(),
            format!("{metrics:#}\n").into_bytes(),
            assignments(split, discovery, context)?,
            discovery.weights.to_bytes(Precision::Full),
            discovery.checkpoint.to_bytes(&run.events),
            run.to_json(),
        ];
        let stage = |(name, bytes): (&str, Vec<u8>)| Staged::new(&self.path.join(name), &bytes);
        let staged: Vec<Staged> = FILES.into_iter().zip(contents).map(stage).collect::<Result<_, _>>()?;
        // Another process may have finished a run here meanwhile.
        self.check_vacant()?;
        fs::remove_file(self.path.join(RUN_FILE)).ok();
        staged.into_iter().try_for_each(Staged::commit)?;
        self.drop_checkpoint();
        Ok(())
    }
}

/// A run that saved nothing leaves no empty folder behind.
impl Drop for RunFolder {
    fn drop(&mut self) {
        if !self.existed {
            fs::remove_dir(&self.path).ok();
        }
    }
}

#[derive(Serialize)]
struct Assignment<'a> {
    #[serde(flatten)]
    record: Instance,
    cluster: usize,
    probabilities: &'a [f32],
    #[serde(skip_serializing_if = "Option::is_none")]
    held_out: Option<bool>,
}

fn assignments(split: &Split, discovery: &Discovery, context: &Context) -> Result<Vec<u8>, Error> {
    let has_test = split.held_out.contains(&true);
    let mut records = split.novel.clone();
    for key in ADDED_KEYS {
        let is_taken = |records: &[Instance], key: &str| records.iter().any(|record| record.extra.contains_key(key));
        let mut kept_as = key.to_owned();
        while is_taken(&records, &kept_as) {
            kept_as.insert_str(0, "input_");
        }
        if kept_as != key {
            context.note(format!("The input has its own {key:?}, which the assignments keep as {kept_as:?}"));
            for record in &mut records {
                let value = record.extra.shift_remove(key);
                record.extra.extend(value.map(|value| (kept_as.clone(), value)));
            }
        }
    }
    let rows = records.into_iter().enumerate().map(|(index, record)| Assignment {
        record,
        cluster: discovery.clusters[index],
        probabilities: discovery.probabilities.row(index),
        held_out: has_test.then_some(split.held_out[index]),
    });
    let mut lines = Vec::new();
    files::write_lines(rows, &mut lines)?;
    Ok(lines)
}
