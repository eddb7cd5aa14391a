//! The playground's page. It holds no model: a worker runs that, and [`state`] follows its reports.

mod app;
mod components;
mod link;
mod state;
mod worker;

fn main() {
    yew::Renderer::<app::App>::new().render();
}
