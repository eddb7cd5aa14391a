//! Run, the five steps of the method, and the timeline.

use relscope_protocol::Goal;
use relscope_run::{Moment, Phase};
use yew::prelude::*;

use super::{
    controls::{Icon, icon_button, value_of},
    text::sentence_case,
};
use crate::{
    app::{App, Busy, Step, Task, Trouble},
    browser,
    story::{
        estimate::{first_download, megabytes, roughly},
        view::{Control, Panel},
        workings,
    },
};

/// Each step's name, and what it does.
const STEPS: [(Step, &str, &str); 5] = [
    (Step::Once(Moment::Encoded), "Encode", "words to vectors"),
    (Step::Once(Moment::Pretrained), "Pre-train", "on known relations"),
    (Step::Once(Moment::Clustered), "Cluster", "find the centres"),
    (Step::Once(Moment::SoftLabelled), "Soft-label", "keep the doubt"),
    (Step::Train, "Train jointly", "known and new"),
];

pub fn deck(app: &App) -> Html {
    let view = &app.link.view;
    let [run, steps, timeline] = [Control::Run, Control::Steps, Control::Timeline].map(|control| view.has(control));
    // Other jobs need their progress and their Stop too.
    let run = run || app.busy.is_some();
    let [steps, timeline] = [steps, timeline].map(|shown| shown && view.panel != Panel::Compare);
    html! {
        if run || steps || timeline {
            <section class="deck card" aria-label="The method">
                if run { { launcher(app) } }
                if steps || timeline {
                    <div class="method">
                        if steps { <ol class="steps">{ for STEPS.into_iter().map(|step| self::step(app, step)) }</ol> }
                        if timeline { { self::timeline(app) } }
                    </div>
                }
            </section>
        }
    }
}

fn launcher(app: &App) -> Html {
    let download = app.download(&Task::Discover(Goal::End));
    let barred = download.is_err() || matches!(app.trouble, Some(Trouble::Link(_))) || app.busy.is_some();
    let start = |goal| app.act(move |app| app.perform(Task::Discover(goal)));
    let can_resume = app.busy.is_none()
        && app.trouble.is_none()
        && app.shows_live_run()
        && app.take().is_some_and(|take| take.can_resume());
    html! {
        <div class="launcher">
            <div class="row">
                if app.link.view.has(Control::Run) {
                    <button id="run" class="primary large" disabled={barred} aria-describedby="cost" onclick={start(Goal::End)}>{ "Run" }</button>
                }
                if app.busy.is_some() {
                    <button class="large" onclick={app.act(App::stop)}>{ super::controls::icon(Icon::Stop) }{ "Stop" }</button>
                } else if can_resume {
                    <button class="large" onclick={app.act(|app| app.perform(Task::Resume(app.slot())))}>{ "Go on from the last epoch" }</button>
                } else {
                    <button class="large" disabled={barred} onclick={start(Goal::Moment(Moment::Encoded))}>{ "Step through" }</button>
                }
            </div>
            <div id="cost">
                { match (&app.busy, download) {
                    (Some(busy), _) => progress(busy),
                    (None, Ok(bytes)) => html! { <p>{ cost(app, bytes) }</p> },
                    (None, Err(cause)) => html! { <p>{ sentence_case(&cause) }</p> },
                } }
            </div>
        </div>
    }
}

fn cost(app: &App, bytes: usize) -> String {
    let size = if bytes == 0 { "Nothing to download".into() } else { format!("Downloads {}", first_download(bytes)) };
    let device =
        if browser::has_webgpu() { "this CPU, if there is no GPU to use" } else { "this CPU (no WebGPU here)" };
    let time = app.seconds().map(|seconds| format!(" About {} on {device}.", roughly(seconds))).unwrap_or_default();
    format!("{size}.{time}")
}

