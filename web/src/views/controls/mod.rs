//! Buttons, fields and icons that several views share.

mod fields;

pub use fields::{Field, Select, value_of};
use relscope_protocol::Blobs;
use yew::prelude::*;

use crate::browser;

#[derive(Clone, Copy)]
pub enum Icon {
    Play,
    Pause,
    Stop,
    Reset,
    Close,
    Plus,
    Minus,
    Fit,
    Theme,
    Present,
    Lesson,
    Compare,
    Runs,
    Data,
    Settings,
    Share,
}

pub fn icon(icon: Icon) -> Html {
    let path = match icon {
        Icon::Play => "M7 4.5v15l12-7.5z",
        Icon::Pause => "M8 5v14M16 5v14",
        Icon::Stop => "M6 6h12v12H6z",
        Icon::Reset => "M4 4v5h5M4.6 9A8 8 0 1 1 4 13",
        Icon::Close => "M6 6l12 12M18 6L6 18",
        Icon::Plus => "M12 5v14M5 12h14",
        Icon::Minus => "M5 12h14",
        Icon::Fit => "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
        Icon::Theme => "M20 14A8.5 8.5 0 1 1 10 4a7 7 0 0 0 10 10z",
        Icon::Present => "M3 5h18v11H3zM12 16v4M8 20h8",
        Icon::Lesson => "M12 7v13M12 7c-2-2-6-2-9-2v13c3 0 7 0 9 2c2-2 6-2 9-2V5c-3 0-7 0-9 2",
        Icon::Compare => "M3 5h7v14H3zM14 5h7v14h-7z",
        Icon::Runs => "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1",
        Icon::Data => "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
        Icon::Settings => "M4 7h16M4 17h16M9 4v6M15 14v6",
        Icon::Share => "M12 4v12M7 11l5 5 5-5M4 20h16",
    };
    html! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d={path} /></svg> }
}

/// A button that shows only an icon. It is disabled without an action.
pub fn icon_button(name: &'static str, shown: Icon, onclick: Option<Callback<MouseEvent>>) -> Html {
    html! { <button class="round" aria-label={name} title={name} disabled={onclick.is_none()} {onclick}>{ icon(shown) }</button> }
}

/// A button that is on or off.
pub fn toggle(name: impl Into<Html>, on: bool, onclick: Callback<MouseEvent>) -> Html {
    html! { <button class="toggle" aria-pressed={on.to_string()} {onclick}>{ name.into() }</button> }
}

pub fn checkbox(name: &'static str, checked: bool, onchange: Callback<Event>) -> Html {
    html! { <label class="check"><input type="checkbox" {checked} {onchange} />{ name }</label> }
}

/// A button that asks for files, or for a whole `folder`, and passes them to `on_chosen`.
pub fn picker(name: &'static str, folder: bool, on_chosen: Callback<Blobs>) -> Html {
    let onchange = move |event: Event| {
        let input: web_sys::HtmlInputElement = event.target_unchecked_into();
        on_chosen.emit(browser::files(input.files()));
        // Otherwise, choosing the same file again after mending it would not count as a change.
        input.set_value("");
    };
    html! {
        <label class="button">
            <input class="unseen" type="file" multiple=true webkitdirectory={folder} {onchange} />
            { name }
        </label>
    }
}
