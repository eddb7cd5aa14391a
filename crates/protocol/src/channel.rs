//! A worker's end of its channel to the page.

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

/// Passes each message from the page to `receive`, and tells the page that the worker is ready.
///
/// From now on a panic is reported to the page too. If `known_fault` returns a fault, the page gets that in place of
/// the panic's own message.
pub fn listen<T: DeserializeOwned + 'static>(receive: fn(Envelope<T>), known_fault: fn() -> Option<Fault>) {
    std::panic::set_hook(Box::new(move |panic| {
        let fault = known_fault().unwrap_or_else(|| FaultKind::Crash.fault(format!("the worker crashed ({panic})")));
        post(WorkerReport::Failed(fault));
    }));
    let on_message = move |event: MessageEvent| match Envelope::from_js(&event.data()) {
        Ok(envelope) => receive(envelope),
        Err(cause) => {
            let fault = FaultKind::Crash.fault(format!("the worker did not understand the page ({cause})"));
            post(WorkerReport::Failed(fault));
        }
    };
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(on_message).into_js_value();
    scope().set_onmessage(Some(on_message.unchecked_ref()));
    post(WorkerReport::Ready { version: relscope_site::VERSION });
}
