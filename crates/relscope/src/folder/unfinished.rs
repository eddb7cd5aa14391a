use std::{
    fs,
    path::{Path, PathBuf},
};

use relscope_learn::Checkpoint;
use relscope_run::Event;

use crate::{Context, Error, files};

const PREFIX: &str = "unfinished-";

/// The checkpoint of a run while it is under way.
pub struct Unfinished(PathBuf);

impl Unfinished {
    pub fn new(folder: &Path, id: &str) -> Self {
        Self(folder.join(format!("{PREFIX}{id}.safetensors")))
    }

    pub fn exists(&self) -> bool {
        self.0.exists()
    }

    /// The checkpoint and the events up to it, if there is one. Notes tell of that, and of other runs' checkpoints.
    pub fn load(&self, context: &Context) -> Option<(Checkpoint, Vec<Event>)> {
        let neighbours = self.0.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        for other in
            neighbours.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)).map(|entry| entry.path())
        {
            if other != self.0 {
                context.note(format!("{other:?} is from a run with other data or settings. Its own command resumes it, or you may delete it"));
            }
        }
        let found = Checkpoint::from_bytes(&fs::read(&self.0).ok()?).ok();
        context.note(match found {
            Some(_) => "Resuming from the last whole epoch".into(),
            None => format!("The checkpoint {:?} is damaged, so the run starts again", self.0),
        });
        found
    }

    pub fn save(&self, checkpoint: &Checkpoint, events: &[Event]) -> Result<(), Error> {
        files::write(&self.0, &checkpoint.to_bytes(events))
    }

    /// Drops the checkpoint of a run that has finished, or that could only fail again.
    pub fn remove(&self) {
        fs::remove_file(&self.0).ok();
    }
}
