//! One sentence's way through equations 2 to 6, from the run's own distances.

use relscope_run::Moment;
use relscope_stats::{Matrix, soft};

use super::{film::Cast, frame::Frame};

pub struct Workings {
    pub alpha: f64,
    /// The centres, the nearest first.
    pub order: Vec<usize>,
    /// The squared distance to each centre.
    pub distances: Vec<f32>,
    /// Eq. 2.
    pub soft: Vec<f32>,
    /// A baseline has none.
    pub training: Option<Training>,
}

/// What the next epoch makes of the sentence.
pub struct Training {
    /// p, q and q′.
    pub labels: [Vec<f32>; 3],
    /// KL[p‖q], KL[p‖q′] and KL[q‖q′].
    pub terms: [f32; 3],
    /// How many sentences p is averaged over.
    pub neighbours: usize,
    pub pinned: bool,
    pub epoch: usize,
    /// ω of that epoch.
    pub ramp: f64,
}

impl Workings {
    /// `None` if the run has no trace, or the sentence is held out.
    pub fn of(cast: &Cast, frame: &Frame, sentence: usize, alpha: Option<f64>) -> Option<Self> {
        let (trace, member) = (frame.trace.as_ref()?, cast.pool.binary_search(&sentence).ok()?);
        let own = &cast.header.settings;
        let settings = own.with(|settings| settings.capl.alpha = alpha.unwrap_or(own.capl.alpha)).ok()?;
        let label = |distances: &Matrix| {
            soft::at_distances(distances.select(&[member]), settings.capl.alpha as f32).into_values()
        };
        let training = trace.views.as_ref().map(|[first, second]| {
            let [p, q, q2] = [trace.nearness.targets(&settings).row(member).to_vec(), label(first), label(second)];
            let epoch = frame.labelling.epoch.saturating_add(1);
            Training {
                terms: [soft::divergence(&p, &q), soft::divergence(&p, &q2), soft::divergence(&q, &q2)],
                labels: [p, q, q2],
                neighbours: trace.nearness.neighbours.get(member).map_or(1, Vec::len),
                pinned: trace.nearness.pinned.iter().any(|&[pinned, _]| pinned == member),
                epoch,
                ramp: soft::ramp(epoch, settings.capl.ramp_epochs, settings.capl.lambda),
            }
        });
        let distances = trace.nearness.distances.row(member).to_vec();
        let mut order: Vec<usize> = (0..distances.len()).collect();
        order.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        Some(Self { alpha: settings.capl.alpha, order, distances, soft: label(&trace.nearness.distances), training })
    }

    /// How far the likeliest cluster leads the next.
    pub fn margin(&self) -> f32 {
        self.soft[self.order[0]] - self.order.get(1).map_or(0.0, |&second| self.soft[second])
    }
}

/// What a step is called.
pub fn title(moment: Moment) -> String {
    match moment {
        Moment::Encoded => "Frozen encoder + k-means".into(),
        Moment::Pretrained => "Pre-trained block + k-means".into(),
        Moment::Clustered => "First clusters".into(),
        Moment::SoftLabelled => "First soft labels".into(),
        Moment::Trained(epoch) => format!("After epoch {epoch}"),
    }
}
