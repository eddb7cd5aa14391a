//! The page's state. Each file here adds the actions of one concern to [`App`].

mod comparing;
mod correcting;
mod deleting;
mod encoders;
mod exporting;
mod faults;
mod jobs;
mod keeping;
mod migrating;
mod navigating;
mod planning;
mod reports;
mod showing;
mod takes;
mod uploading;

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

pub use deleting::Holding;
use encoders::Folder;
pub use exporting::Export;
use gloo::timers::callback::{Interval, Timeout};
pub use jobs::{Busy, Task};
pub use navigating::{SHORTCUTS, Step};
use relscope_config::{DeviceInfo, Recipe, Settings};
use relscope_protocol::Fault;
use relscope_site::Manifest;
use showing::Showing;
pub use takes::Slot;
use takes::Take;
use uploading::Upload;
pub use uploading::{Draft, KNOWN, NOVEL};
use yew::Callback;

use crate::{
    browser::{self, storage::Record, worker::Line},
    story::{
        comparison::Comparison,
        guest::Guest,
        label::Label,
        link::Link,
        marking::Marking,
        view::{Control, Panel, View},
    },
};

/// A change to the state. The page is drawn again after each.
pub type Action = Box<dyn FnOnce(&mut App)>;
/// A button's name, and what it does.
pub type Way = (&'static str, fn(&mut App));

/// What has failed. It stays until the visitor takes a way on.
pub enum Trouble {
    Link(String),
    Recording(String),
    Job(Task, Fault),
}

/// Something to know that stops nothing.
#[derive(Clone)]
pub struct Notice {
    pub text: String,
    pub way: Option<Way>,
}

/// The table's page, from 0, and its order.
#[derive(Default)]
pub struct Paging {
    pub page: usize,
    pub doubtful_first: bool,
}

/// What a link for somebody else has in place of the visitor's own view.
#[derive(Default)]
pub struct Sharing {
    pub hidden: BTreeSet<Control>,
    /// The last panel that showed a run.
    panel: Panel,
}

pub struct App {
    pub manifest: Rc<Manifest>,
    pub link: Link,
    /// Those of the link's plan.
    pub settings: Settings,
    /// The runs that are open.
    pub takes: BTreeMap<Slot, Take>,
    /// The runs in the browser's storage, as this tab last saw them.
    kept: BTreeMap<Slot, Record<Label>>,
    /// Whether what earlier visits have left has been read.
    is_restored: bool,
    /// Whether the browser offers a storage at all.
    has_storage: bool,
    /// The stored run that is being read, and its revision.
    opening: Option<(Slot, String)>,
    /// The run in the list whose deletion waits for the visitor's second word.
    pub doomed: Option<Slot>,
    /// What still holds sentences that the visitor has deleted.
    pub leftovers: Vec<Holding>,
    /// The notices that the last correction led to.
    correction_notes: Vec<String>,
    pub showing: Showing,
    pub busy: Option<Busy>,
    pub trouble: Option<Trouble>,
    pub notices: Vec<Notice>,
    /// Why the last correction or setting was refused, beside the name of its control.
    pub refusal: Option<(&'static str, String)>,
    pub table: Paging,
    pub sharing: Sharing,
    /// The typed sentence, and where it has landed.
    pub marking: Marking,
    pub guest: Option<Guest>,
    pub comparison: Option<Comparison>,
    /// Which of its pairs is on the maps.
    pub pair: usize,
    /// At [`KNOWN`] and [`NOVEL`].
    pub uploads: [Option<Upload>; 2],
    pub pasted: String,
    pub draft: Option<Draft>,
    pub folder: Option<Folder>,
    /// The device of the last job.
    pub device: Option<DeviceInfo>,
    /// How the GPU has failed in this tab, if it has.
    pub gpu_fault: Option<String>,
    /// The report on this computer's devices, once it has been asked for.
    pub diagnosis: Option<String>,
    /// See [`browser::rate`].
    pub rate: Option<f64>,
    /// The hashes of the site's files that need no download.
    pub cached: Vec<String>,
    /// The element that gets the keyboard's focus once it is drawn.
    pub focus: Option<&'static str>,
    pub replay: Option<Interval>,
    /// The recording and the comparison that were last asked for.
    asked: (Option<String>, Option<(String, usize)>),
    /// The link as the address has it, and the write that is to come.
    written: (Link, Option<Timeout>),
    /// Whether the last action changed nothing but progress.
    quiet: bool,
    worker: Option<Line>,
    send: Callback<Action>,
}

impl App {
    pub fn new(manifest: Rc<Manifest>, send: Callback<Action>) -> Self {
        let link = Link::usual(&manifest);
        let mut app = Self {
            manifest,
            written: (link.clone(), None),
            link,
            settings: Settings::of(Recipe::Default),
            takes: BTreeMap::new(),
            kept: BTreeMap::new(),
            is_restored: false,
            has_storage: false,
            opening: None,
            doomed: None,
            leftovers: Vec::new(),
            correction_notes: Vec::new(),
            showing: Showing::default(),
            busy: None,
            trouble: None,
            notices: Vec::new(),
            refusal: None,
            table: Paging::default(),
            sharing: Sharing::default(),
            marking: Marking::default(),
            guest: None,
            comparison: None,
            pair: 0,
            uploads: [None, None],
            pasted: String::new(),
            draft: None,
            folder: None,
            device: None,
            gpu_fault: None,
            diagnosis: None,
            rate: None,
            cached: Vec::new(),
            focus: None,
            replay: None,
            asked: (None, None),
            quiet: false,
            worker: None,
            send,
        };
        app.follow_link();
        app.restore();
        app.check_cache();
        app.spawn(browser::rate(), |app, rate| app.rate = Some(rate));
        if !gloo::utils::window().is_secure_context() {
            app.notify(
                "This page is not served over HTTPS, so the browser withholds WebGPU and its cache. Training runs on the \
                 CPU, and the page cannot work offline",
                None,
            );
        }
        app.refresh();
        app
    }

    /// Brings all that follows from the state up to date.
    pub fn refresh(&mut self) {
        if !std::mem::take(&mut self.quiet) {
            self.want_run();
            self.want_recording();
            self.want_comparison();
            let showing = self.show();
            if showing.chosen != self.showing.chosen {
                self.table.page = 0;
            }
            if ![Panel::Runs, Panel::Data, Panel::Settings, Panel::Share].contains(&self.link.view.panel) {
                self.sharing.panel = self.link.view.panel;
            }
            self.showing = showing;
            self.write_link();
        }
    }

    /// A callback that acts on the state with its event.
    pub fn on<E: 'static>(&self, act: impl Fn(&mut Self, E) + 'static) -> Callback<E> {
        let act = Rc::new(act);
        self.send.reform(move |event| {
            let act = act.clone();
            Box::new(move |app: &mut Self| act(app, event)) as Action
        })
    }

    /// One that has no use for its event.
    pub fn act<E: 'static>(&self, act: impl Fn(&mut Self) + 'static) -> Callback<E> {
        self.on(move |app, _| act(app))
    }

    /// One that only changes the view.
    pub fn look<E: 'static>(&self, change: impl Fn(&mut View) + 'static) -> Callback<E> {
        self.act(move |app| change(&mut app.link.view))
    }

    fn spawn<T: 'static>(&self, work: impl Future<Output = T> + 'static, then: impl FnOnce(&mut Self, T) + 'static) {
        let send = self.send.clone();
        wasm_bindgen_futures::spawn_local(async move {
            let result = work.await;
            send.emit(Box::new(|app| then(app, result)));
        });
    }

    fn notify(&mut self, text: impl Into<String>, way: Option<Way>) {
        let text = text.into();
        self.notices.retain(|notice| notice.text != text);
        self.notices.push(Notice { text, way });
    }
}
