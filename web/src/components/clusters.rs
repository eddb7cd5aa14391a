use std::{collections::BTreeMap, rc::Rc};

use relscope_run::{Labelling, Sentence, site::Job};
use yew::prelude::*;

use super::badge;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub labelling: Option<Rc<Labelling>>,
    pub sentences: Rc<Vec<Sentence>>,
    pub job: Rc<Job>,
    pub on_select: Callback<usize>,
}

/// Each cluster with its most typical pair, and the gold label that is commonest in it.
#[component]
pub fn Clusters(Props { labelling, sentences, job, on_select }: &Props) -> Html {
    let members =
        labelling.as_ref().zip(job.settings.clusters).map(|(labelling, k)| labelling.members(k)).unwrap_or_default();
    let row = |(cluster, members): (usize, &Vec<usize>)| {
        let &typical = members.first()?;
        let [head, tail] = sentences[typical].entities();
        let mut counts = BTreeMap::<&str, usize>::new();
        for label in members.iter().filter_map(|&member| sentences[member].label.as_deref()) {
            *counts.entry(label).or_default() += 1;
        }
        let commonest = counts.into_iter().max_by_key(|&(_, count)| count);
        let gold = commonest.map(|(label, count)| format!(", {count} of them “{}”", job.sample.label_name(label)));
        Some(html! {
            <li>
                { badge(cluster) }
                <button class="pair" onclick={on_select.reform(move |_| typical)}>{ format!("{head} → {tail}") }</button>
                <span class="muted">{ format!("{} sentences{}", members.len(), gold.unwrap_or_default()) }</span>
            </li>
        })
    };
    html! {
        <section class="panel">
            <h2>{ "Clusters" }</h2>
            <p class="muted">{ "The most typical pair of each, and its commonest gold label." }</p>
            <ul id="clusters">{ for members.iter().enumerate().filter_map(row) }</ul>
        </section>
    }
}
