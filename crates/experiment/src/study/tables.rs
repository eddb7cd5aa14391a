//! A study's tables and pictures.

use indexmap::IndexSet;
use relscope_audit::vocabulary;
use relscope_stats::{LabelScores, Spread};
use serde_json::{Map, Value};

use super::{Science, Study, StudyRecord, StudyTrial, SubDomain};
use crate::{Grid, SystemComparison, pictures};

/// A row with the records of its finished seeds.
type RowRecords<'a> = (StudyTrial<'a>, Vec<StudyRecord>);

impl Study {
    /// Macro-F1 on each test set. A row that has no record is marked as not run.
    pub fn scores(&self, lines: &[RowRecords<'_>], command: &str) -> Grid {
        let records = || lines.iter().flat_map(|(_, records)| records);
        let tests: IndexSet<&String> = records().flat_map(|record| record.tests.keys()).collect();
        // The scores of a single test set are the last column.
        let tests = if tests.len() > 1 { tests } else { IndexSet::new() };
        let has_paper = lines.iter().any(|(trial, _)| trial.row.paper.is_some());
        let heading = ["System", "Seeds", "Trained on"].into_iter().chain(tests.iter().map(|name| name.as_str()));
        let last = if tests.is_empty() { "Macro-F1" } else { "Average" };
        let mut grid = Grid::new(&self.title, heading.chain([last]).chain(has_paper.then_some("Paper")));
        for (StudyTrial { row, settings, .. }, records) in lines {
            let spread = |of: &dyn Fn(&StudyRecord) -> Option<f64>| {
                Spread::of(records.iter().filter_map(of).map(|score| 100.0 * score))
            };
            let seeds = match records.len() {
                0 => String::new(),
                done if done < settings.seeds as usize => format!("{done} of {}", settings.seeds),
                done => done.to_string(),
            };
            let title = grid.remarked(row.title.as_ref().unwrap_or(&row.name), &row.remark);
            let mut cells =
                vec![title, seeds, records.first().map(|record| record.instances.to_string()).unwrap_or_default()];
            cells.extend(tests.iter().map(|&name| {
                let found = spread(&|record| Some(record.tests.get(name)?.macro_f1));
                found.map(|found| format!("{:.1}", found.mean)).unwrap_or_default()
            }));
            cells
                .push(spread(&|record| Some(record.average())).map_or("not run".into(), |found| format!("{found:.1}")));
            if has_paper {
                cells.push(row.paper.map(|paper| format!("{paper:.2}")).unwrap_or_default());
            }
            grid.rows.push(cells);
        }
        let listed = |items: IndexSet<String>, between| items.into_iter().collect::<Vec<_>>().join(between);
        grid.caption =
            "Macro-F1 × 100 after the last epoch: the mean over seeds, and the last column's standard deviation."
                .into();
        if records().next().is_some() {
            let setup = records().flat_map(|record| &record.setup).map(|(term, answer)| format!("{term}, {answer}"));
            grid.caption +=
                &format!(" Device: {}.", listed(records().map(|record| record.device.clone()).collect(), ", "));
            if self.question != super::Question::SubDomains {
                grid.caption += &format!(" Set-up: {}.", listed(setup.collect(), "; "));
            }
        }
        grid.command = Some(command.into());
        grid
    }

    /// A table of verdicts on the rows that have several seeds, if there are at least two such rows. Its ε_min
    /// corresponds to the paper's Table 10.
    pub fn significance(&self, lines: &[RowRecords<'_>]) -> Option<Grid> {
        let mut averages = Map::new();
        for (trial, records) in lines.iter().filter(|(_, records)| records.len() > 1) {
            // In the points that the table of scores has.
            let points = records.iter().map(|record| 100.0 * record.average());
            averages.insert(trial.row.name.clone(), points.collect());
        }
        let comparison =
            SystemComparison::of(Value::from(averages).to_string().as_bytes(), &[], "average", 0.95).ok()?;
        let title_of = |name: &str| {
            let row = self.rows.iter().find(|row| row.name == name);
            row.and_then(|row| row.title.clone()).unwrap_or_else(|| name.into())
        };
        let mut grid = comparison.grid(&format!("{}: verdicts on the average", self.title), title_of);
        for warning in &comparison.warnings {
            grid.caption += &format!(" {warning}.");
        }
        Some(grid)
    }

    /// The pictures of the paper's Figures 3, 6 and 7, each as the end of its file name and its SVG.
    pub fn pictures(&self, lines: &[RowRecords<'_>]) -> Vec<(String, String)> {
        let mut all = Vec::new();
        for (StudyTrial { row, .. }, records) in lines.iter().filter(|(trial, _)| trial.row.plot) {
            let Some(first) = records.first() else { continue };
            let title = row.title.as_ref().unwrap_or(&row.name);
            if !first.map.is_empty() {
                let subtitle = format!(
                    "The state before the last layer on its two principal components, by test set. Seed {}.",
                    first.seed
                );
                all.push((format!("{}-pca", row.name), pictures::map(title, &subtitle, &first.map)));
            }
            let pooled = |name: &String| {
                let scores = records.iter().filter_map(|record| record.tests.get(name));
                (name.clone(), LabelScores::of(&scores.flat_map(LabelScores::pairs).collect::<Vec<_>>(), ""))
            };
            let subtitle = format!("Rows: gold. Columns: predicted. Per cent of each row. Seeds: {}.", records.len());
            let matrices: Vec<_> = first.tests.keys().map(pooled).collect();
            all.push((format!("{}-confusion", row.name), pictures::matrices(title, &subtitle, &matrices)));
        }
        all
    }
}

impl Science {
    /// Each sub-domain's conferences and vocabulary: the paper's Tables 8 and 9.
    pub fn sub_domains(&self) -> Grid {
        let heading = ["Sub-domain", "Abstracts", "By conference", "Words", "Also in NLP"];
        let mut grid = Grid::new("SciERC's sub-domains", heading);
        let nlp = vocabulary(self.abstracts(SubDomain::ALL[0]));
        for domain in SubDomain::ALL {
            let count = |name: &&str| {
                format!("{name} {}", self.abstracts(domain).filter(|one| SubDomain::conference(one) == *name).count())
            };
            let words = vocabulary(self.abstracts(domain));
            let shared = words.intersection(&nlp).count();
            grid.rows.push(vec![
                domain.name.into(),
                self.abstracts(domain).count().to_string(),
                domain.conferences.iter().map(count).collect::<Vec<_>>().join(", "),
                words.len().to_string(),
                format!("{shared} ({:.1}%)", 100.0 * shared as f64 / words.len().max(1) as f64),
            ]);
        }
        grid.caption = "Words are distinct and in lower case, by Unicode's word boundaries.".into();
        grid
    }
}
