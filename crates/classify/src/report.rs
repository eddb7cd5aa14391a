//! A classifier's run as one HTML page.

use maud::{Markup, html};
use relscope_corpus::NO_RELATION;
use relscope_report::{ChartSize, LineChart, Series, marked, page, setup};
use relscope_run::relation_title;
use relscope_stats::LabelScores;

use crate::{ClassifierRunFile, SeedRun, System};

/// A confusion matrix with more labels than this is too large to read, and is left to `metrics.json`.
const MAX_LABELS: usize = 100;
/// How many kinds of mistake get an example.
const MAX_MISTAKES: usize = 5;
/// How many seeds get a line in a chart.
const MAX_CURVES: usize = 8;

impl ClassifierRunFile {
    /// What was trained, in words.
    pub fn system(&self) -> String {
        let settings = &self.header.settings;
        let encoder = settings.encoder.as_deref().unwrap_or_default();
        let layer = settings.layer.unwrap_or(1);
        let blocks = match settings.trained_blocks.min(layer) {
            1 => format!("block {layer} trained"),
            count => format!("blocks {} to {layer} trained", layer + 1 - count),
        };
        match (settings.system, &settings.vectors) {
            (System::Cnn, Some(vectors)) => format!("A CNN over the vectors of {vectors}"),
            (System::Cnn, None) => format!("A CNN over block {layer} of the frozen {encoder}"),
            (System::Pooled, _) => format!("The pooled entities of {encoder}, with {blocks}"),
            (System::Transformer, _) => format!("{encoder} on input layout {}, with {blocks}", settings.layout),
        }
    }

    /// The page, under this `title`.
    pub fn report(&self, title: &str) -> String {
        let summaries = self.summaries();
        let header = &self.header;
        let inputs = self.train.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
        let body = html! {
            p.lead {
                (self.system()) ". It learnt " (self.classes.len()) " classes from "
                (self.classes.values().sum::<usize>()) " instances of " bdi { (inputs) } "."
            }
            ul.notes { @for note in &self.notes { li { (note) } } }
            div.pair {
                section {
                    h2 { "Scores" }
                    div.scroll { table {
                        thead { tr { th { "test set" } @for name in ["instances", "macro-F1", "micro-F1", "accuracy"] { th.number { (name) } } } }
                        tbody { @for (test, summary) in &summaries {
                            tr { td { bdi { (test.name) } } td.number { (test.sentences.len()) } @for mean in summary.means() { td.number { (mean) } } }
                        } }
                    } }
                    p.muted {
                        @if self.runs.len() > 1 { "Mean ± standard deviation over " (self.runs.len()) " seeds" } @else { "One seed" }
                        ", after the last epoch."
                    }
                }
                (setup(self.setup()))
            }
            @for (index, (test, summary)) in summaries.iter().enumerate() {
                h2 { bdi { (test.name) } }
                div.cards {
                    section { (self.labels(&summary.pooled)) }
                    section { (matrix(&summary.pooled, self.runs.len())) }
                }
                (self.mistakes(index))
            }
            h2 { "Curves" }
            div.cards {
                (self.curve("Training loss", "The mean over each epoch's steps.", |run| &run.losses))
                (self.curve("Macro-F1 on the dev set", "It chooses nothing: the last epoch counts.", |run| &run.dev))
            }
            footer {
                p { "Made by relscope " (header.relscope) " on " (header.device.name) ". The terms of the set-up are Bassignana and Plank's (2022)." }
                details {
                    summary { "Settings, mapping and hashes" }
                    pre {
                        (header.settings.to_toml()) "\n" (toml::to_string(&self.mapping).unwrap_or_default())
                        "\ndata " (header.data) "\nmodel " (header.model)
                    }
                }
            }
        };
        page(title, body)
    }

    fn labels(&self, scores: &LabelScores) -> Markup {
        html! {
            h3 { "Each label" }
            table {
                thead { tr { th { "label" } @for name in ["trained on", "tested on", "precision", "recall", "F1"] { th.number { (name) } } } }
                tbody { @for score in &scores.labels {
                    tr {
                        td { bdi { (relation_title(&score.label)) } @if score.label == NO_RELATION { span.muted { " (in no F1 mean)" } } }
                        td.number { (self.classes.get(&score.label).unwrap_or(&0)) }
                        td.number { (score.support / self.runs.len()) }
                        @for value in [score.precision, score.recall, score.f1] { td.number { (format!("{value:.3}")) } }
                    }
                } }
            }
            @if self.runs.len() > 1 { p.muted { "Over the predictions of all seeds together." } }
        }
    }

    /// The first seed's commonest mistakes, each with its shortest sentence.
    fn mistakes(&self, test: usize) -> Markup {
        let pairs = self.pairs(&self.runs[0], test).into_iter().zip(&self.tests[test].sentences);
        let mut wrong: Vec<_> = pairs.filter(|([gold, predicted], _)| gold != predicted).collect();
        wrong.sort_by_key(|&(pair, sentence)| (pair, sentence.text.len()));
        let mut kinds: Vec<_> = wrong.chunk_by(|one, other| one.0 == other.0).collect();
        kinds.sort_by_key(|kind| std::cmp::Reverse(kind.len()));
        html! { @if !kinds.is_empty() {
            section.wide {
                h3 { "The commonest mistakes of seed " (self.runs[0].seed) }
                table { @for kind in kinds.into_iter().take(MAX_MISTAKES) {
                    @let ([gold, predicted], sentence) = kind[0];
                    tr { td {
                        p.muted { bdi { (relation_title(gold)) } " taken for " bdi { (relation_title(predicted)) } " ×" (kind.len()) }
                        p dir="auto" { (marked(sentence)) }
                    } }
                } }
                p.muted { "Entities are marked as " mark.head { "head" } " and " mark.tail { "tail" } "." }
            }
        } }
    }

    /// A chart with one line for each seed. `values` gives a seed's value after each epoch.
    fn curve(&self, title: &str, caption: &str, values: fn(&SeedRun) -> &Vec<f64>) -> Markup {
        let series = |run: &SeedRun| {
            let points = values(run).iter().zip(1..).map(|(&value, epoch)| [f64::from(epoch), value]);
            Series::new(format!("seed {}", run.seed), points)
        };
        let chart = LineChart::new(title, "epoch", self.runs.iter().take(MAX_CURVES).map(series).collect());
        chart.with_caption(caption).draw(ChartSize::REPORT)
    }
}

fn matrix(LabelScores { labels, confusion, .. }: &LabelScores, seeds: usize) -> Markup {
    let name = |index: usize| html! { bdi { (relation_title(&labels[index].label)) } };
    html! {
        h3 { "Confusion matrix" }
        @if labels.len() > MAX_LABELS { p.muted { "It is too large to show. metrics.json has it." } } @else {
            div.scroll { table.matrix {
                thead { tr { td.corner {} @for column in 0..labels.len() { th scope="col" { (name(column)) } } } }
                tbody { @for (gold, counts) in confusion.iter().enumerate() {
                    tr {
                        th scope="row" { (name(gold)) }
                        @for (column, &count) in counts.iter().enumerate() {
                            @let share = 60 * count / labels[gold].support.max(1);
                            td.right[column == gold] style={ "--share:" (share) "%" } { @if count > 0 { (count) } }
                        }
                    }
                } }
            } }
            p.muted { "Rows are gold labels, and columns predictions" @if seeds > 1 { ", summed over the seeds" } ". The shade is the share of the row." }
        }
    }
}
