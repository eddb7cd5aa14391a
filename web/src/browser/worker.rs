//! Starts Web Workers, and passes messages to and from them.

use std::{cell::RefCell, rc::Rc};

use gloo::events::EventListener;
use relscope_config::DeviceChoice;
use relscope_protocol::{Envelope, Fault, FaultKind, WorkerReport, error_message};
use serde::Serialize;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{MessageEvent, Worker};
use yew::Callback;

// These addresses are relative to the page, so that the site works under any path.
const AUTO: &str = "worker-loader.js";
const GPU: &str = "worker-loader.js?gpu";
const CPU: &str = "worker-loader.js?cpu";
pub const READER: &str = "worker-loader.js?reader";
/// What the page says when a worker or the manifest is not of its own version.
pub const OTHER_BUILD: &str = "parts of this page come from different versions. Reload it";

/// The address of the model's worker for a job on this device. The loader decides which program to download.
pub fn model_address(device: DeviceChoice) -> &'static str {
    match device {
        DeviceChoice::Auto => AUTO,
        DeviceChoice::Gpu => GPU,
        DeviceChoice::Cpu => CPU,
    }
}

/// The files that the workers need without a network. The GPU worker is large, so it is only listed `with_gpu`.
pub fn files(with_gpu: bool) -> Vec<&'static str> {
    let mut files = vec![AUTO, GPU, CPU, READER];
    files.extend(["relscope-reader.js", "relscope-reader_bg.wasm", "relscope-worker.js", "relscope-worker_bg.wasm"]);
    if with_gpu {
        files.extend(["relscope-gpu-worker.js", "relscope-gpu-worker_bg.wasm"]);
    }
    files
}

/// A running worker. Dropping the handle terminates it at once, whatever it is doing.
pub struct WorkerHandle {
    /// The address that the worker was started from.
    pub address: &'static str,
    worker: Worker,
    /// The messages that wait for the worker to listen. It is `None` once the worker does.
    waiting: Rc<RefCell<Option<Vec<JsValue>>>>,
    _listeners: [EventListener; 2],
}

impl WorkerHandle {
    /// Starts the worker at `address`. Its reports go to `report`, and so does any failure of the worker itself.
    pub fn start(address: &'static str, report: Callback<Envelope<WorkerReport>>) -> Result<Self, Fault> {
        let worker = Worker::new(address).map_err(|error| crash(&error))?;
        let waiting = Rc::new(RefCell::new(Some(Vec::new())));

        let recipient = worker.clone();
        let queue = waiting.clone();
        let forward = report.clone();
        let on_message = EventListener::new(&worker, "message", move |event| {
            match Envelope::from_js(&event.unchecked_ref::<MessageEvent>().data()) {
                Ok(Envelope { message: WorkerReport::Ready { version: relscope_site::VERSION }, .. }) => {
                    for message in queue.take().unwrap_or_default() {
                        drop(recipient.post_message(&message));
                    }
                }
                Ok(Envelope { message: WorkerReport::Ready { .. }, .. }) | Err(_) => {
                    forward.emit(WorkerReport::Failed(FaultKind::Download.fault(OTHER_BUILD)).into());
                }
                Ok(envelope) => forward.emit(envelope),
            }
        });
        let on_error =
            EventListener::new(&worker, "error", move |error| report.emit(WorkerReport::Failed(crash(error)).into()));
        Ok(Self { address, worker, waiting, _listeners: [on_message, on_error] })
    }

    /// Posts a message, or queues it if the worker is not listening yet.
    pub fn send(&self, envelope: &Envelope<impl Serialize>) {
        match &mut *self.waiting.borrow_mut() {
            Some(queue) => queue.push(envelope.to_js()),
            None => drop(self.worker.post_message(&envelope.to_js())),
        }
    }
}

/// The fault behind a worker's error event. A script that does not arrive gives an event without a message.
fn crash(error: &JsValue) -> Fault {
    match error_message(error).as_str() {
        "" => FaultKind::Download.fault("the worker could not be loaded"),
        message => FaultKind::Crash.fault(format!("the worker crashed ({message})")),
    }
}

impl Drop for WorkerHandle {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}