fn progress(busy: &Busy) -> Html {
    let (phase, done, total) = busy.progress;
    let words = match (phase, &busy.task) {
        _ if busy.paused => "Paused. Press the next step, or Play.".into(),
        (_, Task::Diagnose(_)) if busy.starting.is_none() => "Examining the devices".into(),
        (Phase::Loading, _) if total == 0 => {
            busy.starting.map_or("Getting ready…".into(), |bytes| format!("Loading the worker: {}", megabytes(bytes)))
        }
        (Phase::Loading, _) => format!("Loading {} of {}", megabytes(done), megabytes(total)),
        (Phase::Encoding, Task::Tag) => format!("Finding entities: sentence {done} of {total}"),
        (_, Task::Prepare) => "Warming the GPU up".into(),
        (Phase::Encoding, _) if done == total => "Mapping the vectors".into(),
        (Phase::Encoding, _) => format!("Encoding {done} of {total} word pieces"),
        (Phase::Pretraining, _) => format!("Pre-training: step {done} of {total}"),
        (Phase::Labelling, _) => "Clustering and mapping".into(),
        (Phase::Training, _) => format!("Training jointly: step {done} of {total}"),
    };
    html! {
        <>
            <progress aria-label="Progress" max={total.max(1).to_string()} value={done.to_string()} />
            <p>{ words }</p>
        </>
    }
}

fn step(app: &App, (step, name, does): (Step, &'static str, &'static str)) -> Html {
    let is_own = |moment: &Moment| match step {
        Step::Once(own) => *moment == own,
        Step::Train => matches!(moment, Moment::Trained(_)),
    };
    let (film, target) = (app.film(), app.target(step));
    let current = app.showing.moment.filter(is_own);
    let reached = current.or_else(|| film?.moments().into_iter().rfind(is_own));
    // Soft labels move no sentence, so they have no score of their own.
    let scored = reached.filter(|&moment| moment != Moment::SoftLabelled);
    let score = scored.and_then(|moment| film?.frame(moment)?.scores).map(|scores| format!("{:.2}", scores.average));
    let does = if let Some(Moment::Trained(epoch)) = reached { format!("epoch {epoch}") } else { does.into() };
    html! {
        <li class={classes!(reached.map(|_| "reached"), current.map(|_| "current"))}>
            <button
                aria-current={current.map(|_| "step")}
                disabled={target.is_none()}
                onclick={app.act(move |app| target.into_iter().for_each(|moment| app.go_to(moment)))}
            >{ name }</button>
            <span class="does">{ does }</span>
            <span class="score">if let Some(score) = score { <span class="unseen">{ "score " }</span>{ score } }</span>
        </li>
    }
}

fn timeline(app: &App) -> Html {
    let (moments, shown) = (app.timeline(), app.showing.moment);
    let reached = app.film().map(|film| film.moments()).unwrap_or_default();
    let position = moments.iter().position(|&moment| Some(moment) == shown).unwrap_or(0);
    let title = shown.map_or("Not begun".into(), workings::title);
    let style = format!("--gaps:{};--at:{position}", moments.len().max(2) - 1);
    let scrub = app.on(move |app, event: InputEvent| {
        let wanted = value_of(&event).parse().unwrap_or(0);
        reached.get(wanted).or(reached.last()).into_iter().for_each(|&moment| app.go_to(moment));
    });
    let (play, shape) = if app.is_playing() { ("Pause", Icon::Pause) } else { ("Play", Icon::Play) };
    html! {
        <div class="timeline">
            { icon_button(play, shape, Some(app.act(App::play_or_pause))) }
            { icon_button("Reset", Icon::Reset, Some(app.act(App::reset))) }
            <input
                type="range"
                aria-label="Timeline"
                aria-valuetext={title.clone()}
                {style}
                max={moments.len().saturating_sub(1).to_string()}
                value={position.to_string()}
                oninput={scrub}
            />
            <span id="moment">{ title }</span>
        </div>
    }
}
