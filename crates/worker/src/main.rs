//! The Web Worker that runs the model for the playground, off the page's thread.
//!
//! It takes one `Job` at a time, and keeps the last model and its store for
//! the next. The page stops a job by terminating the worker, which also frees its memory and its GPU.

#[cfg(target_arch = "wasm32")]
mod assets;
#[cfg(target_arch = "wasm32")]
mod doctor;
#[cfg(target_arch = "wasm32")]
mod fault;
#[cfg(target_arch = "wasm32")]
mod gate;
#[cfg(target_arch = "wasm32")]
mod jobs;
#[cfg(target_arch = "wasm32")]
mod model;
#[cfg(target_arch = "wasm32")]
mod training;
#[cfg(target_arch = "wasm32")]
mod watch;

#[cfg(target_arch = "wasm32")]
fn main() {
    run_constructors();
    watch::begin();
    relscope_wire::line::listen(jobs::receive, watch::fault);
}

/// The worker only exists in a browser. This lets the workspace build natively as a whole.
#[cfg(not(target_arch = "wasm32"))]
fn main() {}

/// CubeCL registers its operations in static constructors. Unless the program runs them itself,
/// the linker runs them all again on every call from JavaScript, even for an allocation.
#[cfg(target_arch = "wasm32")]
#[allow(unsafe_code)]
fn run_constructors() {
    unsafe extern "C" {
        fn __wasm_call_ctors();
    }
    // SAFETY: the linker defines this function, and it is called once, before anything else.
    unsafe { __wasm_call_ctors() }
}
