//! Two runs side by side.

use std::rc::Rc;

use relscope_run::Moment;
use relscope_site::VARIANTS;
use yew::prelude::*;

use super::{
    controls::{Icon, icon_button, toggle, value_of},
    map::{Map, Same},
    text,
};
use crate::{
    app::{App, Task},
    story::{
        comparison::{Comparison, Pair, Side, verdict},
        estimate::first_download,
        scene::{Scene, Shot},
        view::{Control, Panel, View},
    },
};

const USUAL: &str = "As it is";

pub fn compare(app: &App) -> Html {
    let view = &app.link.view;
    let choice = |(index, variant): (usize, &relscope_site::Variant)| {
        toggle(variant.title, index == view.variant, app.look(move |view| view.variant = index))
    };
    let shown = app
        .comparison
        .as_ref()
        .and_then(|comparison| Some((comparison, comparison.pairs.get(app.pair).or(comparison.pairs.last())?)));
    let is_recorded = app.link.plan.sample(&app.manifest).is_some_and(|sample| !sample.tracks.is_empty());
    let waiting = if is_recorded && app.trouble.is_none() {
        "Loading the recorded runs…"
    } else {
        "There are no recorded runs of this data. Train both live to compare them."
    };
    html! {
        <section class="compare card" aria-labelledby="panel-title">
            <div class="row">
                <h2 id="panel-title" tabindex="-1">{ "Change one thing" }</h2>
                <div class="row spacer" role="group" aria-label="The change">{ for VARIANTS.iter().enumerate().map(choice) }</div>
                { icon_button("Close", Icon::Close, Some(app.look(|view| view.panel = Panel::Clusters))) }
            </div>
            if let Some((comparison, pair)) = shown {
                { sides(app, comparison, pair) }
            } else {
                <div class="empty"><p>{ VARIANTS[view.variant].about }</p><p>{ waiting }</p>{ live_button(app) }</div>
            }
        </section>
    }
}

fn sides(app: &App, comparison: &Comparison, pair: &Pair) -> Html {
    let (view, variant) = (&app.link.view, &VARIANTS[comparison.variant]);
    let longest =
        pair.sides.iter().map(|side| &side.frames).max_by_key(|frames| frames.len()).map_or(&[][..], Vec::as_slice);
    let position = longest.iter().rposition(|frame| view.at.is_none_or(|at| frame.moment <= at)).unwrap_or(0);
    let moments = Vec::from_iter(longest.iter().map(|frame| frame.moment));
    let epoch = longest.get(position).map_or(0, |frame| frame.labelling.epoch);
    let (last, differing) = (moments.len().saturating_sub(1), pair.differing(position));
    let scrub = app.on(move |app, event: InputEvent| {
        app.link.view.at = value_of(&event).parse().ok().filter(|&at: &usize| at < last).map(|at| moments[at])
    });
    let selected = view.sentence.and_then(|sentence| pair.cast.sentences.get(sentence));
    html! {
        <div class="sides">
            { side(app, pair, &pair.sides[0], USUAL, position) }
            { side(app, pair, &pair.sides[1], variant.title, position) }
            <div class="findings">
                <p><span class="badge">{ if comparison.live { "Live runs" } else { "Recorded runs" } }</span></p>
                <p>{ variant.about }</p>
                { table(app, comparison) }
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

fn side(app: &App, Pair { cast, .. }: &Pair, side: &Side, title: &'static str, position: usize) -> Html {
    let view = &View { known: false, ..app.link.view.clone() };
    let frame = side.frames.get(position).or(side.frames.last());
    let scene = frame.map(|frame| {
        let chosen = &cast.chosen(Some(frame), view);
        let shot =
            Shot { cast, frames: &side.frames, frame, moment: frame.moment.max(Moment::SoftLabelled), view, chosen };
        Scene { selected: view.sentence, ..Scene::of(shot) }
    });
    let score = frame.and_then(|frame| frame.scores).map(|scores| format!("{:.3}", scores.average));
    let accuracy =
        side.accuracy.get(position).map(|accuracy| format!("known relations {:.0}% right", 100.0 * accuracy));
    html! {
        <figure>
            <figcaption><h3>{ title }</h3><strong>{ score }</strong><span class="muted">{ accuracy }</span></figcaption>
            if let Some(cause) = &side.failure { <p class="refusal">{ text::sentence_case(cause) }</p> }
            if let Some(scene) = scene {
                <Map
                    name={format!("Map: {title}")} scene={Rc::new(scene)} cast={Same(cast.clone())} dark={app.showing.dark} large=false
                    on_sentence={app.on(|app, sentence| app.link.view.sentence = Some(sentence))}
                    on_cluster={app.on(|app, cluster| app.link.view.toggle_cluster(cluster))}
                />
            } else if side.failure.is_none() {
                <p class="empty">{ "Waiting for its first clusters." }</p>
            }
        </figure>
    }
}

fn table(app: &App, Comparison { pairs, .. }: &Comparison) -> Html {
    let running =
        app.busy.as_ref().and_then(|busy| if let Task::Side { seed, .. } = busy.task { Some(seed) } else { None });
    let finished = || pairs.iter().enumerate().filter(|(_, pair)| Some(pair.seed) != running);
    let score = |side: &Side| {
        side.average()
            .map_or(if side.failure.is_some() { "failed" } else { "no labels" }.into(), |score| format!("{score:.3}"))
    };
    let row = |(index, pair): (usize, &Pair)| {
        html! {
            <tr>
                <th scope="row">{ toggle(format!("Seed {}", pair.seed), index == app.pair, app.act(move |app| app.pair = index)) }</th>
                { for pair.sides.iter().map(|side| html! { <td>{ score(side) }</td> }) }
                <td>{ pair.gain().map(|gain| format!("{gain:+.3}")) }</td>
            </tr>
        }
    };
    html! {
        <>
            <p id="verdict" class="verdict" aria-live="polite">{ verdict(&Vec::from_iter(finished().filter_map(|(_, pair)| pair.gain()))) }</p>
            <table id="seeds" class="numbers">
                <thead><tr>{ for ["Last score", USUAL, "Changed", "Gain"].map(|name| html! { <th scope="col">{ name }</th> }) }</tr></thead>
                <tbody>{ for finished().map(row) }</tbody>
            </table>
        </>
    }
}

fn live_button(app: &App) -> Html {
    let task = app.next_pair();
    // The changed side may start from another block.
    let changed = Task::Side {
        variant: app.link.view.variant,
        seed: 0,
        usual: Some(Default::default()),
        progress: Default::default(),
    };
    let (download, more) = (
        app.download_all(&[task.clone(), changed]),
        app.comparison.as_ref().is_some_and(|comparison| comparison.live && !comparison.pairs.is_empty()),
    );
    let cost = match &download {
        Ok(0) => "With your data and settings.".into(),
        Ok(bytes) => format!("With your data and settings. Downloads {}.", first_download(*bytes)),
        Err(cause) => text::sentence_case(cause),
    };
    html! {
        if app.link.view.has(Control::Run) {
            <div class="row">
                <button disabled={app.busy.is_some() || download.is_err()} onclick={app.act(move |app| app.perform(task.clone()))}>
                    { if more { "Add a seed" } else { "Train both live" } }
                </button>
                <small>{ cost }</small>
            </div>
        }
    }
}
