//! Hands files to the visitor.

use gloo::{file::ObjectUrl, timers::callback::Timeout, utils::document};
use js_sys::{Array, Promise};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, BlobPropertyBag, CanvasRenderingContext2d, HtmlAnchorElement, HtmlCanvasElement, HtmlImageElement,
};

/// How long a download may take to begin, in milliseconds.
const GRACE: u32 = 60_000;

pub fn save(name: &str, content: &Blob) -> Result<(), JsValue> {
    let address = ObjectUrl::from(content.clone());
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(&address);
    link.set_download(name);
    link.click();
    Timeout::new(GRACE, move || drop(address)).forget();
    Ok(())
}

/// An SVG picture as a PNG of twice its `size`.
pub async fn png(svg: String, size: [f32; 2]) -> Result<Blob, JsValue> {
    let kind = BlobPropertyBag::new();
    kind.set_type("image/svg+xml");
    let source = Blob::new_with_str_sequence_and_options(&Array::of1(&svg.into()), &kind)?;
    let (address, image) = (ObjectUrl::from(source), HtmlImageElement::new()?);
    image.set_src(&address);
    JsFuture::from(image.decode()).await?;

    let canvas: HtmlCanvasElement = document().create_element("canvas")?.unchecked_into();
    let [width, height] = size.map(|side| 2 * side as u32);
    canvas.set_width(width);
    canvas.set_height(height);
    let pen: CanvasRenderingContext2d = canvas.get_context("2d")?.ok_or("there is no canvas")?.unchecked_into();
    pen.draw_image_with_html_image_element_and_dw_and_dh(&image, 0.0, 0.0, width.into(), height.into())?;
    let drawn = Promise::new(&mut |resolve, reject| {
        drop(canvas.to_blob(&resolve).map_err(|error| reject.call1(&error, &error)))
    });
    JsFuture::from(drawn).await?.dyn_into()
}
