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
pub use scores::ScoreBoard;
pub use sentence::Selection;

/// A cluster's colour. Each is dark enough to carry a white number, and light enough for a dark page.
fn colour(cluster: usize) -> String {
    const FIRST: [&str; 8] = ["#2f6fd0", "#c25a00", "#1c8454", "#cc3355", "#8655cf", "#0b8094", "#8a7400", "#b8409f"];
    FIRST.get(cluster).map_or_else(|| format!("hsl({} 40% 42%)", cluster * 137 % 360), |&colour| colour.into())
}

/// A cluster's number on its colour.
fn badge(cluster: usize) -> yew::Html {
    yew::html! { <span class="badge" style={format!("background: {}", colour(cluster))}>{ cluster }</span> }
}
