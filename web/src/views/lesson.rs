//! The lesson's card.

use yew::prelude::*;

use super::controls::{Icon, icon_button};
use crate::{app::App, story::lesson::STEPS};

pub fn lesson(app: &App) -> Html {
    let Some(number) = app.link.view.lesson else { return Html::default() };
    let (step, is_last) = (&STEPS[number], number + 1 == STEPS.len());
    let (to, leave) = (|step: usize| app.act(move |app| app.teach(step)), app.look(|view| view.lesson = None));
    html! {
        <section class="lesson" aria-labelledby="lesson-title">
            <div>
                <p class="eyebrow">{ format!("Lesson · {} of {}", number + 1, STEPS.len()) }</p>
                <h2 id="lesson-title" tabindex="-1">{ step.title }</h2>
            </div>
            <div>
                <p>{ step.text }{ " " }<strong>{ app.film().and_then(step.finding) }</strong></p>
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
