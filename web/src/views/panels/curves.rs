//! The run's scores, accuracy, loss terms and ramp as small charts.

use relscope_report::{Scale, thin};
use relscope_run::{Losses, Moment};
use relscope_stats::Scores;
use yew::prelude::*;

use crate::{
    app::App,
    story::{film::Film, frame::Frame, ink::Ink},
    views::text,
};

const DASHES: [&str; 4] = ["none", "6 3", "2 3", "8 3 2 3"];

struct Chart {
    title: &'static str,
    wide: bool,
    series: Vec<(&'static str, Vec<[f64; 2]>)>,
    /// The names of x's whole values. Without them, x counts `unit`s.
    names: Vec<String>,
    unit: &'static str,
    /// The value of x that the page shows.
    now: f64,
}

pub fn curves(_: &App, film: &Film, frame: &Frame) -> Html {
    let stages = |title, wide, series| {
        let name = |frame: &Frame| match frame.moment {
            Moment::Encoded => "enc".into(),
            Moment::Pretrained => "pre".into(),
            _ => frame.labelling.epoch.to_string(),
        };
        let now = film.frames.partition_point(|other| other.moment < frame.moment) as f64;
        Chart { title, wide, series, names: film.frames.iter().map(name).collect(), unit: "epoch", now }
    };
    let along = |of: &dyn Fn(&Frame) -> Option<f64>| {
        film.frames.iter().zip(0..).filter_map(|(frame, x)| Some([f64::from(x), of(frame)?])).collect()
    };
    let score = |of: fn(Scores) -> f64| along(&|frame| frame.scores.map(of));
    let steps =
        |title, series| Chart { title, wide: false, series, names: Vec::new(), unit: "step", now: frame.steps as f64 };
    let term = |of: fn(&Losses) -> Option<f32>| {
        film.steps.iter().zip(1..).filter_map(|(losses, x)| Some([f64::from(x), of(losses)?.into()])).collect()
    };
    let confidence = |frame: &Frame| {
        let all = &frame.labelling.confidence;
        (frame.moment >= Moment::Clustered).then(|| f64::from(all.iter().sum::<f32>()) / all.len() as f64)
    };
    let estimate = film.estimate.iter().map(|(count, curve)| {
        let scores = curve.scores(film.cast.header.settings.cluster_penalty).filter(|(k, _)| *k <= count.last_drawn());
        let series = vec![("silhouette less the penalty", scores.map(|(k, score)| [k as f64, score]).collect())];
        Chart { unit: "clusters", now: count.best as f64, ..steps("How many clusters", series) }
    });
    let charts = [
        stages(
            "Scores",
            true,
            vec![
                ("B³ F1", score(|all| all.b3_f1)),
                ("V-measure", score(|all| all.v_measure)),
                ("ARI", score(|all| all.ari)),
            ],
        ),
        steps(
            "Consistency loss",
            vec![
                ("KL[p‖q]", term(|losses| Some(losses.consistency?[0]))),
                ("KL[p‖q′]", term(|losses| Some(losses.consistency?[1]))),
                ("KL[q‖q′]", term(|losses| Some(losses.consistency?[2]))),
            ],
        ),
        steps(
            "Supervised loss",
            vec![
                ("cross-entropy", term(|losses| losses.cross_entropy)),
                ("anchor", term(|losses| losses.anchor)),
                ("pins", term(|losses| losses.pins)),
            ],
        ),
        steps("Ramp", vec![("weight ω", term(|losses| losses.ramp))]),
        stages(
            "Accuracy, confidence",
            false,
            vec![
                ("known accuracy", along(&|frame| frame.accuracy().map(f64::from))),
                ("mean confidence", along(&confidence)),
            ],
        ),
    ];
    html! {
        <>
            <div id="curves">{ for charts.into_iter().chain(estimate).map(Chart::draw) }</div>
            <p class="muted">
                { "Gold labels only score: they choose nothing. Known accuracy is on sentences that training sees, so it shows \
                   forgetting and not skill. Training raises confidence, right or wrong." }
            </p>
        </>
    }
}

impl Chart {
    /// Nothing, if there are no points.
    fn draw(mut self) -> Html {
        self.series.retain(|(_, points)| !points.is_empty());
        if self.series.is_empty() {
            return Html::default();
        }
        self.series.iter_mut().for_each(|(_, points)| *points = thin(points));
        let [width, height] = [if self.wide { 470.0 } else { 226.0 }, if self.wide { 128.0 } else { 104.0 }];
        let [[left, right], [bottom, top]] = [[34.0, width - 10.0], [height - 20.0, 8.0]];
        let values = |axis: usize| self.series.iter().flat_map(|(_, points)| points).map(move |point| point[axis]);
        let (x, y) = (Scale::new(values(0).chain([self.now]), [left, right]), Scale::new(values(1), [bottom, top]));
        let number = |value: f64| value.to_string();

        let levels = y.ticks(0.0);
        let level = |(value, text): &(f64, String)| {
            let at = y.at(*value);
            html! { <><path class="grid" d={format!("M{left} {at}H{right}")} /><text text-anchor="end" x={number(left - 5.0)} y={number(at + 3.5)}>{ text }</text></> }
        };
        let tick = |(value, text): (f64, String)| {
            html! { <text text-anchor="middle" x={number(x.at(value))} y={number(height - 5.0)}>{ self.names.get(value as usize).cloned().unwrap_or(text) }</text> }
        };
        let line = |(index, (_, points)): (usize, &(&str, Vec<[f64; 2]>))| {
            let path = Vec::from_iter(points.iter().map(|&[a, b]| format!("{} {}", x.at(a), y.at(b))));
            let dots: String = path.iter().filter(|_| path.len() <= 12).map(|at| format!("M{at}h0")).collect();
            html! {
                <g style={text::tint(Ink::Group(index))}>
                    <path class="series" d={format!("M{}", path.join("L"))} stroke-dasharray={DASHES[index]} />
                    <path class="series dots" d={dots} />
                </g>
            }
        };
        let key = |(index, (name, points)): (usize, &(&str, Vec<[f64; 2]>))| {
            let value = points.iter().rfind(|[at, _]| *at <= self.now).map(|[_, value]| format!("{value:.3}"));
            html! {
                <li style={text::tint(Ink::Group(index))}>
                    <svg viewBox="0 0 18 4" aria-hidden="true"><path class="series" d="M0 2H18" stroke-dasharray={DASHES[index]} /></svg>
                    { *name }{ " " }<b>{ value }</b>
                </li>
            }
        };
        html! {
            <figure class={classes!(self.wide.then_some("wide"))}>
                <h3>{ self.title }<small>{ format!(" by {}", self.unit) }</small></h3>
                <svg viewBox={format!("0 0 {width} {height}")} role="img" aria-label={self.title}>
                    { for levels.iter().step_by(if levels.len() > 4 && !self.wide { 2 } else { 1 }).map(level) }
                    { for x.ticks(1.0).into_iter().map(tick) }
                    <path class="now" d={format!("M{} {top}V{bottom}", x.at(self.now))} />
                    { for self.series.iter().enumerate().map(line) }
                </svg>
                <ul>{ for self.series.iter().enumerate().map(key) }</ul>
            </figure>
        }
    }
}
