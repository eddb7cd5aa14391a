//! The map: a canvas that follows pointer, fingers and keys, and glides from one scene to the next.

mod camera;
mod paint;

use std::{collections::BTreeMap, rc::Rc};

use camera::Camera;
use gloo::{
    events::{EventListener, EventListenerOptions},
    render::{AnimationFrame, request_animation_frame},
};
use paint::{LabelBox, Painter};
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ResizeObserver};
use yew::prelude::*;

use super::{
    controls::{Icon, icon_button},
    text,
};
use crate::{
    browser,
    story::{
        film::Cast,
        frame::{Point, distance},
        scene::{Item, Scene},
    },
};

/// How long dots take to their new places, in milliseconds.
const GLIDE: f64 = 700.0;
/// In pixels: how near a dot a mouse must be, and a finger, and how far a press may slip and still be a tap.
const REACH: [f32; 2] = [14.0, 26.0];
const SLIP: f32 = 6.0;
const ZOOM_STEP: f32 = 1.6;

/// A property that is equal only to itself, so that it is never compared in depth.
pub struct Same<T>(pub Rc<T>);

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub name: AttrValue,
    pub scene: Rc<Scene>,
    pub cast: Same<Cast>,
    pub dark: bool,
    pub large: bool,
    pub on_sentence: Callback<usize>,
    pub on_cluster: Callback<usize>,
}

pub enum Input {
    Draw,
    Press(PointerEvent),
    Move(PointerEvent),
    Release(PointerEvent),
    Leave(PointerEvent),
    /// By a factor, about a pixel or the middle.
    Zoom(f32, Option<Point>),
    Arrow(Point),
}

/// What follows the canvas's size, its callback, and what follows the wheel.
type Watchers = (ResizeObserver, Closure<dyn Fn()>, EventListener);

pub struct Map {
    canvas: NodeRef,
    camera: Camera,
    /// Where the dots and the centres are now, in the scene's square.
    places: [Vec<Point>; 2],
    /// Where they set out from, and when.
    glide: Option<([Vec<Point>; 2], f64)>,
    boxes: Vec<LabelBox>,
    hovered: Option<usize>,
    /// The pointers that are down, and where the first went down as long as that may be a tap.
    pointers: BTreeMap<i32, Point>,
    tap: Option<Point>,
    frame: Option<AnimationFrame>,
    watchers: Option<Watchers>,
}

impl Component for Map {
    type Message = Input;
    type Properties = Props;

    fn create(_: &Context<Self>) -> Self {
        let (canvas, places, glide, boxes, hovered, pointers, tap, frame, watchers) = Default::default();
        Self { canvas, camera: Camera::new([1.0; 2]), places, glide, boxes, hovered, pointers, tap, frame, watchers }
    }

    fn changed(&mut self, context: &Context<Self>, old: &Props) -> bool {
        let new = context.props();
        let moved = !new.scene.dots.iter().map(|dot| dot.at).eq(old.scene.dots.iter().map(|dot| dot.at));
        if moved {
            let glides = new.cast == old.cast && !browser::prefers(browser::CALM);
            (self.glide, self.hovered) = (glides.then(|| (self.places.clone(), browser::now())), None);
        }
        if !Rc::ptr_eq(&new.scene, &old.scene) || (new.dark, new.large) != (old.dark, old.large) {
            self.schedule(context);
        }
        true
    }

