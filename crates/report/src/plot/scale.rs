//! The mapping from a plot's values to its pixels.

const MAX_TICKS: usize = 12;

/// A linear map from a range of values onto a range of pixels.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    values: [f64; 2],
    pixels: [f64; 2],
}

impl Scale {
    /// Maps the least of `values` to `pixels[0]` and the greatest to `pixels[1]`.
    ///
    /// Without values the range is 0 to 1. If all values are equal, they lie in the middle of a range of width 1.
    pub fn new(values: impl IntoIterator<Item = f64>, pixels: [f64; 2]) -> Self {
        let mut least = f64::MAX;
        let mut greatest = f64::MIN;
        for value in values {
            least = least.min(value);
            greatest = greatest.max(value);
        }
        let values = match greatest - least {
            ..0.0 => [0.0, 1.0],
            ..1e-9 => [least - 0.5, least + 0.5],
            _ => [least, greatest],
        };
        Self { values, pixels }
    }

    /// The pixel position of `value`.
    pub fn at(&self, value: f64) -> f64 {
        let share = (value - self.values[0]) / (self.values[1] - self.values[0]);
        round_pixels(self.pixels[0] + share * (self.pixels[1] - self.pixels[0]))
    }

    /// A few round values in the range, at least `min_step` apart, each with its label.
    pub fn ticks(&self, min_step: f64) -> Vec<(f64, String)> {
        let [least, greatest] = self.values;
        let rough_step = ((greatest - least) / 6.0).max(min_step);
        let unit = 10f64.powf(rough_step.log10().floor());
        let round_steps = [unit, 2.0 * unit, 5.0 * unit];
        let step = round_steps.into_iter().find(|&step| step >= rough_step).unwrap_or(10.0 * unit);
        let decimals = (-step.log10()).ceil().max(0.0) as usize;
        let multiples = (least / step).ceil() as i64..=(greatest / step).floor() as i64;
        let values = multiples.take(MAX_TICKS).map(|multiple| multiple as f64 * step);
        values.map(|value| (value, format!("{value:.decimals$}"))).collect()
    }
}

/// Rounds to a tenth of a pixel, which keeps the SVG small.
pub(super) fn round_pixels(pixels: f64) -> f64 {
    (pixels * 10.0).round() / 10.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_lie_in_the_range() {
        let labels = |values: [f64; 2], min_step| -> Vec<String> {
            Scale::new(values, [0.0, 1.0]).ticks(min_step).into_iter().map(|(_, label)| label).collect()
        };
        assert_eq!(labels([0.71, 0.93], 0.0), ["0.75", "0.80", "0.85", "0.90"]);
        assert_eq!(labels([0.0, 2.0], 1.0), ["0", "1", "2"]);
        assert_eq!(labels([3.0, 3.0], 1.0), ["3"]);
        assert_eq!(Scale::new([], [0.0, 1.0]).ticks(1.0).len(), 2);
    }
}
