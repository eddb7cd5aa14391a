//! Makes the browser download a file, and draws SVG as PNG.

use gloo::{file::ObjectUrl, timers::callback::Timeout, utils::document};
use js_sys::{Array, Promise};
use relscope_protocol::Blob;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{BlobPropertyBag, CanvasRenderingContext2d, HtmlAnchorElement, HtmlCanvasElement, HtmlImageElement};

/// How long a download may take to begin, in milliseconds.
const DOWNLOAD_GRACE: u32 = 60_000;

/// Has the browser download `content` as a file of this name.
pub fn save(name: &str, content: &Blob) -> Result<(), JsValue> {
    let address = ObjectUrl::from(content.to_js());
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(&address);
    link.set_download(name);
    link.click();
    Timeout::new(DOWNLOAD_GRACE, move || drop(address)).forget();
    Ok(())
}

/// Draws an SVG picture as a PNG of twice its `size`.
pub async fn png(svg: String, size: [f32; 2]) -> Result<Blob, JsValue> {
    let kind = BlobPropertyBag::new();
    kind.set_type("image/svg+xml");
    let source = web_sys::Blob::new_with_str_sequence_and_options(&Array::of1(&svg.into()), &kind)?;
    let address = ObjectUrl::from(source);
    let image = HtmlImageElement::new()?;
    image.set_src(&address);
    JsFuture::from(image.decode()).await?;

    let canvas: HtmlCanvasElement = document().create_element("canvas")?.unchecked_into();
    let [width, height] = size.map(|side| 2 * side as u32);
    canvas.set_width(width);
    canvas.set_height(height);
    let context: CanvasRenderingContext2d = canvas.get_context("2d")?.ok_or("there is no canvas")?.unchecked_into();
    context.draw_image_with_html_image_element_and_dw_and_dh(&image, 0.0, 0.0, width.into(), height.into())?;
    let drawn = Promise::new(&mut |resolve, reject| {
        if let Err(error) = canvas.to_blob(&resolve) {
            drop(reject.call1(&JsValue::NULL, &error));
        }
    });
    Ok(Blob::Browser(JsFuture::from(drawn).await?.dyn_into()?))
}
