//! Files as the page and its workers pass them around.

use std::{collections::BTreeMap, rc::Rc};

use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

use crate::error_message;

/// Files by name. [`file`](mod@crate::file) lists the names that have a fixed meaning.
pub type Blobs = BTreeMap<String, Blob>;

/// A file's content. Cloning it is cheap, and does not copy the content.
#[derive(Clone, Debug, PartialEq)]
pub enum Blob {
    /// The browser holds the content, and posts or stores it without a copy.
    Browser(web_sys::Blob),
    /// The program holds the content. This is how the page's state works outside a browser, as in its unit tests.
    Memory(Rc<[u8]>),
}

impl Blob {
    /// The size in bytes. It is a float because a chosen file can be larger than wasm's `usize`.
    pub fn size(&self) -> f64 {
        match self {
            Self::Browser(blob) => blob.size(),
            Self::Memory(content) => content.len() as f64,
        }
    }

    /// The first `length` bytes, or the whole of a shorter file.
    pub fn head(&self, length: u16) -> Self {
        match self {
            Self::Browser(blob) => {
                Self::Browser(blob.slice_with_i32_and_i32(0, length.into()).unwrap_or_else(|_| blob.clone()))
            }
            Self::Memory(content) => Self::Memory(content[..content.len().min(length.into())].into()),
        }
    }

    /// The content as a JavaScript `Blob`.
    pub fn to_js(&self) -> web_sys::Blob {
        match self {
            Self::Browser(blob) => blob.clone(),
            Self::Memory(content) => copy_to_browser(content),
        }
    }
}

/// Copies `bytes` into a blob. In a browser, the copy lies outside the program's limited memory.
pub fn blob(bytes: &[u8]) -> Blob {
    if cfg!(target_arch = "wasm32") { Blob::Browser(copy_to_browser(bytes)) } else { Blob::Memory(bytes.into()) }
}

fn copy_to_browser(bytes: &[u8]) -> web_sys::Blob {
    web_sys::Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)))
        .expect("an array of bytes makes a blob")
}

/// Reads a blob's content, or says why the browser cannot give it.
pub async fn bytes(blob: &Blob) -> Result<Vec<u8>, String> {
    match blob {
        Blob::Browser(blob) => {
            let buffer = JsFuture::from(blob.array_buffer()).await.map_err(|error| error_message(&error))?;
            Ok(Uint8Array::new(&buffer).to_vec())
        }
        Blob::Memory(content) => Ok(content.to_vec()),
    }
}

/// Converts files to the JavaScript array `[[name, blob], ...]`.
pub fn blobs_to_js(files: &Blobs) -> Array {
    files.iter().map(|(name, blob)| Array::of2(&name.into(), &blob.to_js())).collect()
}

/// Reads an array that [`blobs_to_js`] made. A missing array means no files.
pub fn blobs_from_js(value: &JsValue) -> Blobs {
    let Some(pairs) = value.dyn_ref::<Array>() else { return Blobs::new() };
    let entry = |pair: JsValue| {
        let pair = pair.dyn_into::<Array>().ok()?;
        Some((pair.get(0).as_string()?, Blob::Browser(pair.get(1).dyn_into().ok()?)))
    };
    pairs.iter().filter_map(entry).collect()
}
