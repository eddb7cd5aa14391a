//! A worker's line to the page.

use serde::de::DeserializeOwned;
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent, console};

use crate::{Envelope, Fault, FaultKind, WorkerReport};

/// The worker's global object.
pub fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

/// Sends a report, with or without files.
pub fn post(envelope: impl Into<Envelope<WorkerReport>>) {
    if let Err(cause) = scope().post_message(&envelope.into().to_js()) {
        console::error_1(&cause);
    }
}

/// Passes each message to `receive`. The page also hears of a panic, as `known_fault` if there is one.
pub fn listen<T: DeserializeOwned + 'static>(receive: fn(Envelope<T>), known_fault: fn() -> Option<Fault>) {
    std::panic::set_hook(Box::new(move |panic| {
        let crash = || FaultKind::Crash.fault(format!("the worker crashed ({panic})"));
        post(WorkerReport::Failed(known_fault().unwrap_or_else(crash)));
    }));
    let on_message =
        Closure::<dyn Fn(MessageEvent)>::new(move |message: MessageEvent| match Envelope::from_js(&message.data()) {
            Ok(envelope) => receive(envelope),
            Err(cause) => {
                post(WorkerReport::Failed(
                    FaultKind::Crash.fault(format!("the worker did not understand the page ({cause})")),
                ));
            }
        });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    post(WorkerReport::Ready { version: relscope_site::VERSION });
}
