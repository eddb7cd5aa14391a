//! A run as one HTML page that needs nothing else. It has no script, and every piece of the
//! user's text goes through maud's escaping. Other reports are made of the same parts.

mod chart;
mod clusters;
mod curves;
mod map;

pub use chart::{Chart, Scale, thin};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use relscope_run::{Event, Outcome, RunFile, Scorer, Sentence};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// A cluster's colour. Each is dark enough to carry a white number, and light enough for a dark page.
pub fn colour(cluster: usize) -> String {
    const FIRST: [&str; 8] = ["#2f6fd0", "#c25a00", "#1c8454", "#cc3355", "#8655cf", "#0b8094", "#8a7400", "#b8409f"];
    FIRST.get(cluster).map_or_else(|| format!("hsl({} 40% 42%)", cluster * 137 % 360), |&colour| colour.into())
}

/// The page, under this `title`.
pub fn report(outcome: &Outcome, title: &str) -> String {
    let (run, findings) = (outcome.run(), outcome.findings());
    let body = html! {
        p.lead {
            (run.sentences.len()) " instances in " (findings.standing().count()) " clusters"
            @if let Some((count, _)) = run.estimate() { ", from an estimate of " (count.best) }
            ". Beside the known relations they look: " (findings.tally()) "."
        }
        (notes(run))
        div.pair {
            section { h2 { "Map" } (map::map(run, findings)) }
            section { h2 { "Clusters" } (clusters::overview(findings)) }
        }
        h2 { "Each cluster" }
        p.muted {
            "A name with a question mark is only suggested. No gold label is used here. Entities are marked as "
            mark.head { "head" } " and " mark.tail { "tail" } "."
        }
        div.cards { @for profile in findings.standing() { (clusters::card(profile, run, findings)) } }
        h2 { "Curves" }
        div.cards { (curves::all(run)) }
        (scores(run))
        div.cards { (setup(run.setup().terms())) }
        (provenance(run))
    };
    page(title, body)
}

/// Any report's page: its `title` as the heading, and then its `body`.
pub fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (title) " · relscope" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { main { h1 { (title) } (body) } }
        }
    };
    page.into_string()
}

/// The terms of a [`Setup`](relscope_run::Setup) with their answers.
pub fn setup(terms: Vec<(&str, String)>) -> Markup {
    html! { section { h2 { "Set-up" } table { @for (term, answer) in terms { tr { th.term { (term) } td { (answer) } } } } } }
}

/// A sentence with its entities marked.
pub fn marked(sentence: &Sentence) -> Markup {
    html! {
        @for part in sentence.parts() {
            @if part.in_head || part.in_tail { mark.head[part.in_head].tail[part.in_tail] { (part.text) } } @else { (part.text) }
        }
    }
}

fn notes(run: &RunFile) -> Markup {
    html! { ul.notes { @for event in &run.events { @if let Event::Note(note) = event { li { (note) } } } } }
}

fn scores(run: &RunFile) -> Markup {
    let metrics = run.metrics();
    html! {
        @if !metrics.is_empty() {
            h2 { "Scores" }
            p.muted { "Against the gold labels of " (Scorer::new(&run.sentences).scope()) "." }
            dl.scores { @for (name, value) in &metrics {
                div { dt { (name) } dd { (format!("{:.3}", value.as_f64().unwrap_or_default())) } }
            } }
        }
    }
}

fn provenance(RunFile { header, .. }: &RunFile) -> Markup {
    html! {
        footer {
            p { "Made by relscope " (header.relscope) " on " (header.device.name) ". Method: CaPL, by Duan, Wang, Liu and Xu (COLING 2022)." }
            details {
                summary { "Settings and hashes" }
                pre { (header.settings.to_toml()) "\n" (toml::to_string(&header.hashes).unwrap_or_default()) }
            }
        }
    }
}

/// A cluster's number on its colour, as a link to its card.
fn badge(cluster: usize) -> Markup {
    html! { a.badge href={ "#cluster-" (cluster) } style={ "background:" (colour(cluster)) } { (cluster) } }
}

/// `text` with a space for each character that a terminal would obey, or that XML forbids.
pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}'), " ")
}
