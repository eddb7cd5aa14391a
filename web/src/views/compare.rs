//! Two runs side by side.

use std::rc::Rc;

use relscope_protocol::Blobs;
use relscope_run::Moment;
use relscope_site::{Track, VARIANTS, Variant};
use yew::prelude::*;

use super::{
    AppHandle,
    controls::{Icon, icon_button, toggle, value_of},
    map::{ByIdentity, Map},
    text,
};
use crate::{
    app::{ComparisonAction, JobAction, ViewAction, WorkerTask},
    state::{
        comparison::{ComparedRun, RunPair, SideBySide, verdict},
        estimate::first_download,
        scene::{Scene, SceneInput},
        view::{Control, Panel, ViewState},
    },
};

/// The title of the run that has no change.
const USUAL: &str = "As it is";

pub fn compare(app: &AppHandle) -> Html {
    let view = &app.link.view;
    let choice = |(index, variant): (usize, &Variant)| {
        toggle(variant.title, index == view.variant, app.send(ComparisonAction::ChooseVariant(index)))
    };
    let shown = app.comparison.shown.as_ref().and_then(|comparison| {
        let pair = comparison.pairs.get(app.comparison.selected_pair).or(comparison.pairs.last())?;
        Some((comparison, pair))
    });
    let is_recorded = app.link.plan.sample(&app.manifest).is_some_and(|sample| !sample.tracks.is_empty());
    let waiting = if is_recorded && app.messages.error.is_none() {
        "Loading the recorded runs…"
    } else {
        "There are no recorded runs of this data. Train both live to compare them."
    };
    html! {
        <section class="compare card" aria-labelledby="panel-title">
            <div class="row">
                <h2 id="panel-title" tabindex="-1">{ "Change one thing" }</h2>
                <div class="row spacer" role="group" aria-label="The change">{ for VARIANTS.iter().enumerate().map(choice) }</div>
                { icon_button("Close", Icon::Close, Some(app.send(ViewAction::SwitchPanel(Panel::Clusters)))) }
            </div>
            if let Some((comparison, pair)) = shown {
                { sides(app, comparison, pair) }
            } else {
                <div class="empty"><p>{ VARIANTS[view.variant].about }</p><p>{ waiting }</p>{ live_button(app) }</div>
            }
        </section>
    }
}

/// The two maps of a pair, and beside them the scores of all pairs and a slider for the epoch.
fn sides(app: &AppHandle, comparison: &SideBySide, pair: &RunPair) -> Html {
    let view = &app.link.view;
    let variant = &VARIANTS[comparison.variant];
    let longest = std::cmp::max_by_key(&pair.usual.frames, &pair.changed.frames, |frames| frames.len());
    let position = longest.iter().rposition(|frame| view.at.is_none_or(|at| frame.moment <= at)).unwrap_or(0);
    let epoch = longest.get(position).map_or(0, |frame| frame.labelling.epoch);
    let differing = pair.differing(position);
    let last = longest.len().saturating_sub(1);
    // The slider's last position has no moment, since it follows a run that is still being trained.
    let earlier_moments: Vec<Moment> = longest[..last].iter().map(|frame| frame.moment).collect();
    let scrub = app.send_with(move |event: InputEvent| {
        let position: Option<usize> = value_of(&event).parse().ok();
        ViewAction::ShowMoment(position.and_then(|position| earlier_moments.get(position).copied()))
    });
    let selected = view.sentence.and_then(|sentence| pair.data.sentences.get(sentence));
    html! {
        <div class="sides">
            { side(app, pair, &pair.usual, USUAL, position) }
            { side(app, pair, &pair.changed, variant.title, position) }
            <div class="findings">
                <p><span class="badge">{ if comparison.live { "Live runs" } else { "Recorded runs" } }</span></p>
                <p>{ variant.about }</p>
                { table(app, &comparison.pairs) }
                <label class="field">
                    <span>{ format!("Seed {}, epoch {epoch}: ", pair.seed) }{ text::count(differing.len(), "sentence") }{ " in another cluster" }</span>
                    <input type="range" aria-label="Epoch" max={last.to_string()} value={position.to_string()} oninput={scrub} />
                </label>
                if let Some(sentence) = selected { <p id="selection">{ text::marked(sentence) }</p> }
                { live_button(app) }
            </div>
        </div>
    }
}

