//! The line chart and the scatter plot, as SVG.

mod line;
mod scale;
mod scatter;

pub use line::{ChartSize, LineChart, Series};
pub use scale::Scale;
pub use scatter::{Area, Dot, Marker, ScatterPlot};
