//! A table's pictures, as SVG files.

use maud::{Markup, html};
use relscope_run::{Scale, colour, relation_title};

use super::{AVERAGE, Table};
use crate::Cloud;

const WIDTH: f64 = 820.0;
const MARGIN: f64 = 16.0;
/// Room for the title and the key.
const TOP: f64 = 64.0;
const LINE: f64 = 26.0;
/// Room for names, beside the plot.
const NAMES: f64 = 290.0;
const MAP: f64 = WIDTH - NAMES;

impl Table {
    /// Each row's average score: every seed, their mean, and the paper's figure.
    pub fn plot(&self) -> String {
        let scores =
            self.lines.iter().flat_map(|line| line.scores(AVERAGE).chain(line.paper.map(|paper| paper[AVERAGE])));
        let x = Scale::new(scores.flat_map(|score| [score - 0.01, score + 0.01]), [NAMES, WIDTH - 2.0 * MARGIN]);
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
                line x1=(NAMES) x2=(WIDTH - 2.0 * MARGIN) y1=(y) y2=(y) stroke="#eee" {}
                text x=(NAMES - 12.0) y=(y + 4.0) text-anchor="end" {
                    (printable(&line.title)) @if line.records.is_empty() { " (not run)" }
                }
                @if let Some(paper) = line.paper {
                    path d={ "M" (x.at(paper[AVERAGE])) " " (y - 6.0) "l6 6-6 6-6-6z" } fill="none" stroke=(colour(1)) stroke-width="1.5" {}
                }
                @for score in line.scores(AVERAGE) { circle cx=(x.at(score)) cy=(y) r="3.5" fill=(colour(0)) opacity="0.55" {} }
                @if let Some(spread) = line.spread(AVERAGE) {
                    path d={ "M" (x.at(spread.mean)) " " (y - 9.0) "v18" } stroke=(colour(0)) stroke-width="2" {}
                }
            }
        };
        picture(&self.title, &key, bottom + 2.0 * MARGIN, body)
    }

    /// The name of each row that has a map, and the map of its first seed.
    pub fn maps(&self) -> impl Iterator<Item = (&str, String)> {
        self.lines.iter().filter_map(|line| {
            let record = line.records.first().filter(|record| !record.map.is_empty())?;
            let key = format!(
                "{}, seed {}. t-SNE, by gold label. Rings: known relations. Dots: novel ones.",
                line.title, record.seed
            );
            Some((line.name.as_str(), picture(&self.title, &key, TOP + MAP, map(&record.map))))
        })
    }
}

fn map(clouds: &[Cloud]) -> Markup {
    let along = |axis: usize| clouds.iter().flat_map(|cloud| &cloud.places).map(move |place| f64::from(place[axis]));
    let (x, y) = (Scale::new(along(0), [MARGIN, MAP - MARGIN]), Scale::new(along(1), [TOP, TOP + MAP - MARGIN]));
    html! {
        @for (index, cloud) in clouds.iter().enumerate() {
            @let (tint, row) = (colour(index), TOP + LINE * (index as f64 + 0.5));
            g stroke=(tint) fill=(if cloud.known { "none" } else { &tint }) {
                @for [a, b] in &cloud.places { circle cx=(x.at((*a).into())) cy=(y.at((*b).into())) r="2.2" {} }
                circle cx=(MAP + MARGIN) cy=(row) r="5" stroke-width="2" {}
            }
            text x=(MAP + 2.0 * MARGIN) y=(row + 4.0) { (printable(&relation_title(&cloud.relation))) }
        }
    }
}

fn picture(title: &str, key: &str, height: f64, body: Markup) -> String {
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height=(height) viewBox={ "0 0 " (WIDTH) " " (height) }
            font-family="sans-serif" font-size="13" fill="#222" role="img" {
            title { (printable(title)) }
            rect width="100%" height="100%" fill="#fff" {}
            text x=(MARGIN) y="26" font-size="15" font-weight="bold" { (printable(title)) }
            text x=(MARGIN) y="46" fill="#555" { (printable(key)) }
            (body)
        }
    };
    svg.into_string() + "\n"
}

/// XML has no way to write most control characters.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