    fn update(&mut self, context: &Context<Self>, input: Input) -> bool {
        let (before, props) = ((self.camera, self.hovered), context.props());
        match input {
            Input::Draw => {
                self.frame = None;
                self.draw(props);
            }
            Input::Press(event) => {
                self.tap = self.pointers.is_empty().then(|| pixel(&event));
                self.pointers.insert(event.pointer_id(), pixel(&event));
                drop(
                    self.canvas
                        .cast::<HtmlCanvasElement>()
                        .map(|canvas| canvas.set_pointer_capture(event.pointer_id())),
                );
            }
            Input::Move(event) => self.follow(&event, props),
            Input::Release(event) => {
                self.pointers.remove(&event.pointer_id());
                self.tap.take().into_iter().for_each(|at| self.choose(at, &event, props));
            }
            Input::Leave(event) => {
                self.pointers.remove(&event.pointer_id());
                // A finger has left as soon as it has tapped.
                self.hovered.take_if(|_| event.pointer_type() == "mouse");
            }
            Input::Zoom(factor, about) => {
                let about = about.unwrap_or(self.camera.middle());
                self.camera.shift(about, about, factor);
                self.hovered = None;
            }
            Input::Arrow(direction) => self.step(direction, props),
        }
        let changed = before != (self.camera, self.hovered);
        if changed || self.glide.is_some() {
            self.schedule(context);
        }
        changed
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (link, zoomed) = (context.link(), self.camera.zoom > 1.0);
        let zoom = |factor| link.callback(move |_| Input::Zoom(factor, None));
        let onkeydown = link.batch_callback(|event: KeyboardEvent| {
            let input = match event.key().as_str() {
                _ if event.ctrl_key() || event.meta_key() || event.alt_key() => return None,
                "ArrowLeft" => Input::Arrow([-1.0, 0.0]),
                "ArrowRight" => Input::Arrow([1.0, 0.0]),
                "ArrowUp" => Input::Arrow([0.0, -1.0]),
                "ArrowDown" => Input::Arrow([0.0, 1.0]),
                "+" | "=" => Input::Zoom(ZOOM_STEP, None),
                "-" => Input::Zoom(ZOOM_STEP.recip(), None),
                "0" => Input::Zoom(0.0, None),
                _ => return None,
            };
            event.prevent_default();
            Some(input)
        });
        html! {
            <div class={classes!("map", zoomed.then_some("zoomed"), self.hovered.map(|_| "pointing"))}>
                <canvas
                    ref={&self.canvas} tabindex="0" role="application" aria-label={&context.props().name} {onkeydown}
                    onpointerdown={link.callback(Input::Press)}
                    onpointermove={link.callback(Input::Move)}
                    onpointerup={link.callback(Input::Release)}
                    onpointercancel={link.callback(Input::Leave)}
                    onpointerout={link.callback(Input::Leave)}
                />
                { self.tooltip(context.props()).unwrap_or_default() }
                <div class="zoom">
                    { icon_button("Zoom in", Icon::Plus, Some(zoom(ZOOM_STEP))) }
                    { icon_button("Zoom out", Icon::Minus, zoomed.then(|| zoom(ZOOM_STEP.recip()))) }
                    { icon_button("Show all", Icon::Fit, zoomed.then(|| zoom(0.0))) }
                </div>
            </div>
        }
    }

    fn rendered(&mut self, context: &Context<Self>, first: bool) {
        let Some(canvas) = self.canvas.cast::<HtmlCanvasElement>().filter(|_| first) else { return };
        let (resized, wheeled) = (context.link().clone(), context.link().clone());
        let on_resize = Closure::<dyn Fn()>::new(move || resized.send_message(Input::Draw));
        // Yew's own listeners are passive for the wheel, and could not keep the page from scrolling.
        let on_wheel = EventListener::new_with_options(
            &canvas,
            "wheel",
            EventListenerOptions::enable_prevent_default(),
            move |event| {
                let event: &WheelEvent = event.unchecked_ref();
                let (window, page) = (gloo::utils::window(), gloo::utils::document_element());
                let scrolls =
                    page.scroll_height() > page.client_height() || window.top().ok().flatten() != Some(window);
                if event.ctrl_key() || !scrolls {
                    event.prevent_default();
                    wheeled.send_message(Input::Zoom(
                        (-event.delta_y().clamp(-60.0, 60.0) as f32 / 200.0).exp(),
                        Some(pixel(event)),
                    ));
                }
            },
        );
        let observer =
            ResizeObserver::new(on_resize.as_ref().unchecked_ref()).ok().inspect(|observer| observer.observe(&canvas));
        self.watchers = observer.map(|observer| (observer, on_resize, on_wheel));
    }

    fn destroy(&mut self, _: &Context<Self>) {
        self.watchers.iter().for_each(|(observer, ..)| observer.disconnect());
    }
}

fn pixel(event: &MouseEvent) -> Point {
    [event.offset_x() as f32, event.offset_y() as f32]
}

impl Map {
    fn schedule(&mut self, context: &Context<Self>) {
        let link = context.link().clone();
        self.frame.get_or_insert_with(|| request_animation_frame(move |_| link.send_message(Input::Draw)));
    }

