//! Draws a scene on a 2-D canvas.

use std::{collections::BTreeMap, f64::consts::TAU};

use web_sys::CanvasRenderingContext2d as Pen;

use super::camera::Camera;
use crate::story::{
    frame::Point,
    ink::Ink,
    scene::{Label, Scene, arrange},
};

/// With more dots than this in view, each is a square. They are too small to have a shape, and squares are far quicker.
const MAX_SHAPED: usize = 3000;

/// A label's cluster, its top left corner and its size.
pub type LabelBox = (Option<usize>, Point, Point);

pub struct Painter<'a> {
    pub pen: &'a Pen,
    pub scene: &'a Scene,
    pub camera: Camera,
    /// The pixel of each dot, and of each label's centre.
    pub dots: &'a [Point],
    pub centres: &'a [Point],
    pub hovered: Option<usize>,
    pub dark: bool,
    pub font_size: f32,
}

impl Painter<'_> {
    pub fn paint(&self) -> Vec<LabelBox> {
        let [width, height] = self.camera.size.map(f64::from);
        self.pen.clear_rect(0.0, 0.0, width, height);
        let radius =
            (self.scene.radius(self.camera.size) * self.camera.zoom.powf(0.4) * self.font_size / 13.0).min(9.0);
        self.halos();
        self.dots(radius);
        let selected = self.scene.selected.and_then(|sentence| self.scene.find(sentence));
        self.spokes(selected);
        let boxes = self.labels();
        for dot in selected.into_iter().chain(self.hovered) {
            self.ring(dot, radius);
        }
        self.guest();
        boxes
    }

    fn paper(&self) -> &'static str {
        if self.dark { "#171a22" } else { "#ffffff" }
    }

    fn text(&self) -> &'static str {
        if self.dark { "#eceef4" } else { "#171a23" }
    }

    fn shape(&self, corners: &[Point], [x, y]: Point, radius: f32) {
        let corner = |[u, v]: &Point| [x + u * radius, y + v * radius].map(f64::from);
        let [left, top] = corner(corners.last().unwrap_or(&[1.0, 0.0]));
        self.pen.move_to(left, top);
        corners.iter().map(corner).for_each(|[x, y]| self.pen.line_to(x, y));
        if corners.is_empty() {
            drop(self.pen.arc(x.into(), y.into(), radius.into(), 0.0, TAU));
        }
    }

    /// One shape, filled and outlined.
    fn mark(&self, corners: &[Point], at: Point, radius: f32, fill: &str, (line, width): (&str, f64)) {
        self.pen.begin_path();
        self.shape(corners, at, radius);
        self.pen.close_path();
        self.pen.set_fill_style_str(fill);
        self.pen.fill();
        self.pen.set_stroke_style_str(line);
        self.pen.set_line_width(width);
        self.pen.stroke();
    }

    /// A faint glow behind each group, as wide as the group is.
    fn halos(&self) {
        let glowing =
            self.scene.labels.iter().zip(self.centres).filter(|(label, _)| !label.faded && label.ink != Ink::Plain);
        for (label, &[x, y]) in glowing.filter(|_| self.camera.zoom < 2.0 && self.dots.len() <= MAX_SHAPED) {
            let [wide, high] =
                [0, 1].map(|axis| f64::from(label.reach.clamp(0.02, 0.09) * 2.4 * self.camera.scale(axis)));
            let colour = label.ink.colour(self.dark);
            self.pen.save();
            drop(self.pen.transform(wide, 0.0, 0.0, high, x.into(), y.into()));
            if let Ok(glow) = self.pen.create_radial_gradient(0.0, 0.0, 0.0, 0.0, 0.0, 1.0) {
                drop(
                    glow.add_color_stop(0.0, &colour)
                        .and(glow.add_color_stop(1.0, &format!("rgb(from {colour} r g b / 0)"))),
                );
                self.pen.set_global_alpha(0.16);
                self.pen.set_fill_style_canvas_gradient(&glow);
                self.pen.fill_rect(-1.0, -1.0, 2.0, 2.0);
            }
            self.pen.restore();
        }
    }

    fn dots(&self, radius: f32) {
        let mut batches = BTreeMap::<(u8, Ink), Vec<Point>>::new();
        for (dot, &at) in self.scene.dots.iter().zip(self.dots).filter(|(_, at)| self.camera.sees(**at, 2.0 * radius)) {
            batches.entry((dot.opacity, dot.ink)).or_default().push(at);
        }
        let crowded = batches.values().map(Vec::len).sum::<usize>() > MAX_SHAPED;
        self.pen.set_line_width(1.3);
        for ((opacity, ink), pixels) in batches {
            let (colour, corners, side) = (ink.colour(self.dark), ink.corners(), f64::from(2.0 * radius).round());
            self.pen.set_global_alpha(f64::from(opacity) / 10.0 + 0.04);
            self.pen.set_fill_style_str(&colour);
            self.pen.set_stroke_style_str(&colour);
            for at in pixels {
                if crowded && ink != Ink::Known {
                    self.pen.fill_rect(
                        f64::from(at[0] - radius).round(),
                        f64::from(at[1] - radius).round(),
                        side,
                        side,
                    );
                    continue;
                }
                self.pen.begin_path();
                self.shape(&corners, at, radius);
                if ink == Ink::Known { self.pen.stroke() } else { self.pen.fill() }
            }
        }
        self.pen.set_global_alpha(1.0);
    }

    fn line(&self, from: Point, to: Point, colour: &str, width: f32) {
        self.pen.begin_path();
        self.pen.move_to(from[0].into(), from[1].into());
        self.pen.line_to(to[0].into(), to[1].into());
        self.pen.set_stroke_style_str(colour);
        self.pen.set_line_width(width.into());
        self.pen.set_line_cap("round");
        self.pen.stroke();
    }

    /// The selected sentence's soft label, as a line to each centre that is as thick as its share.
    fn spokes(&self, selected: Option<usize>) {
        for &(cluster, share) in &self.scene.spokes {
            let label = self.scene.labels.iter().position(|label| label.cluster == Some(cluster));
            if let Some((dot, label)) = selected.zip(label) {
                self.pen.set_global_alpha(f64::from(0.35 + 0.5 * share));
                self.line(
                    self.dots[dot],
                    self.centres[label],
                    &Ink::Group(cluster).colour(self.dark),
                    0.6 + 11.0 * share,
                );
            }
        }
        self.pen.set_global_alpha(1.0);
    }

    fn font(&self) {
        self.pen.set_font(&format!("600 {}px Inter, system-ui, sans-serif", self.font_size));
        self.pen.set_text_baseline("middle");
    }

    fn text_width(&self, text: &str) -> f32 {
        self.pen.measure_text(text).map_or(0.0, |metrics| metrics.width() as f32)
    }

    fn pill(&self, [x, y]: Point, [width, height]: Point, fill: &str, line: &str) {
        let [x, y, width, half] = [x, y, width, height / 2.0].map(f64::from);
        self.pen.begin_path();
        drop(self.pen.arc(x + half, y + half, half, TAU / 4.0, TAU * 0.75));
        drop(self.pen.arc(x + width - half, y + half, half, TAU * 0.75, TAU / 4.0));
        self.pen.close_path();
        self.pen.set_fill_style_str(fill);
        self.pen.fill();
        self.pen.set_stroke_style_str(line);
        self.pen.set_line_width(1.2);
        self.pen.stroke();
    }

    fn labels(&self) -> Vec<LabelBox> {
        self.font();
        let height = self.font_size * 1.75;
        let seen =
            Vec::from_iter(self.scene.labels.iter().zip(self.centres).filter(|(_, at)| self.camera.sees(**at, 0.0)));
        let above = |&(label, &[x, y]): &(&Label, &Point)| {
            let rise = label.rise * self.camera.scale(1) / self.camera.zoom;
            ([x, y - rise], [self.text_width(&label.text) + 1.4 * height, height])
        };
        let boxes = Vec::from_iter(seen.iter().map(above));
        let corners = arrange(&boxes, self.camera.size);
        let mut drawn = Vec::new();
        for (((label, &centre), (_, size)), corner @ [x, y]) in seen.into_iter().zip(boxes).zip(corners) {
            let colour = label.ink.colour(self.dark);
            self.pen.set_global_alpha(if label.faded { 0.1 } else { 0.45 });
            self.line(centre, [centre[0], centre[1].clamp(y, y + height)], &colour, 1.0);
            self.pen.set_global_alpha(if label.faded { 0.3 } else { 0.94 });
            self.mark(&[], centre, 5.0, self.paper(), (&colour, 3.0));
            self.pill(corner, size, self.paper(), &colour);
            self.mark(
                &label.ink.corners(),
                [x + 0.55 * height, y + height / 2.0],
                0.17 * height,
                &colour,
                (&colour, 0.1),
            );
            self.pen.set_fill_style_str(self.text());
            drop(self.pen.fill_text(&label.text, f64::from(x + height), f64::from(y + height / 2.0 + 0.5)));
            drawn.push((label.cluster, corner, size));
        }
        self.pen.set_global_alpha(1.0);
        drawn
    }

    fn ring(&self, dot: usize, radius: f32) {
        let (ink, at) = (self.scene.dots[dot].ink, self.dots[dot]);
        self.mark(&[], at, radius + 6.0, self.paper(), (self.text(), 2.0));
        self.mark(&ink.corners(), at, radius + 0.5, &ink.colour(self.dark), (self.paper(), 0.1));
    }

    /// A typed sentence, amid the sentences that it is most like.
    fn guest(&self) {
        let hosts =
            Vec::from_iter(self.scene.hosts.iter().filter_map(|&host| self.scene.find(host)).map(|dot| self.dots[dot]));
        let Some(&nearest) = hosts.first() else { return };
        let at = [0, 1].map(|axis| {
            (hosts.iter().map(|host| host[axis]).sum::<f32>() + 2.0 * nearest[axis]) / (hosts.len() + 2) as f32
        });
        hosts.iter().for_each(|&host| self.line(at, host, self.text(), 1.0));
        self.mark(&Ink::Group(6).corners(), at, 9.0, "#ffd23f", (self.text(), 1.6));
        let (words, height) = ("your sentence", self.font_size * 1.75);
        let size = [self.text_width(words) + height, height];
        let [x, y] = arrange(&[([at[0], at[1] + 2.4 * height], size)], self.camera.size)[0];
        self.pill([x, y], size, self.text(), self.text());
        self.pen.set_fill_style_str(self.paper());
        drop(self.pen.fill_text(words, f64::from(x + height / 2.0), f64::from(y + height / 2.0 + 0.5)));
    }
}
