//! Line charts as inline SVG.

use maud::{Markup, html};

use crate::colour;

const SIZE: [f64; 2] = [520.0, 240.0];
/// The plot's edges: left and right, then bottom and top.
const EDGES: [[f64; 2]; 2] = [[46.0, 508.0], [200.0, 12.0]];
/// A longer series is averaged down to this many points. A short one also gets dots.
const MAX_POINTS: usize = 240;
const MAX_DOTS: usize = 50;

/// Maps the range of some values onto a stretch of the picture.
pub struct Scale {
    from: [f64; 2],
    onto: [f64; 2],
}

impl Scale {
    /// From the least of `values` at the first end of `onto` to the greatest at the second.
    pub fn new(values: impl Iterator<Item = f64>, onto: [f64; 2]) -> Self {
        let [least, most] =
            values.fold([f64::MAX, f64::MIN], |[least, most], value| [least.min(value), most.max(value)]);
        let from = match most - least {
            ..0.0 => [0.0, 1.0],
            ..1e-9 => [least - 0.5, least + 0.5],
            _ => [least, most],
        };
        Self { from, onto }
    }

    /// To a tenth of a pixel, which keeps the page small.
    pub fn at(&self, value: f64) -> f64 {
        let share = (value - self.from[0]) / (self.from[1] - self.from[0]);
        ((self.onto[0] + share * (self.onto[1] - self.onto[0])) * 10.0).round() / 10.0
    }

    /// A few round values in the range, at least `finest` apart, each with its text.
    pub fn ticks(&self, finest: f64) -> Vec<(f64, String)> {
        let rough = ((self.from[1] - self.from[0]) / 6.0).max(finest);
        let unit = 10f64.powf(rough.log10().floor());
        let step =
            [1.0, 2.0, 5.0].into_iter().map(|times| times * unit).find(|&step| step >= rough).unwrap_or(10.0 * unit);
        let decimals = (-step.log10()).ceil().max(0.0) as usize;
        let numbers = (self.from[0] / step).ceil() as i64..=(self.from[1] / step).floor() as i64;
        numbers
            .take(12)
            .map(|number| number as f64 * step)
            .map(|value| (value, format!("{value:.decimals$}")))
            .collect()
    }
}

/// Named series over an axis of whole numbers.
pub struct Chart<'a> {
    /// Its heading.
    pub title: &'a str,
    /// What stands below it.
    pub caption: String,
    /// What the horizontal axis counts.
    pub x_name: &'a str,
    /// Each line's name and points.
    pub series: Vec<(&'a str, Vec<[f64; 2]>)>,
    /// A value of x to point out.
    pub marker: Option<f64>,
}

impl Chart<'_> {
    /// Nothing, if there are no points.
    pub fn draw(mut self) -> Markup {
        self.series.retain(|(_, points)| !points.is_empty());
        if self.series.is_empty() {
            return html! {};
        }
        self.series.iter_mut().for_each(|(_, points)| *points = thin(points));
        let [x, y] = [0, 1].map(|axis| {
            Scale::new(self.series.iter().flat_map(|(_, points)| points).map(|point| point[axis]), EDGES[axis])
        });
        let [[left, right], [bottom, top]] = EDGES;
        html! {
            figure {
                h3 { (self.title) }
                svg.chart viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) } role="img" aria-label=(self.title) {
                    @for (value, text) in y.ticks(0.0) {
                        line.grid x1=(left) x2=(right) y1=(y.at(value)) y2=(y.at(value)) {}
                        text text-anchor="end" x=(left - 6.0) y=(y.at(value) + 4.0) { (text) }
                    }
                    @for (value, text) in x.ticks(1.0) { text text-anchor="middle" x=(x.at(value)) y=(bottom + 18.0) { (text) } }
                    text text-anchor="middle" x=((left + right) / 2.0) y=(SIZE[1] - 4.0) { (self.x_name) }
                    @if let Some(marker) = self.marker { line.marker x1=(x.at(marker)) x2=(x.at(marker)) y1=(top) y2=(bottom) {} }
                    @for (index, (_, points)) in self.series.iter().enumerate() {
                        g color=(colour(index)) {
                            polyline points={ @for [a, b] in points { (x.at(*a)) "," (y.at(*b)) " " } } {}
                            @if points.len() <= MAX_DOTS { @for [a, b] in points { circle cx=(x.at(*a)) cy=(y.at(*b)) r="2.5" {} } }
                        }
                    }
                }
                figcaption.muted {
                    @for (index, (name, _)) in self.series.iter().enumerate() {
                        span.key style={ "border-color:" (colour(index)) } { (name) } " "
                    }
                    p { (self.caption) }
                }
            }
        }
    }
}

/// A series of at least one point, averaged down to as many as a chart can show.
pub fn thin(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let mean =
        |chunk: &[[f64; 2]]| [0, 1].map(|axis| chunk.iter().map(|point| point[axis]).sum::<f64>() / chunk.len() as f64);
    points.chunks(points.len().div_ceil(MAX_POINTS)).map(mean).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_lie_in_the_range() {
        let texts = |values: [f64; 2], finest| -> Vec<String> {
            Scale::new(values.into_iter(), [0.0, 1.0]).ticks(finest).into_iter().map(|(_, text)| text).collect()
        };
        assert_eq!(texts([0.71, 0.93], 0.0), ["0.75", "0.80", "0.85", "0.90"]);
        assert_eq!(texts([0.0, 2.0], 1.0), ["0", "1", "2"]);
        assert_eq!(texts([3.0, 3.0], 1.0), ["3"]);
        assert_eq!(Scale::new(std::iter::empty(), [0.0, 1.0]).ticks(1.0).len(), 2);
    }
}
