use maud::{Markup, html};
use relscope_run::{Findings, Place, RunFile, Status};

use crate::{chart::Scale, colour};

const SIZE: [f64; 2] = [640.0, 560.0];
const MARGIN: f64 = 20.0;
/// Density is counted within this distance.
const CROWD: f64 = 24.0;

/// The last map. Each cluster's number stands where its dots are densest.
pub fn map(run: &RunFile, findings: &Findings) -> Markup {
    let Some(labelling) = run.labellings().next_back() else { return html! {} };
    let scales = [0, 1]
        .map(|axis| Scale::new(labelling.map.iter().map(|place| place.at[axis].into()), [MARGIN, SIZE[axis] - MARGIN]));
    let at = |place: &Place| [0, 1].map(|axis| scales[axis].at(place.at[axis].into()));
    let densest = |cluster: usize| {
        let own: Vec<[f64; 2]> =
            labelling.map.iter().filter(|place| labelling.clusters[place.instance] == cluster).map(at).collect();
        let crowd = |[x, y]: &[f64; 2]| own.iter().filter(|[a, b]| (a - x).hypot(b - y) < CROWD).count();
        own.iter().copied().max_by_key(crowd)
    };
    let radius = if labelling.map.len() > 800 { 2.6 } else { 4.0 };
    html! {
        svg.map viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) } role="img" aria-label="A t-SNE map of the instances, coloured by cluster" {
            @for place in &labelling.map {
                @let ([x, y], sentence) = (at(place), &run.sentences[place.instance]);
                @let [head, tail] = sentence.entities();
                @let hollow = matches!(findings.marks[place.instance].status, Status::Known | Status::NoRelation);
                circle.hollow[hollow] cx=(x) cy=(y) r=(radius) color=(colour(labelling.clusters[place.instance])) {
                    title { (head) " → " (tail) "\n" (sentence.text) }
                }
            }
            @for profile in findings.standing() {
                @if let Some([x, y]) = densest(profile.cluster) {
                    a href={ "#cluster-" (profile.cluster) } {
                        title { (profile.shown_name()) }
                        circle.label cx=(x) cy=(y) r="11" color=(colour(profile.cluster)) {}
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
