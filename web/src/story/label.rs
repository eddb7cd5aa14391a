//! What the list of runs says of each. It is stored beside the run's files, so that listing runs opens none of them.

use relscope_protocol::JobData;
use relscope_site::{Manifest, Sample};
use serde::{Deserialize, Serialize};

use super::{
    film::Film,
    plan::{OWN, Plan},
    view::Show,
};

/// Where a run came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The site's recording with this hash.
    Recording(String),
    Live(Plan),
    /// A file of this name.
    File(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    #[serde(flatten)]
    pub origin: Origin,
    /// The first release stored only the origin.
    #[serde(default)]
    pub summary: Summary,
    /// What an unfinished run on the visitor's own sentences was given. Those are among its files, so it can go on
    /// after the uploads have changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<JobData>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// It tells runs of the same data apart. It counts from 1, and a run that has none yet has 0.
    pub number: usize,
    /// What its data is called.
    pub title: String,
    /// When it last changed, in milliseconds since 1970, or 0 if that is not known.
    pub changed: f64,
    pub sentences: usize,
    pub epochs: usize,
    pub finished: bool,
    pub corrections: Tally,
}

/// How many corrections of each kind a run has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub names: usize,
    pub merges: usize,
    pub pins: usize,
}

impl Origin {
    /// The plan that a live run was started with.
    pub fn plan(&self) -> Option<&Plan> {
        if let Self::Live(plan) = self { Some(plan) } else { None }
    }

    /// The sample that the run is of. A recording that the site no longer has is of none.
    pub fn sample<'a>(&self, manifest: &'a Manifest) -> Option<&'a Sample> {
        match self {
            Self::Recording(hash) => manifest.samples.iter().find(|sample| sample.recording.sha256 == *hash),
            Self::Live(plan) => plan.sample(manifest),
            Self::File(_) => None,
        }
    }

    /// Whether the visitor brought its sentences.
    pub fn has_own_sentences(&self) -> bool {
        match self {
            Self::Recording(_) => false,
            Self::Live(plan) => plan.data == OWN,
            Self::File(_) => true,
        }
    }

    /// What a link calls a kept run of this origin.
    pub fn show(&self) -> Show {
        if self.plan().is_some() { Show::Live } else { Show::File }
    }

    fn title(&self, manifest: &Manifest) -> String {
        if let Some(sample) = self.sample(manifest) {
            return sample.title.clone();
        }
        match self {
            Self::Recording(_) => "An earlier recording".into(),
            Self::Live(plan) if plan.data == OWN => "Your sentences".into(),
            Self::Live(plan) => plan.data.clone(),
            Self::File(name) => name.clone(),
        }
    }
}

impl Label {
    pub fn new(origin: Origin, number: usize, manifest: &Manifest) -> Self {
        let summary = Summary { number, title: origin.title(manifest), ..Summary::default() };
        Self { origin, summary, data: None }
    }

    pub fn title(&self, manifest: &Manifest) -> String {
        if self.summary.title.is_empty() { self.origin.title(manifest) } else { self.summary.title.clone() }
    }

    /// Such as "Live run 2".
    pub fn name(&self) -> String {
        let kind = match self.origin {
            Origin::Recording(_) => "Corrected recording",
            Origin::Live(_) => "Live run",
            Origin::File(_) => "Opened file",
        };
        match self.summary.number {
            0 => kind.into(),
            number => format!("{kind} {number}"),
        }
    }
}

impl Summary {
    /// Takes its figures from the run as it is now.
    pub fn follow(&mut self, film: &Film) {
        self.sentences = film.cast.sentences.len();
        self.epochs = film.frames.last().map_or(0, |frame| frame.labelling.epoch);
        self.finished = film.findings.is_some();
        self.corrections = Tally::of(film);
    }
}

impl Tally {
    pub fn of(film: &Film) -> Self {
        let corrections = &film.corrections;
        Self { names: corrections.names.len(), merges: corrections.merged.len(), pins: corrections.pins.len() }
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }
}

#[cfg(test)]
mod tests {
    use super::{super::fixtures::manifest, *};

    #[test]
    fn a_bare_origin_reads_as_a_label_without_a_number() {
        let label: Label = serde_json::from_str(r#"{"file": "mine.json"}"#).unwrap();
        assert_eq!((label.origin, label.summary.number), (Origin::File("mine.json".into()), 0));
    }

    #[test]
    fn a_label_reads_back_as_it_was_written() {
        let label = Label::new(Origin::Live(Plan::usual(&manifest()).with([("seed", "3")])), 2, &manifest());
        assert_eq!(serde_json::from_value::<Label>(serde_json::to_value(&label).unwrap()).unwrap(), label);
        assert_eq!(label.name(), "Live run 2");
    }
}
