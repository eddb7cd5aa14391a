//! What follows from the view and the run on show.

use std::rc::Rc;

use relscope_run::Moment;

use super::App;
use crate::{
    browser,
    story::{
        film::Film,
        frame::Frame,
        lesson::STEPS,
        scene::{Scene, Shot},
        view::{Panel, Theme},
        workings::Workings,
    },
};

/// A line to a centre is drawn for a probability of at least this.
const LEAST_SPOKE: f32 = 0.02;

#[derive(Default)]
pub struct Showing {
    pub moment: Option<Moment>,
    /// The sentences that the cluster, the label and the search leave.
    pub chosen: Vec<usize>,
    /// The visitor's choice, or else an example.
    pub selected: Option<usize>,
    pub workings: Option<Workings>,
    pub scene: Rc<Scene>,
    pub dark: bool,
}

impl App {
    pub fn film(&self) -> Option<&Film> {
        self.take().map(|take| &take.film)
    }

    pub fn frame(&self) -> Option<(&Film, &Frame)> {
        self.film().and_then(|film| Some((film, film.frame(self.showing.moment?)?)))
    }

    pub(super) fn show(&self) -> Showing {
        let view = &self.link.view;
        let dark =
            if view.theme == Theme::System { browser::prefers(browser::DARK) } else { view.theme == Theme::Dark };
        let Some(film) = self.film() else { return Showing { dark, ..Showing::default() } };
        let moment = film.moment(view.at);
        let frame = moment.and_then(|moment| film.frame(moment));
        let chosen = film.cast.chosen(frame, view);
        let selected = view
            .sentence
            .filter(|&sentence| sentence < film.cast.sentences.len())
            .or_else(|| self.example(film, &chosen));

        let (mut scene, mut workings) = (Scene::sketch(&film.sketch), None);
        if let Some((frame, moment)) = frame.zip(moment) {
            scene = Scene::of(Shot { cast: &film.cast, frames: &film.frames, frame, moment, view, chosen: &chosen });
            // They take the whole pool's targets, so they are only worked out to be shown.
            let wanted = view.panel == Panel::Sentence || moment == Moment::SoftLabelled;
            workings =
                selected.filter(|_| wanted).and_then(|sentence| Workings::of(&film.cast, frame, sentence, view.alpha));
        }
        scene.selected = selected;
        if let Some(Workings { soft, .. }) = &workings {
            scene.spokes = soft.iter().copied().enumerate().filter(|(_, share)| *share >= LEAST_SPOKE).collect();
        }
        if let Some(guest) = self.guest.as_ref().filter(|_| view.panel == Panel::Type) {
            scene.hosts.clone_from(&guest.hosts);
        }
        // The map draws itself again only for a scene that is a new one.
        let scene = if scene == *self.showing.scene { self.showing.scene.clone() } else { Rc::new(scene) };
        Showing { moment, chosen, selected, workings, scene, dark }
    }

    /// The sentence to show until the visitor picks one. It stays the same along the timeline.
    fn example(&self, film: &Film, chosen: &[usize]) -> Option<usize> {
        let view = &self.link.view;
        let typical = || {
            let frame = film.frame(Moment::Clustered).or(film.frames.first())?;
            let examples = frame.clusters().filter_map(|cluster| film.example(frame, cluster));
            let is_fit = |&sentence: &usize| !film.cast.sentences[sentence].held_out;
            examples.filter(is_fit).min_by_key(|&sentence| film.cast.sentences[sentence].text.len().abs_diff(70))
        };
        let picked = view.lesson.and_then(|step| (STEPS[step].pick)(film));
        picked.or_else(typical).filter(|sentence| chosen.binary_search(sentence).is_ok()).or_else(|| {
            let frame = film.frame(film.moment(view.at)?)?;
            chosen
                .iter()
                .copied()
                .max_by(|&a, &b| frame.labelling.confidence[a].total_cmp(&frame.labelling.confidence[b]))
        })
    }
}
