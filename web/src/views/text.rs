//! Sentences, clusters and numbers as they stand in running text. Yew escapes every string.

use relscope_run::Sentence;
use yew::prelude::*;

use crate::{
    app::App,
    story::{
        film::{Cast, Film},
        frame::Frame,
        ink::Ink,
        label::Tally,
    },
};

/// A sentence with its head and its tail marked, by line style as well as by colour.
pub fn marked(sentence: &Sentence) -> Html {
    let part = |part: relscope_run::SentencePart<'_>| match (part.in_head, part.in_tail) {
        (false, false) => html! { { part.text } },
        (head, tail) => {
            html! { <mark class={classes!(head.then_some("head"), tail.then_some("tail"))}>{ part.text }</mark> }
        }
    };
    html! { <span class="marked" dir="auto">{ for sentence.parts().into_iter().map(part) }</span> }
}

/// One of the run's sentences, as a button that selects it.
pub fn selectable(app: &App, cast: &Cast, sentence: usize) -> Html {
    let current = (app.showing.selected == Some(sentence)).then_some("true");
    html! {
        <button class="quote" aria-current={current} onclick={app.look(move |view| view.sentence = Some(sentence))}>
            { marked(&cast.sentences[sentence]) }
        </button>
    }
}

/// An ink's shape in its colour.
pub fn glyph(ink: Ink) -> Html {
    let class = classes!("glyph", (ink == Ink::Known).then_some("hollow"));
    html! { <svg {class} style={tint(ink)} viewBox="-8 -8 16 16" aria-hidden="true"><path d={ink.path([0.0; 2], 5.0)} /></svg> }
}

/// A style that sets `--ink`.
pub fn tint(ink: Ink) -> String {
    format!("--ink:light-dark({},{})", ink.colour(false), ink.colour(true))
}

/// A cluster's shape and name. The style sheet sets a suggested name apart, with a question mark.
pub fn cluster(frame: &Frame, cluster: usize) -> Html {
    let is_suggested = frame.is_suggested(cluster);
    let class = classes!("cluster", is_suggested.then_some("suggested"));
    let title = is_suggested.then_some("Suggested by the cluster's wording");
    html! { <span {class} {title}>{ glyph(Ink::Group(cluster)) }<span>{ frame.name(cluster) }</span></span> }
}

/// A sentence's cluster, whose name is its relation, unless the run has found that it holds none.
pub fn relation(app: &App, film: &Film, frame: &Frame, sentence: usize) -> Html {
    let is_unrelated = film.ends_with(frame) && app.take().is_some_and(|take| take.unrelated.contains(&sentence));
    html! {
        <>
            { cluster(frame, frame.labelling.clusters[sentence]) }
            if is_unrelated { <span class="chip unrelated">{ "no relation, so no triple" }</span> }
        </>
    }
}

/// "1 name, 0 merges, 2 pins".
pub fn tally(tally: Tally) -> String {
    [count(tally.names, "name"), count(tally.merges, "merge"), count(tally.pins, "pin")].join(", ")
}

/// A probability as a bar beside its number.
pub fn bar(ink: Ink, share: f32) -> Html {
    html! {
        <span class="share">
            <span class="bar" style={format!("{};--share:{:.1}%", tint(ink), 100.0 * share)} />
            <span class="number">{ format!("{share:.3}") }</span>
        </span>
    }
}

/// The libraries' messages begin in lower case and have no full stop.
pub fn sentence_case(message: &str) -> String {
    let mut characters = message.chars();
    let is_word =
        message.split(' ').next().is_some_and(|first| first.trim_end_matches(',').chars().all(char::is_alphabetic));
    let first: String = characters.by_ref().take(usize::from(is_word)).flat_map(char::to_uppercase).collect();
    format!("{first}{}.", characters.as_str().trim_end_matches('.'))
}

/// "1 sentence", "2 sentences".
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Why the control of this name refused, if it just did.
pub fn refusal(app: &App, control: &str) -> Html {
    let refused = app.refusal.iter().filter(|(own, _)| *own == control);
    html! { { for refused.map(|(_, cause)| html! { <p class="refusal" role="alert">{ sentence_case(cause) }</p> }) } }
}
