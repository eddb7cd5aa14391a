use std::collections::BTreeMap;

use js_sys::{Array, Object, Reflect, Uint8Array};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

/// Files by name.
pub type Blobs = BTreeMap<String, Blob>;

/// The names of files that have a fixed meaning.
pub mod file {
    /// The run file.
    pub const RUN: &str = "run";
    /// The state after the last finished epoch.
    pub const CHECKPOINT: &str = "checkpoint";
    /// The same for the further epochs of a corrected run, when those have broken off.
    pub const PROGRESS: &str = "progress";
    /// A finished run's weights.
    pub const WEIGHTS: &str = "weights";
    /// Records: those that a run sorted, or those that were read from a user's files.
    pub const RECORDS: &str = "records";
    /// Plain texts, as a JSON list of `[id, text]`.
    pub const TEXTS: &str = "texts";
    /// The user's records of novel relations.
    pub const NOVEL: &str = "novel";
    /// The user's records of known relations.
    pub const KNOWN: &str = "known";
    /// A model folder's configuration.
    pub const CONFIG: &str = "config.json";
    /// Its weights.
    pub const MODEL: &str = "model.safetensors";
    /// Its tokeniser.
    pub const TOKENIZER: &str = "tokenizer.json";
    /// What stands in for that in older checkpoints.
    pub const VOCABULARY: [&str; 2] = ["vocab.txt", "tokenizer_config.json"];
}

/// A message and its files. In JavaScript it is `{json, files: [[name, blob], ...]}`.
#[derive(Clone, Debug, PartialEq)]
pub struct Envelope<T> {
    /// What is said.
    pub message: T,
    /// What comes with it.
    pub files: Blobs,
}

impl<T> From<T> for Envelope<T> {
    fn from(message: T) -> Self {
        Self { message, files: Blobs::new() }
    }
}

impl<T: Serialize> Envelope<T> {
    /// A value that can be posted or stored.
    pub fn to_js(&self) -> JsValue {
        let json = serde_json::to_string(&self.message).expect("messages have only string and number keys");
        let files: Array = self.files.iter().map(|(name, blob)| Array::of2(&name.into(), blob)).collect();
        let entries = Array::of2(&Array::of2(&"json".into(), &json.into()), &Array::of2(&"files".into(), &files));
        Object::from_entries(&entries).expect("each entry is a pair").into()
    }
}

impl<T: DeserializeOwned> Envelope<T> {
    /// Opens what [`Self::to_js`] made.
    pub fn from_js(value: &JsValue) -> Result<Self, String> {
        let part = |name: &str| Reflect::get(value, &name.into()).unwrap_or_default();
        let json = part("json").as_string().ok_or("it has no text")?;
        let entry = |pair: JsValue| {
            let pair = pair.dyn_into::<Array>().ok()?;
            Some((pair.get(0).as_string()?, pair.get(1).dyn_into().ok()?))
        };
        let files = part("files").dyn_into::<Array>().iter().flat_map(Array::iter).filter_map(entry).collect();
        Ok(Self { message: serde_json::from_str(&json).map_err(|error| error.to_string())?, files })
    }
}

/// A copy of `bytes` outside the program's memory.
pub fn blob(bytes: &[u8]) -> Blob {
    Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes))).expect("an array of bytes makes a blob")
}

/// A file's content, or why the browser cannot give it.
pub async fn bytes(blob: &Blob) -> Result<Vec<u8>, String> {
    let buffer = JsFuture::from(blob.array_buffer()).await.map_err(|error| error_message(&error))?;
    Ok(Uint8Array::new(&buffer).to_vec())
}

/// The message of an exception or an error event. It may be empty.
pub fn error_message(error: &JsValue) -> String {
    let message = Reflect::get(error, &"message".into()).ok().and_then(|message| message.as_string());
    message.or_else(|| error.as_string()).unwrap_or_default()
}
