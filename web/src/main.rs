//! The playground's page. It holds no model: workers run that, and read the visitor's files.
//!
//! - [`state`] has the data types, and works out what there is to show.
//! - [`app`] holds the state. Named actions change it, and it asks for effects.
//! - [`browser`] carries those effects out, and answers with further actions.
//! - [`views`] draw the state, and turn the visitor's input into actions.
//! - [`page`] ties them together.

mod app;
mod browser;
mod page;
mod state;
mod views;

fn main() {
    if let Some(splash) = gloo::utils::document().get_element_by_id("splash") {
        splash.remove();
    }
    yew::set_custom_panic_hook(Box::new(|panic| {
        let message = format!("The page has crashed ({panic}). Reload it: your work is saved.");
        gloo::utils::body().set_text_content(Some(&message));
    }));
    yew::Renderer::<page::Root>::new().render();
}
