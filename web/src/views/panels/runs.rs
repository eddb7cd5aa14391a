//! The visitor's runs, to open and to delete.

use js_sys::{Date, JSON};
use yew::prelude::*;

use crate::{
    app::{App, Holding, Slot},
    story::{
        label::{Label, Summary},
        view::Panel,
    },
    views::text,
};

pub fn runs(app: &App) -> Html {
    let runs = app.runs();
    html! {
        <>
            if runs.is_empty() {
                <p class="empty">{ "You have no runs in this browser." }</p>
            } else {
                <ul id="runs">{ for runs.into_iter().map(|(slot, label)| row(app, slot, label)) }</ul>
            }
            <p class="muted">{ "Each run, opened file and corrected recording stays in this browser until you delete it." }</p>
        </>
    }
}

fn row(app: &App, slot: Slot, label: &Label) -> Html {
    let name = label.name();
    let is_shown = slot == app.slot();
    let mut facts = facts(&label.summary);
    if app.trains(&slot) {
        facts.push("training now".into());
    } else if !app.is_saved(&slot) {
        facts.push("not saved".into());
    }
    let act = |action: fn(&mut App, Slot)| {
        let slot = slot.clone();
        app.act(move |app| action(app, slot.clone()))
    };
    let open = act(|app, slot| {
        app.return_to(&slot);
        app.open_panel(Panel::Clusters);
    });
    let ask = act(|app, slot| {
        app.doomed = Some(slot);
        app.focus = Some("#spare");
    });
    html! {
        <li key={slot.key()} aria-current={is_shown.then_some("true")}>
            <div class="spacer">
                <p><strong>{ &name }</strong>{ " " }{ label.title(&app.manifest) }</p>
                <p class="muted">{ facts.join(" · ") }</p>
            </div>
            if app.doomed.as_ref() == Some(&slot) {
                <div class="row" key="confirm">
                    <button class="danger" onclick={act(|app, slot| app.delete(&[Holding::Run(slot)]))}>{ "Delete for good" }</button>
                    <button id="spare" onclick={app.act(|app| app.doomed = None)}>{ "Cancel" }</button>
                </div>
            } else {
                <div class="row" key="offer">
                    <button aria-label={format!("Open {name}")} onclick={open}>{ "Open" }</button>
                    <button aria-label={format!("Delete {name}")} onclick={ask}>{ "Delete" }</button>
                </div>
            }
        </li>
    }
}

fn facts(summary: &Summary) -> Vec<String> {
    if summary.sentences == 0 {
        // It was stored without a summary.
        return Vec::new();
    }
    let epochs = text::count(summary.epochs, "epoch");
    let mut facts = vec![text::count(summary.sentences, "sentence")];
    facts.push(if summary.finished { epochs } else { format!("unfinished after {epochs}") });
    if !summary.corrections.is_empty() {
        facts.push(text::tally(summary.corrections));
    }
    if summary.changed > 0.0 {
        let style = JSON::parse(r#"{"dateStyle": "medium", "timeStyle": "short"}"#).unwrap_or_default();
        facts.push(Date::new(&summary.changed.into()).to_locale_string("default", &style).into());
    }
    facts
}
