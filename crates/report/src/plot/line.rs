//! The line chart of the reports and of the playground.

use maud::{Markup, html};

use super::Scale;
use crate::{colour, dark_page_colour};

/// A longer series is averaged down to this many points.
const MAX_POINTS: usize = 240;
/// A series gets a dot at each point if the chart has at least this many pixels for each.
const PIXELS_PER_DOT: f64 = 12.0;
/// The width of a digit as a share of the font size, in a wide font.
const DIGIT_WIDTH: f64 = 0.64;
/// Series differ in their dashes as well as in their colour.
const DASHES: [&str; 4] = ["none", "6 3", "2 3", "8 3 2 3"];

/// One named line of a [`LineChart`].
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// Its name in the legend.
    pub name: String,
    /// Its points as `[x, y]`, in rising order of x.
    pub points: Vec<[f64; 2]>,
}

impl Series {
    /// A series with this name and these points.
    pub fn new(name: impl Into<String>, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        Self { name: name.into(), points: points.into_iter().collect() }
    }

    /// The y of the last point that does not lie beyond `x`.
    fn value_at(&self, x: f64) -> Option<f64> {
        self.points.iter().rfind(|point| point[0] <= x).map(|point| point[1])
    }
}

/// The size of a chart's SVG, in the units of its `viewBox`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChartSize {
    /// The width, with the axis labels.
    pub width: f64,
    /// The height, with the axis labels.
    pub height: f64,
    /// The size of the axis labels, which the margins follow.
    pub font_size: f64,
}

impl ChartSize {
    /// The size of a chart in a report.
    pub const REPORT: Self = Self { width: 520.0, height: 224.0, font_size: 12.0 };
}

/// Named series over an x axis of whole numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct LineChart {
    /// The heading.
    pub title: String,
    /// What the x axis counts, such as `"epoch"`.
    pub x_name: &'static str,
    /// The lines. A series without points is left out.
    pub series: Vec<Series>,
    /// Labels for x = 0, 1, 2 and so on, in place of the numbers.
    pub x_labels: Vec<String>,
    /// A value of x to point out. The legend then gives the value that each series has there.
    pub marker: Option<f64>,
    /// A sentence or two below the legend.
    pub caption: Option<String>,
}

impl LineChart {
    /// A chart with numbers on its x axis, and with no marker or caption.
    pub fn new(title: impl Into<String>, x_name: &'static str, series: Vec<Series>) -> Self {
        Self { title: title.into(), x_name, series, x_labels: Vec::new(), marker: None, caption: None }
    }

    /// This chart with a caption.
    pub fn with_caption(self, caption: impl Into<String>) -> Self {
        Self { caption: Some(caption.into()), ..self }
    }

    /// Whether no series has a point.
    pub fn is_empty(&self) -> bool {
        self.series.iter().all(|series| series.points.is_empty())
    }

    /// The chart as a `figure.chart` with a heading, an SVG, a legend and a caption. An empty chart draws nothing.
    ///
    /// A style sheet must style the paths `.grid`, `.marker`, `.series` and `.dots`. Each series and its entry in the
    /// legend have their colour in the CSS variable `--ink`.
    pub fn draw(&self, size: ChartSize) -> Markup {
        if self.is_empty() {
            return html! {};
        }
        let shown: Vec<Series> = self
            .series
            .iter()
            .filter(|series| !series.points.is_empty())
            .map(|series| Series::new(&series.name, thin(&series.points)))
            .collect();
        html! {
            figure.chart {
                h3 { (self.title) small { " by " (self.x_name) } }
                (self.svg(&shown, size))
                (self.legend(&shown))
                @if let Some(caption) = &self.caption { figcaption.muted { (caption) } }
            }
        }
    }

