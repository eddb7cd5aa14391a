//! The map as a table, a page at a time.

use yew::prelude::*;

use crate::{
    app::App,
    story::{film::Film, frame::Frame},
    views::{controls::toggle, text},
};

const PAGE: usize = 25;

pub fn table(app: &App, film: &Film, frame: &Frame) -> Html {
    let (mut chosen, doubtful_first) = (app.showing.chosen.clone(), app.table.doubtful_first);
    let (labelling, gold) = (&frame.labelling, app.link.view.gold && !film.cast.labels.is_empty());
    if doubtful_first {
        chosen.sort_by(|&a, &b| labelling.confidence[a].total_cmp(&labelling.confidence[b]));
    }
    let last = chosen.len().saturating_sub(1) / PAGE;
    let page = app.table.page.min(last);
    let row = |&sentence: &usize| {
        let label = film.cast.sentences[sentence].label.as_deref().filter(|_| gold);
        html! {
            <tr key={sentence}>
                <td>{ text::selectable(app, &film.cast, sentence) }</td>
                <td>
                    { text::relation(app, film, frame, sentence) }
                    if let Some(label) = label { <span class="chip gold">{ "gold: " }{ film.cast.title(label) }</span> }
                </td>
                <td class="number">{ format!("{:.2}", labelling.confidence[sentence]) }</td>
            </tr>
        }
    };
    let turn = |to: usize| app.act(move |app| app.table.page = to);
    let sort = app.act(|app| (app.table.doubtful_first, app.table.page) = (!app.table.doubtful_first, 0));
    html! {
        <>
            <div class="row">
                { toggle("Least sure first", doubtful_first, sort) }
                <span class="spacer muted">{ format!("{}–{} of {}", (page * PAGE + 1).min(chosen.len()), (page * PAGE + PAGE).min(chosen.len()), chosen.len()) }</span>
                <button disabled={page == 0} onclick={turn(page.saturating_sub(1))}>{ "Previous" }</button>
                <button disabled={page == last} onclick={turn(page + 1)}>{ "More" }</button>
            </div>
            <table id="table">
                <thead><tr>{ for ["Sentence", "Cluster", "Sure"].map(|name| html! { <th scope="col">{ name }</th> }) }</tr></thead>
                <tbody>{ for chosen.iter().skip(page * PAGE).take(PAGE).map(row) }</tbody>
            </table>
        </>
    }
}
