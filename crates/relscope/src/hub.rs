use std::{
    fs,
    path::{Path, PathBuf},
};

use hf_hub::{
    HFClient, HFError,
    progress::{DownloadEvent, ProgressEvent, ProgressHandler},
};
use relscope_model::{EncoderFiles, word_piece_tokenizer};
use relscope_run::Phase;

use crate::{Context, Error, error::root_cause, files, pickled};

const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const VOCABULARY: [&str; 2] = ["vocab.txt", "tokenizer_config.json"];
const WEIGHTS: &str = "model.safetensors";
pub const PICKLED: &str = "pytorch_model.bin";

/// A checkpoint's files, from a folder or the Hugging Face hub.
pub struct ModelFiles {
    config: Vec<u8>,
    tokenizer: Vec<u8>,
    weights: Box<dyn AsRef<[u8]> + Send + Sync>,
}

impl ModelFiles {
    /// Opens the folder `name` if there is one, and otherwise the hub's model of that name.
    /// Files in the hub's cache are used without asking the hub for newer ones.
    pub fn open(name: &str, context: &Context) -> Result<Self, Error> {
        let find =
            |file, ask| locate(name, file, ask, context).map_err(|problem| Error::Hub { name: name.into(), problem });
        let bytes = |path: PathBuf| fs::read(&path).map_err(Error::reading(&path));
        let wrong = |cause| Error::Encoder { name: name.into(), cause };
        let config = bytes(find(CONFIG, Ask::Hub)?)?;
        // Refused before its weights are downloaded.
        relscope_model::Config::from_json(&config).map_err(wrong)?;
        // A file that the model has, but that cannot be fetched, must not pass for one that it lacks.
        let if_there = |file| match find(file, Ask::Hub) {
            Err(Error::Hub { problem, .. }) if problem == lacks(file) => Ok(None),
            found => found.map(Some),
        };
        let either = |[first, second]: [&'static str; 2]| {
            let cached = [first, second].into_iter().find_map(|file| Some((file, find(file, Ask::Cache).ok()?)));
            cached.map_or_else(
                || match if_there(first)? {
                    Some(path) => Ok((first, path)),
                    None => Ok((second, if_there(second)?.map_or_else(|| find(first, Ask::Hub), Ok)?)),
                },
                Ok::<_, Error>,
            )
        };
        let tokenizer = match either([TOKENIZER, VOCABULARY[0]])? {
            (TOKENIZER, path) => bytes(path)?,
            (_, path) => {
                // With the weights at hand, the options were fetched before if there are any.
                let is_fetched = [WEIGHTS, PICKLED].iter().any(|file| find(file, Ask::Cache).is_ok());
                let options = if is_fetched { find(VOCABULARY[1], Ask::Cache).ok() } else { if_there(VOCABULARY[1])? };
                word_piece_tokenizer(&bytes(path)?, &options.map(bytes).transpose()?.unwrap_or_default())
                    .map_err(wrong)?
            }
        };
        let weights: Box<dyn AsRef<[u8]> + Send + Sync> = match either([WEIGHTS, PICKLED])? {
            (WEIGHTS, path) => Box::new(files::map(&path)?),
            (_, path) => Box::new(pickled::to_safetensors(&path).map_err(wrong)?),
        };
        Ok(Self { config, tokenizer, weights })
    }

    /// Their contents.
    pub fn contents(&self) -> EncoderFiles<'_> {
        EncoderFiles { config: &self.config, tokenizer: &self.tokenizer, weights: (*self.weights).as_ref() }
    }
}

/// How far to look for a file that is named on the hub.
#[derive(Clone, Copy, PartialEq)]
enum Ask {
    Cache,
    Hub,
}

fn locate(name: &str, file: &str, ask: Ask, context: &Context) -> Result<PathBuf, String> {
    if Path::new(name).is_dir() {
        let path = Path::new(name).join(file);
        return if path.is_file() { Ok(path) } else { Err(lacks(file)) };
    }
    let is_word = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if name.split('/').count() > 2 || !name.split('/').all(is_word) {
        return Err(
            "there is no such folder. Give a model's folder, or a hub name such as google-bert/bert-base-uncased"
                .into(),
        );
    }

    let client = HFClient::builder().retry_max_attempts(2).build_sync().map_err(|error| explain(&error, file))?;
    let (owner, model) = hf_hub::split_id(name);
    let repository = client.model(owner, model);
    if let Ok(path) = repository.download_file().filename(file).local_files_only(true).send() {
        return Ok(path);
    }
    if context.offline || ask == Ask::Cache {
        return Err(format!(
            "its {file} is not in the hub's cache, and HF_HUB_OFFLINE forbids downloads. Unset that, or give a model's folder"
        ));
    }
    let is_large = [WEIGHTS, PICKLED].contains(&file);
    if is_large {
        context.note(format!("Downloading {name}'s {file}"));
    }
    let progress = is_large.then(|| Download(context.clone()));
    repository.download_file().filename(file).maybe_progress(progress).send().map_err(|error| explain(&error, file))
}

fn lacks(file: &str) -> String {
    format!("it has no {file}. A model needs {CONFIG}, {WEIGHTS} or {PICKLED}, and {TOKENIZER} or {}", VOCABULARY[0])
}

fn explain(error: &HFError, file: &str) -> String {
    match error {
        HFError::EntryNotFound { .. } if file != CONFIG => lacks(file),
        // The hub answers alike for a model that does not exist and for a private one.
        HFError::EntryNotFound { .. } | HFError::RepoNotFound { .. } | HFError::AuthRequired { .. } | HFError::Forbidden { .. } => {
            "it is not a folder, and the hub has no public model of that name. Check the spelling, or set HF_TOKEN for a private model".into()
        }
        HFError::RateLimited { .. } => "the hub is limiting requests. Try again in a few minutes, or set HF_TOKEN".into(),
        HFError::Io(cause) => format!("the hub's cache cannot be written ({cause}). Set HF_HOME to a folder with room"),
        other => format!("the hub cannot be reached ({}). Check the network and HF_ENDPOINT, or give a model's folder", root_cause(other)),
    }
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
