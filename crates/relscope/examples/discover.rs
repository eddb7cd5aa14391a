//! Finds the relations in a file, names one, and places the sentences of another file.
//!
//! `cargo run --example discover -- mine.csv more.csv`

use relscope::{
    Context, Reload,
    jobs::{Discover, discover, predict},
    run::{Correction, Overrides},
};

fn main() -> Result<(), relscope::Error> {
    let argument = |position, default: &str| std::env::args().nth(position).unwrap_or_else(|| default.into());
    let context = Context::from_environment();

    let settings = Overrides::default().set("clusters", "auto").set("epochs", "2").resolve()?;
    let input = argument(1, "demo:novel").into();
    let mut run = discover(Discover { input, known: None, settings, out: "run".as_ref(), overwrite: false }, &context)?;
    for cluster in run.outcome().findings().standing() {
        println!("{}: {} ({} instances)", cluster.cluster, cluster.name, cluster.size);
    }

    run.correct(&[Correction::Name { cluster: "0".into(), name: "my relation".into() }], &context)?;
    let more = relscope::load(argument(2, "demo:known"), &context)?;
    for row in predict(&run, more, &Reload::default(), &context)?.iter().take(5) {
        println!("{} → {}: {} ({})", row.record.head.text, row.record.tail.text, row.cluster_name, row.status.name());
    }
    Ok(())
}
