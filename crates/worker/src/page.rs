//! The worker's line to the page.

use log::{Level, LevelFilter, Log, Metadata, Record};
use relscope_run::{
    Event,
    site::{self, Job, Report},
};
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent, console};

use crate::job::JobError;

pub fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

pub fn post(report: &Report) {
    let sent =
        serde_wasm_bindgen::to_value(report).map_err(Into::into).and_then(|message| scope().post_message(&message));
    if let Err(cause) = sent {
        console::error_1(&cause);
    }
}

pub fn post_event(event: Event) {
    post(&Report::Event(event));
}

/// Waits for a job, and makes sure that the page hears how it ended, even in a panic.
pub fn listen<F: Future<Output = Result<(), JobError>> + 'static>(run: fn(Job) -> F) {
    std::panic::set_hook(Box::new(|panic| {
        post(&Report::Failed(format!(
            "the worker crashed ({panic}). Run again, or put #device=cpu at the end of the link"
        )));
    }));
    if log::set_logger(&GpuWatch).is_ok() {
        log::set_max_level(LevelFilter::Warn);
    }
    let receive = Closure::once_into_js(move |message: MessageEvent| {
        wasm_bindgen_futures::spawn_local(async move {
            let outcome = match serde_wasm_bindgen::from_value(message.data()) {
                Ok(job) => run(job).await,
                Err(cause) => Err(JobError::Message(cause.to_string())),
            };
            post(&outcome.map_or_else(|error| Report::Failed(error.to_string()), |()| Report::Done));
        });
    });
    scope().set_onmessage(Some(receive.unchecked_ref()));
    post(&Report::Ready { version: site::VERSION });
}

/// In a browser CubeCL only logs a rejected shader, and goes on with stale values.
/// This turns such a message into a fault that ends the run.
struct GpuWatch;

impl Log for GpuWatch {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= Level::Warn
    }

    fn log(&self, record: &Record<'_>) {
        let message = record.args().to_string();
        console::warn_1(&message.as_str().into());
        if record.level() == Level::Error && record.target().starts_with("cubecl") {
            // The shader's source follows the first lines.
            relscope_model::device::report_fault(message.lines().take(2).collect::<Vec<_>>().join(" "));
        }
    }

    fn flush(&self) {}
}
