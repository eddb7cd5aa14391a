//! The SVG pictures that experiments share.

use maud::{Markup, html};
use relscope_report::{Scale, colour, printable};
use relscope_run::relation_title;
use relscope_stats::LabelScores;
use unicode_width::UnicodeWidthStr;

use crate::Cloud;

/// The least width of a picture.
const WIDTH: f64 = 820.0;
pub const MARGIN: f64 = 16.0;
/// Room for the title and the key.
pub const TOP: f64 = 64.0;
pub const LINE: f64 = 26.0;
/// The width of a plot, without the names beside it.
pub const PLOT: f64 = 530.0;
/// Room for a narrow letter, plain and in the title. The viewer chooses the font, so these suit a wide one.
const LETTER: [f64; 2] = [7.2, 9.2];

/// Room beside a plot for the longest of these `names`, with margins.
pub fn room_for(names: &[String]) -> f64 {
    let longest = names.iter().map(|name| name.width()).max().unwrap_or(0);
    (longest as f64 * LETTER[0] + 3.0 * MARGIN).ceil().max(WIDTH - PLOT)
}

/// Points in a plane, with a key to their groups.
pub fn map(title: &str, key: &str, clouds: &[Cloud]) -> String {
    let along = |axis: usize| clouds.iter().flat_map(|cloud| &cloud.places).map(move |place| f64::from(place[axis]));
    let (x, y) = (Scale::new(along(0), [MARGIN, PLOT - MARGIN]), Scale::new(along(1), [TOP, TOP + PLOT - MARGIN]));
    let names = Vec::from_iter(clouds.iter().map(|cloud| printable(&relation_title(&cloud.relation))));
    let body = html! {
        @for (index, cloud) in clouds.iter().enumerate() {
            @let (tint, row) = (colour(index), TOP + LINE * (index as f64 + 0.5));
            g stroke=(tint) fill=(if cloud.known { "none" } else { &tint }) {
                @for [a, b] in &cloud.places { circle cx=(x.at((*a).into())) cy=(y.at((*b).into())) r="2.2" {} }
                circle cx=(PLOT + MARGIN) cy=(row) r="5" stroke-width="2" {}
            }
            text x=(PLOT + 2.0 * MARGIN) y=(row + 4.0) { (names[index]) }
        }
    };
    picture(title, key, [PLOT + room_for(&names), TOP + PLOT], body)
}

/// Named confusion matrices, two to a row, in per cent of each gold label.
pub fn matrices(title: &str, key: &str, all: &[(String, LabelScores)]) -> String {
    const LABELS: f64 = 135.0;
    const ABOVE: f64 = 112.0;
    let most = all.iter().map(|(_, scores)| scores.labels.len()).max().unwrap_or(1) as f64;
    let cell = ((WIDTH / 2.0 - LABELS - 3.0 * MARGIN) / most).min(44.0).floor();
    let height = ABOVE + most * cell + MARGIN;
    let body = html! {
        @for (index, (name, LabelScores { labels, confusion, .. })) in all.iter().enumerate() {
            @let (left, top) = ((index % 2) as f64 * WIDTH / 2.0 + LABELS, TOP + (index / 2) as f64 * height + ABOVE);
            text x=(left - LABELS + MARGIN) y=(top - ABOVE + 20.0) font-weight="bold" { (printable(name)) }
            @for (gold, (score, counts)) in labels.iter().zip(confusion).enumerate() {
                @let (middle, label) = ((gold as f64 + 0.5) * cell, printable(&score.label));
                text x=(left - 8.0) y=(top + middle + 4.0) text-anchor="end" font-size="12" { (label) }
                text transform={ "translate(" (left + middle) " " (top - 6.0) ") rotate(-50)" } font-size="12" { (label) }
                @for (column, &count) in counts.iter().enumerate() {
                    @let (x, share) = (left + column as f64 * cell, count as f64 / score.support.max(1) as f64);
                    rect x=(x) y=(top + gold as f64 * cell) width=(cell - 2.0) height=(cell - 2.0) fill=(colour(0)) opacity=(format!("{:.2}", 0.04 + 0.6 * share)) {}
                    text x=(x + cell / 2.0 - 1.0) y=(top + middle + 4.0) text-anchor="middle" { (format!("{:.0}", 100.0 * share)) }
                }
            }
        }
    };
    picture(title, key, [WIDTH, TOP + all.len().div_ceil(2) as f64 * height], body)
}

/// `body` under a title and a key, in a picture that widens if they need it.
pub fn picture(title: &str, key: &str, [width, height]: [f64; 2], body: Markup) -> String {
    let heading = (key.width() as f64 * LETTER[0]).max(title.width() as f64 * LETTER[1]);
    let width = width.max(heading.ceil() + 2.0 * MARGIN);
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_map_widens_for_long_names_and_titles() {
        let width = |title: &str, relation: &str| {
            let svg = map(title, "", &[Cloud { relation: relation.into(), known: false, places: vec![[0.0, 0.0]] }]);
            svg.split('"').nth(3).unwrap().parse::<f64>().unwrap()
        };
        assert_eq!(width("Map", "spouse"), WIDTH);
        // In DejaVu Sans, "original language of film or TV show (P364)" is 282 wide.
        // A full-width sign is 13, or 15 in the title.
        assert!(width("Map", "P364") > PLOT + 2.0 * MARGIN + 282.0);
        assert!(width("Map", &"語".repeat(30)) > PLOT + 2.0 * MARGIN + 390.0);
        assert!(width(&"語".repeat(60), "spouse") > MARGIN + 900.0);
    }
}
