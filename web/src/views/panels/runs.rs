//! The visitor's runs, to open and to delete.

use js_sys::{Date, JSON};
use yew::prelude::*;

use crate::{
    app::{DeletionAction, RunAction, SavedItem},
    state::{
        label::{RunLabel, RunSummary},
        stored::RunId,
    },
    views::{AppHandle, text},
};

pub fn runs(app: &AppHandle) -> Html {
    let runs = app.listed_runs();
    html! {
        <>
            if runs.is_empty() {
                <p class="empty">{ "You have no runs in this browser." }</p>
            } else {
                <ul id="runs">{ for runs.into_iter().map(|(id, label)| row(app, id, label)) }</ul>
            }
            <p class="muted">{ "Each run, opened file and corrected recording stays in this browser until you delete it." }</p>
        </>
    }
}

fn row(app: &AppHandle, id: RunId, label: &RunLabel) -> Html {
    let name = label.name();
    let is_shown = id == app.shown_id();
    let mut facts = facts(&label.summary);
    if app.trains(&id) {
        facts.push("training now".into());
    } else if !app.runs.is_saved(&id) {
        facts.push("not saved".into());
    }
    let open = app.send(RunAction::Open(id.clone()));
    let ask = app.send(DeletionAction::AskToConfirm(id.clone()));
    let delete = app.send(DeletionAction::Delete(SavedItem::Run(id.clone())));
    html! {
        <li key={id.key()} aria-current={is_shown.then_some("true")}>
            <div class="spacer">
                <p><strong>{ &name }</strong>{ " " }{ label.title(&app.manifest) }</p>
                <p class="muted">{ facts.join(" · ") }</p>
            </div>
            if app.deletion.unconfirmed.as_ref() == Some(&id) {
                <div class="row" key="confirm">
                    <button class="danger" onclick={delete}>{ "Delete for good" }</button>
                    <button id="spare" onclick={app.send(DeletionAction::Cancel)}>{ "Cancel" }</button>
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

fn facts(summary: &RunSummary) -> Vec<String> {
    if summary.sentences == 0 {
        // The first release stored runs without a summary.
        return Vec::new();
    }
    let epochs = text::count(summary.epochs, "epoch");
    let mut facts = vec![text::count(summary.sentences, "sentence")];
    facts.push(if summary.finished { epochs } else { format!("unfinished after {epochs}") });
    if !summary.corrections.is_empty() {
        facts.push(text::corrections(summary.corrections));
    }
    if summary.changed > 0.0 {
        let style = JSON::parse(r#"{"dateStyle": "medium", "timeStyle": "short"}"#).unwrap_or_default();
        facts.push(Date::new(&summary.changed.into()).to_locale_string("default", &style).into());
    }
    facts
}
