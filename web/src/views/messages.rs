//! Faults with their ways on, and notices.

use yew::prelude::*;

use super::{
    controls::{Icon, icon_button},
    text::sentence_case,
};
use crate::app::{App, Notice, Way};

pub fn messages(app: &App) -> Html {
    let button = |(name, way): Way| html! { <button onclick={app.act(way)}>{ name }</button> };
    let notice = |Notice { text, way }: &Notice| {
        let own = text.clone();
        let dismiss = app.act(move |app| app.notices.retain(|notice| notice.text != own));
        html! {
            <div class="message">
                <p>{ sentence_case(text) }</p>
                { way.map(button).unwrap_or_default() }
                { icon_button("Dismiss", Icon::Close, Some(dismiss)) }
            </div>
        }
    };
    html! {
        <div class="messages">
            if let Some((message, ways)) = app.ways_on() {
                <div class="message fault">
                    <p role="alert">{ sentence_case(&message) }</p>
                    { for ways.into_iter().map(button) }
                </div>
            }
            { leftovers(app) }
            <div id="notices" aria-live="polite">{ for app.notices.iter().map(notice) }</div>
        </div>
    }
}

/// After a deletion, says what else holds the deleted sentences.
fn leftovers(app: &App) -> Html {
    let names = Vec::from_iter(app.named_leftovers().into_iter().map(|(_, name)| name));
    if names.is_empty() {
        return Html::default();
    }
    let (delete, keep) =
        if names.len() == 1 { ("Delete that too", "Keep it") } else { ("Delete those too", "Keep them") };
    html! {
        <div id="leftovers" class="message">
            <p role="status" tabindex="-1">{ format!("This browser still holds sentences that you have deleted, in: {}.", names.join("; ")) }</p>
            <button onclick={app.act(App::delete_leftovers)}>{ delete }</button>
            <button onclick={app.act(|app| app.leftovers.clear())}>{ keep }</button>
        </div>
    }
}
