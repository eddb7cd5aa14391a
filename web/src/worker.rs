//! The page's hold on a running worker.

use std::rc::Rc;

use relscope_run::site::{self, Job, Report};
use wasm_bindgen::{JsCast, JsValue, closure::Closure};
use web_sys::{MessageEvent, Worker};
use yew::Callback;

/// Relative to the page, so that the site works under any path.
const LOADER: &str = "worker-loader.js";
pub const OTHER_BUILD: &str = "parts of this page come from different versions. Reload it";

/// Dropping this ends the worker at once, wherever it is.
pub struct Running {
    worker: Worker,
    _on_message: Closure<dyn Fn(MessageEvent)>,
    _on_error: Closure<dyn Fn(JsValue)>,
}

impl Running {
    /// Starts a worker on `job`. All that happens to it goes to `report`.
    pub fn start(job: Rc<Job>, report: Callback<Report>) -> Option<Self> {
        let worker = Worker::new(LOADER).inspect_err(|error| report.emit(failure(error))).ok()?;

        let (line, forward) = (worker.clone(), report.clone());
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |message: MessageEvent| {
            let report = match serde_wasm_bindgen::from_value(message.data()) {
                Ok(Report::Ready { version: site::VERSION }) => {
                    match serde_wasm_bindgen::to_value(&*job)
                        .map_err(JsValue::from)
                        .and_then(|job| line.post_message(&job))
                    {
                        Ok(()) => return,
                        Err(error) => failure(&error),
                    }
                }
                Ok(Report::Ready { .. }) | Err(_) => Report::Failed(OTHER_BUILD.into()),
                Ok(report) => report,
            };
            if matches!(report, Report::Done | Report::Failed(_)) {
                line.terminate();
            }
            forward.emit(report);
        });
        let on_error = Closure::<dyn Fn(JsValue)>::new(move |error| report.emit(failure(&error)));
        worker.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
        worker.set_onerror(Some(on_error.as_ref().unchecked_ref()));
        Some(Self { worker, _on_message: on_message, _on_error: on_error })
    }
}

/// A report of an exception or an error event, with its message if it has one.
fn failure(error: &JsValue) -> Report {
    let message = js_sys::Reflect::get(error, &"message".into()).ok().and_then(|message| message.as_string());
    let detail = message.map(|message| format!(" ({message})")).unwrap_or_default();
    Report::Failed(format!(
        "the worker could not be loaded, or it crashed{detail}. Run again, or put #device=cpu at the end of the link"
    ))
}

impl Drop for Running {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        self.worker.set_onerror(None);
        self.worker.terminate();
    }
}
