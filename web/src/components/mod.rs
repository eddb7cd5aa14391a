//! The views. Users' text only ever becomes text nodes, never markup.

mod clusters;
mod controls;
mod map;
mod progress;
mod scores;
mod sentence;

pub use clusters::Clusters;
pub use controls::Controls;
pub use map::Map;
pub use progress::Progress;
use relscope_run::colour;
pub use scores::ScoreBoard;
pub use sentence::Selection;

/// A cluster's number on its colour.
fn badge(cluster: usize) -> yew::Html {
    yew::html! { <span class="badge" style={format!("background: {}", colour(cluster))}>{ cluster }</span> }
}
