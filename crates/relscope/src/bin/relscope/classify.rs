//! `relscope classify` and `relscope audit`: their flags, and their results as text.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use relscope::{
    Context, Input, StoredClassifier,
    audit::{Audit, MarkedSentence},
    classify::ClassifierSettings,
    jobs::{self, Classify},
};
use relscope_config::DeviceChoice;
use relscope_report::printable;
use serde_json::{Value, json};

use crate::{
    flags::{self, ModelFlags},
    reading::ReadFlags,
};

/// The terminal shows the scores of at most this many labels for each test set.
const MAX_LABELS: usize = 30;

#[derive(Args)]
pub struct ClassifyFlags {
    /// Labelled instances, or a run folder whose clusters you have named. Several count as one.
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    train: Vec<String>,
    /// Labelled instances to score. Each is scored by itself.
    #[arg(long, value_name = "FILE", num_args = 1..)]
    test: Vec<String>,
    /// Labelled instances to score after every epoch.
    #[arg(long, value_name = "FILE")]
    dev: Option<String>,
    /// The run folder. The same command resumes an unfinished run in it.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace another run in that folder, once this one has finished.
    #[arg(long)]
    overwrite: bool,
    /// The classifier [default: pooled].
    #[arg(long, value_name = "pooled|cnn|transformer")]
    system: Option<String>,
    /// For the CNN: a fastText or GloVe text file, in place of an encoder.
    #[arg(long, value_name = "FILE")]
    vectors: Option<String>,
    /// For the transformer: 1 entities, 2 sentence, 3 both, 4 both with a marker, 5 a marked sentence [default: 5].
    #[arg(long, value_name = "1-5")]
    layout: Option<String>,
    /// How many blocks to train, from --layer down. all is the whole encoder.
    #[arg(long, value_name = "N|all")]
    trained_blocks: Option<String>,
    /// How many models to train and average the scores of. The first is kept [default: 1].
    #[arg(long, value_name = "N")]
    seeds: Option<String>,
    /// Passes over the training set.
    #[arg(long, value_name = "N")]
    epochs: Option<String>,
    /// Adam's largest step size.
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<String>,
    /// A TOML file that renames, flips and drops labels, or science for SciERC and SemEval-2018.
    #[arg(long, value_name = "FILE")]
    mapping: Option<String>,
    /// Also identify relations: entity pairs of a sentence that have none become no_relation.
    #[arg(long)]
    identify: bool,
    /// What becomes of test labels that training lacks [default: refuse].
    #[arg(long, value_name = "refuse|drop|miss")]
    unknown_labels: Option<String>,
    #[command(flatten)]
    pub model: ModelFlags,
    #[command(flatten)]
    reading: ReadFlags,
}

#[derive(Args)]
pub struct AuditFlags {
    /// The first corpus. For leaks, it is the one that is trained on.
    a: String,
    /// The second.
    b: String,
    /// A TOML file that renames, flips and drops labels, science, or none [default: science, if its labels are there].
    #[arg(long, value_name = "FILE")]
    mapping: Option<String>,
    /// How many examples of each finding.
    #[arg(long, value_name = "N", default_value_t = 3)]
    examples: usize,
    /// Also write an HTML page, with the examples side by side.
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadFlags,
}

impl ClassifyFlags {
    pub fn run(self, context: &Context) -> Result<(String, Value)> {
        let (settings, manner) = (self.settings()?, self.reading.input(String::new(), DeviceChoice::Cpu));
        let input = |name| Input { name, ..manner.clone() };
        let [train, tests] = [self.train, self.test].map(|names| names.into_iter().map(input).collect());
        let job =
            Classify { train, dev: self.dev.map(input), tests, settings, out: &self.out, overwrite: self.overwrite };
        Ok(summary(&jobs::classify(job, context)?))
    }

    fn settings(&self) -> Result<ClassifierSettings> {
        let mut overrides = self.model.file()?;
        // A run's settings.toml spells out its system's own values, which another system should not inherit.
        if let Some(earlier) = overrides.get("system")?.filter(|_| self.system.is_some()) {
            overrides.forget(&ClassifierSettings::of(earlier));
        }
        // Flags that choose what the system reads replace the file's choice.
        if self.vectors.is_some() {
            ["encoder", "layer"].iter().for_each(|key| overrides.unset(key));
        } else if self.model.encoder.is_some() || self.system.as_ref().is_some_and(|system| system != "cnn") {
            overrides.unset("vectors");
        }
        let is_whole = self.trained_blocks.as_deref() == Some("all");
        let (blocks, top) = is_whole.then(|| (ClassifierSettings::ALL_BLOCKS.to_string(), "1".to_owned())).unzip();
        flags::apply(&mut overrides, &[("height", &top)], &[])?;
        let named = [
            ("system", &self.system),
            ("vectors", &self.vectors),
            ("layout", &self.layout),
            ("trained_blocks", &blocks.or(self.trained_blocks.clone())),
            ("seeds", &self.seeds),
            ("epochs", &self.epochs),
            ("learning_rate", &self.learning_rate),
            ("mapping", &self.mapping),
            ("identify", &self.identify.then(|| true.to_string())),
            ("unknown_labels", &self.unknown_labels),
        ];
        Ok(ClassifierSettings::resolve(&self.model.over(overrides, &named)?)?)
    }
}

