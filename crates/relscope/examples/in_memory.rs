//! Finds the relations in the demo corpus, names one, and places a new sentence. It reads and writes no file of its own.
//!
//! `cargo run --release --example in_memory`

use relscope::{Clusters, Discovery, Instance, Recipe, corpus::demo, run::Correction};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut settings = Recipe::Default.settings();
    settings.clusters = Some(Clusters::Count(8));
    settings.training.epochs = 2;

    let instances: Vec<Instance> = demo::novel().instances().collect();
    let mut run = Discovery::new(settings.check()?).fit(instances)?;
    for cluster in run.clusters() {
        println!("{}: {} ({} instances)", cluster.cluster, cluster.name, cluster.size);
    }

    // The sentence is fiction. Its head and its tail are given as ranges of characters.
    let text = "Northwind Mills was founded by Ada Orl in 1931.";
    let sentence = Instance::new("new-1", text, 0..15, 31..38).ok_or("the spans must lie in the text")?;
    let cluster = run.predict(vec![sentence.clone()])?[0].cluster;

    run.correct(&[Correction::Name { cluster: cluster.to_string(), name: "founded by".into() }])?;
    for row in run.predict(vec![sentence])? {
        println!("{} → {}: {}", row.record.head.text, row.record.tail.text, row.cluster_name);
    }
    Ok(())
}
