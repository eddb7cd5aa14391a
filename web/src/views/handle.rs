//! What every view is given: the state to draw, and a way to send actions.

use std::ops::Deref;

use yew::Callback;

use crate::app::{Action, App};

/// The state, which a view can only read, and the callback that takes its actions.
pub struct AppHandle {
    pub app: App,
    pub dispatch: Callback<Action>,
}

impl AppHandle {
    /// A callback that ignores its event and sends `action`.
    pub fn send<E: 'static>(&self, action: impl Into<Action> + Clone + 'static) -> Callback<E> {
        self.send_with(move |_| action.clone())
    }

    /// A callback that makes an action from its event, and sends it.
    pub fn send_with<E: 'static, A: Into<Action>>(&self, make: impl Fn(E) -> A + 'static) -> Callback<E> {
        self.dispatch.reform(move |event| make(event).into())
    }
}

impl Deref for AppHandle {
    type Target = App;

    fn deref(&self) -> &App {
        &self.app
    }
}
