//! The settings of the next run, and what it will cost.

use serde_json::Value;
use yew::prelude::*;

use crate::{
    app::{Form, JobAction, PlanAction, SHORTCUTS, WorkerTask},
    state::{
        estimate::{first_download, megabytes, roughly},
        link,
        plan::{OWN, RECIPES},
        view::Control,
    },
    views::{
        AppHandle,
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

pub fn settings(app: &AppHandle) -> Html {
    let plan = &app.link.plan;
    let values = serde_json::json!(app.settings);
    let change = |key: &'static str| app.send_with(move |value| PlanAction::ChangeSetting { key, value });
    let shown = |key| match &values[key] {
        Value::Null => "auto".into(),
        Value::String(text) => text.clone(),
        number => number.as_f64().unwrap_or_default().to_string(),
    };
    let field = |(key, label): (&'static str, &'static str)| html! { <Field {label} value={shown(key)} onchange={change(key)} /> };
    let owned = |options: &[(&str, &str)]| -> Vec<(String, String)> {
        options.iter().map(|&(value, name)| (value.into(), name.into())).collect()
    };
    let is_listed = |key: &str| FIELDS.iter().any(|(own, _)| *own == key) || ["recipe", "device"].contains(&key);
    let others: Vec<String> =
        plan.changes.iter().filter(|(key, _)| !is_listed(key)).map(|(key, value)| format!("{key} = {value}")).collect();
    let defaults = app.send(PlanAction::ResetSettings);
    html! {
        <>
            { sources(app) }
            <div class="fields">
                <Select label="Recipe" value={link::name(app.settings.recipe)} options={owned(&RECIPES)} onchange={change("recipe")} />
                <Select label="Device" value={link::name(app.settings.device)} options={owned(&DEVICES)} onchange={change("device")} />
            </div>
            <div class="fields small">{ for FIELDS.map(field) }</div>
            { text::refusal(app, Form::Settings) }
            if !others.is_empty() { <p class="muted">{ format!("The link also sets {}.", others.join(", ")) }</p> }
            <div class="row">
                <p id="estimate" class="spacer">{ app.estimated_seconds().map(|seconds| format!("About {} on this computer's CPU.", roughly(seconds))) }</p>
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

/// The choice of the data and of the encoder.
fn sources(app: &AppHandle) -> Html {
    let plan = &app.link.plan;
    html! {
        <>
            <Select label="Data" value={plan.data.clone()} options={data_options(app)} onchange={app.send_with(PlanAction::ChooseData)} />
            <div class="row joined">
                <Select label="Encoder" value={plan.encoder.clone()} options={encoder_options(app)} onchange={app.send_with(PlanAction::ChooseEncoder)} />
                { picker("Model folder", true, app.send_with(PlanAction::ChooseFolder)) }
            </div>
        </>
    }
}

fn data_options(app: &AppHandle) -> Vec<(String, String)> {
    let mut options = Vec::new();
    for sample in &app.manifest.samples {
        let [_, novel] = sample.amounts;
        options.push((sample.name.clone(), format!("{}: {}", sample.title, text::count(novel.instances, "sentence"))));
    }
    if app.uploads.novel.is_some() || app.link.plan.data == OWN {
        options.push((OWN.into(), "Your sentences".into()));
    }
    options
}

fn encoder_options(app: &AppHandle) -> Vec<(String, String)> {
    let mut options = Vec::new();
    for (index, encoder) in app.manifest.encoders.iter().enumerate() {
        let block = encoder.shipped.as_ref().unwrap_or(&encoder.block);
        let size = encoder.model.assets().chain([block]).map(|asset| asset.bytes).sum();
        let caveat = if index > 0 { ", for a real GPU" } else { "" };
        options.push((encoder.key.clone(), format!("{}: {}{caveat}", encoder.title, megabytes(size))));
    }
    if app.model_folder.is_some() || app.link.plan.encoder == OWN {
        let name = app.model_folder.as_ref().map_or("not chosen yet", |folder| &folder.name);
        options.push((OWN.into(), format!("Your folder: {name}")));
    }
    options
}

/// The offer to keep all that a run needs in this browser.
fn offline(app: &AppHandle) -> Html {
    let mut download = app.download_size(&WorkerTask::Prepare);
    if download.is_ok() && !app.environment.is_secure() {
        download = Err("it needs a page that is served over HTTPS or from localhost".into());
    }
    let cost = match &download {
        Ok(0) => "Keeps the page, the recordings and the model in this browser.".into(),
        Ok(bytes) => format!("Downloads {}, and keeps it all in this browser.", first_download(*bytes)),
        Err(cause) => text::sentence_case(cause),
    };
    html! {
        <div class="message">
            <p><strong>{ "No network in the room? " }</strong>{ cost }</p>
            <button disabled={download.is_err() || app.job.is_some()} onclick={app.send(JobAction::Start(WorkerTask::Prepare))}>{ "Get ready" }</button>
        </div>
    }
}
