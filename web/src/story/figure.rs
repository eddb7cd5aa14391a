//! A scene as an SVG file. Every piece of text goes through maud's escaping.

use maud::html;
use relscope_report::printable;

use super::{
    frame::Point,
    ink::Ink,
    scene::{Scene, arrange},
};

pub const SIZE: Point = [1200.0, 800.0];
/// The map's top left corner, and its size.
const MAP: [Point; 2] = [[50.0, 125.0], [1100.0, 575.0]];
const LINE_CHARS: usize = 170;

/// `notes` stand below the map.
pub fn figure(scene: &Scene, title: &str, subtitle: &str, notes: &[&str]) -> String {
    let place = |at: Point| [0, 1].map(|axis| MAP[0][axis] + at[axis] * MAP[1][axis]);
    let radius = (scene.radius(MAP[1]) * 10.0).round() / 10.0;
    let boxes = Vec::from_iter(
        scene
            .labels
            .iter()
            .map(|label| (place([label.at[0], label.at[1] - label.rise]), [width(&label.text, 15.0) + 36.0, 26.0])),
    );
    let mut left = MAP[0][0];
    let keys = scene.legend.iter().map(|(ink, text)| {
        left += width(text, 13.0) + 36.0;
        (left - width(text, 13.0) - 36.0, *ink, text)
    });
    let mark = |ink: Ink, at: Point, radius: f32, opacity: u8| {
        let (colour, hollow) = (ink.colour(false), ink == Ink::Known);
        html! { path d=(ink.path(at, radius)) fill=(if hollow { "none" } else { &colour }) stroke=[hollow.then_some(&colour)] opacity=(f32::from(opacity) / 10.0) {} }
    };
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(SIZE[0]) height=(SIZE[1]) viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) } font-family="Inter, Helvetica, Arial, sans-serif" fill="#171a23" {
            rect width="100%" height="100%" fill="white" {}
            text x=(MAP[0][0]) y="44" font-size="22" font-weight="bold" { (printable(title)) }
            text x=(MAP[0][0]) y="68" font-size="14" fill="#555d70" { (printable(subtitle)) }
            @for dot in &scene.dots { (mark(dot.ink, place(dot.at), radius, dot.opacity)) }
            @for ((label, (_, [width, height])), [x, y]) in scene.labels.iter().zip(&boxes).zip(arrange(&boxes, SIZE)) {
                @let centre = place(label.at);
                g opacity=(if label.faded { 0.3 } else { 1.0 }) {
                    circle cx=(centre[0]) cy=(centre[1]) r="6" fill="white" stroke=(label.ink.colour(false)) stroke-width="3" {}
                    rect x=(x) y=(y) width=(width) height=(height) rx="13" fill="white" fill-opacity="0.92" stroke=(label.ink.colour(false)) {}
                    (mark(label.ink, [x + 14.0, y + 13.0], 4.5, 10))
                    text x=(x + 26.0) y=(y + 18.0) font-size="15" { (printable(&label.text)) }
                }
            }
            @for (x, ink, text) in keys {
                (mark(ink, [x + 5.0, 726.0], 4.5, 10))
                text x=(x + 15.0) y="730" font-size="13" { (text) }
            }
            @for (row, line) in notes.iter().flat_map(|note| lines(note)).enumerate() {
                text x=(MAP[0][0]) y=(752 + 16 * row) font-size="12" fill="#555d70" { (printable(&line)) }
            }
        }
    };
    svg.into_string()
}

/// About how wide a text is. The figure cannot know its reader's font.
fn width(text: &str, size: f32) -> f32 {
    text.chars().map(|character| if character < '\u{2e80}' { 0.56 } else { 1.0 }).sum::<f32>() * size
}

fn lines(text: &str) -> Vec<String> {
    text.split(' ').fold(Vec::new(), |mut lines: Vec<String>, word| {
        match lines.last_mut().filter(|line| line.len() + word.len() < LINE_CHARS) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.into()),
        }
        lines
    })
}
