//! Pauses a run when it reaches the goal that the page has set.

use std::cell::{Cell, RefCell};

use futures::channel::oneshot;
use js_sys::Promise;
use relscope_protocol::{Goal, WorkerReport, channel};
use relscope_run::Moment;
use wasm_bindgen_futures::JsFuture;

thread_local! {
    static GOAL: Cell<Goal> = const { Cell::new(Goal::End) };
    /// Dropping this sender wakes a paused run.
    static WAITING: RefCell<Option<oneshot::Sender<()>>> = const { RefCell::new(None) };
}

/// Sets the goal, and wakes a paused run so that it checks the new one.
pub fn run_until(goal: Goal) {
    GOAL.set(goal);
    drop(WAITING.take());
}

/// Returns once the run may go on. `reached` is the last step that it has finished.
pub async fn wait(reached: Option<Moment>) {
    yield_to_event_loop().await;
    while is_at_goal(reached) {
        let (sender, goal_changed) = oneshot::channel();
        WAITING.set(Some(sender));
        channel::post(WorkerReport::Paused);
        goal_changed.await.ok();
    }
}

fn is_at_goal(reached: Option<Moment>) -> bool {
    match GOAL.get() {
        Goal::End => false,
        Goal::Moment(moment) => reached >= Some(moment),
        Goal::Here => true,
    }
}

/// Lets the page's messages in. On the CPU nothing else yields, so they would wait until the run had ended.
async fn yield_to_event_loop() {
    let turn = Promise::new(&mut |resolve, _| drop(channel::scope().set_timeout_with_callback(&resolve)));
    drop(JsFuture::from(turn).await);
}
