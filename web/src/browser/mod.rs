//! What the page asks of the browser.

pub mod offline;
pub mod saving;
pub mod storage;
pub mod worker;

use gloo::utils::{document, window};
use js_sys::Reflect;
use relscope_config::sha256;
use relscope_protocol::{Blobs, error_message};
use relscope_site::Asset;
use relscope_stats::Matrix;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{FileList, HtmlElement, MediaQueryList, Response};

pub const DARK: &str = "(prefers-color-scheme: dark)";
pub const CALM: &str = "(prefers-reduced-motion: reduce)";

pub fn media(query: &str) -> Option<MediaQueryList> {
    window().match_media(query).ok().flatten()
}

pub fn prefers(query: &str) -> bool {
    media(query).is_some_and(|list| list.matches())
}

pub fn has_webgpu() -> bool {
    Reflect::get(&window().navigator(), &"gpu".into()).is_ok_and(|gpu| gpu.is_truthy())
}

pub fn now() -> f64 {
    window().performance().map_or(0.0, |clock| clock.now())
}

/// The part of the address from `#` on.
pub fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

/// The page's address without that.
pub fn address() -> String {
    window().location().href().unwrap_or_default().split('#').take(1).collect()
}

/// Changes the address without an entry in the history, and without a `hashchange`.
pub fn set_fragment(fragment: &str) {
    let address = address() + fragment;
    drop(window().history().and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(&address))));
}

/// Moves the keyboard's focus, which also brings the element into view.
pub fn focus(selector: &str) {
    let found =
        document().query_selector(selector).ok().flatten().and_then(|found| found.dyn_into::<HtmlElement>().ok());
    drop(found.map(|element| element.focus()));
}

/// Whether the text is on the clipboard now. An insecure page has none.
pub async fn copy(text: String) -> bool {
    let clipboard = window().navigator().clipboard();
    clipboard.is_truthy() && JsFuture::from(clipboard.write_text(&text)).await.is_ok()
}

/// Chosen or dropped files, by their paths within a chosen folder.
pub fn files(list: Option<FileList>) -> Blobs {
    let all = list.iter().flat_map(|list| (0..list.length()).filter_map(|index| list.get(index)));
    let named = all.map(|file| {
        let path = Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|path| path.as_string());
        (path.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name()), file.into())
    });
    named.collect()
}

/// A small file of the site.
pub async fn fetch(address: &str) -> Result<Vec<u8>, String> {
    let failed =
        |cause: String| format!("{} could not be downloaded: {cause}", address.split('?').take(1).collect::<String>());
    let broken = |error: JsValue| failed(format!("the connection failed ({})", error_message(&error)));
    let response: Response = JsFuture::from(window().fetch_with_str(address)).await.map_err(broken)?.unchecked_into();
    if !response.ok() {
        return Err(failed(format!("the server answered {}", response.status())));
    }
    let buffer = JsFuture::from(response.array_buffer().map_err(broken)?).await.map_err(broken)?;
    Ok(js_sys::Uint8Array::new(&buffer).to_vec())
}

/// The same, checked against its hash.
pub async fn fetch_asset(asset: Asset) -> Result<Vec<u8>, String> {
    // Damaged bytes may have come from an HTTP cache, which would give them again under the same address.
    for address in [asset.address(), format!("{}&again={}", asset.address(), js_sys::Date::now())] {
        let bytes = fetch(&address).await?;
        if sha256([&bytes]) == asset.sha256 {
            return Ok(bytes);
        }
    }
    Err(format!("{} could not be downloaded: it arrived damaged", asset.path))
}

/// This computer's operations a second in a matrix product. Single rounds vary threefold, so the best counts.
pub async fn rate() -> f64 {
    const SIZE: usize = 384;
    let (matrix, mut fastest) = (Matrix::from_fn(SIZE, SIZE, |row, column| (row + column) as f32), f64::MAX);
    for _ in 0..24 {
        gloo::timers::future::TimeoutFuture::new(30).await;
        let start = now();
        std::hint::black_box(matrix.matmul(&matrix));
        fastest = fastest.min((now() - start).max(1.0));
    }
    2.0 * (SIZE as f64).powi(3) / fastest * 1e3
}
