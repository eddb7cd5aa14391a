//! Runs a discovery method of our own on the demo corpus. Its clusters are scored and named like CaPL's.
//!
//! `cargo run --release --example custom_method`

use relscope::{
    Clusters, Discovery, Recipe,
    corpus::demo,
    extend::{LearnError, Method, MethodContext, MethodOutput, Observer, Projection, ward},
};

/// Reduces the relation vectors to their principal components, and clusters them by Ward's method. It trains nothing.
struct PcaWard {
    components: usize,
}

impl Method for PcaWard {
    fn name(&self) -> String {
        format!("Ward on {} principal components", self.components)
    }

    async fn fit(
        &self,
        context: &mut MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError> {
        let vectors = context.relation_vectors(observer).await?;
        let mut rng = context.rng("pca and ward", 0);

        // Only the pool shapes the components and the centres. Held-out instances just go to their nearest centre.
        let pca = Projection::fit(&vectors.select(context.pool()), None, self.components, &mut rng);
        let points = pca.apply(&vectors);
        let centres = ward::centres(&points.select(context.pool()), context.k()?, &mut rng);
        Ok(MethodOutput::from_centres(points, centres))
    }
}

fn main() -> Result<(), relscope::Error> {
    let mut settings = Recipe::Default.settings();
    settings.clusters = Some(Clusters::Count(8));
    let instances = demo::novel().instances().collect();

    // This one line plugs the method in.
    let run = Discovery::new(settings.check()?).fit_with(&PcaWard { components: 32 }, instances)?;

    for cluster in run.clusters() {
        println!("{}: {} ({} instances)", cluster.cluster, cluster.name, cluster.size);
    }
    println!("ARI {:.3}", run.scores().expect("the demo corpus has gold labels").ari);
    Ok(())
}
