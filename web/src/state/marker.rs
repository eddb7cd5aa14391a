//! The colours and shapes of the map's dots. A group has its own of both, so colour is never the only difference.

use std::f32::consts::TAU;

use super::frame::Point;

/// The colours of confidence on a light page, from least to most confident.
const LIGHT_LEVELS: [&str; MarkerStyle::LEVELS] = ["#d6336c", "#e8730c", "#a39a1a", "#3f9c8c", "#2b4c9b"];
/// The colours of confidence on a dark page.
const DARK_LEVELS: [&str; MarkerStyle::LEVELS] = ["#ff6b9d", "#ffa04d", "#d9d05a", "#5cc4b2", "#7da2ff"];

/// A polygon whose corners lie at equal angles around its centre.
struct Polygon {
    corners: usize,
    /// The distances from the centre that the corners take in turn.
    radii: &'static [f32],
    /// Where the first corner points, in turns clockwise from the right.
    first_angle: f32,
}

/// The shapes that follow the disc: triangle, square, diamond, inverted triangle, plus, star, cross and pentagon.
const POLYGONS: [Polygon; 8] = [
    Polygon { corners: 3, radii: &[1.35], first_angle: -0.25 },
    Polygon { corners: 4, radii: &[1.2], first_angle: 0.125 },
    Polygon { corners: 4, radii: &[1.3], first_angle: 0.0 },
    Polygon { corners: 3, radii: &[1.35], first_angle: 0.25 },
    Polygon { corners: 12, radii: &[1.3, 1.3, 0.62], first_angle: -1.0 / 24.0 },
    Polygon { corners: 10, radii: &[1.5, 0.7], first_angle: -0.25 },
    Polygon { corners: 12, radii: &[1.3, 1.3, 0.62], first_angle: 1.0 / 12.0 },
    Polygon { corners: 5, radii: &[1.15], first_angle: -0.25 },
];

/// What a dot's colour and shape stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MarkerStyle {
    /// A known instance, drawn as a ring.
    Known,
    /// An instance that is in no group.
    Plain,
    /// A cluster, or the gold label that is matched with it.
    Group(usize),
    /// One of [`MarkerStyle::LEVELS`] degrees of confidence.
    Level(usize),
}

impl MarkerStyle {
    pub const LEVELS: usize = 5;

    /// The CSS colour, on a dark or a light page.
    pub fn colour(self, dark: bool) -> String {
        match self {
            Self::Known | Self::Plain if dark => "#98a1b3".into(),
            Self::Known | Self::Plain => "#6b7385".into(),
            Self::Group(group) if dark => relscope_report::dark_page_colour(group),
            Self::Group(group) => relscope_report::colour(group),
            Self::Level(level) if dark => DARK_LEVELS[level].into(),
            Self::Level(level) => LIGHT_LEVELS[level].into(),
        }
    }

    /// The corners of the shape, at about the size of a unit disc. A disc has none.
    pub fn corners(self) -> Vec<Point> {
        let shape = match self {
            Self::Group(group) => group % (POLYGONS.len() + 1),
            Self::Level(level) => Self::LEVELS - 1 - level,
            Self::Known | Self::Plain => 0,
        };
        if shape == 0 {
            return Vec::new();
        }
        let Polygon { corners, radii, first_angle } = POLYGONS[shape - 1];
        let corner = |(index, radius): (usize, &f32)| {
            let (sin, cos) = ((first_angle + index as f32 / corners as f32) * TAU).sin_cos();
            [radius * cos, radius * sin]
        };
        (0..corners).zip(radii.iter().cycle()).map(corner).collect()
    }

    /// The shape as an SVG path around a centre.
    pub fn path(self, [x, y]: Point, radius: f32) -> String {
        let corners: Vec<String> =
            self.corners().iter().map(|[u, v]| format!("{:.1} {:.1}", x + u * radius, y + v * radius)).collect();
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
        let paths: BTreeSet<String> = (0..9).map(|group| MarkerStyle::Group(group).path([0.0; 2], 9.0)).collect();
        assert_eq!(paths.len(), 9);
    }
}
