//! The top and the bottom of the page.

use yew::prelude::*;

use super::controls::{Icon, icon, icon_button, toggle};
use crate::{
    app::App,
    story::view::{Control, Panel, Theme},
};

const PLACES: [(Control, Panel, Icon, &str); 5] = [
    (Control::Compare, Panel::Compare, Icon::Compare, "Side by side"),
    (Control::Data, Panel::Runs, Icon::Runs, "Your runs"),
    (Control::Data, Panel::Data, Icon::Data, "Your data"),
    (Control::Settings, Panel::Settings, Icon::Settings, "Settings"),
    (Control::Share, Panel::Share, Icon::Share, "Share"),
];

pub fn header(app: &App) -> Html {
    let view = &app.link.view;
    if !view.has(Control::Header) {
        return html! { <h1 class="unseen">{ "relscope" }</h1> };
    }
    let named = |shown, name: &'static str| html! { <>{ icon(shown) }<span>{ name }</span></> };
    let is_offered = |(control, panel, ..): &(Control, Panel, Icon, &str)| {
        let is_empty = *panel == Panel::Runs && view.panel != Panel::Runs && app.runs().is_empty();
        !is_empty && view.has(*control) && (*panel == Panel::Compare || view.has(Control::Panel))
    };
    let place = |(_, panel, shown, name)| {
        let open = view.panel == panel;
        toggle(named(shown, name), open, app.act(move |app| app.open_panel(if open { Panel::Clusters } else { panel })))
    };
    let on_lesson = app.act(|app| {
        if app.link.view.lesson.take().is_none() {
            app.teach(0)
        }
    });
    let (other, theme) = if app.showing.dark { ("Light theme", Theme::Light) } else { ("Dark theme", Theme::Dark) };
    let present = if view.present { "Leave presenter mode" } else { "Presenter mode" };
    html! {
        <header>
            <h1><img src={LOGO} alt="" />{ "relscope" }</h1>
            <p class="lead">{ "Watch a language model find relation types that nobody has labelled, and train it in your browser." }</p>
            <nav aria-label="Places">
                if view.has(Control::Lesson) { { toggle(named(Icon::Lesson, "Lesson"), view.lesson.is_some(), on_lesson) } }
                { for PLACES.into_iter().filter(is_offered).map(place) }
            </nav>
            <div class="room">
                { icon_button(other, Icon::Theme, Some(app.look(move |view| view.theme = theme))) }
                { icon_button(present, Icon::Present, Some(app.look(|view| view.present ^= true))) }
            </div>
        </header>
    }
}

const LOGO: &str = "icon.svg";

/// No link can hide this, since it has the data's credit and licence.
pub fn footer(app: &App) -> Html {
    let compared =
        app.comparison.as_ref().filter(|_| app.link.view.panel == Panel::Compare).map(|comparison| &comparison.cast);
    let credit = compared.or(app.film().map(|film| &film.cast)).and_then(|cast| cast.credit.clone());
    html! {
        <footer>
            <p id="credit">{ credit }</p>
            <p>{ "Method: CaPL, by Duan, Wang, Liu and Xu (COLING 2022). Your text never leaves this browser." }</p>
        </footer>
    }
}
