//! Colours and shapes. A group has one of each, so that colour is never the only difference.

use std::f32::consts::TAU;

use super::frame::Point;

/// From least to most confident, on a light and on a dark page.
const LEVELS: [[&str; 5]; 2] =
    [["#d6336c", "#e8730c", "#a39a1a", "#3f9c8c", "#2b4c9b"], ["#ff6b9d", "#ffa04d", "#d9d05a", "#5cc4b2", "#7da2ff"]];

/// The report's first colours, as bright as a dark page needs them.
const BRIGHT: [&str; 8] = ["#66a3ff", "#ff9a47", "#45cc8f", "#ff7088", "#b691ff", "#36c9e0", "#e0c63f", "#f27ddb"];

/// For each shape but the disc: its corners, the radii that they take in turn, and where the first one points, in turns.
const SHAPES: [(usize, &[f32], f32); 8] = [
    (3, &[1.35], -0.25),
    (4, &[1.2], 0.125),
    (4, &[1.3], 0.0),
    (3, &[1.35], 0.25),
    (12, &[1.3, 1.3, 0.62], -1.0 / 24.0),
    (10, &[1.5, 0.7], -0.25),
    (12, &[1.3, 1.3, 0.62], 1.0 / 12.0),
    (5, &[1.15], -0.25),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ink {
    /// A known instance, drawn as a ring.
    Known,
    /// Not in any group yet.
    Plain,
    /// A cluster, or the gold label that is matched with it.
    Group(usize),
    /// One of [`Ink::LEVELS`] degrees of confidence.
    Level(usize),
}

impl Ink {
    pub const LEVELS: usize = 5;

    pub fn colour(self, dark: bool) -> String {
        match self {
            Self::Known | Self::Plain => if dark { "#98a1b3" } else { "#6b7385" }.into(),
            Self::Group(group) if dark => {
                BRIGHT.get(group).map_or_else(|| format!("hsl({} 55% 66%)", group * 137 % 360), |&colour| colour.into())
            }
            Self::Group(group) => relscope_report::colour(group),
            Self::Level(level) => LEVELS[usize::from(dark)][level].into(),
        }
    }

    /// The corners of its shape, at about the size of a unit disc. A disc has none.
    pub fn corners(self) -> Vec<Point> {
        let shape = match self {
            Self::Group(group) => group % (SHAPES.len() + 1),
            Self::Level(level) => Self::LEVELS - 1 - level,
            Self::Known | Self::Plain => 0,
        };
        let Some(&(count, radii, first)) = shape.checked_sub(1).map(|shape| &SHAPES[shape]) else { return Vec::new() };
        let corner = |(corner, radius): (usize, &f32)| {
            let (sin, cos) = ((first + corner as f32 / count as f32) * TAU).sin_cos();
            [radius * cos, radius * sin]
        };
        (0..count).zip(radii.iter().cycle()).map(corner).collect()
    }

    /// Its shape as an SVG path.
    pub fn path(self, [x, y]: Point, radius: f32) -> String {
        let corners =
            Vec::from_iter(self.corners().iter().map(|[u, v]| format!("{:.1} {:.1}", x + u * radius, y + v * radius)));
        if corners.is_empty() {
            format!("M{:.1} {y:.1}a{radius} {radius} 0 1 0 0 -.01z", x - radius)
        } else {
            format!("M{}z", corners.join("L"))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_first_nine_clusters_differ_in_shape_alone() {
        assert_eq!(BTreeSet::from_iter((0..9).map(|group| Ink::Group(group).path([0.0; 2], 9.0))).len(), 9);
    }
}
