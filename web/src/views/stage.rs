//! The map's card: where the run comes from, the map with its score, and the selected sentence.

use relscope_run::{Correction, Moment};
use yew::prelude::*;

use super::{
    controls::{Icon, Select, icon_button, toggle, value_of},
    map::Map,
    text,
};
use crate::{
    app::{App, Slot},
    story::{
        film::Film,
        frame::Frame,
        link,
        plan::OWN,
        view::{Colouring, Control, Panel},
    },
};

pub fn stage(app: &App) -> Html {
    let Some(film) = app.film() else {
        let words = if matches!(app.slot(), Slot::Run(_)) {
            "Opening your run…"
        } else if app.trouble.is_some() {
            "There is no recording. Run still trains live."
        } else {
            "Loading a recorded run…"
        };
        return html! { <section class="atlas card" aria-label="Map"><div class="toolbar">{ source(app) }</div><p class="empty">{ words }</p></section> };
    };
    let scene = &app.showing.scene;
    let empty = if app.busy.is_some() {
        "Sentences appear here as they are encoded."
    } else {
        "This run stopped before its first points."
    };
    html! {
        <section class="atlas card" aria-label="Map">
            { toolbar(app, film) }
            <div class="field-of-dots">
                <Map
                    name="Map of the sentences. Arrow keys move between them; the table lists them all."
                    scene={scene.clone()}
                    cast={super::map::Same(film.cast.clone())}
                    dark={app.showing.dark}
                    large={app.link.view.present}
                    on_sentence={app.on(|app, sentence| app.link.view.sentence = Some(sentence))}
                    on_cluster={app.on(|app, cluster| app.link.view.toggle_cluster(cluster))}
                />
                if scene.dots.is_empty() { <p class="empty">{ empty }</p> }
            </div>
            { key(app, film) }
            { selection(app, film) }
        </section>
    }
}

fn toolbar(app: &App, film: &Film) -> Html {
    let view = &app.link.view;
    let has_gold = !film.cast.labels.is_empty();
    let colourings = [
        (Colouring::Cluster, "Colour: cluster"),
        (Colouring::Confidence, "Colour: confidence"),
        (Colouring::Gold, "Colour: gold label"),
    ];
    let offered = colourings
        .into_iter()
        .filter(|(by, _)| *by != Colouring::Gold || (view.gold && has_gold) || view.colouring == *by);
    let on_colour = app.on(|app, name: String| app.link.view.colouring = link::named(&name).unwrap_or_default());
    html! {
        <div class="toolbar">
            { source(app) }
            if view.has(Control::Search) {
                <input
                    id="search" type="search" aria-label="Search the sentences" placeholder="Search" value={view.search.clone()}
                    aria-keyshortcuts={view.has(Control::Shortcuts).then_some("/")}
                    oninput={app.on(|app, event: InputEvent| app.link.view.search = value_of(&event))}
                />
            }
            <Select
                label="Colour by" bare=true value={link::name(view.colouring)} onchange={on_colour}
                options={Vec::from_iter(offered.map(|(by, name)| (link::name(by), name.into())))}
            />
            if !film.cast.known.is_empty() { { toggle("Known relations", view.known, app.look(|view| view.toggle_known())) } }
            if has_gold && view.has(Control::Gold) { { toggle("Gold labels", view.gold, app.look(|view| view.reveal(!view.gold))) } }
        </div>
    }
}

/// Says whether the run is recorded, live or a file, and leads to the others.
fn source(app: &App) -> Html {
    let mut options = vec![(app.recording().key(), "Recorded run".to_owned())];
    for (slot, label) in app.runs() {
        if matches!(slot, Slot::Run(_)) {
            options.push((slot.key(), label.name()));
        }
    }
    let onchange = app.on(|app, key: String| app.turn_to(&Slot::of_key(&key)));
    html! {
        <div id="source" class={classes!(app.shows_live_run().then_some("live"))}>
            if options.len() > 1 {
                <Select label="Which result" bare=true value={app.slot().key()} {options} {onchange} />
            } else {
                <span class="badge">{ "Recorded run" }</span>
            }
            <span class="muted">{ app.title() }</span>
        </div>
    }
}

