//! The `relscope` binary, run as a user runs it.
#![allow(clippy::unwrap_used)]

mod audit;
mod bad_input;
mod classify;
mod corrections;
mod devices;
mod discover;
mod embed;
mod experiment;
#[cfg(unix)]
mod faults;
mod hub;
mod promises;
mod reading;
mod records;
mod sandbox;
mod systems;
mod unknowns;
