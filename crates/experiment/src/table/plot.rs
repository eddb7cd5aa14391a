//! A table's pictures, as SVG files.

use maud::html;
use relscope_report::{Scale, colour, printable};

use super::{AVERAGE, Line, ResultsTable};
use crate::pictures::{LINE, MARGIN, PLOT, TOP, map, picture, room_for};

impl ResultsTable {
    /// Each row's average score: every seed, their mean, and the paper's figure.
    pub fn plot(&self) -> String {
        let scores =
            self.lines.iter().flat_map(|line| line.scores(AVERAGE).chain(line.paper.map(|paper| paper[AVERAGE])));
        let name = |line: &Line| printable(&line.title) + if line.records.is_empty() { " (not run)" } else { "" };
        let names = Vec::from_iter(self.lines.iter().map(name));
        let left = room_for(&names);
        let right = left + PLOT - 2.0 * MARGIN;
        let x = Scale::new(scores.flat_map(|score| [score - 0.01, score + 0.01]), [left, right]);
        let bottom = TOP + LINE * self.lines.len() as f64;
        let key = format!(
            "Average score. Dots: seeds. Bar: their mean.{}",
            if self.has_paper() { " Diamond: the paper." } else { "" }
        );
        let body = html! {
            @for (value, text) in x.ticks(0.0) {
                line x1=(x.at(value)) x2=(x.at(value)) y1=(TOP) y2=(bottom) stroke="#ddd" {}
                text x=(x.at(value)) y=(bottom + 18.0) text-anchor="middle" { (text) }
            }
            @for (index, line) in self.lines.iter().enumerate() {
                @let y = TOP + LINE * (index as f64 + 0.5);
                line x1=(left) x2=(right) y1=(y) y2=(y) stroke="#eee" {}
                text x=(left - 12.0) y=(y + 4.0) text-anchor="end" { (names[index]) }
                @if let Some(paper) = line.paper {
                    path d={ "M" (x.at(paper[AVERAGE])) " " (y - 6.0) "l6 6-6 6-6-6z" } fill="none" stroke=(colour(1)) stroke-width="1.5" {}
                }
                @for score in line.scores(AVERAGE) { circle cx=(x.at(score)) cy=(y) r="3.5" fill=(colour(0)) opacity="0.55" {} }
                @if let Some(spread) = line.spread(AVERAGE) {
                    path d={ "M" (x.at(spread.mean)) " " (y - 9.0) "v18" } stroke=(colour(0)) stroke-width="2" {}
                }
            }
        };
        picture(&self.title, &key, [left + PLOT, bottom + 2.0 * MARGIN], body)
    }

    /// The name of each row that has a map, and the map of its first seed.
    pub fn maps(&self) -> impl Iterator<Item = (&str, String)> {
        self.lines.iter().filter_map(|line| {
            let record = line.records.first().filter(|record| !record.map.is_empty())?;
            let key = format!(
                "{}, seed {}. t-SNE, by gold label. Rings: known relations. Dots: novel ones.",
                line.title, record.seed
            );
            Some((line.name.as_str(), map(&self.title, &key, &record.map)))
        })
    }
}
