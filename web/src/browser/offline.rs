//! The browser's caches: what the worker has put in them, and the page's own files for use without a network.

use gloo::utils::{document, window};
use js_sys::{Array, Reflect};
use relscope_protocol::error_message;
use relscope_site::{Asset, MANIFEST_PATH, Manifest};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Cache, CacheStorage, Element, ServiceWorkerRegistration, Url};

use super::worker;

/// An insecure page has none.
fn caches() -> Option<CacheStorage> {
    window().caches().ok().filter(|caches| caches.is_truthy())
}

/// The hashes of those `assets` that need no download.
pub async fn cached(assets: Vec<Asset>) -> Vec<String> {
    let (Some(caches), mut found) = (caches(), Vec::new()) else { return Vec::new() };
    for asset in assets {
        if JsFuture::from(caches.match_with_str(&asset.address())).await.is_ok_and(|response| response.is_truthy()) {
            found.push(asset.sha256);
        }
    }
    found
}

/// The page, its workers and its recordings.
pub fn page_files(manifest: &Manifest, with_gpu: bool) -> Vec<String> {
    let links = document().query_selector_all("head link[href]").map(|links| Array::from(&links)).unwrap_or_default();
    let linked = links.iter().filter_map(|link| link.unchecked_into::<Element>().get_attribute("href"));
    let recordings = manifest.samples.iter().flat_map(|sample| sample.tracks.values().chain([&sample.recording]));
    let fixed = ["./", "index.html", MANIFEST_PATH].into_iter().chain(worker::files(with_gpu));
    fixed.map(String::from).chain(linked).chain(recordings.map(Asset::address)).collect()
}

/// Keeps `files` where `offline.js` finds them, and has it serve this page from now on.
pub async fn keep(files: Vec<String>) -> Result<(), String> {
    let work = async {
        let (caches, workers) = (caches().ok_or("this page has no cache")?, window().navigator().service_worker());
        workers.is_truthy().then_some(()).ok_or("this browser has no service workers")?;
        let registration: ServiceWorkerRegistration =
            JsFuture::from(workers.register("offline.js")).await?.unchecked_into();
        let name = format!("relscope-page {}", registration.scope());
        let cache: Cache = JsFuture::from(caches.open(&name)).await?.unchecked_into();
        JsFuture::from(cache.add_all_with_str_sequence(&files.iter().map(JsValue::from).collect::<Array>())).await?;
        // Only now may an older build's files go, since a failure above must leave a page that works.
        let wanted = Vec::from_iter(
            files.iter().filter_map(|file| Url::new_with_base(file, &super::address()).ok()).map(|url| url.href()),
        );
        for request in Array::from(&JsFuture::from(cache.keys()).await?) {
            if let Some(address) =
                Reflect::get(&request, &"url".into())?.as_string().filter(|url| !wanted.contains(url))
            {
                JsFuture::from(cache.delete_with_str(&address)).await?;
            }
        }
        JsFuture::from(workers.ready()?).await
    };
    work.await.map(drop).map_err(|error: JsValue| error_message(&error))
}
