//! An audit for people: its figures as rows, and all of it as one HTML page.

use std::collections::BTreeSet;

use maud::{Markup, html};
use relscope_report::page;

use crate::{Agreement, Audit, AuditedCorpus, MarkedSentence};

/// Only this many kinds of conflict are listed.
const MAX_CONFLICTS: usize = 10;

/// Some of an audit's figures, in two columns.
#[derive(Clone, Debug)]
pub struct AuditTable {
    /// The heading.
    pub title: &'static str,
    /// The names of the two columns.
    pub columns: [String; 2],
    /// Each row's name and its two cells.
    pub rows: Vec<(String, [String; 2])>,
}

impl Audit {
    /// Its figures, as tables of two columns.
    pub fn tables(&self) -> Vec<AuditTable> {
        let sides = [&self.a, &self.b];
        let names = [self.a.name.clone(), self.b.name.clone()];
        let count = |name: &str, of: fn(&AuditedCorpus) -> usize| (name.into(), sides.map(|side| of(side).to_string()));
        let sizes = vec![
            count("documents", |side| side.documents),
            count("relations", |side| side.relations),
            count("relations in shared documents", |side| side.relations_in_shared),
            count("  with a label that both use", |side| side.common_relations_in_shared),
            count("distinct words", |side| side.words),
            ("  that both have".into(), sides.map(|side| share(self.shared_words, side.words))),
        ];
        let labels: BTreeSet<&String> = sides.iter().flat_map(|side| side.labels.keys()).collect();
        let labels = labels.into_iter().map(|label| {
            let cell =
                |side: &AuditedCorpus| side.labels.get(label).map_or("-".into(), |&count| share(count, side.relations));
            (label.clone(), sides.map(cell))
        });
        let mut tables = vec![
            AuditTable { title: "Sizes", columns: names.clone(), rows: sizes },
            AuditTable { title: "Labels", columns: names, rows: labels.collect() },
        ];

        let both =
            |name: &str, of: &dyn Fn(&Agreement) -> String| (name.into(), [&self.agreement, &self.strict].map(of));
        let mut pairs = vec![
            both("same head and tail", &|found| found.shared_pairs.to_string()),
            both("  and the same label", &|found| share(found.same_label, found.shared_pairs)),
            both("  Cohen's κ", &|found| found.kappa.map_or("-".into(), |kappa| format!("{kappa:.3}"))),
            both("only the other way round", &|found| found.reversed_pairs.to_string()),
        ];
        pairs.extend(self.agreement.conflicts.iter().take(MAX_CONFLICTS).map(|(own, other, _)| {
            both(&format!("{own} against {other}"), &|found| {
                let same = found.conflicts.iter().find(|conflict| (&conflict.0, &conflict.1) == (own, other));
                same.map_or(0, |conflict| conflict.2).to_string()
            })
        }));
        let columns = ["same letters", "same spelling"].map(String::from);
        if self.shared_documents > 0 {
            tables.push(AuditTable { title: "Shared entity pairs", columns, rows: pairs });
        }
        tables
    }

    /// What it found, in two sentences.
    pub fn verdict(&self) -> String {
        let Self { a, b, shared_documents, shared_sentences, agreeing_sentences, leaks, .. } = self;
        let overlap = match shared_documents {
            0 => "No document is shared.".into(),
            _ => format!(
                "Shared documents: {shared_documents}. Of their {shared_sentences} sentences, {agreeing_sentences} are marked alike."
            ),
        };
        format!(
            "{overlap} Trained on {}, a model has seen the sentences of {} of the {} relations of {}.",
            a.name, leaks.relations, b.relations, b.name
        )
    }

    /// One page that needs nothing else, with the `notes` of how the corpora were read.
    pub fn page(&self, notes: &[String]) -> String {
        let body = html! {
            p.lead { (self.verdict()) }
            ul.notes { @for note in notes { li { (note) } } }
            div.cards { @for AuditTable { title, columns, rows } in self.tables() {
                section {
                    h2 { (title) }
                    table {
                        thead { tr { td {} @for name in columns { th.number { bdi { (name) } } } } }
                        tbody { @for (name, cells) in rows {
                            tr { td.indented { bdi { (name) } } @for cell in cells { td.number { (cell) } } }
                        } }
                    }
                }
            } }
            @for kind in self.disagreements.iter().filter(|kind| kind.sentences > 0) {
                section.wide {
                    h2 { (kind.kind) }
                    p.muted { "Sentences: " (share(kind.sentences, self.shared_sentences)) }
                    table.sides {
                        thead { tr { th { bdi { (self.a.name) } } th { bdi { (self.b.name) } } } }
                        tbody { @for example in &kind.examples {
                            tr { td { (marked(&example.a)) } td { (marked(&example.b)) } }
                        } }
                    }
                }
            }
            @if self.leaks.sentences > 0 {
                section.wide {
                    h2 { "Leaks" }
                    p.muted { "Sentences of " bdi { (self.b.name) } " that hold a relation and are in both: " (self.leaks.sentences) }
                    table.sides { @for example in &self.leaks.examples { tr { td { (marked(example)) } } } }
                }
            }
            footer { "Made by relscope " (relscope_config::VERSION) ". Method: after Bassignana and Plank (2022)." }
        };
        page(&format!("{} against {}", self.a.name, self.b.name), body)
    }
}

fn share(part: usize, whole: usize) -> String {
    format!("{part} ({:.1}%)", 100.0 * part as f64 / whole.max(1) as f64)
}

fn marked(sentence: &MarkedSentence) -> Markup {
    html! {
        p dir="auto" {
            @for (part, inside) in sentence.parts() { @if inside { mark.head { (part) } } @else { (part) } }
            " " bdi.muted { (sentence.id) }
        }
        ul.muted { @for link in &sentence.relations {
            li { bdi { (link.head) } " → " b { bdi { (link.label) } } " → " bdi { (link.tail) } }
        } }
    }
}
