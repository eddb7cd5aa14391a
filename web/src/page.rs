//! The two components at the top: one waits for the manifest, and one owns the [`App`].

use std::rc::Rc;

use gloo::{
    events::{EventListener, EventListenerOptions},
    utils::{document, document_element, window},
};
use relscope_site::{MANIFEST_PATH, Manifest};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use crate::{
    app::{Action, App},
    browser::{self, worker::OTHER_BUILD},
    story::{link, view::Control},
    views,
};

#[component]
pub fn Root() -> Html {
    let (manifest, tries) = (use_state(|| None), use_state(|| 0));
    let found = manifest.setter();
    use_effect_with(*tries, |_| {
        wasm_bindgen_futures::spawn_local(async move { found.set(Some(fetch_manifest().await)) })
    });
    match &*manifest {
        Some(Ok(manifest)) => html! { <Page manifest={Rc::clone(manifest)} /> },
        Some(Err(cause)) => views::splash(Some((cause, Callback::from(move |_| tries.set(*tries + 1))))),
        None => views::splash(None),
    }
}

async fn fetch_manifest() -> Result<Rc<Manifest>, String> {
    let manifest = serde_json::from_slice::<Manifest>(&browser::fetch(MANIFEST_PATH).await?).ok();
    let usable = |found: &Manifest| {
        found.version == relscope_site::VERSION && !found.samples.is_empty() && !found.encoders.is_empty()
    };
    manifest.filter(usable).map(Rc::new).ok_or_else(|| OTHER_BUILD.into())
}

#[derive(PartialEq, Properties)]
struct Props {
    manifest: Rc<Manifest>,
}

struct Page {
    app: App,
    _listeners: Vec<EventListener>,
}

impl Component for Page {
    type Message = Action;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let app = App::new(context.props().manifest.clone(), context.link().callback(|action: Action| action));
        let (on_link, on_theme) = (app.act(App::follow_link), app.act(|_| ()));
        let on_storage = app.act(App::catch_up);
        let on_key = app.on(|app, key: String| {
            if app.link.view.has(Control::Shortcuts) {
                app.shortcut(&key);
            }
        });
        let options = EventListenerOptions::enable_prevent_default();
        let mut listeners = vec![
            browser::storage::watch(move || on_storage.emit(())),
            EventListener::new(&window(), "hashchange", move |_| on_link.emit(())),
            EventListener::new_with_options(&document(), "keydown", options, move |event| {
                let Some(event) = event.dyn_ref::<KeyboardEvent>() else { return };
                let typing = "textarea, select, input:not([type=range], [type=checkbox])";
                let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
                let is_typing = target.is_some_and(|target| target.matches(typing).unwrap_or(false));
                if is_typing || event.ctrl_key() || event.meta_key() || event.alt_key() {
                    return;
                }
                if event.key() == "/" {
                    // Some browsers search the page on this key, and the others would type it.
                    event.prevent_default();
                    // At once: after a slow render Yew lets further keys in before it goes on.
                    browser::focus("#search[aria-keyshortcuts]");
                } else {
                    on_key.emit(event.key());
                }
            }),
        ];
        let dark = browser::media(browser::DARK);
        listeners.extend(dark.map(|dark| EventListener::new(&dark, "change", move |_| on_theme.emit(()))));
        Self { app, _listeners: listeners }
    }

    fn update(&mut self, _: &Context<Self>, action: Action) -> bool {
        action(&mut self.app);
        self.app.refresh();
        true
    }

    fn view(&self, _: &Context<Self>) -> Html {
        views::page(&self.app)
    }

    fn rendered(&mut self, _: &Context<Self>, _: bool) {
        let (view, root) = (&self.app.link.view, document_element());
        for (name, value) in [("data-theme", link::name(view.theme)), ("data-present", view.present.to_string())] {
            if root.get_attribute(name).as_ref() != Some(&value) {
                drop(root.set_attribute(name, &value));
            }
        }
        self.app.focus.take().inspect(|selector| browser::focus(selector));
    }
}
