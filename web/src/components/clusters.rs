use std::{collections::BTreeMap, rc::Rc};

use relscope_run::{Findings, Labelling, Sentence, site::Job};
use yew::prelude::*;

use super::badge;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub labelling: Option<Rc<Labelling>>,
    pub findings: Option<Rc<Findings>>,
    pub sentences: Rc<Vec<Sentence>>,
    pub job: Rc<Job>,
    pub on_select: Callback<usize>,
}

/// Each cluster with its most typical pair, its suggested name, and the gold label that is commonest in it.
#[component]
pub fn Clusters(Props { labelling, findings, sentences, job, on_select }: &Props) -> Html {
    let members = labelling.as_deref().map(Labelling::members).unwrap_or_default();
    let row = |(cluster, members): (usize, &Vec<usize>)| {
        let &typical = members.first()?;
        let [head, tail] = sentences[typical].entities();
        let mut counts = BTreeMap::<&str, usize>::new();
        for label in members.iter().filter_map(|&member| sentences[member].label.as_deref()) {
            *counts.entry(label).or_default() += 1;
        }
        let commonest = counts.into_iter().max_by_key(|&(_, count)| count);
        let gold = commonest.map(|(label, count)| format!(", {count} of them “{}”", job.sample.label_name(label)));
        let name = findings.as_ref().map(|findings| format!("“{}” · ", findings.clusters[cluster].name));
        Some(html! {
            <li>
                { badge(cluster) }
                <button class="pair" onclick={on_select.reform(move |_| typical)}>{ format!("{head} → {tail}") }</button>
                <span class="muted">{ format!("{}{} sentences{}", name.unwrap_or_default(), members.len(), gold.unwrap_or_default()) }</span>
            </li>
        })
    };
    html! {
        <section class="panel">
            <h2>{ "Clusters" }</h2>
            <p class="muted">{ "The most typical pair of each, a name from its wording once the run ends, and its commonest gold label." }</p>
            <ul id="clusters">{ for members.iter().enumerate().filter_map(row) }</ul>
        </section>
    }
}
