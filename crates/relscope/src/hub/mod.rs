//! Which of a checkpoint's files to read. [`fetch`] finds each.

mod fetch;
mod pickled;

use std::{fs, path::PathBuf};

use fetch::{Ask, Problem, locate};
use relscope_model::{EncoderFiles, Tokenizer, word_piece_tokenizer};

use crate::{Context, Error, error::LoadError, files};

const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const VOCABULARY: [&str; 2] = ["vocab.txt", "tokenizer_config.json"];
const WEIGHTS: &str = "model.safetensors";
const PICKLED: &str = "pytorch_model.bin";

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
        let failed = |problem: Problem| Error::from(LoadError::Hub { name: name.into(), problem: problem.to_string() });
        let find = |file, ask| locate(name, file, ask, context).map_err(failed);
        let bytes = |path: PathBuf| fs::read(&path).map_err(Error::reading(&path));
        let wrong = |cause| LoadError::Encoder { name: name.into(), cause };
        let config = bytes(find(CONFIG, Ask::Hub)?)?;
        // Refused before its weights are downloaded.
        relscope_model::Architecture::from_json(&config).map_err(wrong)?;
        // A file that the model has, but that cannot be fetched, must not pass for one that it lacks.
        let if_there = |file| match locate(name, file, Ask::Hub, context) {
            Err(Problem::Lacks(_)) => Ok(None),
            found => found.map(Some).map_err(failed),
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
        let (tokenizer_file, tokenizer_path) = either([TOKENIZER, VOCABULARY[0]])?;
        // With the weights at hand, the options were fetched before if there are any.
        let is_fetched = [WEIGHTS, PICKLED].iter().any(|file| find(file, Ask::Cache).is_ok());
        let options = if is_fetched { find(VOCABULARY[1], Ask::Cache).ok() } else { if_there(VOCABULARY[1])? };
        let options = options.map(bytes).transpose()?.unwrap_or_default();
        let tokenizer = if tokenizer_file == TOKENIZER {
            Tokenizer::apply_options(bytes(tokenizer_path)?, &options).map_err(wrong)?
        } else {
            word_piece_tokenizer(&bytes(tokenizer_path)?, &options).map_err(wrong)?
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
