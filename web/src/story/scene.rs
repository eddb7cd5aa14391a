//! The map as dots and labels in a unit square. The canvas and the exported figure both draw this.

use std::collections::BTreeMap;

use relscope_run::{Moment, Place};

use super::{
    film::Cast,
    frame::{Frame, Point, distance, heart},
    ink::Ink,
    view::{Colouring, View},
};

/// More labels than this would hide the dots, so only the largest groups get one.
const MAX_LABELS: usize = 24;
const MAX_LABEL_CHARS: usize = 28;
const MAX_RISE: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Novel(usize),
    Known(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dot {
    pub item: Item,
    pub at: Point,
    pub ink: Ink,
    /// In tenths.
    pub opacity: u8,
}

/// A group's name, at its centre.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub text: String,
    pub at: Point,
    /// How far half of the group reaches.
    pub reach: f32,
    /// How far above the centre most of the group ends, which is where its name goes.
    pub rise: f32,
    pub ink: Ink,
    /// The cluster, unless it is a gold label.
    pub cluster: Option<usize>,
    pub faded: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    pub dots: Vec<Dot>,
    pub labels: Vec<Label>,
    /// What the inks mean, where the labels do not say.
    pub legend: Vec<(Ink, String)>,
    /// The selected sentence.
    pub selected: Option<usize>,
    /// Its soft label, as a probability for some of the clusters.
    pub spokes: Vec<(usize, f32)>,
    /// The sentences that a typed one lies among.
    pub hosts: Vec<usize>,
}

/// What a scene is drawn from.
#[derive(Clone, Copy)]
pub struct Shot<'a> {
    pub cast: &'a Cast,
    /// Every frame of the run. The epochs share one scale, so that they hold still.
    pub frames: &'a [Frame],
    pub frame: &'a Frame,
    pub moment: Moment,
    pub view: &'a View,
    /// The sentences that stand out, in order.
    pub chosen: &'a [usize],
}

impl Scene {
    /// The grey dots of a run that has no clusters yet.
    pub fn sketch(places: &[Place]) -> Self {
        let fit = fitting(places.iter().map(|place| &place.at));
        let dot =
            |place: &Place| Dot { item: Item::Novel(place.instance), at: fit(place.at), ink: Ink::Plain, opacity: 7 };
        Self { dots: places.iter().map(dot).collect(), ..Self::default() }
    }

    pub fn of(Shot { cast, frames, frame, moment, view, chosen }: Shot<'_>) -> Self {
        let wide = view.known && frame.wide.is_some();
        let peers =
            frames.iter().filter(|other| other.moment.min(Moment::Clustered) == frame.moment.min(Moment::Clustered));
        let fit = fitting(peers.flat_map(|peer| places(peer, wide)));
        let (labelling, k) = (&frame.labelling, frame.members.len());
        let chance = 1.0 / k.max(2) as f32;
        let level = |sentence: usize| {
            let share = (labelling.confidence[sentence] - chance) / (1.0 - chance);
            ((share * Ink::LEVELS as f32) as usize).min(Ink::LEVELS - 1)
        };
        let by_gold = view.colouring == Colouring::Gold;
        let gold_inks = if by_gold { gold_inks(cast, frames.last().unwrap_or(frame)) } else { Vec::new() };

        let (mut dots, mut groups) = (Vec::new(), BTreeMap::<usize, (Vec<Point>, bool)>::new());
        for (&Place { instance, .. }, &at) in labelling.map.iter().zip(places(frame, wide)) {
            let group = if by_gold { cast.gold(instance) } else { Some(labelling.clusters[instance]) };
            let stands_out = chosen.binary_search(&instance).is_ok();
            let (ink, opacity) = match view.colouring {
                Colouring::Cluster if moment >= Moment::SoftLabelled => {
                    (group.map(Ink::Group), [4, 5, 7, 8, 9][level(instance)])
                }
                Colouring::Cluster => (group.map(Ink::Group), 9),
                Colouring::Confidence => (Some(Ink::Level(level(instance))), 9),
                Colouring::Gold => (group.map(|label| gold_inks[label]), 9),
            };
            let (ink, opacity) = (ink.unwrap_or(Ink::Plain), if stands_out { opacity } else { 1 });
            dots.push(Dot { item: Item::Novel(instance), at: fit(at), ink, opacity });
            if let Some((members, any_stands_out)) = group.map(|group| groups.entry(group).or_default()) {
                members.push(fit(at));
                *any_stands_out |= stands_out;
            }
        }
        let known = places(frame, wide).iter().skip(labelling.map.len()).enumerate();
        let opacity = if view.narrows() { 2 } else { 8 };
        dots.extend(known.map(|(index, &at)| Dot { item: Item::Known(index), at: fit(at), ink: Ink::Known, opacity }));

        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|(group, (members, _))| (view.cluster != Some(*group), std::cmp::Reverse(members.len())));
        groups.truncate(MAX_LABELS);
        groups.sort_by_key(|(group, _)| *group);
        let label = |(group, (members, stands_out)): (usize, (Vec<Point>, bool))| {
            let (at, reach) = heart(members.clone());
            let near = members.iter().filter(|&&member| distance(member, at) <= 2.2 * reach);
            let rise = near.map(|member| at[1] - member[1]).fold(0.0, f32::max).min(MAX_RISE);
            let name = frame.mark(group, &shortened(&frame.name(group)));
            let (text, ink) = match view.colouring {
                Colouring::Cluster => (name, Ink::Group(group)),
                Colouring::Confidence => (name, Ink::Plain),
                Colouring::Gold => (shortened(&cast.title(&cast.labels[group])), gold_inks[group]),
            };
            Label { text, at, reach, rise, ink, cluster: (!by_gold).then_some(group), faded: !stands_out }
        };

