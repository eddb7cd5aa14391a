//! The map as an SVG file. Every piece of text goes through maud's escaping.

use maud::{Markup, html};
use relscope_report::{Area, Dot, Marker, Scale, ScatterPlot, printable};

use super::{
    frame::Point,
    marker::MarkerStyle,
    scene::{GroupLabel, LabelSpace, Scene, arrange},
};

/// The figure's width and height.
pub const SIZE: Point = [1200.0, 800.0];
/// The part of the figure that has the dots.
const MAP: Area = Area { left: 50.0, top: 125.0, right: 1150.0, bottom: 700.0 };
const LEGEND_Y: f64 = 726.0;
/// The notes are broken into lines of about this many bytes.
const LINE_LENGTH: usize = 170;

/// Draws a scene under a title and a subtitle, with its legend and the `notes` below it.
pub fn figure(scene: &Scene, title: &str, subtitle: &str, notes: &[&str]) -> String {
    let plot = ScatterPlot {
        x: Scale::new([0.0, 1.0], [MAP.left, MAP.right]),
        y: Scale::new([0.0, 1.0], [MAP.top, MAP.bottom]),
        radius: scene.radius([(MAP.right - MAP.left) as f32, (MAP.bottom - MAP.top) as f32]).into(),
        dots: scene.dots.iter().map(|dot| Dot::new(dot.at.map(f64::from), marker(dot.marker, dot.opacity))).collect(),
    };
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(SIZE[0]) height=(SIZE[1]) viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) }
            font-family="Inter, Helvetica, Arial, sans-serif" fill="#171a23" {
            rect width="100%" height="100%" fill="white" {}
            text x=(MAP.left) y="44" font-size="22" font-weight="bold" { (printable(title)) }
            text x=(MAP.left) y="68" font-size="14" fill="#555d70" { (printable(subtitle)) }
            (plot.draw())
            (labels(&scene.labels, &plot))
            (legend(&scene.legend))
            @for (row, line) in notes.iter().flat_map(|note| wrap(note)).enumerate() {
                text x=(MAP.left) y=(752 + 16 * row) font-size="12" fill="#555d70" { (printable(&line)) }
            }
        }
    };
    svg.into_string()
}

/// The report's marker for a style, on a white page. The opacity is in tenths.
fn marker(style: MarkerStyle, opacity: u8) -> Marker {
    Marker {
        colour: style.colour(false),
        hollow: style == MarkerStyle::Known,
        opacity: f32::from(opacity) / 10.0,
        corners: style.corners(),
    }
}

/// A ring at each group's centre, and its name in a pill above it.
fn labels(labels: &[GroupLabel], plot: &ScatterPlot) -> Markup {
    let pixel = |at: Point| plot.position(at.map(f64::from)).map(|value| value as f32);
    let space = |label: &GroupLabel| LabelSpace {
        anchor: pixel([label.at[0], label.at[1] - label.rise]),
        size: [text_width(&label.text, 15.0) + 36.0, 26.0],
    };
    let spaces: Vec<LabelSpace> = labels.iter().map(space).collect();
    html! {
        @for ((label, space), [x, y]) in labels.iter().zip(&spaces).zip(arrange(&spaces, SIZE)) {
            @let centre = pixel(label.at);
            @let colour = label.marker.colour(false);
            g opacity=(if label.faded { 0.3 } else { 1.0 }) {
                circle cx=(centre[0]) cy=(centre[1]) r="6" fill="white" stroke=(colour) stroke-width="3" {}
                rect x=(x) y=(y) width=(space.size[0]) height=(space.size[1]) rx="13"
                    fill="white" fill-opacity="0.92" stroke=(colour) {}
                (marker(label.marker, 10).draw([x + 14.0, y + 13.0].map(f64::from), 4.5))
                text x=(x + 26.0) y=(y + 18.0) font-size="15" { (printable(&label.text)) }
            }
        }
    }
}

/// The legend's entries in one row.
fn legend(entries: &[(MarkerStyle, String)]) -> Markup {
    let mut drawn = Vec::new();
    let mut left = MAP.left;
    for (style, text) in entries {
        drawn.push(marker(*style, 10).legend_entry([left + 5.0, LEGEND_Y], text));
        left += f64::from(text_width(text, 13.0)) + 36.0;
    }
    html! { @for entry in drawn { (entry) } }
}

/// About how wide a text is, with East Asian characters as squares. The figure cannot know its reader's font.
fn text_width(text: &str, font_size: f32) -> f32 {
    text.chars().map(|character| if character < '\u{2e80}' { 0.56 } else { 1.0 }).sum::<f32>() * font_size
}

/// Breaks a text into lines at its spaces.
fn wrap(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < LINE_LENGTH => *line += &format!(" {word}"),
            _ => lines.push(word.into()),
        }
    }
    lines
}