    fn svg(&self, shown: &[Series], ChartSize { width, height, font_size }: ChartSize) -> Markup {
        let right = width - font_size;
        let top = (0.8 * font_size).round();
        let bottom = height - 2.0 * font_size;
        let points = || shown.iter().flat_map(|series| &series.points);
        let y = Scale::new(points().map(|point| point[1]), [bottom, top]);
        let y_ticks = y.ticks(0.0);
        let longest_label = y_ticks.iter().map(|(_, label)| label.len()).max().unwrap_or(0).max(4);
        let left = ((DIGIT_WIDTH * longest_label as f64 + 0.8) * font_size).round();
        let x = Scale::new(points().map(|point| point[0]).chain(self.marker), [left, right]);

        // A low chart has room for only every second label of its y axis.
        let is_crowded = y_ticks.len() as f64 * 1.6 * font_size > bottom - top;
        let y_ticks = y_ticks.iter().step_by(if is_crowded { 2 } else { 1 });
        html! {
            svg viewBox={ "0 0 " (width) " " (height) } font-size=(font_size) role="img" aria-label=(self.title) {
                @for (value, label) in y_ticks {
                    path.grid d={ "M" (left) " " (y.at(*value)) "H" (right) } {}
                    text text-anchor="end" x=(left - font_size / 2.0) y=(y.at(*value)) dy="0.35em" { (label) }
                }
                @for (value, number) in x.ticks(1.0) {
                    @let label = self.x_labels.get(value as usize).unwrap_or(&number);
                    text text-anchor="middle" x=(x.at(value)) y=(height - font_size / 2.0) { (label) }
                }
                @if let Some(marker) = self.marker {
                    path.marker d={ "M" (x.at(marker)) " " (top) "V" (bottom) } {}
                }
                @for (index, series) in shown.iter().enumerate() {
                    @let pixels: Vec<String> = series.points.iter().map(|&[a, b]| format!("{} {}", x.at(a), y.at(b))).collect();
                    g style=(ink(index)) {
                        path.series d={ "M" (pixels.join("L")) } stroke-dasharray=(dashes(index)) {}
                        @if pixels.len() as f64 * PIXELS_PER_DOT <= right - left {
                            // A line of length zero with round caps is a dot.
                            path.series.dots d={ @for pixel in &pixels { "M" (pixel) "h0" } } {}
                        }
                    }
                }
            }
        }
    }

    fn legend(&self, shown: &[Series]) -> Markup {
        html! {
            ul {
                @for (index, series) in shown.iter().enumerate() {
                    li style=(ink(index)) {
                        svg viewBox="0 0 18 4" aria-hidden="true" {
                            path.series d="M0 2H18" stroke-dasharray=(dashes(index)) {}
                        }
                        (series.name)
                        @if let Some(value) = self.marker.and_then(|x| series.value_at(x)) {
                            " " b { (format!("{value:.3}")) }
                        }
                    }
                }
            }
        }
    }
}

fn ink(series: usize) -> String {
    format!("--ink:light-dark({},{})", colour(series), dark_page_colour(series))
}

fn dashes(series: usize) -> &'static str {
    DASHES[series % DASHES.len()]
}

/// Averages runs of neighbouring points, so that no more are left than a chart can show. `points` is not empty.
fn thin(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let mean = |run: &[[f64; 2]], axis: usize| run.iter().map(|point| point[axis]).sum::<f64>() / run.len() as f64;
    points.chunks(points.len().div_ceil(MAX_POINTS)).map(|run| [mean(run, 0), mean(run, 1)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(chart: &LineChart) -> String {
        chart.draw(ChartSize::REPORT).into_string()
    }

    #[test]
    fn a_series_without_points_is_left_out_and_so_is_a_chart_without_any() {
        let mut chart = LineChart::new("Loss", "step", vec![Series::new("absent", [])]);
        assert_eq!(drawn(&chart), "");
        chart.series.push(Series::new("present", [[1.0, 2.0]]));
        assert!(drawn(&chart).contains("present") && !drawn(&chart).contains("absent"));
    }

    #[test]
    fn the_legend_gives_the_last_value_up_to_the_marker() {
        let mut chart = LineChart::new("Loss", "step", vec![Series::new("loss", [[1.0, 0.5], [3.0, 0.25]])]);
        assert!(!drawn(&chart).contains("<b>"));
        chart.marker = Some(2.0);
        assert!(drawn(&chart).contains("loss <b>0.500</b>"));
    }

    #[test]
    fn every_text_is_escaped() {
        let mut chart =
            LineChart::new("\"><img>", "step", vec![Series::new("<img>", [[0.0, 1.0]])]).with_caption("<img>");
        chart.x_labels = vec!["<img>".into()];
        assert!(!drawn(&chart).contains("<img"));
        assert_eq!(drawn(&chart).matches("&lt;img&gt;").count(), 5);
    }

    #[test]
    fn a_long_series_is_averaged_down() {
        let points: Vec<[f64; 2]> = (0..480).map(|step| [f64::from(step), f64::from(step % 2)]).collect();
        let thinned = thin(&points);
        assert_eq!(thinned.len(), MAX_POINTS);
        assert_eq!(thinned[1], [2.5, 0.5]);
    }
}
