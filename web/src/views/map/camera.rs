//! From the scene's unit square to pixels, under zoom.

use crate::story::frame::{Point, distance};

const MAX_ZOOM: f32 = 40.0;
/// Room around the dots, in pixels: at the sides, and above and below. The top takes more of that, for labels.
const MARGIN: Point = [28.0, 28.0];
const DROP: f32 = 12.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub size: Point,
    pub zoom: f32,
    /// The point of the scene that is in the middle.
    centre: Point,
}

impl Camera {
    pub fn new(size: Point) -> Self {
        Self { size, zoom: 1.0, centre: [0.5; 2] }
    }

    /// Pixels for one unit of the scene.
    pub fn scale(&self, axis: usize) -> f32 {
        (self.size[axis] - 2.0 * MARGIN[axis]).max(1.0) * self.zoom
    }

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
            |camera: &Self, pixel: Point, axis: usize| (pixel[axis] - camera.middle()[axis]) / camera.scale(axis);
        let held = [0, 1].map(|axis| self.centre[axis] + offset(self, from, axis));
        self.zoom = (self.zoom * factor).clamp(1.0, MAX_ZOOM);
        let edge = 0.5 / self.zoom;
        self.centre = [0, 1].map(|axis| (held[axis] - offset(self, to, axis)).clamp(edge, 1.0 - edge));
    }

    pub fn middle(&self) -> Point {
        [self.size[0] / 2.0, self.size[1] / 2.0 + DROP]
    }
}

/// The nearest of `others` that lies in about this `direction` from a pixel.
pub fn towards<T>(from: Point, direction: Point, others: impl Iterator<Item = (T, Point)>) -> Option<T> {
    let cost = |(other, at): (T, Point)| {
        let (ahead, away) = ((at[0] - from[0]) * direction[0] + (at[1] - from[1]) * direction[1], distance(from, at));
        (ahead > 0.0).then(|| (other, away * (away / ahead).powi(2)))
    };
    others.filter_map(cost).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(other, _)| other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_under_the_pointer_stays_there_and_zooming_out_ends_at_the_whole() {
        let mut camera = Camera::new([800.0, 500.0]);
        let pixel = camera.pixel([0.3, 0.6]);
        camera.shift(pixel, pixel, 4.0);
        assert!(distance(camera.pixel([0.3, 0.6]), pixel) < 0.01 && camera.zoom == 4.0);
        camera.shift(pixel, [0.0; 2], 0.01);
        assert_eq!(camera, Camera::new([800.0, 500.0]));
    }

    #[test]
    fn an_arrow_prefers_straight_ahead_to_nearby() {
        let others = [("behind", [-1.0, 0.0]), ("aside", [1.0, 4.0]), ("ahead", [9.0, 1.0])];
        assert_eq!(towards([0.0; 2], [1.0, 0.0], others.into_iter()), Some("ahead"));
    }
}
