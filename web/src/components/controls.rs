use std::rc::Rc;

use relscope_run::site::{Job, Manifest};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub manifest: Option<Rc<Manifest>>,
    pub job: Option<Rc<Job>>,
    pub running: bool,
    pub on_run: Callback<()>,
    pub on_stop: Callback<()>,
    pub on_data: Callback<String>,
}

/// The choice of data, Run with the size of its download, and Stop.
#[component]
pub fn Controls(Props { manifest, job, running, on_run, on_stop, on_data }: &Props) -> Html {
    let chosen = job.as_ref().map(|job| job.sample.name.clone());
    let samples = manifest.iter().flat_map(|manifest| &manifest.samples);
    let onchange = on_data.reform(|event: Event| event.target_unchecked_into::<HtmlSelectElement>().value());
    // Once a user has chosen, the `selected` attribute no longer moves the control, but Back must.
    let select = use_node_ref();
    use_effect_with((select.clone(), chosen), |(select, chosen)| {
        if let (Some(select), Some(chosen)) = (select.cast::<HtmlSelectElement>(), chosen) {
            select.set_value(chosen);
        }
    });
    html! {
        <div class="controls">
            <label for="data">{ "Data" }</label>
            <select id="data" ref={select} {onchange} disabled={*running || job.is_none()}>
                { for samples.map(|sample| html! { <option value={sample.name.clone()}>{ &sample.title }</option> }) }
            </select>
            <button onclick={on_stop.reform(|_| ())} disabled={!running}>{ "Stop" }</button>
            <button class="primary" onclick={on_run.reform(|_| ())} disabled={*running || job.is_none()}>{ "Run" }</button>
            if let Some(job) = job {
                <span class="size">{ format!("Downloads {:.0} MB of model and data, once", (job.download_size() as f64 / 1e6).ceil()) }</span>
            }
        </div>
    }
}
