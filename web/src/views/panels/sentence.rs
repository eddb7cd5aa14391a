//! One sentence followed through the equations, with its real numbers.

use relscope_config::LossSettings;
use relscope_run::WordPieces;
use relscope_stats::soft;
use yew::prelude::*;

use crate::{
    app::ViewAction,
    state::{
        frame::Frame,
        link::ALPHAS,
        loss_breakdown::{ConsistencyTerms, LossBreakdown},
        marker::MarkerStyle,
        timeline::Timeline,
    },
    views::{AppHandle, controls::value_of, text},
};

/// The tables have this many of the nearest centres, and one row for the rest.
const ROWS: usize = 4;

pub fn sentence(app: &AppHandle, timeline: &Timeline, frame: &Frame) -> Html {
    let Some(index) = app.display.selected else {
        return html! { <p class="empty">{ "Select a sentence on the map." }</p> };
    };
    let Some(breakdown) = &app.display.breakdown else {
        let why = if timeline.data.sentences[index].is_test() {
            "This sentence is held out for the test. It only goes to its nearest centre."
        } else if timeline.data.sentences[index].held_out {
            "This pair's relation had a name before discovery, so it is not clustered."
        } else if timeline.data.header.settings.explain {
            "Its numbers are being worked out."
        } else {
            "This run file has no numbers for single sentences. To get them, run discover with --set explain=true."
        };
        return html! { <p class="empty">{ why }</p> };
    };
    html! {
        <ol class="workings">
            if let Some(pieces) = timeline.pieces.get(index) { { self::pieces(pieces) } }
            { soft_label(app, timeline, frame, breakdown) }
            if let Some(training) = &breakdown.training {
                { views(timeline, frame, breakdown, training) }
                { loss(timeline, training) }
            } else {
                <li><h3>{ "Views and losses" }</h3><p class="muted">{ "They begin with the soft-label step." }</p></li>
            }
        </ol>
    }
}

fn pieces(WordPieces { pieces, head, tail }: &WordPieces) -> Html {
    let piece = |(at, piece): (usize, &String)| {
        let is_in = |&[start, end]: &[usize; 2]| (start..end).contains(&at);
        html! { <span class={classes!(is_in(head).then_some("head"), is_in(tail).then_some("tail"))}>{ piece }</span> }
    };
    let span = |[start, end]: &[usize; 2]| {
        if start.saturating_add(1) >= *end { format!("piece {start}") } else { format!("pieces {start}–{}", end - 1) }
    };
    html! {
        <li>
            <h3>{ "Word pieces become one vector" }</h3>
            <p id="pieces">{ for pieces.iter().enumerate().map(piece) }</p>
            <p class="equation">
                <var>{ "h" }</var>{ " = [ mean of " }<mark class="head">{ span(head) }</mark>{ " ; mean of " }<mark class="tail">{ span(tail) }</mark>{ " ]" }
            </p>
        </li>
    }
}

/// A row for each of the nearest centres, and one for the rest together.
fn rows(timeline: &Timeline, frame: &Frame, order: &[usize], cells: impl Fn(MarkerStyle, &[usize]) -> Html) -> Html {
    let (near, rest) = order.split_at(if order.len() > ROWS + 1 { ROWS } else { order.len() });
    let row = |&centre: &usize| {
        let cluster = if timeline.ends_with(frame) { timeline.corrections.owner(centre) } else { centre };
        html! { <tr><th scope="row">{ text::cluster(frame, cluster) }</th>{ cells(MarkerStyle::Group(cluster), &[centre]) }</tr> }
    };
    html! {
        <tbody>
            { for near.iter().map(row) }
            if !rest.is_empty() { <tr><th scope="row" class="muted">{ format!("{} others", rest.len()) }</th>{ cells(MarkerStyle::Plain, rest) }</tr> }
        </tbody>
    }
}

/// The probability that a soft label gives to these centres together.
fn sum(label: &[f32], centres: &[usize]) -> f32 {
    centres.iter().map(|&centre| label[centre]).sum()
}

/// The α at a position of its logarithmic slider. It has two significant digits, which keeps the link readable.
fn alpha_at(position: &str) -> Option<f64> {
    let exact = 10f64.powf(position.parse().ok()?);
    format!("{exact:.1e}").parse().ok().filter(|alpha| ALPHAS.contains(alpha))
}

