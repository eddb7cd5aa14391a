//! A run's events as a timeline. Recorded, live and opened runs all go through this.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use relscope_config::DeviceInfo;
use relscope_corpus::{LabelKind, NO_RELATION};
use relscope_run::{
    Corrections, Event, Findings, Header, Losses, Moment, Place, RunFile, Scorer, Sentence, WordPieces, relation_title,
};
use relscope_stats::{
    Confusion, LabelScores, commonest,
    count::{Count, Curve},
    map::steady,
};

use super::{frame::Frame, view::View};

/// The confusion matrix and the gold colours have at most this many labels, the commonest.
const MAX_LABELS: usize = 64;

/// What stays the same throughout a run.
#[derive(Debug)]
pub struct Cast {
    pub header: Header,
    pub sentences: Vec<Sentence>,
    pub known: Vec<Sentence>,
    pub credit: Option<String>,
    pub scorer: Scorer,
    /// The sentences that are not held out.
    pub pool: Vec<usize>,
    /// The gold labels that name a relation, sorted.
    pub labels: Vec<String>,
    /// How many more there are.
    pub further_labels: usize,
    titles: BTreeMap<String, String>,
}

impl Cast {
    /// A gold label as people should see it.
    pub fn title(&self, label: &str) -> String {
        self.titles.get(label).cloned().unwrap_or_else(|| relation_title(label))
    }

    /// A sentence's gold label, as an index into `labels`.
    pub fn gold(&self, sentence: usize) -> Option<usize> {
        self.labels.binary_search(self.sentences[sentence].label.as_ref()?).ok()
    }

    /// The sentences that the view's cluster, label and search leave.
    pub fn chosen(&self, frame: Option<&Frame>, view: &View) -> Vec<usize> {
        let wanted = view.search.trim().to_lowercase();
        // A cell of the confusion matrix counts only the test set, if there is one.
        let only_test = view.label.is_some() && view.cluster.is_some() && self.pool.len() < self.sentences.len();
        let fits = |&index: &usize| {
            let Sentence { text, label, held_out, .. } = &self.sentences[index];
            view.cluster.is_none_or(|cluster| frame.is_some_and(|frame| frame.labelling.clusters[index] == cluster))
                && (*held_out || !only_test)
                && (view.label.is_none() || *label == view.label)
                && (wanted.is_empty() || text.to_lowercase().contains(&wanted))
        };
        (0..self.sentences.len()).filter(fits).collect()
    }

    /// How the classifier of eq. 1 does on the known sentences, once there is one.
    pub fn known_scores(&self, frame: &Frame) -> Option<LabelScores> {
        let predicted = &frame.trace.as_ref()?.known.as_ref()?.predicted;
        let gold = self.known.iter().map(|sentence| match sentence.label.as_deref() {
            Some(label) if LabelKind::of(label) != LabelKind::NoRelation => label,
            _ => NO_RELATION,
        });
        let pairs = Vec::from_iter(gold.zip(predicted).map(|(gold, predicted)| [gold, predicted]));
        (!pairs.is_empty()).then(|| LabelScores::of(&pairs, NO_RELATION))
    }

    /// The scored sentences by gold label and cluster.
    pub fn confusion(&self, frame: &Frame) -> Confusion {
        let pair = |(sentence, _)| Some((self.gold(sentence)?, frame.labelling.clusters[sentence]));
        Confusion::of(self.scorer.scored().filter_map(pair), [self.labels.len(), frame.members.len()])
    }
}

#[derive(Debug)]
pub struct Film {
    pub cast: Rc<Cast>,
    pub frames: Vec<Frame>,
    pub steps: Vec<Losses>,
    pub notes: Vec<String>,
    /// The devices that it was trained on, in turn.
    pub devices: Vec<DeviceInfo>,
    /// What the map shows until there is a frame.
    pub sketch: Vec<Place>,
    pub pieces: Vec<WordPieces>,
    pub estimate: Option<(Count, Curve)>,
    pub corrections: Corrections,
    pub findings: Option<Findings>,
}

impl Film {
    /// `titles` are readable names for labels that are codes.
    pub fn new(run: RunFile, titles: BTreeMap<String, String>) -> Self {
        let pool = run.pool();
        let RunFile { header, sentences, known, credit, events, corrections, findings, .. } = run;
        let relations =
            sentences.iter().filter_map(|sentence| sentence.label.as_ref()).filter(|label| Scorer::counts(label));
        let mut labels = Vec::from_iter(commonest(relations).into_iter().map(|(label, _)| label.clone()));
        let further_labels = labels.split_off(labels.len().min(MAX_LABELS)).len();
        labels.sort();
        let scorer = Scorer::new(&sentences);
        let cast = Rc::new(Cast { header, sentences, known, credit, scorer, pool, labels, further_labels, titles });
        let (frames, steps, notes, devices, sketch, pieces, estimate) = Default::default();
        let mut film = Self { cast, frames, steps, notes, devices, sketch, pieces, estimate, corrections, findings };
        events.into_iter().for_each(|event| film.follow(event));
        if film.devices.is_empty() {
            film.devices.push(film.cast.header.device.clone());
        }
        if let Some(findings) = &film.findings {
            let names = Vec::from_iter(findings.clusters.iter().map(|profile| profile.name.clone()));
            let named = findings.clusters.iter().filter(|profile| profile.named).map(|profile| profile.cluster);
            film.name_clusters(&names, &named.collect());
        }
        film
    }

