//! Maps the scene's unit square to the canvas's pixels, under zoom.

use crate::state::frame::{Point, distance};

const MAX_ZOOM: f32 = 40.0;
/// The pixels around the dots: at each side, and above and below.
const MARGIN: Point = [28.0, 28.0];
/// The dots are moved down by this many pixels, to leave room for the labels above them.
const DROP: f32 = 12.0;

/// The part of the scene that the canvas shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    /// The canvas's size in CSS pixels.
    pub size: Point,
    pub zoom: f32,
    /// The point of the scene that is in the middle.
    centre: Point,
}

impl Viewport {
    pub fn new(size: Point) -> Self {
        Self { size, zoom: 1.0, centre: [0.5; 2] }
    }

    /// The pixels for one unit of the scene, along x (0) or y (1).
    pub fn scale(&self, axis: usize) -> f32 {
        (self.size[axis] - 2.0 * MARGIN[axis]).max(1.0) * self.zoom
    }

    /// The pixel of a point of the scene.
    pub fn pixel(&self, at: Point) -> Point {
        [0, 1].map(|axis| self.middle()[axis] + (at[axis] - self.centre[axis]) * self.scale(axis))
    }

    /// Whether a pixel is on the canvas, or within `slack` of it.
    pub fn sees(&self, pixel: Point, slack: f32) -> bool {
        (0..2).all(|axis| (-slack..=self.size[axis] + slack).contains(&pixel[axis]))
    }

    /// Zooms by `factor`, and brings what was under the pixel `from` to the pixel `to`, as far as the edges allow.
    pub fn shift(&mut self, from: Point, to: Point, factor: f32) {
        let offset =
            |viewport: &Self, pixel: Point, axis: usize| (pixel[axis] - viewport.middle()[axis]) / viewport.scale(axis);
        let held = [0, 1].map(|axis| self.centre[axis] + offset(self, from, axis));
        self.zoom = (self.zoom * factor).clamp(1.0, MAX_ZOOM);
        let edge = 0.5 / self.zoom;
        self.centre = [0, 1].map(|axis| (held[axis] - offset(self, to, axis)).clamp(edge, 1.0 - edge));
    }

    /// The pixel that the scene is centred on.
    pub fn middle(&self) -> Point {
        [self.size[0] / 2.0, self.size[1] / 2.0 + DROP]
    }
}

/// The nearest of `others` that lies in about this `direction` from a pixel.
pub fn towards<T>(from: Point, direction: Point, others: impl Iterator<Item = (T, Point)>) -> Option<T> {
    let cost = |(other, at): (T, Point)| {
        let ahead = (at[0] - from[0]) * direction[0] + (at[1] - from[1]) * direction[1];
        let away = distance(from, at);
        // The distance counts for more, the further the angle is from the direction.
        (ahead > 0.0).then(|| (other, away * (away / ahead).powi(2)))
    };
    others.filter_map(cost).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(other, _)| other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_under_the_pointer_stays_there_and_zooming_out_ends_at_the_whole() {
        let mut viewport = Viewport::new([800.0, 500.0]);
        let pixel = viewport.pixel([0.3, 0.6]);
        viewport.shift(pixel, pixel, 4.0);
        assert!(distance(viewport.pixel([0.3, 0.6]), pixel) < 0.01 && viewport.zoom == 4.0);
        viewport.shift(pixel, [0.0; 2], 0.01);
        assert_eq!(viewport, Viewport::new([800.0, 500.0]));
    }

    #[test]
    fn an_arrow_prefers_straight_ahead_to_nearby() {
        let others = [("behind", [-1.0, 0.0]), ("aside", [1.0, 4.0]), ("ahead", [9.0, 1.0])];
        assert_eq!(towards([0.0; 2], [1.0, 0.0], others.into_iter()), Some("ahead"));
    }
}
