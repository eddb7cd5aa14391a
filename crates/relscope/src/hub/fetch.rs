//! One file of a model: in its folder, in the hub's cache, or from the hub.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use hf_hub::{
    HFClient, HFError,
    progress::{DownloadEvent, ProgressEvent, ProgressHandler},
};
use relscope_config::sha256;
use relscope_run::Phase;

use super::{CONFIG, PICKLED, TOKENIZER, VOCABULARY, WEIGHTS};
use crate::{Context, error::root_cause, files};

/// How far to look for a file that is named on the hub.
#[derive(Clone, Copy, PartialEq)]
pub enum Ask {
    Cache,
    Hub,
}

/// Why a file is not to be had.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("it has no {0}. A model needs {CONFIG}, {WEIGHTS} or {PICKLED}, and {TOKENIZER} or {vocabulary}", vocabulary = VOCABULARY[0])]
    Lacks(&'static str),
    #[error("there is no such folder. Give a model's folder, or a hub name such as google-bert/bert-base-uncased")]
    NoFolder,
    #[error(
        "it is not a folder, and the hub has no public model of that name. Check the spelling, or set HF_TOKEN for a private model"
    )]
    NoModel,
    #[error(
        "its {0} is not in the hub's cache, and HF_HUB_OFFLINE forbids downloads. Unset that, or give a model's folder"
    )]
    Offline(&'static str),
    #[error("the hub is limiting requests. Try again in a few minutes, or set HF_TOKEN")]
    Limited,
    #[error("the hub's cache cannot be written ({0}). Set HF_HOME to a folder with room")]
    Cache(io::Error),
    #[error(
        "the hub cannot be reached, or broke off ({0}). Check the network and HF_ENDPOINT, or give a model's folder"
    )]
    Unreachable(String),
    #[error("the hub sent only a part of {0}, or something else, which was not kept. Try again in a few minutes")]
    Garbled(&'static str),
}

pub fn locate(name: &str, file: &'static str, ask: Ask, context: &Context) -> Result<PathBuf, Problem> {
    if Path::new(name).is_dir() {
        return Some(Path::new(name).join(file)).filter(|path| path.is_file()).ok_or(Problem::Lacks(file));
    }
    let is_word = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if name.split('/').count() > 2 || !name.split('/').all(is_word) {
        return Err(Problem::NoFolder);
    }

    let explain = |error| match error {
        HFError::EntryNotFound { .. } if file != CONFIG => Problem::Lacks(file),
        // The hub answers alike for a model that does not exist and for a private one.
        HFError::EntryNotFound { .. }
        | HFError::RepoNotFound { .. }
        | HFError::AuthRequired { .. }
        | HFError::Forbidden { .. } => Problem::NoModel,
        HFError::RateLimited { .. } => Problem::Limited,
        HFError::Io(cause) => Problem::Cache(cause),
        other => Problem::Unreachable(root_cause(&other)),
    };
    let client = HFClient::builder().retry_max_attempts(2).build_sync().map_err(explain)?;
    let (owner, model) = hf_hub::split_id(name);
    let repository = client.model(owner, model);
    let is_large = [WEIGHTS, PICKLED].contains(&file);
    if let Ok(path) = repository.download_file().filename(file).local_files_only(true).send() {
        // People edit the small files on purpose, and their parsers tell of damage.
        if !is_large || !discard_if_damaged(&path)? {
            return Ok(path);
        }
        context.note(format!("{name}'s {file} was damaged in the hub's cache, and has been removed from it"));
    }
    if context.offline || ask == Ask::Cache {
        return Err(Problem::Offline(file));
    }
    if is_large {
        context.note(format!("Downloading {name}'s {file}"));
    }
    let progress = is_large.then(|| Download(context.clone()));
    let path = repository.download_file().filename(file).maybe_progress(progress).send().map_err(explain)?;
    // hf-hub 1.0 keeps whatever the last request returns, even an error page.
    if discard_if_damaged(&path)? { Err(Problem::Garbled(file)) } else { Ok(path) }
}

/// A cached file links to a blob that is named by its hash. Removes both if the content has another, and says whether it did.
fn discard_if_damaged(path: &Path) -> Result<bool, Problem> {
    let (Ok(blob), Ok(bytes)) = (path.canonicalize(), files::map(path)) else { return Ok(false) };
    let name = blob.file_name().unwrap_or_default().to_string_lossy();
    let is_damaged = match hex::decode(&*name).map(|hash| hash.len()) {
        Ok(20) => files::git_id(&bytes) != name,
        Ok(32) => sha256([&bytes]) != name,
        _ => false,
    };
    drop(bytes);
    if is_damaged {
        fs::remove_file(&blob).and_then(|()| fs::remove_file(path)).map_err(Problem::Cache)?;
    }
    Ok(is_damaged)
}

struct Download(Context);

impl ProgressHandler for Download {
    fn on_progress(&self, event: &ProgressEvent) {
        let report = |done: u64, total: u64| self.0.progress(Phase::Loading, done as usize, total as usize);
        match event {
            ProgressEvent::Download(DownloadEvent::Progress { files }) => {
                files.iter().for_each(|file| report(file.bytes_completed, file.total_bytes))
            }
            ProgressEvent::Download(DownloadEvent::AggregateProgress { bytes_completed, total_bytes, .. }) => {
                report(*bytes_completed, *total_bytes)
            }
            _ => {}
        }
    }
}