impl AuditFlags {
    pub fn run(self, context: &Context) -> Result<(String, Value)> {
        let first = self.reading.input(self.a, DeviceChoice::Cpu);
        let second = Input { name: self.b, ..first.clone() };
        let audit =
            jobs::audit([&first, &second], self.mapping.as_deref(), self.examples, self.out.as_deref(), context)?;
        let page = self.out.map(|path| format!("\n\nThe page is in {}", path.display()));
        Ok((findings(&audit) + &page.unwrap_or_default(), json!(audit)))
    }
}

/// The text, and as JSON the run's metrics and a few facts.
fn summary(stored: &StoredClassifier) -> (String, Value) {
    let (run, path) = (stored.run(), stored.path().display());
    let mut lines = vec![run.system()];
    lines.extend(run.setup().iter().map(|(term, answer)| format!("  {term:<24} {answer}")));
    for (test, summary) in run.summaries() {
        let [macro_f1, micro_f1, accuracy] = summary.means;
        lines.extend([String::new(), format!("{}: {} instances", test.name, test.sentences.len())]);
        lines.push(format!("  macro-F1 {macro_f1}, micro-F1 {micro_f1}, accuracy {accuracy}"));
        let (labels, confusion) = (&summary.pooled.labels, &summary.pooled.confusion);
        if labels.len() <= MAX_LABELS {
            let cells = |counts: &[usize]| String::from_iter(counts.iter().map(|count| format!("{count:>6}")));
            let width = labels.iter().map(|score| score.label.chars().count()).max().unwrap_or(0);
            let numbers = Vec::from_iter(1..=labels.len());
            lines.push(format!("     {:<width$}      P      R     F1  taken for{}", "", cells(&numbers)));
            lines.extend(labels.iter().zip(confusion).zip(numbers).map(|((score, counts), number)| {
                let scores = format!("{:.3}  {:.3}  {:.3}", score.precision, score.recall, score.f1);
                format!("{number:>4} {:<width$}  {scores}           {}", score.label, cells(counts))
            }));
        }
    }
    let seeds = run.runs.len();
    lines.extend(
        (seeds > 1).then(|| format!("Mean ± standard deviation over {seeds} seeds. Each label's row pools them.")),
    );
    lines.extend([
        String::new(),
        format!("`relscope report {path}` shows more, and `relscope predict {path} FILE` labels new sentences."),
    ]);
    let mut object = run.metrics();
    (object["out"], object["device"]) = (json!(path.to_string()), json!(run.header.device));
    (joined(&lines), object)
}

fn findings(audit: &Audit) -> String {
    let mut lines = vec![audit.verdict()];
    for (title, [first, second], rows) in audit.tables() {
        lines.extend([String::new(), format!("{title:<36} {first:>18} {second:>18}")]);
        lines.extend(rows.iter().map(|(name, [first, second])| format!("  {name:<34} {first:>18} {second:>18}")));
    }
    for kind in audit.disagreements.iter().filter(|kind| kind.sentences > 0) {
        lines.extend([String::new(), format!("{}: {} sentences", kind.kind, kind.sentences)]);
        lines.extend(
            kind.examples.iter().flat_map(|example| [marked("A", &example.a), marked("B", &example.b)]).flatten(),
        );
    }
    if audit.leaks.sentences > 0 {
        lines.extend([
            String::new(),
            format!("Sentences of B that hold a relation and are in A too: {}", audit.leaks.sentences),
        ]);
        lines.extend(audit.leaks.examples.iter().flat_map(|example| marked("B", example)));
    }
    joined(&lines)
}

fn marked(side: &str, sentence: &MarkedSentence) -> Vec<String> {
    let parts = sentence.parts().into_iter().map(|(part, inside)| if inside { format!("[{part}]") } else { part });
    let links = sentence.relations.iter().map(|link| format!("       {} → {} → {}", link.head, link.label, link.tail));
    [format!("  {side}  {} ({})", String::from_iter(parts), sentence.id)].into_iter().chain(links).collect()
}

fn joined(lines: &[String]) -> String {
    Vec::from_iter(lines.iter().map(|line| printable(line))).join("\n")
}
