//! A finished run, open to questions and corrections. No part of this needs the model.

mod added;
mod agreement;
mod assigning;
mod carrying;
mod checking;
mod confidence;
mod correction;
mod draft;
mod editing;
mod entities;
mod guidance;
mod merging;
mod pinning;
mod refining;
mod survey;

use std::collections::HashMap;

pub use confidence::Certainty;
pub use correction::{Correction, CorrectionError};
pub use guidance::PropagatedLabels;
pub use refining::RefinePlan;
use relscope_corpus::Instance;
use relscope_stats::{Matrix, Rng};

use crate::{
    Corrections, Event, Findings, Geometry, Labelling, Placement, ProfileInput, RunFile, RunFileError, Scorer, Sentence,
};

/// A run file together with the points that its clusters were drawn from.
#[derive(Clone, Debug)]
pub struct Outcome {
    run: RunFile,
    geometry: Geometry,
}

impl Outcome {
    /// Concludes a run that has just ended, and describes its clusters.
    pub fn new(mut run: RunFile, geometry: Geometry, findings: Findings) -> Self {
        let is_first = run.findings.replace(findings).is_none() && run.corrections.settled.is_empty();
        let mut outcome = Self { run, geometry };
        if is_first {
            outcome.settle_named_pairs();
        }
        outcome.conclude();
        outcome
    }

    /// The outcome of a `run` on plain text in which no two entities were related.
    pub fn empty(mut run: RunFile) -> Self {
        run.findings = Some(Findings::default());
        Self { run, geometry: Geometry { points: Matrix::zeros(0, 1), centres: Matrix::zeros(0, 1) } }
    }

    /// Opens a stored run with its stored points.
    pub fn open(run: RunFile, geometry: Geometry) -> Result<Self, RunFileError> {
        let Geometry { points, centres } = &geometry;
        let shape = run.findings.as_ref().map(|findings| [findings.marks.len(), findings.clusters.len()]);
        if shape == Some([points.rows(), centres.rows()]) && points.columns() == centres.columns() {
            Ok(Self { run, geometry })
        } else {
            Err(RunFileError::Inconsistent("its findings do not match the stored points"))
        }
    }

    /// Opens a run file that holds its own points, as the file of a finished run with `explain` does.
    pub fn whole(run: RunFile) -> Result<Self, RunFileError> {
        let geometry = run.geometry.clone().ok_or(RunFileError::Inconsistent("it has no points"))?;
        Self::open(run, geometry)
    }

    /// The run file, with every correction so far.
    pub fn run(&self) -> &RunFile {
        &self.run
    }

    /// The points and the centres.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// The marks and the clusters' profiles.
    pub fn findings(&self) -> &Findings {
        self.run.findings.as_ref().expect("an outcome is made with findings")
    }

    /// The cluster and probabilities of each of the run's instances.
    pub fn placement(&self) -> Placement {
        self.run.corrections.place(&self.geometry, self.run.header.settings.capl.alpha)
    }

    /// The cluster and probabilities of new `points` in the space of the centres, `[n, d]`. The user's merges apply to
    /// them. Pins do not, since those speak of the run's own instances.
    pub fn place(&self, points: Matrix) -> Placement {
        let Corrections { merged, added, .. } = &self.run.corrections;
        let merges = Corrections { merged: merged.clone(), added: added.clone(), ..Corrections::default() };
        merges.place(&Geometry { points, centres: self.geometry.centres.clone() }, self.run.header.settings.capl.alpha)
    }

    /// A function that finds a record among the run's instances, by its text and spans. Where
    /// several have those, it takes the one with the record's id, or else the first.
    pub fn lookup(&self) -> impl Fn(&Instance) -> Option<usize> {
        let sentences = &self.run.sentences;
        let mut positions = HashMap::new();
        for (index, Sentence { id, text, head, tail, .. }) in sentences.iter().enumerate() {
            for id in [None, Some(id.as_str())] {
                positions.entry((id, text.as_str(), *head, *tail)).or_insert(index);
            }
        }
        move |Instance { id, text, head, tail, .. }| {
            let find =
                |id| positions.get(&(id, text.as_str(), [head.start, head.end], [tail.start, tail.end])).copied();
            find(Some(id.as_str())).or_else(|| find(None))
        }
    }

    /// Brings the centres, the last labelling, its scores and the profiles into line with the corrections.
    fn conclude(&mut self) {
        self.fit_centres();
        let placement = self.placement();
        let run = &mut self.run;
        if let Some(at) = run.events.iter().rposition(|event| matches!(event, Event::Labelled(_))) {
            if let Event::Labelled(last) = &mut run.events[at] {
                *last = Labelling { confidence: placement.confidence(), clusters: placement.clusters, ..last.clone() };
            }
            let scored = Scorer::new(&run.sentences).follow(&run.events[at]);
            if let (Some(old @ Event::Scored { .. }), Some(new)) = (run.events.get_mut(at + 1), scored) {
                *old = new;
            }
        }
        let input = ProfileInput {
            sentences: &run.sentences,
            geometry: &self.geometry,
            corrections: &run.corrections,
            settings: &run.header.settings,
        };
        if let Some(findings) = &mut run.findings {
            findings.describe(input);
        }
        run.geometry = run.header.settings.explain.then(|| self.geometry.clone());
    }

    fn k(&self) -> usize {
        self.geometry.centres.rows()
    }

    fn rng(&self, purpose: &str) -> Rng {
        self.run.header.settings.rng(purpose)
    }
}
