//! The run's triples as a graph, whose edges open their sentences, and the check of those triples.

use relscope_report::draw_graph;
use relscope_run::{Assigned, Graph, Role, export::ExportRow, naming::is_english};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use super::correcting::corrections;
use crate::{
    app::{CorrectionAction, Form, JobAction, ViewAction, WorkerTask},
    state::estimate::megabytes,
    views::{AppHandle, controls::Field, text},
};

pub fn graph(app: &AppHandle) -> Html {
    let Some(run) = app.shown_run().filter(|run| run.outcome.is_some() && run.timeline.findings.is_some()) else {
        return html! { <p class="empty">{ "The graph appears when the run has ended." }</p> };
    };
    let graph = Graph::of(&run.rows, None);
    let sentences: Vec<usize> = graph.edges.iter().map(|edge| edge.index).collect();
    let select = app.send_with(ViewAction::SelectSentence);
    let onclick = move |event: MouseEvent| {
        if let Some(&sentence) = clicked_edge(&event).and_then(|edge| sentences.get(edge)) {
            // The link's own address would replace the page's.
            event.prevent_default();
            select.emit(sentence);
        }
    };
    let selected = app.display.selected.filter(|_| app.link.view.sentence.is_some() && app.can_correct());
    html! {
        <>
            { corrections(app, &run.timeline) }
            { check(app) }
            <p>{ format!("{} join {} entities. An arrow's label opens its sentence, and a dashed arrow is unchecked.", text::count(graph.edges.len(), "triple"), graph.nodes.len()) }</p>
            // The markup can be trusted, because maud has escaped every text in it.
            <div id="graph" class="scroll" {onclick}>{ Html::from_html_unchecked(draw_graph(&graph).into_string().into()) }</div>
            if let Some(row) = selected.and_then(|sentence| run.rows.get(sentence)) { { entities(app, row) } }
            <ul class="notes">{ for graph.notes().iter().map(|note| html! { <li>{ text::sentence_case(note) }</li> }) }</ul>
        </>
    }
}

/// The offer to have the entailment model check the run on show, if there is anything for it to do.
pub fn check(app: &AppHandle) -> Html {
    let Some(run) = app.shown_run().filter(|run| app.can_correct() && run.label.origin.has_own_sentences()) else {
        return Html::default();
    };
    let is_named = run.timeline.findings.as_ref().is_some_and(|findings| findings.checks.is_some());
    let is_done = is_named && run.rows.iter().all(|row| row.awaited_claim().is_none());
    if is_done || !is_english(&run.timeline.data.sentences) {
        return Html::default();
    }
    let task = WorkerTask::Check(app.shown_id());
    let download = app.download_size(&task);
    let cost = match &download {
        Ok(0) => String::new(),
        Ok(bytes) => format!("That downloads {}.", megabytes(*bytes)),
        Err(cause) => text::sentence_case(cause),
    };
    let state =
        if is_named { "Some triples have changed since the check." } else { "The names and triples are unchecked." };
    html! {
        <div id="check" class="message">
            <p>{ state }{ " A second model can compare each with its sentence. " }{ cost }</p>
            <button disabled={download.is_err() || app.job.is_some()} onclick={app.send(JobAction::Start(task))}>{ "Check them" }</button>
        </div>
    }
}

/// The index of the edge that a click has hit, if it has hit one.
fn clicked_edge(event: &MouseEvent) -> Option<usize> {
    let edge = event.target()?.dyn_into::<Element>().ok()?.closest("a.edge").ok()??;
    edge.get_attribute("href")?.strip_prefix("#triple-")?.parse().ok()
}

/// The fields that say which entities the selected sentence's two mentions stand for.
fn entities(app: &AppHandle, row: &Assigned) -> Html {
    let fields = |(role, entity): (Role, String)| {
        let [everywhere, here] = match role {
            Role::Head => ["Head, everywhere", "Head, in this sentence"],
            Role::Tail => ["Tail, everywhere", "Tail, in this sentence"],
        };
        let (id, old) = (row.record.id.to_string(), entity.clone());
        let rename = app.send_with(move |name| CorrectionAction::RenameEntity { entity: old.clone(), name });
        let part = app.send_with(move |name| CorrectionAction::NameMention { id: id.clone(), role, name });
        html! { <><Field label={everywhere} value={entity.clone()} onchange={rename} /><Field label={here} value={entity} onchange={part} /></> }
    };
    html! {
        <>
            <h3>{ "The selected sentence's entities" }</h3>
            <div class="fields">{ for Role::BOTH.into_iter().zip(row.node_names()).map(fields) }</div>
            <p class="muted">{ "Entities with the same name are one node, so a new name can merge or split nodes." }</p>
            { text::refusal(app, Form::Cluster) }
        </>
    }
}
