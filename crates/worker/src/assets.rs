//! Fetches the site's files, checks them, and keeps them in the browser's cache.

use js_sys::{Reflect, Uint8Array};
use relscope_run::{Event, Phase, sha256, site::Asset};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Cache, ReadableStreamDefaultReader, Response};

use crate::{
    job::JobError,
    page::{post_event, scope},
};

const CACHE_NAME: &str = "relscope-assets-v1";

/// Loads files one after another, and reports progress over all of them.
pub struct Loader {
    /// An insecure page has no cache, and a full one refuses files. Neither stops a run.
    cache: Option<Cache>,
    done: usize,
    total: usize,
}

impl Loader {
    /// `total` is the size of all that will be loaded.
    pub async fn new(total: usize) -> Self {
        let storage = scope().caches().ok().filter(|storage| !storage.is_undefined());
        let cache = match storage {
            Some(storage) => JsFuture::from(storage.open(CACHE_NAME)).await.ok().map(JsCast::unchecked_into),
            None => None,
        };
        Self { cache, done: 0, total }
    }

    pub async fn load(&mut self, asset: &Asset) -> Result<Vec<u8>, JobError> {
        let bytes = match self.cached(asset).await {
            Some(bytes) => bytes,
            None => self.download(asset).await?,
        };
        self.done += asset.bytes;
        self.report(0);
        Ok(bytes)
    }

    async fn cached(&self, asset: &Asset) -> Option<Vec<u8>> {
        let response: Response =
            JsFuture::from(self.cache.as_ref()?.match_with_str(&asset.path)).await.ok()?.dyn_into().ok()?;
        let buffer = JsFuture::from(response.array_buffer().ok()?).await.ok()?;
        Some(Uint8Array::new(&buffer).to_vec()).filter(|bytes| sha256([bytes]) == asset.sha256)
    }

    async fn download(&self, asset: &Asset) -> Result<Vec<u8>, JobError> {
        let failed = |cause: String| JobError::Download { path: asset.path.clone(), cause };
        let broken = |error: JsValue| failed(js_sys::Error::from(error).message().as_string().unwrap_or_default());
        // The hash in the address keeps an HTTP cache from answering with an older build's file.
        let request = scope().fetch_with_str(&format!("{}?sha256={}", asset.path, asset.sha256));
        let response: Response = JsFuture::from(request).await.map_err(broken)?.unchecked_into();
        if !response.ok() {
            return Err(failed(format!("the server answered {}", response.status())));
        }
        let mut bytes = self.read_body(&response, asset.bytes).await.map_err(broken)?;
        if sha256([&bytes]) != asset.sha256 {
            return Err(failed("it arrived damaged".into()));
        }
        if let (Some(cache), Ok(copy)) = (&self.cache, Response::new_with_opt_u8_array(Some(&mut bytes)))
            && JsFuture::from(cache.put_with_str(&asset.path, &copy)).await.is_err()
        {
            post_event(Event::Note(format!(
                "The browser's storage has no room for {}, so it will be downloaded again next time",
                asset.path
            )));
        }
        Ok(bytes)
    }

    async fn read_body(&self, response: &Response, size: usize) -> Result<Vec<u8>, JsValue> {
        let mut bytes = Vec::with_capacity(size);
        let Some(body) = response.body() else {
            return Ok(bytes);
        };
        let reader: ReadableStreamDefaultReader = body.get_reader().unchecked_into();
        while let Ok(chunk) =
            Reflect::get(&JsFuture::from(reader.read()).await?, &"value".into())?.dyn_into::<Uint8Array>()
        {
            bytes.extend(chunk.to_vec());
            self.report(bytes.len().min(size));
        }
        Ok(bytes)
    }

    fn report(&self, of_this_file: usize) {
        post_event(Event::Progress { phase: Phase::Loading, done: self.done + of_this_file, total: self.total });
    }
}
