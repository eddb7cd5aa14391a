//! How well the classifier of eq. 1 knows the known relations, in the terms of `relscope classify`.

use relscope_stats::{LabelScore, LabelScores};
use yew::prelude::*;

use super::scores::{cell_style, tiles};
use crate::state::{frame::Frame, timeline::Timeline};

/// With more labels than this there is no matrix.
const MAX_LABELS: usize = 64;

pub fn known(timeline: &Timeline, frame: &Frame) -> Html {
    let Some(scores) = timeline.data.known_scores(frame) else {
        return html! { <p class="empty">{ "The known relations have scores from pre-training on, where a run explains its steps." }</p> };
    };
    let title = |score: &LabelScore| timeline.data.title(&score.label);
    let row = |score: &LabelScore| {
        let cell = |value: f64| html! { <td>{ format!("{value:.3}") }</td> };
        html! { <tr><th scope="row">{ title(score) }</th><td>{ score.support }</td>{ for [score.precision, score.recall, score.f1].map(cell) }</tr> }
    };
    let heading = |name| html! { <th scope="col">{ name }</th> };
    html! {
        <>
            <h3>{ "Known relations" }</h3>
            { tiles("known-scores", &[("Macro-F1", scores.macro_f1), ("Micro-F1", scores.micro_f1), ("Accuracy", scores.accuracy)]) }
            <p class="muted">{ format!(
                "On {} sentences that training sees, so these show the fit and not how it would do on others. Entities and direction are given.",
                timeline.data.known.len()
            ) }</p>
            <table id="known-labels" class="numbers">
                <thead><tr>{ for ["Relation", "Sentences", "Precision", "Recall", "F1"].map(heading) }</tr></thead>
                <tbody>{ for scores.labels.iter().map(row) }</tbody>
            </table>
            if scores.labels.len() <= MAX_LABELS { { matrix(&scores, title) } }
            <h3>{ "New relations" }</h3>
        </>
    }
}

/// The confusion matrix, with a row for each gold label and a column for each predicted one.
fn matrix(LabelScores { labels, confusion, .. }: &LabelScores, title: impl Fn(&LabelScore) -> String) -> Html {
    let row = |(gold, (score, counts)): (usize, (&LabelScore, &Vec<usize>))| {
        let cell = |(column, &count): (usize, &usize)| {
            let class = classes!("count", (column != gold).then_some("wrong"));
            html! { <td>if count > 0 { <span {class} style={cell_style(count, score.support)}>{ count }</span> }</td> }
        };
        html! { <tr><th scope="row" title={title(score)}>{ title(score) }</th>{ for counts.iter().enumerate().map(cell) }</tr> }
    };
    let heading = |score| html! { <th scope="col" title={title(score)}><span>{ title(score) }</span></th> };
    html! {
        <div class="scroll" tabindex="0" role="group" aria-label="Known relations by predicted relation">
            <table id="known-confusion" class="confusion">
                <thead><tr><th scope="col">{ "Taken for" }</th>{ for labels.iter().map(heading) }</tr></thead>
                <tbody>{ for labels.iter().zip(confusion).enumerate().map(row) }</tbody>
            </table>
        </div>
    }
}
