//! What the visitor is looking at. All of it is in the link.

use std::collections::BTreeSet;

use relscope_run::Moment;
use serde::{Deserialize, Serialize};

/// Which kind of run the page shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Show {
    #[default]
    Recording,
    Live,
    File,
}

/// What stands beside the map. `Compare` takes the map's place too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Panel {
    #[default]
    Clusters,
    Sentence,
    Curves,
    Scores,
    Table,
    Type,
    Compare,
    Runs,
    Data,
    Settings,
    Share,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Colouring {
    #[default]
    Cluster,
    Confidence,
    Gold,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    #[default]
    System,
    Light,
    Dark,
}

/// What a link can hide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Control {
    Header,
    Run,
    Steps,
    Timeline,
    Panel,
    Search,
    Gold,
    Lesson,
    Compare,
    Data,
    Settings,
    Share,
    Shortcuts,
}

impl Control {
    pub const ALL: [(Self, &str); 13] = [
        (Self::Header, "Header"),
        (Self::Run, "Live training"),
        (Self::Steps, "Steps"),
        (Self::Timeline, "Timeline"),
        (Self::Panel, "Side panel"),
        (Self::Search, "Search"),
        (Self::Gold, "Gold switch"),
        (Self::Lesson, "Lesson"),
        (Self::Compare, "Side by side"),
        (Self::Data, "Your data"),
        (Self::Settings, "Settings"),
        (Self::Share, "Share"),
        (Self::Shortcuts, "Shortcuts"),
    ];
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    pub show: Show,
    /// The id of the run, unless it is a recording. Without one, the latest of that kind is meant.
    pub run: Option<String>,
    /// `None` follows the run to its latest step.
    pub at: Option<Moment>,
    /// The position of the selected sentence.
    pub sentence: Option<usize>,
    /// With `label` and `search`, it narrows down the sentences that every view marks.
    pub cluster: Option<usize>,
    pub label: Option<String>,
    pub search: String,
    pub colouring: Colouring,
    /// Whether gold labels are revealed.
    pub gold: bool,
    /// Whether the map has the known instances too.
    pub known: bool,
    pub panel: Panel,
    /// The α that the selected sentence is worked through with, if not the run's.
    pub alpha: Option<f64>,
    /// An index into the lesson's steps.
    pub lesson: Option<usize>,
    /// An index into the variants.
    pub variant: usize,
    pub hidden: BTreeSet<Control>,
    pub theme: Theme,
    pub present: bool,
}

impl View {
    pub fn has(&self, control: Control) -> bool {
        !self.hidden.contains(&control)
    }

    /// A view that keeps only what belongs to the room.
    pub fn cleared(&self) -> Self {
        Self { hidden: self.hidden.clone(), theme: self.theme, present: self.present, ..Self::default() }
    }

    /// Turns to another run, in which positions and numbers mean something else.
    pub fn turn_to(&mut self, show: Show, run: Option<String>) {
        self.show = show;
        self.run = run;
        (self.at, self.sentence, self.cluster, self.label) = (None, None, None, None);
    }

    pub fn reveal(&mut self, gold: bool) {
        self.gold = gold;
        if !gold {
            self.label = None;
            self.colouring = Some(self.colouring).filter(|&by| by != Colouring::Gold).unwrap_or_default();
        }
    }

    /// Their scores come up with them.
    pub fn toggle_known(&mut self) {
        self.known ^= true;
        if self.known {
            self.panel = Panel::Scores;
        }
    }

    pub fn narrows(&self) -> bool {
        self.cluster.is_some() || self.label.is_some() || !self.search.trim().is_empty()
    }

    pub fn widen(&mut self) {
        (self.cluster, self.label, self.search) = (None, None, String::new());
    }

    /// Selects a cluster, or lets go of it.
    pub fn toggle_cluster(&mut self, cluster: usize) {
        (self.cluster, self.label) = (Some(cluster).filter(|_| self.cluster != Some(cluster)), None);
    }
}
