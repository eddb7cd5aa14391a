//! What Run will do, and what that will cost.

use relscope_site::SiteEncoder;
use serde_json::Value;
use yew::prelude::*;

use crate::{
    app::{App, NOVEL, SHORTCUTS, Task},
    story::{
        estimate::{first_download, megabytes, roughly},
        link,
        plan::{OWN, Plan, RECIPES},
        view::Control,
    },
    views::{
        controls::{Field, Select, picker},
        text,
    },
};

/// A setting's key, and its name on the page.
const FIELDS: [(&str, &str); 8] = [
    ("clusters", "Clusters K, or auto"),
    ("alpha", "α of the soft label"),
    ("lambda", "λ, the ramp's top"),
    ("ramp_epochs", "Ramp epochs"),
    ("learning_rate", "Learning rate"),
    ("epochs", "Joint epochs"),
    ("pretrain_epochs", "Pre-training epochs"),
    ("seed", "Seed"),
];
const DEVICES: [(&str, &str); 3] = [("auto", "GPU if there is one"), ("gpu", "GPU"), ("cpu", "CPU")];

pub fn settings(app: &App) -> Html {
    let (plan, values) = (&app.link.plan, serde_json::json!(app.settings));
    let change = |key: &'static str| {
        app.on(move |app, text: String| app.change_plan(app.link.plan.with([(key, text.as_str())])))
    };
    let shown = |key| match &values[key] {
        Value::Null => "auto".into(),
        Value::String(text) => text.clone(),
        number => number.as_f64().unwrap_or_default().to_string(),
    };
    let field = |(key, label): (&'static str, &'static str)| html! { <Field {label} value={shown(key)} onchange={change(key)} /> };
    let owned = |options: &[(&str, &str)]| {
        Vec::from_iter(options.iter().map(|&(value, name)| (value.to_owned(), name.to_owned())))
    };
    let is_listed = |key: &str| FIELDS.iter().any(|(own, _)| *own == key) || ["recipe", "device"].contains(&key);
    let others = Vec::from_iter(
        plan.changes.iter().filter(|(key, _)| !is_listed(key)).map(|(key, value)| format!("{key} = {value}")),
    );
    let defaults = app.act(|app| app.change_plan(Plan { changes: Default::default(), ..app.link.plan.clone() }));
    html! {
        <>
            { sources(app) }
            <div class="fields">
                <Select label="Recipe" value={link::name(app.settings.recipe)} options={owned(&RECIPES)} onchange={change("recipe")} />
                <Select label="Device" value={link::name(app.settings.device)} options={owned(&DEVICES)} onchange={change("device")} />
            </div>
            <div class="fields small">{ for FIELDS.map(field) }</div>
            { text::refusal(app, "settings") }
            if !others.is_empty() { <p class="muted">{ format!("The link also sets {}.", others.join(", ")) }</p> }
            <div class="row">
                <p id="estimate" class="spacer">{ app.seconds().map(|seconds| format!("About {} on this computer's CPU.", roughly(seconds))) }</p>
                <button disabled={plan.changes.is_empty()} onclick={defaults}>{ "Back to the defaults" }</button>
            </div>
            { offline(app) }
            { super::devices::devices(app) }
            if app.link.view.has(Control::Shortcuts) {
                <details>
                    <summary>{ "Keyboard" }</summary>
                    <dl class="meanings">{ for SHORTCUTS.map(|(key, does)| html! { <><dt><kbd>{ key }</kbd></dt><dd>{ does }</dd></> }) }</dl>
                </details>
            }
        </>
    }
}

/// The data and the encoder.
fn sources(app: &App) -> Html {
    let (manifest, plan) = (&app.manifest, &app.link.plan);
    let named = |title: &str, instances| format!("{title}: {}", text::count(instances, "sentence"));
    let mut data = Vec::from_iter(
        manifest
            .samples
            .iter()
            .map(|sample| (sample.name.clone(), named(&sample.title, sample.amounts[NOVEL].instances))),
    );
    data.extend((app.uploads[NOVEL].is_some() || plan.data == OWN).then(|| (OWN.into(), "Your sentences".into())));

    let encoder = |(index, encoder): (usize, &SiteEncoder)| {
        let size = encoder
            .model
            .assets()
            .chain([encoder.shipped.as_ref().unwrap_or(&encoder.block)])
            .map(|asset| asset.bytes)
            .sum();
        (
            encoder.key.clone(),
            format!("{}: {}{}", encoder.title, megabytes(size), if index > 0 { ", for a real GPU" } else { "" }),
        )
    };
    let mut encoders = Vec::from_iter(manifest.encoders.iter().enumerate().map(encoder));
    let folder = app.folder.as_ref().map_or("not chosen yet", |folder| &folder.name);
    encoders
        .extend((app.folder.is_some() || plan.encoder == OWN).then(|| (OWN.into(), format!("Your folder: {folder}"))));
    html! {
        <>
            <Select label="Data" value={plan.data.clone()} options={data} onchange={app.on(|app, data| app.change_plan(Plan { data, ..app.link.plan.clone() }))} />
            <div class="row joined">
                <Select label="Encoder" value={plan.encoder.clone()} options={encoders} onchange={app.on(App::choose_encoder)} />
                { picker(app, "Model folder", true, App::choose_folder) }
            </div>
        </>
    }
}

fn offline(app: &App) -> Html {
    let download = app.download(&Task::Prepare).and_then(|bytes| {
        gloo::utils::window()
            .is_secure_context()
            .then_some(bytes)
            .ok_or("it needs a page that is served over HTTPS or from localhost".into())
    });
    let cost = match &download {
        Ok(0) => "Keeps the page, the recordings and the model in this browser.".into(),
        Ok(bytes) => format!("Downloads {}, and keeps it all in this browser.", first_download(*bytes)),
        Err(cause) => text::sentence_case(cause),
    };
    html! {
        <div class="message">
            <p><strong>{ "No network in the room? " }</strong>{ cost }</p>
            <button disabled={download.is_err() || app.busy.is_some()} onclick={app.act(|app| app.perform(Task::Prepare))}>{ "Get ready" }</button>
        </div>
    }
}
