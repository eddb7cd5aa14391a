//! Which charts a run gets.

use maud::{Markup, html};
use relscope_run::{Event, Labelling, Losses, RunFile};
use relscope_stats::Scores;

use crate::chart::Chart;

pub fn all(run: &RunFile) -> Markup {
    html! { @for chart in count(run).into_iter().chain([losses(run), confidence(run), scores(run)]) { (chart.draw()) } }
}

fn count(run: &RunFile) -> Option<Chart<'static>> {
    let (count, curve) = run.estimate()?;
    let penalty = run.header.settings.cluster_penalty;
    let points = |penalty| {
        curve.scores(penalty).filter(|(k, _)| *k <= count.last_drawn()).map(|(k, score)| [k as f64, score]).collect()
    };
    Some(Chart {
        title: "How many clusters",
        caption: format!("{count}. That is the middle of the lower curve's peak."),
        x_name: "clusters",
        series: vec![("silhouette", points(0.0)), ("less the penalty", points(penalty))],
        marker: Some(count.best as f64),
    })
}

fn losses(run: &RunFile) -> Chart<'static> {
    let term = |of: &dyn Fn(&Losses) -> Option<f32>| {
        let steps =
            run.events.iter().filter_map(|event| if let Event::Step(losses) = event { Some(losses) } else { None });
        steps.zip(1..).filter_map(|(losses, step)| Some([f64::from(step), of(losses)?.into()])).collect()
    };
    Chart {
        title: "Losses",
        caption: "The terms of each step. Consistency is shown before its ramp.".into(),
        x_name: "step",
        series: vec![
            ("known relations", term(&|losses| losses.cross_entropy)),
            ("consistency", term(&|losses| run.header.settings.consistency(losses.consistency?))),
            ("all", term(&|losses| Some(losses.total).filter(|_| losses.cross_entropy.or(losses.anchor).is_none()))),
            ("anchor", term(&|losses| losses.anchor)),
            ("pins", term(&|losses| losses.pins)),
        ],
        marker: None,
    }
}

fn confidence(run: &RunFile) -> Chart<'static> {
    let mean = |Labelling { epoch, confidence, .. }: &Labelling| {
        [*epoch as f64, f64::from(confidence.iter().sum::<f32>()) / confidence.len() as f64]
    };
    Chart {
        title: "Confidence",
        caption: "The probability of an instance's own cluster. Training raises it, right or wrong.".into(),
        x_name: "epoch",
        series: vec![("mean", run.labellings().map(mean).collect())],
        marker: None,
    }
}

fn scores(run: &RunFile) -> Chart<'static> {
    let score = |of: fn(&Scores) -> f64| {
        let point = |event: &Event| {
            if let Event::Scored { epoch, scores } = event { Some([*epoch as f64, of(scores)]) } else { None }
        };
        run.events.iter().filter_map(point).collect()
    };
    Chart {
        title: "Scores",
        caption: "Gold labels only score. They choose nothing in the run.".into(),
        x_name: "epoch",
        series: vec![
            ("B³ F1", score(|all| all.b3_f1)),
            ("V-measure", score(|all| all.v_measure)),
            ("ARI", score(|all| all.ari)),
        ],
        marker: None,
    }
}
