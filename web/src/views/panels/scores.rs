//! The three scores explained on the clusters on show, and the confusion matrix.

use relscope_stats::Scores;
use yew::prelude::*;

use crate::{
    app::App,
    story::{film::Film, frame::Frame, ink::Ink, view::Control},
    views::text,
};

/// The matrix has at most this many clusters, and a cell opens at most this many sentences here.
const MAX_COLUMNS: usize = 64;
const MAX_OPENED: usize = 30;

pub fn scores(app: &App, film: &Film, frame: &Frame) -> Html {
    let shows_known = app.link.view.known && !film.cast.known.is_empty();
    html! { <>if shows_known { { super::known::known(film, frame) } }{ novel(app, film, frame) }</> }
}

pub(super) fn tiles(id: &'static str, named: &[(&str, f64)]) -> Html {
    let tile = |&(name, value): &(&str, f64)| html! { <div><dt>{ name }</dt><dd>{ format!("{value:.3}") }</dd></div> };
    html! { <dl {id} class="tiles">{ for named.iter().map(tile) }</dl> }
}

fn novel(app: &App, film: &Film, frame: &Frame) -> Html {
    let Some(scores) = frame.scores else {
        return html! { <p class="empty">{ "These sentences have no gold labels, so there is nothing to score by." }</p> };
    };
    let view = &app.link.view;
    html! {
        <>
            { tiles("scores", &[("B³ F1", scores.b3_f1), ("V-measure", scores.v_measure), ("ARI", scores.ari), ("Their mean", scores.average)]) }
            if view.gold {
                { matrix(app, film, frame) }
                if view.label.is_some() { { opened(app, film) } }
            } else {
                <div class="message">
                    <p>{ "The confusion matrix needs the gold labels, which are hidden. Training never sees them." }</p>
                    if view.has(Control::Gold) { <button onclick={app.look(|view| view.reveal(true))}>{ "Reveal them" }</button> }
                </div>
            }
            { meanings(scores) }
            <p class="muted">{ format!("Scored on {}.", film.cast.scorer.scope()) }</p>
        </>
    }
}

fn meanings(Scores { b3_precision, b3_recall, homogeneity, completeness, ari, .. }: Scores) -> Html {
    let meanings = [
        (
            "B³",
            format!(
                "Pick a sentence. On average {:.0}% of its cluster has its relation (precision), and {:.0}% of its relation is in its cluster (recall).",
                100.0 * b3_precision,
                100.0 * b3_recall
            ),
        ),
        (
            "V-measure",
            format!(
                "Knowing the cluster removes {:.0}% of the doubt about the relation (homogeneity). The other way round it is {:.0}% (completeness).",
                100.0 * homogeneity,
                100.0 * completeness
            ),
        ),
        (
            "ARI",
            format!(
                "Pick two sentences. Do clusters and labels agree on whether they belong together? Chance gives 0, full agreement 1, and these clusters {ari:.2}."
            ),
        ),
    ];
    html! { <dl class="meanings">{ for meanings.map(|(name, meaning)| html! { <><dt>{ name }</dt><dd>{ meaning }</dd></> }) }</dl> }
}

/// Columns are ordered so that each relation's matched cluster lies on the diagonal.
fn matrix(app: &App, film: &Film, frame: &Frame) -> Html {
    let (cast, view) = (&film.cast, &app.link.view);
    let confusion = cast.confusion(frame);
    let matched = confusion.matched();
    let mut columns: Vec<usize> = frame.clusters().collect();
    columns.sort_by_key(|&cluster| matched.iter().position(|&own| own == Some(cluster)).unwrap_or(usize::MAX));
    let further = columns.split_off(columns.len().min(MAX_COLUMNS)).len();

    let row = |(row, label): (usize, &String)| {
        let (title, size) = (cast.title(label), confusion.row(row).iter().sum::<usize>().max(1));
        let cell = |&cluster: &usize| {
            let (count, label) = (confusion.row(row)[cluster], label.clone());
            let open = view.cluster == Some(cluster) && view.label.as_ref() == Some(&label);
            let onclick = app.look(move |view| {
                (view.cluster, view.label) = (!open).then(|| (cluster, label.clone())).unzip();
                view.sentence = None;
            });
            html! {
                <td>
                    if count > 0 {
                        <button
                            class={classes!("count", (matched[row] != Some(cluster)).then_some("wrong"))} style={format!("--share:{}%", 8 + 40 * count / size)}
                            aria-pressed={open.to_string()} aria-label={format!("{count} of {title} in {}", frame.name(cluster))} {onclick}
                        >{ count }</button>
                    }
                </td>
            }
        };
        html! { <tr><th scope="row" title={title.clone()}>{ &title }</th>{ for columns.iter().map(cell) }</tr> }
    };
    let heading = |&cluster: &usize| html! { <th scope="col" title={frame.caption(cluster)}><span>{ frame.caption(cluster) }</span>{ text::glyph(Ink::Group(cluster)) }</th> };
    html! {
        <>
            <div class="scroll">
                <table id="confusion" class="confusion" aria-label="Gold labels by cluster. A cell opens its sentences.">
                    <thead><tr><th scope="col">{ "Gold label" }</th>{ for columns.iter().map(heading) }</tr></thead>
                    <tbody>{ for cast.labels.iter().enumerate().map(row) }</tbody>
                </table>
            </div>
            if further + cast.further_labels > 0 {
                <p class="muted">{ format!("{} and {} do not fit here.", text::count(cast.further_labels, "rarer label"), text::count(further, "cluster")) }</p>
            }
        </>
    }
}

fn opened(app: &App, film: &Film) -> Html {
    let chosen = &app.showing.chosen;
    html! {
        <div id="cell">
            { for chosen.iter().take(MAX_OPENED).map(|&sentence| text::selectable(app, &film.cast, sentence)) }
            if chosen.len() > MAX_OPENED { <p class="muted">{ format!("The table has all {}.", chosen.len()) }</p> }
        </div>
    }
}