fn soft_label(app: &AppHandle, timeline: &Timeline, frame: &Frame, breakdown: &LossBreakdown) -> Html {
    let LossBreakdown { alpha, order, distances, soft, .. } = breakdown;
    let own = timeline.data.header.settings.capl.alpha;
    let on_alpha = app.send_with(|event: InputEvent| ViewAction::TryAlpha(alpha_at(&value_of(&event))));
    let cells = |marker, centres: &[usize]| {
        html! {
            <>
                <td>{ format!("{}{:.1}", if centres.len() > 1 { "≥ " } else { "" }, distances[centres[0]]) }</td>
                <td>{ text::bar(marker, sum(soft, centres)) }</td>
                <td>{ u8::from(centres[0] == order[0]) }</td>
            </>
        }
    };
    html! {
        <li>
            <h3>{ "Distances become a soft label" }<span class="tag">{ "eq. 2" }</span></h3>
            <p class="equation">
                <var>{ "q" }<sub>{ "k" }</sub></var>{ " ∝ (1 + ‖" }<var>{ "h" }</var>{ " − " }<var>{ "μ" }<sub>{ "k" }</sub></var>{ "‖² / " }
                <var class="knob">{ "α" }</var>{ ")" }<sup>{ "−(" }<var class="knob">{ "α" }</var>{ " + 1) / 2" }</sup>
            </p>
            <div class="row slider">
                <output id="alpha">{ format!("α = {alpha}") }</output>
                <input
                    type="range" aria-label="Try another α" aria-valuetext={alpha.to_string()} step="0.05" oninput={on_alpha}
                    min={ALPHAS.start().log10().to_string()} max={ALPHAS.end().log10().to_string()} value={alpha.log10().to_string()}
                />
                <button disabled={*alpha == own} onclick={app.send(ViewAction::TryAlpha(None))}>{ format!("Back to {own}") }</button>
            </div>
            <table id="soft-label" class="numbers">
                <thead><tr>{ for ["Centre", "Distance²", "Soft label", "Hard"].map(|name| html! { <th scope="col">{ name }</th> }) }</tr></thead>
                { rows(timeline, frame, order, cells) }
            </table>
            <p id="margin" class="muted">
                { format!("Margin {:.3}. Entropy {:.2} of at most {:.2} bits.", breakdown.margin(), soft::entropy(soft), (soft.len() as f32).log2()) }
                if breakdown.training.is_some() && timeline.data.header.settings.clustering.whiten { { " Here h is whitened first." } }
            </p>
        </li>
    }
}

fn views(timeline: &Timeline, frame: &Frame, breakdown: &LossBreakdown, training: &ConsistencyTerms) -> Html {
    let LossSettings { hard_labels, sharpen, .. } = timeline.data.header.settings.loss;
    let dropout = timeline.data.header.settings.training.dropout;
    let target = match (training.neighbours, sharpen) {
        _ if training.pinned => "your pin".into(),
        _ if hard_labels => "the hard label".into(),
        (1, false) => "the soft label".into(),
        (1, true) => "the soft label, sharpened".into(),
        (count, _) => {
            format!("the mean soft label of the {count} nearest sentences{}", if sharpen { ", sharpened" } else { "" })
        }
    };
    let cells = |marker, centres: &[usize]| html! { { for training.labels.iter().map(|label| html! { <td>{ text::bar(marker, sum(label, centres)) }</td> }) } };
    html! {
        <li>
            <h3>{ "A target and two dropout views" }</h3>
            <p class="muted">{ format!("The target p is {target}. Dropping {:.0}% of the block's values at random, twice, gives q and q′.", 100.0 * dropout) }</p>
            <table id="views" class="numbers thirds">
                <thead><tr>{ for ["Centre", "p", "q", "q′"].map(|name| html! { <th scope="col">{ name }</th> }) }</tr></thead>
                { rows(timeline, frame, &breakdown.order, cells) }
            </table>
        </li>
    }
}

fn loss(timeline: &Timeline, &ConsistencyTerms { terms, epoch, ramp, .. }: &ConsistencyTerms) -> Html {
    let term = |(name, value): (&str, f32)| html! { <div><dt>{ name }</dt><dd>{ format!("{value:.4}") }</dd></div> };
    let sum = timeline.data.header.settings.consistency(terms).unwrap_or(0.0);
    let when = if timeline.frames.last().is_some_and(|last| epoch > last.labelling.epoch) && timeline.findings.is_some()
    {
        "would have"
    } else {
        "has"
    };
    html! {
        <li>
            <h3>{ "Their disagreement is the loss" }<span class="tag">{ "eq. 3–6" }</span></h3>
            <dl id="terms" class="tiles">{ for ["KL[p‖q]", "KL[p‖q′]", "KL[q‖q′]"].into_iter().zip(terms).map(term) }</dl>
            <p class="equation">
                <var>{ "L" }</var>{ " = " }<var>{ "L" }</var><sub>{ "known" }</sub>{ " + " }<var>{ "ω" }</var>{ " · Σ KL = " }
                <var>{ "L" }</var><sub>{ "known" }</sub>{ format!(" + {ramp:.3} · {sum:.4}") }
            </p>
            <p class="muted">{ format!("Epoch {epoch} {when} the ramp weight ω = {ramp:.3}. A step averages this over its batch.") }</p>
        </li>
    }
}
