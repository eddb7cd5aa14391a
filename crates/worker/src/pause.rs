//! Holds a run back when the page says so.

use std::cell::{Cell, RefCell};

use futures::channel::oneshot;
use js_sys::Promise;
use relscope_protocol::{Goal, WorkerReport, channel};
use relscope_run::Moment;
use wasm_bindgen_futures::JsFuture;

thread_local! {
    static GOAL: Cell<Goal> = const { Cell::new(Goal::End) };
    static WAITING: RefCell<Option<oneshot::Sender<()>>> = const { RefCell::new(None) };
}

/// Sets the goal, and has a run that waits look at it.
pub fn run_until(goal: Goal) {
    GOAL.set(goal);
    drop(WAITING.take());
}

/// Returns once the run may go on. `reached` is the last step that it has finished.
pub async fn wait(reached: Option<Moment>) {
    // On the CPU nothing else gives way to the event loop, so the page's messages would wait for the run's end.
    let turn = Promise::new(&mut |resolve, _| drop(channel::scope().set_timeout_with_callback(&resolve)));
    drop(JsFuture::from(turn).await);
    while match GOAL.get() {
        Goal::End => false,
        Goal::Moment(moment) => reached >= Some(moment),
        Goal::Here => true,
    } {
        let (sender, changed) = oneshot::channel();
        WAITING.set(Some(sender));
        channel::post(WorkerReport::Paused);
        changed.await.ok();
    }
}
