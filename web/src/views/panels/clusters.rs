//! The clusters by name, what each says of itself, and the visitor's corrections.

use relscope_run::{Correction, Profile, relation_title};
use yew::prelude::*;

use crate::{
    app::{App, Slot, Task},
    story::{film::Film, frame::Frame, ink::Ink, view::Control},
    views::{
        controls::{Field, Select},
        text,
    },
};

/// The list has at most this many, and any that is selected.
const MAX_LISTED: usize = 200;

pub fn clusters(app: &App, film: &Film, frame: &Frame) -> Html {
    let open = app.link.view.cluster;
    let largest = frame.members.iter().map(Vec::len).max().unwrap_or(1);
    let row = |cluster: usize| {
        let size = frame.members[cluster].len();
        let style = format!("{};--share:{}%", text::tint(Ink::Group(cluster)), 100 * size / largest);
        let example = film.example(frame, cluster).filter(|_| open != Some(cluster));
        html! {
            <li key={cluster} {style}>
                <button aria-expanded={(open == Some(cluster)).to_string()} onclick={app.look(move |view| view.toggle_cluster(cluster))}>
                    { text::cluster(frame, cluster) }
                    <span class="bar" /><span class="number">{ size }</span>
                    if let Some(example) = example { { text::marked(&film.cast.sentences[example]) } }
                </button>
                if open == Some(cluster) { { details(app, film, frame, cluster) } }
            </li>
        }
    };
    let listed = frame.clusters().enumerate().filter(|&(row, cluster)| row < MAX_LISTED || open == Some(cluster));
    html! {
        <>
            { corrections(app, film) }
            <ol id="clusters">{ for listed.map(|(_, cluster)| row(cluster)) }</ol>
            if frame.clusters().count() > MAX_LISTED { <p class="muted">{ format!("Only the first {MAX_LISTED} are listed.") }</p> }
            <p class="muted">
                { "Names come from each cluster's wording, without gold labels. Entities are marked " }
                <mark class="head">{ "head" }</mark>{ " and " }<mark class="tail">{ "tail" }</mark>{ "." }
            </p>
            if let Some((count, _)) = &film.estimate { <p class="muted">{ text::sentence_case(&count.to_string()) }</p> }
            <ul class="notes">{ for film.notes.iter().map(|note| html! { <li>{ text::sentence_case(note) }</li> }) }</ul>
        </>
    }
}

fn details(app: &App, film: &Film, frame: &Frame, cluster: usize) -> Html {
    let quotes = |title: &'static str, sentences: Vec<usize>| {
        html! { if !sentences.is_empty() { <h3>{ title }</h3>{ for sentences.into_iter().map(|sentence| text::selectable(app, &film.cast, sentence)) } } }
    };
    let members = &frame.members[cluster];
    let profile =
        film.findings.as_ref().filter(|_| film.ends_with(frame)).and_then(|findings| findings.clusters.get(cluster));
    html! {
        <div class="details">
            if let Some(profile) = profile {
                if app.can_correct() { { editor(app, frame, profile) } }
                { facts(profile) }
            }
            { quotes("Typical", members.iter().take(3).copied().collect()) }
            { quotes("Least sure", members.iter().skip(3).rev().take(2).copied().collect()) }
        </div>
    }
}

fn facts(profile: &Profile) -> Html {
    let nearest = profile
        .nearest_known
        .as_ref()
        .map(|known| format!(" The nearest known relation is {}.", relation_title(&known.relation)));
    html! {
        <>
            <p class="row">{ for profile.wording.iter().map(|phrase| html! { <span class="chip">{ phrase }</span> }) }</p>
            <p class="muted">{ format!("Stability across seeds {:.2}. They look: {}.", profile.stability, profile.tally()) }{ nearest }</p>
        </>
    }
}

fn editor(app: &App, frame: &Frame, &Profile { cluster, ref name, .. }: &Profile) -> Html {
    let rename =
        app.on(move |app, name| app.correct("cluster", Correction::Name { cluster: cluster.to_string(), name }));
    let merge = app.on(move |app, other| app.correct("cluster", Correction::Merge(vec![cluster.to_string(), other])));
    let mut others = vec![(String::new(), "Choose a cluster".to_owned())];
    others
        .extend(frame.clusters().filter(|&other| other != cluster).map(|other| (other.to_string(), frame.name(other))));
    html! {
        <>
            <div class="fields">
                <Field label="Name" value={name.clone()} onchange={rename} />
                <Merger options={others} {merge} />
            </div>
            { text::refusal(app, "cluster") }
        </>
    }
}

#[derive(PartialEq, Properties)]
struct MergerProps {
    options: Vec<(String, String)>,
    merge: Callback<String>,
}

/// A merge cannot be undone, and arrow keys change a list's value. So choosing is not yet merging.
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

fn corrections(app: &App, film: &Film) -> Html {
    let Some(take) = app.take().filter(|take| take.is_corrected() && app.can_correct()) else { return Html::default() };
    let made = &film.corrections;
    let counts = [(made.names.len(), "name"), (made.merged.len(), "merge"), (made.pins.len(), "pin")]
        .map(|(count, noun)| text::count(count, noun));
    let barred = app.download(&Task::Refine).err();
    html! {
        <div id="corrections" class="message">
            <p>{ format!("Your corrections: {}.", counts.join(", ")) }</p>
            if take.plan().is_none() {
                <p class="muted">{ "Only a live run can train on them." }</p>
                if matches!(app.slot(), Slot::Recording(_)) { <button onclick={app.act(App::discard)}>{ "Undo all" }</button> }
            } else if app.link.view.has(Control::Run) {
                <button class="primary" disabled={app.busy.is_some() || barred.is_some()} onclick={app.act(|app| app.perform(Task::Refine))}>{ "Train on" }</button>
                if let Some(cause) = barred { <p class="muted">{ text::sentence_case(&cause) }</p> }
            }
        </div>
    }
}