        let bound = |level: usize| chance + (1.0 - chance) * level as f32 / Ink::LEVELS as f32;
        let levels = (0..Ink::LEVELS).filter(|_| view.colouring == Colouring::Confidence);
        let mut legend =
            Vec::from_iter(levels.map(|level| (Ink::Level(level), format!("up to {:.2}", bound(level + 1)))));
        legend.extend(wide.then(|| (Ink::Known, "known relations".into())));
        Self { dots, labels: groups.into_iter().map(label).collect(), legend, ..Self::default() }
    }

    /// The position in `dots` of a sentence, if the map has it.
    pub fn find(&self, sentence: usize) -> Option<usize> {
        self.dots.iter().position(|dot| dot.item == Item::Novel(sentence))
    }

    /// A dot's radius in pixels, on a map of this size.
    pub fn radius(&self, [width, height]: Point) -> f32 {
        ((width * height / self.dots.len().max(1) as f32).sqrt() * 0.125).clamp(1.2, 5.5)
    }
}

fn places(frame: &Frame, wide: bool) -> &[Point] {
    frame.wide.as_ref().filter(|_| wide).unwrap_or(&frame.places)
}

/// A function that brings these points into the unit square.
fn fitting<'a>(points: impl Iterator<Item = &'a Point>) -> impl Fn(Point) -> Point {
    let widen = |[least, most]: [Point; 2], at: &Point| {
        [[0, 1].map(|axis| least[axis].min(at[axis])), [0, 1].map(|axis| most[axis].max(at[axis]))]
    };
    let [least, most] = points.fold([[f32::MAX; 2], [f32::MIN; 2]], widen);
    move |at| {
        [0, 1].map(
            |axis| if most[axis] > least[axis] { (at[axis] - least[axis]) / (most[axis] - least[axis]) } else { 0.5 },
        )
    }
}

/// Each gold label takes the ink of the cluster that is matched with it, so that only mistakes change colour.
fn gold_inks(cast: &Cast, frame: &Frame) -> Vec<Ink> {
    let mut spare = frame.members.len()..;
    cast.confusion(frame)
        .matched()
        .into_iter()
        .filter_map(|cluster| cluster.or_else(|| spare.next()))
        .map(Ink::Group)
        .collect()
}

fn shortened(text: &str) -> String {
    text.char_indices().nth(MAX_LABEL_CHARS).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// The top left corner of each label's box of the given size: near its anchor, within `room`, and clear of the others if it can be.
pub fn arrange(boxes: &[(Point, Point)], room: Point) -> Vec<Point> {
    let mut corners: Vec<Point> = Vec::new();
    for &([x, y], size @ [width, height]) in boxes {
        let corner = |rows: f32| {
            [
                (x - width / 2.0).min(room[0] - width - 2.0).max(2.0),
                (y + rows * height).min(room[1] - height - 2.0).max(2.0),
            ]
        };
        let is_clear = |at: &Point| {
            let apart = |(other, (_, its)): (&Point, &(Point, Point))| {
                (0..2)
                    .any(|axis| at[axis] + size[axis] + 2.0 <= other[axis] || other[axis] + its[axis] + 2.0 <= at[axis])
            };
            corners.iter().zip(boxes).all(apart)
        };
        let tries = [-1.35, -1.9, -0.6, -2.5, 0.6, 1.2, -3.6, 2.3].map(corner);
        corners.push(tries.into_iter().find(is_clear).unwrap_or(tries[0]));
    }
    corners
}

#[cfg(test)]
mod tests {
    use super::{
        super::{
            film::Film,
            fixtures::{labelling, run},
        },
        *,
    };

    #[test]
    fn under_gold_colours_only_mistakes_change() {
        let film = Film::new(run([labelling(0, [1, 1, 1, 0])]), BTreeMap::new());
        let inks = |colouring| {
            let (frame, view) = (&film.frames[0], &View { colouring, ..View::default() });
            let shot = Shot { cast: &film.cast, frames: &film.frames, frame, moment: frame.moment, view, chosen: &[] };
            Vec::from_iter(Scene::of(shot).dots.iter().map(|dot| dot.ink))
        };
        assert_eq!(inks(Colouring::Cluster), [1, 1, 1, 0].map(Ink::Group));
        assert_eq!(inks(Colouring::Gold), [1, 1, 0, 0].map(Ink::Group));
    }

    #[test]
    fn only_a_suggested_name_has_a_question_mark_on_the_map() {
        let mut film = Film::new(run([labelling(0, [0, 0, 1, 1])]), BTreeMap::new());
        film.name_clusters(&["born in".into(), "x".repeat(40)], &[0].into());
        let (frame, view) = (&film.frames[0], &View::default());
        let shot = Shot { cast: &film.cast, frames: &film.frames, frame, moment: frame.moment, view, chosen: &[] };
        let texts = Vec::from_iter(Scene::of(shot).labels.into_iter().map(|label| label.text));
        assert_eq!(texts, ["born in".into(), "x".repeat(MAX_LABEL_CHARS) + "…?"]);
    }

    #[test]
    fn labels_at_one_place_do_not_cover_each_other() {
        let corners = arrange(&[([5.0, 100.0], [60.0, 20.0]); 2], [200.0, 200.0]);
        assert_eq!(corners, [[2.0, 73.0], [2.0, 50.0]]);
    }
}
