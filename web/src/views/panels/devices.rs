//! The report of `relscope doctor`, on this browser's devices.

use relscope_config::DeviceChoice;
use yew::prelude::*;

use crate::{
    app::{ExportAction, JobAction, WorkerTask},
    views::AppHandle,
};

pub fn devices(app: &AppHandle) -> Html {
    let examine = app.send(JobAction::Start(WorkerTask::Diagnose(DeviceChoice::Auto)));
    html! {
        <>
            <div class="message">
                <p><strong>{ "Does the GPU work here? " }</strong>{ "Checks it against the CPU, and times a step on each. It needs no model." }</p>
                <button disabled={app.job.is_some()} onclick={examine}>{ "Check the devices" }</button>
            </div>
            if let Some(text) = &app.machine.diagnosis { { report(app, text) } }
        </>
    }
}

fn report(app: &AppHandle, text: &str) -> Html {
    let copy = app.send(ExportAction::Copy { noun: "report", text: text.to_owned() });
    html! {
        <div class="stack">
            <div class="row">
                <h3 id="diagnosis-title" class="spacer" tabindex="-1">{ "This computer's devices" }</h3>
                <button onclick={copy}>{ "Copy the report" }</button>
            </div>
            <pre id="diagnosis">{ text }</pre>
        </div>
    }
}
