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

fn main() {
    #[cfg(target_arch = "wasm32")]
    page::listen(job::run);
}
