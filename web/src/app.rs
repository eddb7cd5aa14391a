//! The page as a whole: it owns the state and the worker, and lays the views out.

use relscope_run::site::{self, MANIFEST_PATH, Manifest, Report};
use wasm_bindgen::{JsCast, closure::Closure};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Response, Window};
use yew::prelude::*;

use crate::{
    components::{Clusters, Controls, Map, Progress, ScoreBoard, Selection},
    link,
    state::{Action, State},
    worker::{OTHER_BUILD, Running},
};

#[component]
pub fn App() -> Html {
    let state = use_reducer(State::default);
    let worker = use_mut_ref(|| None::<Running>);

    let (dispatcher, running) = (state.dispatcher(), worker.clone());
    use_effect_with((), move |()| {
        let opening = dispatcher.clone();
        wasm_bindgen_futures::spawn_local(async move {
            opening.dispatch(match manifest().await {
                Ok(manifest) => Action::Opened(manifest.into(), current_link()),
                Err(cause) => Action::Reported(Report::Failed(cause)),
            });
        });
        let on_change = Closure::<dyn Fn()>::new(move || {
            running.take();
            dispatcher.dispatch(Action::LinkChanged(current_link()));
        });
        window().set_onhashchange(Some(on_change.as_ref().unchecked_ref()));
        move || {
            window().set_onhashchange(None);
            drop(on_change);
        }
    });

    let (dispatcher, running, job) = (state.dispatcher(), worker.clone(), state.job.clone());
    let on_run = move |()| {
        let (Some(job), reports) = (job.clone(), dispatcher.clone()) else { return };
        dispatcher.dispatch(Action::Started);
        running.replace(Running::start(job, Callback::from(move |report| reports.dispatch(Action::Reported(report)))));
    };
    let dispatcher = state.dispatcher();
    let on_stop = move |()| {
        worker.take();
        dispatcher.dispatch(Action::Stopped);
    };
    let on_data = |name: String| drop(window().location().set_hash(&link::with_data(&current_link(), &name)));
    let on_select = use_callback(state.dispatcher(), |index, dispatcher| dispatcher.dispatch(Action::Selected(index)));

    let State { manifest, job, run } = &*state;
    let device = run.device.as_ref().map(|device| if device.gpu { "webgpu" } else { "cpu" });
    html! {
        <main data-source="live" data-device={device} data-phase={run.status.name()}>
            <header>
                <h1>{ "relscope" }</h1>
                <p>{ "Finds relation types in text that nobody has labelled yet. It learns from known relations, then \
                      sorts new sentences into groups of its own, training right here in your browser." }</p>
            </header>
            <Controls manifest={manifest.clone()} job={job.clone()} running={run.status.is_running()} {on_run} {on_stop} {on_data} />
            <Progress run={run.clone()} job={job.clone()} />
            if let Some(job) = job {
                <div class="panels">
                    <section class="panel" aria-label="Map">
                        <Map sketch={run.sketch.clone()} labelling={run.labelling.clone()} selected={run.selected} on_select={on_select.clone()} />
                        <Selection run={run.clone()} job={job.clone()} />
                    </section>
                    <div class="side">
                        <ScoreBoard scores={run.scores.clone()} />
                        <Clusters labelling={run.labelling.clone()} findings={run.findings.clone()} sentences={run.sentences.clone()} job={job.clone()} {on_select} />
                    </div>
                </div>
                <footer>
                    <p>{ &job.sample.credit }</p>
                    <p>{ format!("Method: CaPL, by Duan, Wang, Liu and Xu (COLING 2022). Encoder: {}, block {}.", job.encoder.name, job.encoder.layer) }</p>
                </footer>
            }
        </main>
    }
}

fn window() -> Window {
    web_sys::window().expect("the page runs in a window")
}

fn current_link() -> String {
    window().location().hash().unwrap_or_default()
}

async fn manifest() -> Result<Manifest, String> {
    let fetch = async {
        let response: Response = JsFuture::from(window().fetch_with_str(MANIFEST_PATH)).await.ok()?.unchecked_into();
        JsFuture::from(response.text().ok().filter(|_| response.ok())?).await.ok()?.as_string()
    };
    let text = fetch
        .await
        .ok_or_else(|| format!("{MANIFEST_PATH} could not be downloaded. Check the connection and reload the page"))?;
    serde_json::from_str::<Manifest>(&text)
        .ok()
        .filter(|manifest| manifest.version == site::VERSION)
        .ok_or_else(|| OTHER_BUILD.into())
}
