//! The SVG files that plans and studies both write: maps, confusion matrices, and the frame around any picture.

use maud::{Markup, html};
use relscope_report::{Area, Dot, Marker, ScatterPlot, colour, printable};
use relscope_run::relation_title;
use relscope_stats::LabelScores;
use unicode_width::UnicodeWidthStr;

use crate::Cloud;

/// The least width of a picture.
const WIDTH: f64 = 820.0;
pub const MARGIN: f64 = 16.0;
/// The height of the title and the subtitle, below which the body begins.
pub const TOP: f64 = 64.0;
/// The height of one row of a plot or of a legend.
pub const ROW_HEIGHT: f64 = 26.0;
/// The width of a plot, without the names beside it.
pub const PLOT_WIDTH: f64 = 530.0;
/// The width that is allowed for one letter of plain text. The viewer chooses the font, so this suits a wide one.
const LETTER_WIDTH: f64 = 7.2;
const TITLE_LETTER_WIDTH: f64 = 9.2;

/// The width that the longest of these `names` needs beside a plot, with margins.
pub fn room_for(names: &[String]) -> f64 {
    let longest = names.iter().map(|name| name.width()).max().unwrap_or(0);
    (longest as f64 * LETTER_WIDTH + 3.0 * MARGIN).ceil().max(WIDTH - PLOT_WIDTH)
}

/// A scatter plot with one colour for each relation, and a legend. Known relations are drawn as rings.
pub fn map(title: &str, subtitle: &str, clouds: &[Cloud]) -> String {
    let marker = |index: usize| Marker { hollow: clouds[index].known, ..Marker::disc(colour(index)) };
    let mut dots = Vec::new();
    for (index, cloud) in clouds.iter().enumerate() {
        dots.extend(cloud.places.iter().map(|place| Dot::new(place.map(f64::from), marker(index))));
    }
    let area = Area { left: MARGIN, top: TOP, right: PLOT_WIDTH - MARGIN, bottom: TOP + PLOT_WIDTH - MARGIN };
    let names: Vec<String> = clouds.iter().map(|cloud| printable(&relation_title(&cloud.relation))).collect();
    let body = html! {
        (ScatterPlot::filling(area, 2.5, dots).draw())
        @for (index, name) in names.iter().enumerate() {
            (marker(index).legend_entry([PLOT_WIDTH + MARGIN + 4.0, TOP + ROW_HEIGHT * (index as f64 + 0.5)], name))
        }
    };
    picture(title, subtitle, [PLOT_WIDTH + room_for(&names), TOP + PLOT_WIDTH], body)
}

/// Named confusion matrices, two to a row. A cell gives a percentage of its gold label's instances.
pub fn matrices(title: &str, subtitle: &str, matrices: &[(String, LabelScores)]) -> String {
    // The room for the labels to the left of a matrix, and for its name and labels above it.
    const ROOM_LEFT: f64 = 135.0;
    const ROOM_ABOVE: f64 = 112.0;
    let most_labels = matrices.iter().map(|(_, scores)| scores.labels.len()).max().unwrap_or(1) as f64;
    let cell = ((WIDTH / 2.0 - ROOM_LEFT - 3.0 * MARGIN) / most_labels).min(44.0).floor();
    let height = ROOM_ABOVE + most_labels * cell + MARGIN;
    let body = html! {
        @for (index, (name, scores)) in matrices.iter().enumerate() {
            @let left = (index % 2) as f64 * WIDTH / 2.0 + ROOM_LEFT;
            @let top = TOP + (index / 2) as f64 * height + ROOM_ABOVE;
            text x=(left - ROOM_LEFT + MARGIN) y=(top - ROOM_ABOVE + 20.0) font-weight="bold" { (printable(name)) }
            (matrix(scores, [left, top], cell))
        }
    };
    picture(title, subtitle, [WIDTH, TOP + matrices.len().div_ceil(2) as f64 * height], body)
}

/// One confusion matrix with its labels. Its square cells have sides of `cell` pixels, and begin at `[left, top]`.
fn matrix(LabelScores { labels, confusion, .. }: &LabelScores, [left, top]: [f64; 2], cell: f64) -> Markup {
    html! {
        @for (gold, (score, counts)) in labels.iter().zip(confusion).enumerate() {
            @let middle = (gold as f64 + 0.5) * cell;
            @let label = printable(&score.label);
            text x=(left - 8.0) y=(top + middle + 4.0) text-anchor="end" font-size="12" { (label) }
            text transform={ "translate(" (left + middle) " " (top - 6.0) ") rotate(-50)" } font-size="12" { (label) }
            @for (column, &count) in counts.iter().enumerate() {
                @let x = left + column as f64 * cell;
                @let share = count as f64 / score.support.max(1) as f64;
                rect x=(x) y=(top + gold as f64 * cell) width=(cell - 2.0) height=(cell - 2.0)
                    fill=(colour(0)) opacity=(format!("{:.2}", 0.04 + 0.6 * share)) {}
                text x=(x + cell / 2.0 - 1.0) y=(top + middle + 4.0) text-anchor="middle" { (format!("{:.0}", 100.0 * share)) }
            }
        }
    }
}

/// A whole SVG file, with `body` under a title and a subtitle. The picture widens if those two need it.
///
/// [`is_ours`](crate::written::is_ours) recognises a picture by the attributes of its `svg` element.
pub fn picture(title: &str, subtitle: &str, [width, height]: [f64; 2], body: Markup) -> String {
    let heading_width = (subtitle.width() as f64 * LETTER_WIDTH).max(title.width() as f64 * TITLE_LETTER_WIDTH);
    let width = width.max(heading_width.ceil() + 2.0 * MARGIN);
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            font-family="sans-serif" font-size="13" fill="#222" role="img" {
            title { (printable(title)) }
            rect width="100%" height="100%" fill="#fff" {}
            text x=(MARGIN) y="26" font-size="15" font-weight="bold" { (printable(title)) }
            text x=(MARGIN) y="46" fill="#555" { (printable(subtitle)) }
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
        assert!(width("Map", "P364") > PLOT_WIDTH + 2.0 * MARGIN + 282.0);
        assert!(width("Map", &"語".repeat(30)) > PLOT_WIDTH + 2.0 * MARGIN + 390.0);
        assert!(width(&"語".repeat(60), "spouse") > MARGIN + 900.0);
    }
}