/// The score, the legend, and whatever qualifies the map.
fn key(app: &App, film: &Film) -> Html {
    let (view, scene, plan) = (&app.link.view, &app.showing.scene, &app.link.plan);
    let departures = plan.departures(&app.manifest);
    let mapped = app.frame().map(|(_, frame)| frame.places.len()).filter(|&mapped| mapped < film.cast.sentences.len());
    let remark = match app.slot() {
        Slot::Recording(_) if plan.data == OWN => "These are not your sentences yet: press Run.".into(),
        Slot::Recording(_) if !departures.is_empty() => {
            format!("Recorded without your {}: press Run.", departures.join(", "))
        }
        _ => mapped.map_or("Near dots are alike; long distances mean little.".into(), |mapped| {
            format!("The map has {mapped} of {} sentences. Long distances mean little.", film.cast.sentences.len())
        }),
    };
    let devices = Vec::from_iter(film.devices.iter().map(ToString::to_string));
    html! {
        <div class="key">
            { app.frame().map(|(film, frame)| score(app, film, frame)).unwrap_or_default() }
            <div class="remarks">
                if view.narrows() {
                    <p id="narrowed" class="chip">
                        { text::count(app.showing.chosen.len(), "sentence") }{ " marked" }
                        { icon_button("Clear the selection", Icon::Close, Some(app.look(|view| view.widen()))) }
                    </p>
                }
                if !scene.legend.is_empty() {
                    <ul id="legend">{ for scene.legend.iter().map(|(ink, meaning)| html! { <li>{ text::glyph(*ink) }{ meaning }</li> }) }</ul>
                }
                <p>{ remark }</p>
                if app.shows_live_run() { <p id="device">{ format!("Trained on {}.", devices.join(", and then on ")) }</p> }
            </div>
        </div>
    }
}

fn score(app: &App, film: &Film, frame: &Frame) -> Html {
    let first = film.frames.first().filter(|first| first.moment == Moment::Encoded);
    let gain = first
        .and_then(|first| Some(frame.scores?.average - first.scores?.average))
        .filter(|_| frame.moment > Moment::Encoded);
    let (at, corrected) = (app.link.view.at, film.ends_with(frame) && film.is_steered());
    html! {
        <div class="headline">
            if let Some(scores) = frame.scores {
                <strong id="score">{ format!("{:.2}", scores.average) }</strong>
                <span>
                    { "agreement with gold labels" }{ corrected.then_some(", as you corrected it") }
                    <small>{ gain.map_or("which training never sees".into(), |gain| format!("{gain:+.2} on the frozen encoder")) }</small>
                </span>
            } else {
                <strong id="score">{ frame.clusters().count() }</strong><span>{ "clusters" }</span>
            }
            if first.is_some() && app.link.view.has(Control::Timeline) {
                <div class="segments" role="group" aria-label="Before or after">
                    { toggle("Before", at == Some(Moment::Encoded), app.look(|view| view.at = Some(Moment::Encoded))) }
                    { toggle("After", at.is_none(), app.look(|view| view.at = None)) }
                </div>
            }
        </div>
    }
}

fn selection(app: &App, film: &Film) -> Html {
    let Some(index) = app.showing.selected else {
        return html! { <div id="selection"><p class="muted">{ "No sentence is selected. Point at a dot to read it." }</p></div> };
    };
    let (sentence, view) = (&film.cast.sentences[index], &app.link.view);
    let gold = sentence.label.as_deref().filter(|_| view.gold).map(|label| film.cast.title(label));
    let frame = app.frame().map(|(_, frame)| frame);
    html! {
        <div id="selection">
            <p class="sentence" aria-live="polite" tabindex="0">{ text::marked(sentence) }</p>
            <div class="row">
                if let Some(frame) = frame {
                    { text::relation(app, film, frame, index) }
                    <span class="muted">{ format!("probability {:.2}", frame.labelling.confidence[index]) }</span>
                }
                if let Some(gold) = gold { <span class="chip gold">{ "gold: " }{ gold }</span> }
                <span class="spacer" />
                if let Some(frame) = frame.filter(|frame| film.ends_with(frame) && app.can_correct() && !sentence.held_out) {
                    { pin(app, film, frame, index) }
                }
                if view.panel != Panel::Sentence && view.has(Control::Panel) {
                    <button onclick={app.act(|app| app.open_panel(Panel::Sentence))}>{ "Follow it through" }</button>
                }
            </div>
            { text::refusal(app, "pin") }
        </div>
    }
}

fn pin(app: &App, film: &Film, frame: &Frame, sentence: usize) -> Html {
    let pinned = film.corrections.pins.get(&sentence);
    let standing = film.findings.iter().flat_map(|findings| findings.standing());
    let mut options = vec![(String::new(), "Not pinned".to_owned())];
    options.extend(
        standing.map(|profile| (profile.cluster.to_string(), format!("Pin to {}", frame.caption(profile.cluster)))),
    );
    let (id, fresh) = (film.cast.sentences[sentence].id.clone(), format!("new cluster {}", frame.names.len()));
    // Not among the options, where an arrow key would make a cluster in passing.
    let found = Correction::Pin { id: id.clone(), cluster: fresh };
    let onchange = app.on(move |app, cluster: String| {
        let id = id.clone();
        app.correct("pin", if cluster.is_empty() { Correction::Unpin(id) } else { Correction::Pin { id, cluster } });
    });
    html! {
        <>
            <Select label="Pin this sentence" bare=true value={pinned.map(usize::to_string).unwrap_or_default()} {options} {onchange} />
            { icon_button("Pin it to a new cluster", Icon::Plus, Some(app.act(move |app| app.correct("pin", found.clone())))) }
        </>
    }
}
