//! A message with its files, and their conversion to and from JavaScript values.

use js_sys::{Array, Object, Reflect};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::JsValue;

use crate::{Blobs, blobs_from_js, blobs_to_js};

/// A message and its files. In JavaScript it is `{message, files: [[name, blob], ...]}`.
///
/// serde-wasm-bindgen converts the message. Enums and structs look as they would in JSON, but `None` is `undefined`,
/// and a map, or a struct with a flattened field, is a `Map`. Its JSON-compatible mode cannot serve, because it
/// refuses the integer keys of a run's corrections.
#[derive(Clone, Debug, PartialEq)]
pub struct Envelope<T> {
    /// The request or report.
    pub message: T,
    /// The files that come with the message.
    pub files: Blobs,
}

impl<T> From<T> for Envelope<T> {
    fn from(message: T) -> Self {
        Self { message, files: Blobs::new() }
    }
}

impl<T: Serialize> Envelope<T> {
    /// Converts the envelope to a value that `postMessage` accepts.
    ///
    /// # Panics
    /// If the message holds a 64-bit integer beyond 2⁵³. The largest in the protocol is a GPU's buffer size.
    pub fn to_js(&self) -> JsValue {
        let message = serde_wasm_bindgen::to_value(&self.message).expect("a message's integers fit in a JS number");
        let entries = Array::of2(
            &Array::of2(&"message".into(), &message),
            &Array::of2(&"files".into(), &blobs_to_js(&self.files)),
        );
        Object::from_entries(&entries).expect("each entry is a pair").into()
    }
}

impl<T: DeserializeOwned> Envelope<T> {
    /// Reads a value that [`Self::to_js`] made.
    pub fn from_js(value: &JsValue) -> Result<Self, String> {
        let property = |name: &str| Reflect::get(value, &name.into()).unwrap_or_default();
        let message = serde_wasm_bindgen::from_value(property("message")).map_err(|error| error.to_string())?;
        Ok(Self { message, files: blobs_from_js(&property("files")) })
    }
}

/// The message of a JavaScript exception or error event. It may be empty.
pub fn error_message(error: &JsValue) -> String {
    let message = Reflect::get(error, &"message".into()).ok().and_then(|message| message.as_string());
    message.or_else(|| error.as_string()).unwrap_or_default()
}
