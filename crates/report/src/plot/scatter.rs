//! The scatter plot of the reports, of the experiments and of the playground's exported map.
//!
//! It is styled by attributes alone, so it looks the same inside a page and in an SVG file of its own.

use maud::{Markup, html};

use super::{Scale, scale::round_pixels};
use crate::printable;

const LEGEND_RADIUS: f64 = 4.5;

/// How a dot looks.
#[derive(Clone, Debug, PartialEq)]
pub struct Marker {
    /// A CSS colour.
    pub colour: String,
    /// Whether only the outline is drawn.
    pub hollow: bool,
    /// From 0 to 1.
    pub opacity: f32,
    /// The corners of a polygon of about the size of the unit disc. Without corners the marker is a disc.
    pub corners: Vec<[f32; 2]>,
}

impl Marker {
    /// A filled, opaque disc.
    pub fn disc(colour: String) -> Self {
        Self { colour, hollow: false, opacity: 1.0, corners: Vec::new() }
    }

    /// The marker as one SVG element of the class `dot`, centred on a pixel position.
    pub fn draw(&self, centre: [f64; 2], radius: f64) -> Markup {
        self.element(centre, radius, html! {})
    }

    /// An entry of a legend: the marker, centred on a pixel position, with `text` to its right.
    pub fn legend_entry(&self, [x, y]: [f64; 2], text: &str) -> Markup {
        html! {
            g font-size="13" stroke-width="2" {
                (self.draw([x, y], LEGEND_RADIUS))
                text x=(round_pixels(x + 12.0)) y=(round_pixels(y + 4.0)) { (printable(text)) }
            }
        }
    }

    fn element(&self, [x, y]: [f64; 2], radius: f64, content: Markup) -> Markup {
        let fill = if self.hollow { "none" } else { &self.colour };
        let stroke = self.hollow.then_some(&self.colour);
        let opacity = (self.opacity < 1.0).then_some(self.opacity);
        let corner = |&[u, v]: &[f32; 2]| format!("{:.1} {:.1}", x + f64::from(u) * radius, y + f64::from(v) * radius);
        let corners: Vec<String> = self.corners.iter().map(corner).collect();
        html! {
            @if corners.is_empty() {
                circle.dot cx=(round_pixels(x)) cy=(round_pixels(y)) r=(round_pixels(radius))
                    fill=(fill) stroke=[stroke] opacity=[opacity] { (content) }
            } @else {
                path.dot d={ "M" (corners.join("L")) "z" } fill=(fill) stroke=[stroke] opacity=[opacity] { (content) }
            }
        }
    }
}

/// One point of a [`ScatterPlot`].
#[derive(Clone, Debug, PartialEq)]
pub struct Dot {
    /// Its x and y, in the units of the data.
    pub at: [f64; 2],
    /// How it looks.
    pub marker: Marker,
    /// The text that a browser shows while the pointer rests on it.
    pub tooltip: Option<String>,
}

impl Dot {
    /// A dot without a tooltip.
    pub fn new(at: [f64; 2], marker: Marker) -> Self {
        Self { at, marker, tooltip: None }
    }
}

/// A rectangle of a picture, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    /// The x of its left edge.
    pub left: f64,
    /// The y of its top edge.
    pub top: f64,
    /// The x of its right edge.
    pub right: f64,
    /// The y of its bottom edge.
    pub bottom: f64,
}

/// Dots in a plane. The caller puts them into an `svg` element, together with any labels and a legend.
#[derive(Clone, Debug)]
pub struct ScatterPlot {
    /// The scale of the horizontal axis.
    pub x: Scale,
    /// The scale of the vertical axis.
    pub y: Scale,
    /// The radius of a dot, in pixels.
    pub radius: f64,
    /// The dots. Later ones are drawn over earlier ones.
    pub dots: Vec<Dot>,
}

impl ScatterPlot {
    /// A plot whose dots are stretched to fill `area`. As on a screen, y grows downwards.
    pub fn filling(area: Area, radius: f64, dots: Vec<Dot>) -> Self {
        let x = Scale::new(dots.iter().map(|dot| dot.at[0]), [area.left, area.right]);
        let y = Scale::new(dots.iter().map(|dot| dot.at[1]), [area.top, area.bottom]);
        Self { x, y, radius, dots }
    }

    /// The pixel position of a point of the data.
    pub fn position(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.x.at(x), self.y.at(y)]
    }

    /// One SVG element of the class `dot` for each dot.
    pub fn draw(&self) -> Markup {
        html! {
            @for dot in &self.dots {
                @let tooltip = html! { @if let Some(text) = &dot.tooltip { title { (text) } } };
                (dot.marker.element(self.position(dot.at), self.radius, tooltip))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_fill_the_area_in_their_own_shapes() {
        let ring = Marker { hollow: true, ..Marker::disc("red".into()) };
        let corners = vec![[0.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
        let triangle = Marker { corners, opacity: 0.5, ..Marker::disc("blue".into()) };
        let dots = vec![Dot::new([-3.0, 5.0], ring), Dot::new([1.0, 6.0], triangle)];
        let plot = ScatterPlot::filling(Area { left: 10.0, top: 20.0, right: 110.0, bottom: 70.0 }, 2.0, dots);
        let svg = plot.draw().into_string();
        assert!(svg.contains(r#"cx="10" cy="20" r="2" fill="none" stroke="red">"#), "{svg}");
        assert!(svg.contains(r#"d="M110.0 68.0L112.0 72.0L108.0 72.0z" fill="blue" opacity="0.5">"#), "{svg}");
        assert_eq!(plot.position([-1.0, 5.5]), [60.0, 45.0]);
    }

    #[test]
    fn tooltips_and_legends_are_escaped() {
        let marker = Marker::disc("red".into());
        assert!(marker.legend_entry([0.0; 2], "<img>\u{1b}").into_string().contains(">&lt;img&gt; </text>"));
        let dot = Dot { at: [0.0; 2], marker, tooltip: Some("<img>".into()) };
        let plot = ScatterPlot::filling(Area { left: 0.0, top: 0.0, right: 1.0, bottom: 1.0 }, 1.0, vec![dot]);
        assert!(plot.draw().into_string().contains("<title>&lt;img&gt;</title>"));
    }
}
