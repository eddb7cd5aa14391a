//! The report's t-SNE map of the instances.

use maud::{Markup, html};
use relscope_run::{Findings, Labelling, Place, RunFile, Status};

use crate::{Area, Dot, Marker, ScatterPlot, colour};

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 560.0;
const MARGIN: f64 = 20.0;
/// The density at a dot is the number of its cluster's dots within this many pixels.
const DENSITY_RADIUS: f64 = 24.0;

/// The run's last map. Each cluster's number stands where its dots are densest, and links to its card.
pub fn map(run: &RunFile, findings: &Findings) -> Markup {
    let Some(labelling) = run.labellings().next_back() else { return html! {} };
    let dot = |place: &Place| {
        let sentence = &run.sentences[place.instance];
        let [head, tail] = sentence.entities();
        let hollow = matches!(findings.marks[place.instance].status, Status::Known | Status::NoRelation);
        Dot {
            at: place.at.map(f64::from),
            marker: Marker { hollow, opacity: 0.75, ..Marker::disc(colour(labelling.clusters[place.instance])) },
            tooltip: Some(format!("{head} → {tail}\n{}", sentence.text)),
        }
    };
    let area = Area { left: MARGIN, top: MARGIN, right: WIDTH - MARGIN, bottom: HEIGHT - MARGIN };
    let radius = if labelling.map.len() > 800 { 2.6 } else { 4.0 };
    let plot = ScatterPlot::filling(area, radius, labelling.map.iter().map(dot).collect());
    html! {
        svg.map viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label="A t-SNE map of the instances, coloured by cluster" {
            (plot.draw())
            @for profile in findings.standing() {
                @if let Some([x, y]) = densest_position(&plot, labelling, profile.cluster) {
                    a href={ "#cluster-" (profile.cluster) } {
                        title { (profile.shown_name()) }
                        circle.label cx=(x) cy=(y) r="11" fill=(colour(profile.cluster)) {}
                        text.label x=(x) y=(y) { (profile.cluster) }
                    }
                }
            }
        }
        p.muted {
            "A t-SNE map of " (labelling.map.len()) " instances. Near dots are alike, but long distances mean little. "
            "Hollow dots look like a known relation, or like none. Point at a dot to read it."
        }
    }
}

/// The pixel position of the dot of `cluster` that has the most of that cluster's dots around it.
fn densest_position(plot: &ScatterPlot, labelling: &Labelling, cluster: usize) -> Option<[f64; 2]> {
    let members = labelling.map.iter().filter(|place| labelling.clusters[place.instance] == cluster);
    let positions: Vec<[f64; 2]> = members.map(|place| plot.position(place.at.map(f64::from))).collect();
    let density = |[x, y]: &[f64; 2]| positions.iter().filter(|[a, b]| (a - x).hypot(b - y) < DENSITY_RADIUS).count();
    positions.iter().copied().max_by_key(density)
}
