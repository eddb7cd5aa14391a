//! The report of `relscope doctor`, on this browser's devices.

use relscope_config::DeviceChoice;
use yew::prelude::*;

use crate::app::{App, Task};

pub fn devices(app: &App) -> Html {
    let examine = app.act(|app| app.perform(Task::Diagnose(DeviceChoice::Auto)));
    html! {
        <>
            <div class="message">
                <p><strong>{ "Does the GPU work here? " }</strong>{ "Checks it against the CPU, and times a step on each. It needs no model." }</p>
                <button disabled={app.busy.is_some()} onclick={examine}>{ "Check the devices" }</button>
            </div>
            if let Some(text) = &app.diagnosis { { report(app, text) } }
        </>
    }
}

fn report(app: &App, text: &str) -> Html {
    let copied = text.to_owned();
    html! {
        <div class="stack">
            <div class="row">
                <h3 id="diagnosis-title" class="spacer" tabindex="-1">{ "This computer's devices" }</h3>
                <button onclick={app.act(move |app| app.copy("report", copied.clone()))}>{ "Copy the report" }</button>
            </div>
            <pre id="diagnosis">{ text }</pre>
        </div>
    }
}
