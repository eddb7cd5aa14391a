//! The line charts of a discovery run, which the report and the playground both show.

use std::collections::BTreeSet;

use relscope_run::{Header, Losses, counting};
use relscope_stats::{
    Scores,
    count::{Count, Curve, Penalty},
};

use crate::{LineChart, Series};

/// Charts of the loss terms and the ramp over the optimiser's `steps`, which are numbered from 1.
///
/// A term that no step has gets no line, and a chart without lines is left out.
pub fn losses<'a>(steps: impl IntoIterator<Item = &'a Losses>) -> Vec<LineChart> {
    let steps: Vec<&Losses> = steps.into_iter().collect();
    let consistency = vec![
        loss_term("KL[p‖q]", &steps, |step| Some(step.consistency?[0])),
        loss_term("KL[p‖q′]", &steps, |step| Some(step.consistency?[1])),
        loss_term("KL[q‖q′]", &steps, |step| Some(step.consistency?[2])),
    ];
    let supervised = vec![
        loss_term("cross-entropy", &steps, |step| step.cross_entropy),
        loss_term("anchor", &steps, |step| step.anchor),
        loss_term("pins", &steps, |step| step.pins),
    ];
    // A baseline's steps have no supervised term of CaPL's, and report only their total.
    let total = loss_term("all terms", &steps, |step| match (step.cross_entropy, step.anchor) {
        (None, None) => Some(step.total),
        _ => None,
    });
    let added_names: BTreeSet<&String> = steps.iter().flat_map(|step| step.extra.keys()).collect();
    let added = added_names.into_iter().map(|name| loss_term(name, &steps, |step| step.extra.get(name).copied()));
    let ramp = loss_term("weight ω", &steps, |step| step.ramp);
    let mut charts = vec![
        LineChart::new("Consistency loss", "step", consistency),
        LineChart::new("Supervised loss", "step", supervised),
        LineChart::new("Added loss terms", "step", added.collect()),
        LineChart::new("Total loss", "step", vec![total]),
        LineChart::new("Ramp", "step", vec![ramp]),
    ];
    charts.retain(|chart| !chart.is_empty());
    charts
}

/// The series of one term, with a point for each step that has it.
fn loss_term(name: &str, steps: &[&Losses], term: impl Fn(&Losses) -> Option<f32>) -> Series {
    let points = steps.iter().zip(1..).filter_map(|(step, number)| Some([f64::from(number), term(step)?.into()]));
    Series::new(name, points)
}

/// A chart of the three clustering scores. Each item of `scored` is a position on the x axis with the scores there.
pub fn scores(scored: impl IntoIterator<Item = (f64, Scores)>) -> LineChart {
    let scored: Vec<(f64, Scores)> = scored.into_iter().collect();
    let series = vec![
        Series::new("B³ F1", scored.iter().map(|(x, scores)| [*x, scores.b3_f1])),
        Series::new("V-measure", scored.iter().map(|(x, scores)| [*x, scores.v_measure])),
        Series::new("ARI", scored.iter().map(|(x, scores)| [*x, scores.ari])),
    ];
    LineChart::new("Scores", "epoch", series)
}

/// A chart of the silhouette `curve` that the number of clusters was estimated from, with a marker at the `estimate`.
pub fn cluster_count(estimate: &Count, curve: &Curve, header: &Header) -> LineChart {
    let penalty = counting::penalty(&header.settings);
    let points = |penalty| {
        curve.scores(penalty).filter(|(k, _)| *k <= estimate.last_drawn()).map(|(k, score)| [k as f64, score])
    };
    let series =
        vec![Series::new("silhouette", points(Penalty::new(0.0))), Series::new("less the penalty", points(penalty))];
    LineChart { marker: Some(estimate.best as f64), ..LineChart::new("How many clusters", "K", series) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn titles(charts: &[LineChart]) -> Vec<&str> {
        charts.iter().map(|chart| chart.title.as_str()).collect()
    }

    #[test]
    fn a_term_has_a_point_at_each_step_that_has_it() {
        let pretraining = Losses { cross_entropy: Some(2.0), ..Losses::default() };
        let joint = Losses { consistency: Some([0.5, 0.25, 0.125]), ramp: Some(1.0), ..pretraining.clone() };
        let charts = losses([&pretraining, &joint]);
        assert_eq!(titles(&charts), ["Consistency loss", "Supervised loss", "Ramp"]);
        assert_eq!(charts[0].series[2], Series::new("KL[q‖q′]", [[2.0, 0.125]]));
        assert_eq!(charts[1].series[0], Series::new("cross-entropy", [[1.0, 2.0], [2.0, 2.0]]));
    }

    #[test]
    fn a_term_that_a_program_added_is_plotted_under_its_name() {
        let first = Losses { cross_entropy: Some(2.0), ..Losses::default() };
        let second = Losses { extra: [("entropy".to_owned(), 0.5)].into(), ..first.clone() };
        let charts = losses([&first, &second]);
        assert_eq!(titles(&charts), ["Supervised loss", "Added loss terms"]);
        assert_eq!(charts[1].series, [Series::new("entropy", [[2.0, 0.5]])]);
    }

    #[test]
    fn a_baseline_shows_its_total() {
        let charts = losses([&Losses { total: 3.0, ..Losses::default() }]);
        assert_eq!(titles(&charts), ["Total loss"]);
        assert_eq!(charts[0].series[0].points, [[1.0, 3.0]]);
    }
}
