//! Type a sentence, mark its entities, and see where it lands.

use relscope_run::Sentence;
use yew::prelude::*;

use crate::{
    app::{App, Task},
    story::{estimate::first_download, film::Film, frame::Frame, guest::Guest, ink::Ink, marking::Marking},
    views::{
        controls::{toggle, value_of},
        text,
    },
};

/// Each word is a button, and the encoder reads only a window around the entities anyway.
const MAX_WORDS: usize = 1000;
/// A sentence that is further from its centre than this share of the run's is called an outsider.
const REMOTE: f32 = 0.95;

pub fn typing(app: &App, film: &Film, _: &Frame) -> Html {
    let marking = &app.marking;
    let sentence = marking.sentence();
    let stand_in = || Sentence { id: String::new(), ..film.cast.sentences[0].clone() };
    let download = app.download(&Task::Place(sentence.clone().unwrap_or_else(stand_in)));
    let barred = sentence.is_none() || download.is_err() || app.busy.is_some();
    let place =
        |app: &mut App| app.marking.sentence().into_iter().for_each(|sentence| app.perform(Task::Place(sentence)));
    let swap = app.act(move |app| {
        app.marking.spans.reverse();
        if app.guest.is_some() && app.busy.is_none() {
            place(app);
        }
    });
    let cost = match download {
        Ok(0) => None,
        Ok(bytes) => Some(format!("The first one downloads {}.", first_download(bytes))),
        Err(cause) => Some(text::sentence_case(&cause)),
    };
    html! {
        <>
            <label class="field">
                <span>{ "Your sentence" }</span>
                <textarea
                    rows="2" dir="auto" placeholder="Any sentence with two things in it" value={marking.text.clone()}
                    oninput={app.on(|app, event: InputEvent| app.marking = Marking::new(value_of(&event)))}
                />
            </label>
            { words(app, marking) }
            <div class="row">
                <button class="primary" disabled={barred} onclick={app.act(place)}>{ "Place it" }</button>
                <button disabled={sentence.is_none()} onclick={swap}>{ "Swap head and tail" }</button>
                if let Some(cost) = cost { <small>{ cost }</small> }
            </div>
            { text::refusal(app, "place") }
            <div id="landing" aria-live="polite">{ app.guest.as_ref().zip(film.frames.last()).map(|(guest, last)| landing(app, film, last, guest)).unwrap_or_default() }</div>
        </>
    }
}

fn words(app: &App, marking: &Marking) -> Html {
    if marking.words.len() > MAX_WORDS {
        return html! { <p class="refusal" role="alert">{ format!("That is more than {MAX_WORDS} words. Type one sentence, or give a whole text under “Your data”.") }</p> };
    }
    let word = |(index, (_, word)): (usize, &(usize, String))| {
        let role = ["head", "tail"]
            .into_iter()
            .zip(&marking.spans)
            .find(|(_, span)| span.contains(&index))
            .map(|(role, _)| role);
        let name = role.map(|role| format!("{word}, {role}"));
        html! { <button class={classes!(role)} aria-label={name} onclick={app.act(move |app| app.marking.press(index))}>{ word }</button> }
    };
    let role = |(role, name): (usize, &'static str)| {
        toggle(name, marking.role == role, app.act(move |app| app.marking.role = role))
    };
    html! {
        if !marking.words.is_empty() {
            <div class="row">
                <div class="segments" role="group" aria-label="What a press marks">{ for ["Head", "Tail"].into_iter().enumerate().map(role) }</div>
                <small>{ "Press the head's words, then the tail's." }</small>
            </div>
            <div id="words" role="group" aria-label="Words">{ for marking.words.iter().enumerate().map(word) }</div>
        }
    }
}

fn landing(app: &App, film: &Film, last: &Frame, guest: &Guest) -> Html {
    let row = |&(cluster, share): &(usize, f32)| {
        html! { <tr><th scope="row">{ text::cluster(last, cluster) }</th><td>{ text::bar(Ink::Group(cluster), share) }</td></tr> }
    };
    let fit = if guest.remoteness >= REMOTE {
        "It fits no cluster well"
    } else {
        "Every sentence gets a cluster, even nonsense"
    };
    html! {
        <>
            <p class="sentence">{ text::marked(&guest.sentence) }</p>
            <h3>{ "Its likeliest clusters" }</h3>
            <table class="numbers"><tbody>{ for guest.clusters.iter().map(row) }</tbody></table>
            <p class="muted">
                { format!("{fit}: {:.0}% of the run's sentences lie nearer to a centre.", 100.0 * guest.remoteness) }
                if guest.landing.cut { { " It is too long, so only the words around its entities were read." } }
            </p>
            <h3>{ "Its nearest neighbours" }</h3>
            { for guest.neighbours.iter().map(|&sentence| text::selectable(app, &film.cast, sentence)) }
        </>
    }
}
