//! The Web Worker that runs one job for the playground, off the page's thread.
//!
//! It reports that it is ready, receives a [`Job`](relscope_run::site::Job), and posts
//! [`Report`](relscope_run::site::Report)s until it is done. The page starts a new worker for each
//! run and stops one by terminating it, which also frees its memory and its GPU device.

#[cfg(target_arch = "wasm32")]
mod assets;
#[cfg(target_arch = "wasm32")]
mod job;
#[cfg(target_arch = "wasm32")]
mod page;

#[cfg(target_arch = "wasm32")]
fn main() {
    run_constructors();
    page::listen(job::run);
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
