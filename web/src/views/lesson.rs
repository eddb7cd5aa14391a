//! The lesson's card.

use yew::prelude::*;

use super::{
    AppHandle,
    controls::{Icon, icon_button},
};
use crate::{app::NavigationAction, state::lesson::STEPS};

pub fn lesson(app: &AppHandle) -> Html {
    let Some(number) = app.link.view.lesson else { return Html::default() };
    let step = &STEPS[number];
    let is_last = number + 1 == STEPS.len();
    let to = |step: usize| app.send(NavigationAction::ShowLessonStep(step));
    let leave = app.send(NavigationAction::LeaveLesson);
    html! {
        <section class="lesson" aria-labelledby="lesson-title">
            <div>
                <p class="eyebrow">{ format!("Lesson · {} of {}", number + 1, STEPS.len()) }</p>
                <h2 id="lesson-title" tabindex="-1">{ step.title }</h2>
            </div>
            <div>
                <p>{ step.text }{ " " }<strong>{ app.timeline().and_then(step.finding) }</strong></p>
                <p class="task">{ step.task }</p>
            </div>
            <div class="row">
                <button disabled={number == 0} onclick={to(number.saturating_sub(1))}>{ "Back" }</button>
                <button class="primary" onclick={if is_last { leave.clone() } else { to(number + 1) }}>{ if is_last { "Finish" } else { "Next" } }</button>
                { icon_button("Leave the lesson", Icon::Close, Some(leave)) }
            </div>
        </section>
    }
}
