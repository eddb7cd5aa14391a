//! The `relscope` binary, run as a user runs it.
#![allow(clippy::unwrap_used)]

mod bad_input;
mod corrections;
mod devices;
mod discover;
mod embed;
mod experiment;
mod reading;
mod records;
mod sandbox;
mod systems;
mod unknowns;