    /// Gives these names to the method's own clusters, in every frame that has those. See [`Frame::named`].
    pub fn name_clusters(&mut self, names: &[String], named: &BTreeSet<usize>) {
        for frame in self.frames.iter_mut().filter(|frame| frame.moment >= Moment::Clustered) {
            frame.names = names.into();
            frame.named = named.clone();
        }
    }

    pub fn follow(&mut self, event: Event) {
        let (scorer, last) = (&self.cast.scorer, self.frames.last());
        match event {
            Event::Device(device) if self.devices.last().is_some_and(|last| last.name == device.name) => {}
            Event::Device(device) => self.devices.push(device),
            Event::Note(note) if self.cast.credit.as_ref() == Some(&note) => {}
            Event::Note(note) => self.notes.push(note),
            Event::Progress { .. } | Event::Scored { .. } | Event::Validated { .. } => {}
            Event::Sketch(places) => self.sketch = places,
            Event::Step(losses) => self.steps.push(losses),
            Event::Counted { count, curve } => self.estimate = Some((count, curve)),
            Event::Tokenised(pieces) => self.pieces.extend(pieces),
            Event::Baseline { moment, labelling } => self.add(Frame::new(moment, labelling, scorer, last)),
            Event::Labelled(labelling) => self.add(Frame::of_epoch(labelling, scorer, last)),
            Event::Named(names) => self.frames.last_mut().into_iter().for_each(|frame| frame.names.clone_from(&names)),
            Event::Traced(trace) => {
                let Some(frame) = self.frames.last_mut() else { return };
                let map = trace.known.as_ref().map(|known| &known.map);
                let fitting = map.filter(|map| map.len() == frame.places.len() + self.cast.known.len());
                (frame.wide, frame.trace) = (fitting.map(|map| steady(map, &frame.places)), Some(trace));
            }
        }
    }

    /// A run that is trained further labels its last epoch again. The later labelling stands.
    fn add(&mut self, frame: Frame) {
        self.frames.retain(|earlier| earlier.moment < frame.moment);
        self.frames.push(Frame { steps: self.steps.len(), ..frame });
    }

    /// The steps that can be shown, in order.
    pub fn moments(&self) -> Vec<Moment> {
        let moments = self.frames.iter().flat_map(|frame| {
            let whole = frame.trace.is_some() || !self.cast.header.settings.explain;
            match frame.moment {
                Moment::Clustered => [Some(frame.moment), whole.then_some(Moment::SoftLabelled)],
                moment => [whole.then_some(moment), None],
            }
        });
        moments.flatten().collect()
    }

    /// The step that stands for `wanted`: that one, or the last before it, or else the first.
    pub fn moment(&self, wanted: Option<Moment>) -> Option<Moment> {
        let moments = self.moments();
        moments.iter().rfind(|&&moment| wanted.is_none_or(|wanted| moment <= wanted)).or(moments.first()).copied()
    }

    pub fn frame(&self, moment: Moment) -> Option<&Frame> {
        self.frames.iter().rfind(|frame| frame.moment <= moment)
    }

    /// Whether this is the frame that the findings and the corrections are about.
    pub fn ends_with(&self, frame: &Frame) -> bool {
        self.findings.is_some() && self.frames.last().is_some_and(|last| last.moment == frame.moment)
    }

    /// Whether the visitor's merges or pins bear on its last clusters.
    pub fn is_steered(&self) -> bool {
        !self.corrections.merged.is_empty() || !self.corrections.pins.is_empty()
    }

    /// A cluster's sentence to show first: the shortest of its most confident few.
    pub fn example(&self, frame: &Frame, cluster: usize) -> Option<usize> {
        frame.members.get(cluster)?.iter().take(6).copied().min_by_key(|&index| self.cast.sentences[index].text.len())
    }
}

#[cfg(test)]
mod tests {
    use super::{
        super::fixtures::{labelling, run},
        *,
    };

    #[test]
    fn a_second_labelling_of_an_epoch_replaces_the_first() {
        let labellings = [labelling(0, [0, 0, 0, 1]), labelling(1, [0, 0, 0, 1]), labelling(1, [0, 0, 1, 1])];
        let film = Film::new(run(labellings), BTreeMap::new());
        assert_eq!(film.moments(), [Moment::Clustered, Moment::SoftLabelled, Moment::Trained(1)]);
        assert_eq!(film.frame(Moment::Trained(1)).unwrap().scores.unwrap().ari, 1.0);
        let nearest = [Moment::Encoded, Moment::Trained(9)].map(|wanted| film.moment(Some(wanted)).unwrap());
        assert_eq!(nearest, [Moment::Clustered, Moment::Trained(1)]);
    }

    #[test]
    fn cluster_label_and_search_narrow_together() {
        let film = Film::new(run([labelling(0, [0, 0, 0, 1])]), BTreeMap::new());
        let mut view = View { cluster: Some(0), label: Some("born_in_place".into()), ..View::default() };
        assert_eq!(film.cast.chosen(film.frames.last(), &view), [0, 1]);
        view.search = " HARROWMERE, ilse ".into();
        assert_eq!(film.cast.chosen(film.frames.last(), &view), [0]);
    }
}
