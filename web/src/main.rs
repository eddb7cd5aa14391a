//! The playground's page. It holds no model: workers run that, and read the visitor's files.
//!
//! [`story`] works out what there is to show, [`app`] holds the state and acts on it through
//! [`browser`], and [`views`] draw it. [`page`] ties them together.

mod app;
mod browser;
mod page;
mod story;
mod views;

fn main() {
    let document = gloo::utils::document();
    document.get_element_by_id("splash").inspect(|splash| splash.remove());
    yew::set_custom_panic_hook(Box::new(|panic| {
        let message = format!("The page has crashed ({panic}). Reload it: your work is saved.");
        gloo::utils::body().set_text_content(Some(&message));
    }));
    yew::Renderer::<page::Root>::new().render();
}
