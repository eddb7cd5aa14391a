use std::rc::Rc;

use relscope_run::{Part, Sentence, site::Job};
use yew::prelude::*;

use super::badge;
use crate::state::Run;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub run: Run,
    pub job: Rc<Job>,
}

/// The sentence that the user points at.
#[component]
pub fn Selection(Props { run, job }: &Props) -> Html {
    let Some(index) = run.selected else {
        return html! { <div class="selection muted">{ "Each dot is a pair of entities in a sentence. Point at one to read it." }</div> };
    };
    let sentence = &run.sentences[index];
    let gold = sentence.label.as_ref().map(|label| format!("gold label: {} · ", job.sample.label_name(label)));
    html! {
        <div class="selection">
            <p>{ marked(sentence) }</p>
            <p class="muted">
                if let Some(labelling) = &run.labelling {
                    { badge(labelling.clusters[index]) }
                    { format!(" with probability {:.2} · ", labelling.confidence[index]) }
                }
                { gold }
                <mark class="head">{ "head" }</mark>{ " " }<mark class="tail">{ "tail" }</mark>
            </p>
        </div>
    }
}

/// The text with its entities marked. They may overlap.
fn marked(sentence: &Sentence) -> Html {
    let show = |Part { text, in_head, in_tail }| match in_head || in_tail {
        true => html! { <mark class={classes!(in_head.then_some("head"), in_tail.then_some("tail"))}>{ text }</mark> },
        false => html! { { text } },
    };
    sentence.parts().into_iter().map(show).collect()
}
