//! A table's pictures, as SVG files.

use maud::html;
use relscope_report::{Dot, Marker, Scale, ScatterPlot, colour, printable};

use super::{AVERAGE, ResultsTable, TableRow};
use crate::pictures::{MARGIN, PLOT_WIDTH, ROW_HEIGHT, TOP, map, picture, room_for};

impl ResultsTable {
    /// A plot of each row's average score: a dot for every seed, a bar at their mean, and the paper's figure.
    pub fn plot(&self) -> String {
        let name = |line: &TableRow| printable(&line.title) + if line.records.is_empty() { " (not run)" } else { "" };
        let names: Vec<String> = self.lines.iter().map(name).collect();
        let left = room_for(&names);
        let right = left + PLOT_WIDTH - 2.0 * MARGIN;
        let rows = self.lines.len() as f64;
        let bottom = TOP + ROW_HEIGHT * rows;

        let paper_score = |line: &TableRow| line.paper.map(|paper| paper[AVERAGE]);
        let scores = self.lines.iter().flat_map(|line| line.scores(AVERAGE).chain(paper_score(line)));
        let x = Scale::new(scores.flat_map(|score| [score - 0.01, score + 0.01]), [left, right]);
        let y = Scale::new([-0.5, rows - 0.5], [TOP, bottom]);

        let seed = Marker { opacity: 0.55, ..Marker::disc(colour(0)) };
        let corners = vec![[0.0, -1.0], [1.0, 0.0], [0.0, 1.0], [-1.0, 0.0]];
        let diamond = Marker { hollow: true, corners, ..Marker::disc(colour(1)) };
        let mut dots = Vec::new();
        for (row, line) in self.lines.iter().enumerate() {
            dots.extend(line.scores(AVERAGE).map(|score| Dot::new([score, row as f64], seed.clone())));
        }

        let body = html! {
            @for (value, label) in x.ticks(0.0) {
                line x1=(x.at(value)) x2=(x.at(value)) y1=(TOP) y2=(bottom) stroke="#ddd" {}
                text x=(x.at(value)) y=(bottom + 18.0) text-anchor="middle" { (label) }
            }
            @for (row, line) in self.lines.iter().enumerate() {
                @let middle = y.at(row as f64);
                line x1=(left) x2=(right) y1=(middle) y2=(middle) stroke="#eee" {}
                text x=(left - 12.0) y=(middle + 4.0) text-anchor="end" { (names[row]) }
                @if let Some(score) = paper_score(line) {
                    g stroke-width="1.5" { (diamond.draw([x.at(score), middle], 6.0)) }
                }
                @if let Some(spread) = line.spread(AVERAGE) {
                    path d={ "M" (x.at(spread.mean)) " " (middle - 9.0) "v18" } stroke=(colour(0)) stroke-width="2" {}
                }
            }
            (ScatterPlot { x, y, radius: 3.5, dots }.draw())
        };
        let paper_key = if self.has_paper() { " Diamond: the paper." } else { "" };
        let subtitle = format!("Average score. Dots: seeds. Bar: their mean.{paper_key}");
        picture(&self.title, &subtitle, [left + PLOT_WIDTH, bottom + 2.0 * MARGIN], body)
    }

    /// The name of each row that has a map, and the map of its first seed.
    pub fn maps(&self) -> impl Iterator<Item = (&str, String)> {
        self.lines.iter().filter_map(|line| {
            let record = line.records.first().filter(|record| !record.map.is_empty())?;
            let subtitle = format!(
                "{}, seed {}. t-SNE, by gold label. Rings: known relations. Dots: novel ones.",
                line.title, record.seed
            );
            Some((line.name.as_str(), map(&self.title, &subtitle, &record.map)))
        })
    }
}
