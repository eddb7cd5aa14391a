//! The page's hold on a worker.

use std::{cell::RefCell, rc::Rc};

use gloo::events::EventListener;
use relscope_protocol::{Envelope, Fault, FaultKind, WorkerReport, error_message};
use serde::Serialize;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{MessageEvent, Worker};
use yew::Callback;

/// Relative to the page, so that the site works under any path.
pub const MODEL: &str = "worker-loader.js";
pub const READER: &str = "worker-loader.js?reader";
pub const OTHER_BUILD: &str = "parts of this page come from different versions. Reload it";

/// Dropping this ends the worker at once, wherever it is.
pub struct Line {
    worker: Worker,
    /// What waits for the worker to listen. `None` once it does.
    waiting: Rc<RefCell<Option<Vec<JsValue>>>>,
    _listeners: [EventListener; 2],
}

impl Line {
    /// Starts the worker at `address`. All that happens to it goes to `report`.
    pub fn start(address: &str, report: Callback<Envelope<WorkerReport>>) -> Result<Self, Fault> {
        let worker = Worker::new(address).map_err(|error| crash(&error))?;
        let waiting = Rc::new(RefCell::new(Some(Vec::new())));

        let (own, queue, forward) = (worker.clone(), waiting.clone(), report.clone());
        let on_message = EventListener::new(&worker, "message", move |event| {
            match Envelope::from_js(&event.unchecked_ref::<MessageEvent>().data()) {
                Ok(Envelope { message: WorkerReport::Ready { version: relscope_site::VERSION }, .. }) => {
                    queue.take().iter().flatten().for_each(|message| drop(own.post_message(message)));
                }
                Ok(Envelope { message: WorkerReport::Ready { .. }, .. }) | Err(_) => {
                    forward.emit(WorkerReport::Failed(FaultKind::Download.fault(OTHER_BUILD)).into());
                }
                Ok(envelope) => forward.emit(envelope),
            }
        });
        let on_error =
            EventListener::new(&worker, "error", move |error| report.emit(WorkerReport::Failed(crash(error)).into()));
        Ok(Self { worker, waiting, _listeners: [on_message, on_error] })
    }

    pub fn send(&self, envelope: &Envelope<impl Serialize>) {
        match &mut *self.waiting.borrow_mut() {
            Some(queue) => queue.push(envelope.to_js()),
            None => drop(self.worker.post_message(&envelope.to_js())),
        }
    }
}

/// A script that does not arrive gives an error without a message.
fn crash(error: &JsValue) -> Fault {
    match error_message(error).as_str() {
        "" => FaultKind::Download.fault("the worker could not be loaded"),
        message => FaultKind::Crash.fault(format!("the worker crashed ({message})")),
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}
