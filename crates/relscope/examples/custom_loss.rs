//! Adds a term to CaPL's loss, and compares the result with that of plain CaPL on the demo corpus.
//!
//! `cargo run --release --example custom_loss`

use relscope::{
    Clusters, Discovery, Recipe,
    corpus::demo,
    extend::{JointStep, Loss, burn::tensor::Tensor},
};

/// Rewards a batch for using all clusters alike, by the entropy of its mean prediction.
struct EvenClusters {
    weight: f64,
}

impl Loss for EvenClusters {
    fn name(&self) -> String {
        format!("even clusters × {}", self.weight)
    }

    fn compute(&self, step: &JointStep) -> Tensor<2> {
        let [log_q, _] = step.log_q.clone();
        let shares = log_q.exp().mean_dim(0);
        let negative_entropy = (shares.clone() * (shares + 1e-12).log()).sum_dim(1);
        negative_entropy * self.weight
    }
}

fn main() -> Result<(), relscope::Error> {
    let mut settings = Recipe::Default.settings();
    settings.clusters = Some(Clusters::Count(8));
    let plain = Discovery::new(settings.check()?);

    // This one line plugs the term in.
    let extended = plain.clone().loss(EvenClusters { weight: 0.5 });

    for (title, discovery) in [("CaPL", plain), ("CaPL with even clusters", extended)] {
        let run = discovery.fit(demo::novel().instances().collect())?;
        let sizes: Vec<usize> = run.clusters().map(|cluster| cluster.size).collect();
        let scores = run.scores().expect("the demo corpus has gold labels");
        println!("{title}: ARI {:.3}, cluster sizes {sizes:?}", scores.ari);
    }
    Ok(())
}
