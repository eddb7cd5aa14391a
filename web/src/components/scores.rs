use relscope_stats::Scores;
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub scores: Vec<(usize, Scores)>,
}

/// The scores of each epoch.
#[component]
pub fn ScoreBoard(Props { scores }: &Props) -> Html {
    let row = |(epoch, scores): &(usize, Scores)| {
        let cells = [scores.b3_f1, scores.v_measure, scores.ari, scores.average]
            .map(|score| html! { <td>{ format!("{score:.3}") }</td> });
        html! { <tr><th scope="row">{ if *epoch == 0 { "start".into() } else { epoch.to_string() } }</th>{ for cells }</tr> }
    };
    html! {
        <section class="panel">
            <h2>{ "Scores" }</h2>
            <p class="muted">{ "How well the clusters match gold labels that training never sees. 1 is perfect." }</p>
            if !scores.is_empty() {
                <table id="scores">
                    <thead><tr>{ for ["Epoch", "B³ F1", "V-measure", "ARI", "Average"].map(|name| html! { <th scope="col">{ name }</th> }) }</tr></thead>
                    <tbody>{ for scores.iter().map(row) }</tbody>
                </table>
            }
        </section>
    }
}
