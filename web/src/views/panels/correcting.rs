//! The controls that correct clusters, and that take each correction back.

use relscope_run::{Correction, Profile};
use yew::prelude::*;

use crate::{
    app::{App, Holding, Slot, Task},
    story::{film::Film, frame::Frame, label::Tally, view::Control},
    views::{
        controls::{Field, Select},
        text,
    },
};

/// A cluster lists at most this many of its pins. Each can also be taken off below the map.
const MAX_PINS_LISTED: usize = 50;

/// What has been corrected so far, with Undo and further training.
pub fn corrections(app: &App, film: &Film) -> Html {
    let Some(take) = app.take().filter(|_| app.can_correct()) else { return Html::default() };
    let tally = Tally::of(film);
    let last = take.outcome.as_ref().and_then(|outcome| outcome.last_correction());
    if tally.is_empty() && last.is_none() {
        return Html::default();
    }
    let refine = Task::Refine { run: app.slot(), progress: None };
    let barred = app.download(&refine).err();
    html! {
        <div id="corrections" class="message">
            <p>
                { format!("Your corrections: {}.", text::tally(tally)) }
                if let Some(last) = &last { <small id="last-correction">{ text::sentence_case(&format!("Undo takes back {last}")) }</small> }
            </p>
            if last.is_some() {
                <button aria-describedby="last-correction" onclick={app.act(|app| app.correct("undo", Correction::Undo))}>{ "Undo" }</button>
            }
            if take.plan().is_none() {
                if matches!(app.slot(), Slot::Recording(_)) {
                    <button onclick={app.act(|app| app.delete(&[Holding::Run(app.slot())]))}>{ "Undo all" }</button>
                }
                <p class="muted">{ "Only a live run can train on them." }</p>
            } else if app.link.view.has(Control::Run) && !tally.is_empty() {
                <button class="primary" disabled={app.busy.is_some() || barred.is_some()} onclick={app.act(move |app| app.perform(refine.clone()))}>{ "Train on" }</button>
                if let Some(cause) = barred { <p class="muted">{ text::sentence_case(&cause) }</p> }
            }
            { text::refusal(app, "undo") }
        </div>
    }
}

/// The controls of one open cluster.
pub fn editor(app: &App, film: &Film, frame: &Frame, profile: &Profile) -> Html {
    let cluster = profile.cluster;
    let rename =
        app.on(move |app, name| app.correct("cluster", Correction::Name { cluster: cluster.to_string(), name }));
    let confirm = app.act(move |app| app.correct("cluster", Correction::Confirm(cluster.to_string())));
    let merge = app.on(move |app, other| app.correct("cluster", Correction::Merge(vec![cluster.to_string(), other])));
    let mut others = vec![(String::new(), "Choose a cluster".to_owned())];
    for other in frame.clusters().filter(|&other| other != cluster) {
        others.push((other.to_string(), frame.caption(other)));
    }
    html! {
        <>
            <div class="fields">
                <Field label="Name" value={profile.name.clone()} onchange={rename} />
                <Merger options={others} {merge} />
            </div>
            if !profile.named {
                <div class="row">
                    <p class="spacer muted">{ "This name is only suggested, and the exports say so." }</p>
                    <button onclick={confirm}>{ "Confirm the name" }</button>
                </div>
            }
            { text::refusal(app, "cluster") }
            { merges(app, film, cluster) }
            { pins(app, film, cluster) }
        </>
    }
}

/// The clusters that were merged into this one.
fn merges(app: &App, film: &Film, cluster: usize) -> Html {
    let parts = film.corrections.merged.iter().filter(|(_, into)| **into == cluster);
    let row = |(&part, _): (&usize, &usize)| {
        let unmerge = app.act(move |app| app.correct("cluster", Correction::Unmerge(part.to_string())));
        let name = film.corrections.absorbed.get(&part).and_then(|absorbed| absorbed.name.as_ref());
        let name = name.map(|name| format!(" (“{name}”)")).unwrap_or_default();
        html! {
            <div class="row">
                <p class="spacer muted">{ format!("Cluster {part}{name} is merged into it.") }</p>
                <button aria-label={format!("Unmerge cluster {part}")} onclick={unmerge}>{ "Unmerge" }</button>
            </div>
        }
    };
    parts.map(row).collect()
}

/// The sentences that are pinned to this cluster.
fn pins(app: &App, film: &Film, cluster: usize) -> Html {
    let pins = film.corrections.pins.iter().filter(|(_, to)| **to == cluster);
    let pinned = Vec::from_iter(pins.map(|(&sentence, _)| sentence));
    let row = |&sentence: &usize| {
        let id = film.cast.sentences[sentence].id.clone();
        let unpin = app.act(move |app| app.correct("cluster", Correction::Unpin(id.clone())));
        html! { <div class="row pinned">{ text::selectable(app, &film.cast, sentence) }<button onclick={unpin}>{ "Unpin" }</button></div> }
    };
    html! {
        if !pinned.is_empty() {
            <h3>{ "Pinned" }</h3>
            { for pinned.iter().take(MAX_PINS_LISTED).map(row) }
            if pinned.len() > MAX_PINS_LISTED { <p class="muted">{ format!("And {} more.", pinned.len() - MAX_PINS_LISTED) }</p> }
        }
    }
}

#[derive(PartialEq, Properties)]
struct MergerProps {
    options: Vec<(String, String)>,
    merge: Callback<String>,
}

/// Arrow keys change a list's value, so choosing is not yet merging.
#[component]
fn Merger(MergerProps { options, merge }: &MergerProps) -> Html {
    let other = use_state(String::new);
    let (choose, chosen, merge) = (other.setter(), other.clone(), merge.clone());
    let onclick = move |_| {
        merge.emit((*chosen).clone());
        chosen.set(String::new());
    };
    html! {
        <div class="row joined">
            <Select label="Merge with" value={(*other).clone()} options={options.clone()} onchange={move |value| choose.set(value)} />
            <button disabled={other.is_empty()} {onclick}>{ "Merge" }</button>
        </div>
    }
}
