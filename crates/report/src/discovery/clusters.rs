//! The report's table of clusters, and its card for each.

use maud::{Markup, html};
use relscope_run::{ClusterExample, Findings, Profile, RunFile, Sentence, Status};

use crate::{colour, marked};

/// A table with one row for each cluster, the largest first.
pub fn overview(findings: &Findings) -> Markup {
    let mut profiles: Vec<&Profile> = findings.standing().collect();
    profiles.sort_by_key(|profile| std::cmp::Reverse(profile.size));
    html! {
        table {
            thead { tr { th colspan="2" { "name" } th.number { "size" } th.number { "stability" } th.number { "look known" } } }
            tbody { @for profile in profiles {
                tr {
                    td { (badge(profile.cluster)) }
                    td { (name(profile)) }
                    td.number { (profile.size) }
                    td.number { (format!("{:.2}", profile.stability)) }
                    td.number { (profile.count(Status::Known)) }
                }
            } }
        }
        p.muted {
            "A name with a question mark is only suggested. "
            "Stability is how much of a cluster comes back when the instances are clustered under other seeds."
        }
    }
}

/// All that the report says about one cluster: its size, wording, frequent entity pairs, examples and `members`.
pub fn card(profile: &Profile, members: &[&Sentence], run: &RunFile, findings: &Findings) -> Markup {
    let merged: Vec<usize> = findings
        .clusters
        .iter()
        .filter(|other| other.merged_into == Some(profile.cluster))
        .map(|other| other.cluster)
        .collect();
    let sentence = |example: &ClusterExample| marked(&run.sentences[example.instance]);
    html! {
        article id={ "cluster-" (profile.cluster) } {
            h3 { (badge(profile.cluster)) " " (name(profile)) }
            p.muted {
                (profile.size) " instances"
                @if profile.size > 0 { ": " (profile.tally()) }
                @if profile.pins > 0 { " · " (profile.pins) " pinned" }
                " · stability " (format!("{:.2}", profile.stability))
                @for other in merged { " · includes cluster " (other) }
            }
            dl {
                @if let Some(naming) = &profile.naming { dt { "Pattern" } dd { bdi { (naming.sentence()) } } }
                @if !profile.wording.is_empty() {
                    dt { "Wording" } dd { @for phrase in &profile.wording { bdi.chip { (phrase) } " " } }
                }
                @if let Some(comparison) = profile.comparison() {
                    dt { "Known or new" } dd { (comparison) }
                }
                @if !profile.pairs.is_empty() {
                    dt { "Frequent pairs" }
                    dd { @for pair in &profile.pairs {
                        p { bdi { (pair.head) } " → " bdi { (pair.tail) } span.muted { " ×" (pair.count) } }
                    } }
                }
                @if !profile.typical.is_empty() {
                    dt { "Typical" } dd { @for example in &profile.typical { p dir="auto" { (sentence(example)) } } }
                }
                @if !profile.borderline.is_empty() {
                    dt { "Borderline" }
                    dd { @for example in &profile.borderline {
                        p dir="auto" { (sentence(example)) @if let Some(rival) = example.rival { span.muted { " or " } (badge(rival)) } }
                    } }
                }
            }
            details.members {
                summary { "All of its instances" }
                @for member in members { p dir="auto" { (marked(member)) } }
            }
        }
    }
}

fn name(profile: &Profile) -> Markup {
    html! { bdi.suggested[!profile.named] { (profile.shown_name()) } }
}

/// A cluster's number on its colour, as a link to its card.
fn badge(cluster: usize) -> Markup {
    html! { a.badge href={ "#cluster-" (cluster) } style={ "background:" (colour(cluster)) } { (cluster) } }
}