/// One run's map at this position of its timeline, or at its last if it has not come so far.
fn side(
    app: &AppHandle,
    RunPair { data, .. }: &RunPair,
    run: &ComparedRun,
    title: &'static str,
    position: usize,
) -> Html {
    let view = &ViewState { known: false, ..app.link.view.clone() };
    let frame = run.frames.get(position).or(run.frames.last());
    let scene = frame.map(|frame| {
        let chosen = &data.chosen(Some(frame), view);
        let moment = frame.moment.max(Moment::SoftLabelled);
        let input = SceneInput { data, frames: &run.frames, frame, moment, view, chosen };
        Scene { selected: view.sentence, ..Scene::of(input) }
    });
    let score = frame.and_then(|frame| frame.scores).map(|scores| format!("{:.3}", scores.average));
    let accuracy = run.accuracy.get(position).map(|accuracy| format!("known relations {:.0}% right", 100.0 * accuracy));
    html! {
        <figure>
            <figcaption><h3>{ title }</h3><strong>{ score }</strong><span class="muted">{ accuracy }</span></figcaption>
            if let Some(cause) = &run.failure { <p class="refusal">{ text::sentence_case(cause) }</p> }
            if let Some(scene) = scene {
                <Map
                    name={format!("Map: {title}")} scene={Rc::new(scene)} data={ByIdentity(data.clone())} dark={app.display.dark} large=false
                    on_sentence={app.send_with(ViewAction::SelectSentence)}
                    on_cluster={app.send_with(ViewAction::ToggleCluster)}
                />
            } else if run.failure.is_none() {
                <p class="empty">{ "Waiting for its first clusters." }</p>
            }
        </figure>
    }
}

/// The last scores of the finished pairs, and what they show.
fn table(app: &AppHandle, pairs: &[RunPair]) -> Html {
    let running_seed = match app.job.as_ref().map(|job| &job.task) {
        Some(WorkerTask::Compare { seed, .. }) => Some(*seed),
        _ => None,
    };
    let finished = || pairs.iter().enumerate().filter(|(_, pair)| Some(pair.seed) != running_seed);
    let gains: Vec<f64> = finished().filter_map(|(_, pair)| pair.gain()).collect();
    let score = |run: &ComparedRun| match run.average() {
        Some(score) => format!("{score:.3}"),
        None if run.failure.is_some() => "failed".into(),
        None => "no labels".into(),
    };
    let row = |(index, pair): (usize, &RunPair)| {
        let select = app.send(ComparisonAction::SelectPair(index));
        html! {
            <tr>
                <th scope="row">{ toggle(format!("Seed {}", pair.seed), index == app.comparison.selected_pair, select) }</th>
                <td>{ score(&pair.usual) }</td>
                <td>{ score(&pair.changed) }</td>
                <td>{ pair.gain().map(|gain| format!("{gain:+.3}")) }</td>
            </tr>
        }
    };
    html! {
        <>
            <p id="verdict" class="verdict" aria-live="polite">{ verdict(&gains) }</p>
            <table id="seeds" class="numbers">
                <thead><tr>{ for ["Last score", USUAL, "Changed", "Gain"].map(|name| html! { <th scope="col">{ name }</th> }) }</tr></thead>
                <tbody>{ for finished().map(row) }</tbody>
            </table>
        </>
    }
}

/// The button that trains one more pair, and what that would download.
fn live_button(app: &AppHandle) -> Html {
    let task = app.next_pair();
    // The changed side may start from another block, which is a download of its own.
    let variant = app.link.view.variant;
    let changed_side = WorkerTask::Compare { variant, seed: 0, usual: Some(Track::default()), progress: Blobs::new() };
    let download = app.total_download_size(&[task.clone(), changed_side]);
    let has_live_pairs = app.comparison.live().is_some_and(|comparison| !comparison.pairs.is_empty());
    let cost = match &download {
        Ok(0) => "With your data and settings.".into(),
        Ok(bytes) => format!("With your data and settings. Downloads {}.", first_download(*bytes)),
        Err(cause) => text::sentence_case(cause),
    };
    html! {
        if app.link.view.has(Control::Run) {
            <div class="row">
                <button disabled={app.job.is_some() || download.is_err()} onclick={app.send(JobAction::Start(task))}>
                    { if has_live_pairs { "Add a seed" } else { "Train both live" } }
                </button>
                <small>{ cost }</small>
            </div>
        }
    }
}