    fn draw(&mut self, props: &Props) -> Option<()> {
        let (canvas, scene) = (self.canvas.cast::<HtmlCanvasElement>()?, &*props.scene);
        let (size, ratio) =
            ([canvas.client_width(), canvas.client_height()], gloo::utils::window().device_pixel_ratio());
        let [width, height] = size.map(|side| (f64::from(side) * ratio).round() as u32);
        if [canvas.width(), canvas.height()] != [width, height] {
            canvas.set_width(width);
            canvas.set_height(height);
        }
        self.camera.size = size.map(|side| side as f32);

        self.places =
            [scene.dots.iter().map(|dot| dot.at).collect(), scene.labels.iter().map(|label| label.at).collect()];
        self.glide.take_if(|(_, began)| browser::now() - *began >= GLIDE);
        if let Some((from, began)) = &self.glide {
            let time = ((browser::now() - began) / GLIDE).min(1.0) as f32;
            let left = 1.0 - time * time * (3.0 - 2.0 * time);
            for (place, from) in self.places.iter_mut().zip(from).flat_map(|(places, from)| places.iter_mut().zip(from))
            {
                *place = [0, 1].map(|axis| place[axis] + (from[axis] - place[axis]) * left);
            }
        }
        let pen: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
        pen.set_transform(ratio, 0.0, 0.0, ratio, 0.0, 0.0).ok()?;
        let [dots, centres] =
            self.places.each_ref().map(|places| Vec::from_iter(places.iter().map(|&at| self.camera.pixel(at))));
        let font_size = if size[0] < 500 {
            11.0
        } else if props.large {
            18.0
        } else {
            13.0
        };
        let (camera, hovered, dark) = (self.camera, self.hovered, props.dark);
        self.boxes =
            Painter { pen: &pen, scene, camera, dots: &dots, centres: &centres, hovered, dark, font_size }.paint();
        Some(())
    }

    fn nearest(&self, at: Point, event: &PointerEvent, scene: &Scene) -> Option<usize> {
        let gaps = scene.dots.iter().map(|dot| distance(self.camera.pixel(dot.at), at)).enumerate();
        let reach = REACH[usize::from(event.pointer_type() != "mouse")];
        gaps.filter(|(_, gap)| *gap <= reach).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(dot, _)| dot)
    }

    fn label_at(&self, at: Point) -> Option<usize> {
        let holds =
            |(_, corner, size): &&LabelBox| (0..2).all(|axis| (0.0..=size[axis]).contains(&(at[axis] - corner[axis])));
        self.boxes.iter().rfind(holds)?.0
    }

    /// Hovers, drags with one pointer, or pinches with two.
    fn follow(&mut self, event: &PointerEvent, props: &Props) {
        let to = pixel(event);
        let Some(from) = self.pointers.get_mut(&event.pointer_id()).map(|at| std::mem::replace(at, to)) else {
            self.hovered = self.nearest(to, event, &props.scene).filter(|_| self.label_at(to).is_none());
            return;
        };
        self.tap.take_if(|began| distance(*began, to) > SLIP);
        match self.pointers.iter().find(|(id, _)| **id != event.pointer_id()) {
            Some((_, &other)) => self.camera.shift(other, other, distance(to, other) / distance(from, other).max(1.0)),
            None => self.camera.shift(from, to, 1.0),
        }
        self.hovered.take_if(|_| self.tap.is_none());
    }

    fn choose(&mut self, at: Point, event: &PointerEvent, props: &Props) {
        self.hovered = None;
        match (self.label_at(at), self.nearest(at, event, &props.scene).map(|dot| (dot, props.scene.dots[dot].item))) {
            (Some(cluster), _) => props.on_cluster.emit(cluster),
            (None, Some((_, Item::Novel(sentence)))) => props.on_sentence.emit(sentence),
            (None, known) => self.hovered = known.map(|(dot, _)| dot),
        }
    }

    /// Selects the next sentence in a direction, and keeps it in view.
    fn step(&mut self, direction: Point, props: &Props) {
        let scene = &props.scene;
        let here = scene.selected.and_then(|sentence| scene.find(sentence));
        let from = here.map_or(self.camera.middle(), |dot| self.camera.pixel(scene.dots[dot].at));
        let novel = scene.dots.iter().filter_map(|dot| {
            let (Item::Novel(sentence), at) = (dot.item, self.camera.pixel(dot.at)) else { return None };
            Some(((sentence, at), at))
        });
        if let Some((sentence, at)) = camera::towards(from, direction, novel) {
            if !self.camera.sees(at, -20.0) {
                self.camera.shift(at, self.camera.middle(), 1.0);
            }
            props.on_sentence.emit(sentence);
        }
    }

    fn tooltip(&self, Props { scene, cast: Same(cast), .. }: &Props) -> Option<Html> {
        let dot = scene.dots.get(self.hovered?)?;
        let (sentence, known) = match dot.item {
            Item::Novel(sentence) => (cast.sentences.get(sentence)?, None),
            Item::Known(sentence) => cast.known.get(sentence).map(|known| (known, known.label.as_deref()))?,
        };
        let ([x, y], [_, height]) = (self.camera.pixel(dot.at), self.camera.size);
        let side =
            if y < height / 2.0 { format!("top:{}px", y + 16.0) } else { format!("bottom:{}px", height - y + 16.0) };
        Some(html! {
            <div class="tooltip" role="tooltip" style={format!("--x:{x}px;{side}")}>
                if let Some(label) = known { <p class="eyebrow">{ format!("Known: {}", cast.title(label)) }</p> }
                { text::marked(sentence) }
            </div>
        })
    }
}
