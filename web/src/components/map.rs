use std::{collections::BTreeMap, f64::consts::TAU, rc::Rc};

use relscope_run::{Labelling, Place};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};
use yew::prelude::*;

use super::colour;

/// The canvas in its own pixels: about twice its size on a desktop, for sharp dots.
const SIZE: [f64; 2] = [1600.0, 1120.0];
const MARGIN: f64 = 60.0;
const UNCLUSTERED: &str = "#888";

#[derive(Properties, PartialEq)]
pub struct Props {
    pub sketch: Rc<Vec<Place>>,
    pub labelling: Option<Rc<Labelling>>,
    pub selected: Option<usize>,
    pub on_select: Callback<usize>,
}

struct Dot {
    instance: usize,
    /// Its cluster and the probability of that. A sketch has neither.
    cluster: Option<(usize, f32)>,
    at: [f64; 2],
}

/// The pool on a 2-D canvas, coloured by cluster.
#[component]
pub fn Map(Props { sketch, labelling, selected, on_select }: &Props) -> Html {
    let canvas = use_node_ref();
    let source = (sketch.clone(), labelling.clone());
    let dots = use_memo(source.clone(), |(sketch, labelling)| place(sketch, labelling.as_deref()));
    let (target, shown) = (canvas.clone(), dots.clone());
    use_effect_with((source, *selected), move |(_, selected)| {
        if let Some(canvas) = target.cast() {
            draw(&canvas, &shown, *selected).expect("a canvas has a 2-D context");
        }
    });

    let (target, on_select) = (canvas.clone(), on_select.clone());
    let point = Callback::from(move |event: PointerEvent| {
        let Some(canvas) = target.cast::<HtmlCanvasElement>() else { return };
        let scale = SIZE[0] / f64::from(canvas.client_width());
        let gap = |dot: &Dot| {
            (dot.at[0] - f64::from(event.offset_x()) * scale).hypot(dot.at[1] - f64::from(event.offset_y()) * scale)
        };
        if let Some(nearest) =
            dots.iter().min_by(|a, b| gap(a).total_cmp(&gap(b))).filter(|dot| gap(dot) < 20.0 * scale)
        {
            on_select.emit(nearest.instance);
        }
    });
    let label = match labelling {
        Some(_) => "A t-SNE map of the sentences, coloured by cluster",
        None => "A rough map of the sentences that have been encoded, not yet clustered",
    };
    html! {
        <div class="map">
            <canvas ref={canvas} width={SIZE[0].to_string()} height={SIZE[1].to_string()} onpointermove={&point} onpointerdown={&point}
                role="img" aria-label={label} />
            if labelling.is_none() && sketch.is_empty() {
                <p class="muted">{ "The sentences appear here as they are encoded." }</p>
            }
        </div>
    }
}

/// Fits the map into the canvas. The axes of t-SNE have no unit, so each is stretched by itself.
fn place(sketch: &[Place], labelling: Option<&Labelling>) -> Vec<Dot> {
    let places = labelling.map_or(sketch, |labelling| &labelling.map);
    let bounds = [0, 1].map(|axis| {
        let values = || places.iter().map(|place| f64::from(place.at[axis]));
        (values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max))
    });
    let dot = |place: &Place| Dot {
        instance: place.instance,
        cluster: labelling.map(|labelling| (labelling.clusters[place.instance], labelling.confidence[place.instance])),
        at: [0, 1].map(|axis| {
            let (low, high) = bounds[axis];
            let share = if high > low { (f64::from(place.at[axis]) - low) / (high - low) } else { 0.5 };
            MARGIN + share * (SIZE[axis] - 2.0 * MARGIN)
        }),
    };
    places.iter().map(dot).collect()
}

fn draw(canvas: &HtmlCanvasElement, dots: &[Dot], selected: Option<usize>) -> Result<(), JsValue> {
    let pen: CanvasRenderingContext2d = canvas.get_context("2d")?.ok_or(JsValue::NULL)?.unchecked_into();
    // Marks grow on a narrow screen, where the canvas is scaled down.
    let unit = (SIZE[0] / f64::from(canvas.client_width().max(1))).clamp(2.0, 3.5);
    let circle = |[x, y]: [f64; 2], radius: f64| {
        pen.begin_path();
        pen.arc(x, y, radius * unit, 0.0, TAU)
    };
    pen.clear_rect(0.0, 0.0, SIZE[0], SIZE[1]);

    let mut clusters = BTreeMap::<usize, Vec<[f64; 2]>>::new();
    for dot in dots {
        let (ink, confidence) = match dot.cluster {
            Some((cluster, confidence)) => {
                clusters.entry(cluster).or_default().push(dot.at);
                (colour(cluster), confidence)
            }
            None => (UNCLUSTERED.into(), 0.5),
        };
        pen.set_global_alpha(0.3 + 0.7 * f64::from(confidence));
        pen.set_fill_style_str(&ink);
        circle(dot.at, 4.5)?;
        pen.fill();
    }

    pen.set_global_alpha(1.0);
    pen.set_line_width(2.0 * unit);
    pen.set_font(&format!("600 {}px system-ui, sans-serif", 13.0 * unit));
    pen.set_text_align("center");
    pen.set_text_baseline("middle");
    pen.set_stroke_style_str("#fff");
    for (cluster, mut places) in clusters {
        // The median stays inside a cluster that has strays.
        let middle = [0, 1].map(|axis| {
            places.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
            places[places.len() / 2][axis]
        });
        pen.set_fill_style_str(&colour(cluster));
        circle(middle, 12.0)?;
        pen.fill();
        pen.stroke();
        pen.set_fill_style_str("#fff");
        pen.fill_text(&cluster.to_string(), middle[0], middle[1] + unit)?;
    }
    if let Some(dot) = dots.iter().find(|dot| Some(dot.instance) == selected) {
        // Two rings, so that one shows on any colour and in either theme.
        for (ink, radius) in [("#fff", 7.0), ("#111", 9.0)] {
            pen.set_stroke_style_str(ink);
            circle(dot.at, radius)?;
            pen.stroke();
        }
    }
    Ok(())
}
