//! Functions that draw the [`App`], and the few components that keep state of their own.

mod compare;
mod controls;
mod deck;
mod header;
mod lesson;
mod map;
mod messages;
mod panels;
mod stage;
mod text;

use yew::prelude::*;

use crate::{
    app::{App, Task},
    browser,
    story::view::{Control, Panel},
};

pub fn page(app: &App) -> Html {
    let view = &app.link.view;
    let live = app.shows_live_run()
        || app.busy.as_ref().is_some_and(|busy| busy.task.trains() || matches!(busy.task, Task::Side { .. }));
    let phase = match &app.busy {
        Some(busy) => busy.progress.0.name(),
        None if app.trouble.is_some() => "failed",
        None if live && app.film().is_some_and(|film| film.findings.is_some()) => "done",
        None => "idle",
    };
    let device =
        app.device.as_ref().or(app.film().filter(|_| app.shows_live_run()).and_then(|film| film.devices.last()));
    let device = device.map(|device| if device.gpu { "webgpu" } else { "cpu" });
    let (offer, takes_files) = (app.on(App::offer), view.has(Control::Data));
    let ondrop = move |event: DragEvent| {
        let files = browser::files(event.data_transfer().and_then(|transfer| transfer.files()));
        if takes_files && !files.is_empty() {
            event.prevent_default();
            offer.emit(files);
        }
    };
    html! {
        <main
            data-source={if live { "live" } else { "recorded" }}
            data-device={device}
            data-phase={phase}
            data-paused={app.busy.as_ref().filter(|busy| busy.paused).map(|_| "true")}
            ondragover={|event: DragEvent| event.prevent_default()}
            {ondrop}
        >
            { header::header(app) }
            { deck::deck(app) }
            { messages::messages(app) }
            { lesson::lesson(app) }
            if view.panel == Panel::Compare {
                { compare::compare(app) }
            } else {
                <div class="stage">
                    { stage::stage(app) }
                    if view.has(Control::Panel) { { panels::panel(app) } }
                </div>
            }
            { header::footer(app) }
        </main>
    }
}

/// The page before there is a manifest: waiting for it, or with the cause of its failure and a way to ask again.
pub fn splash(failure: Option<(&String, Callback<MouseEvent>)>) -> Html {
    html! {
        <main class="splash" data-source="recorded" data-phase={if failure.is_some() { "failed" } else { "idle" }}>
            <h1>{ "relscope" }</h1>
            if let Some((cause, retry)) = failure {
                <p role="alert">{ text::sentence_case(cause) }</p>
                <button class="primary" onclick={retry}>{ "Try again" }</button>
            } else {
                <p>{ "Loading a recorded run…" }</p>
            }
        </main>
    }
}
