//! What the page knows and works out. No part of this needs a browser.

pub mod comparison;
pub mod estimate;
pub mod figure;
pub mod film;
pub mod frame;
pub mod guest;
pub mod ink;
pub mod label;
pub mod lesson;
pub mod link;
pub mod marking;
pub mod plan;
pub mod scene;
pub mod view;
pub mod workings;

#[cfg(test)]
mod fixtures;
