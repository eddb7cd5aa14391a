//! A table's cells: a few scores for print, and all of them as CSV.

use relscope_stats::Scores;

use super::{AVERAGE, Gain, HEADINGS, ResultsTable, TableRow};
use crate::Grid;

/// The columns of [`HEADINGS`] that a printed table has. The CSV has all of them.
const PRINTED: [usize; 4] = [2, 5, 6, AVERAGE];

impl ResultsTable {
    /// The table for print.
    pub fn grid(&self) -> Grid {
        let mut heading = vec!["System", "Seeds"];
        heading.extend(PRINTED.map(|column| HEADINGS[column]));
        if self.has_gains() {
            heading.extend(["Gain", "Ahead on"]);
        }
        if self.has_paper() {
            heading.push("Paper: F1 / V / ARI / average");
        }
        let mut grid = Grid::new(&self.title, heading);
        grid.caption = self.caption();
        grid.command = Some(self.command.clone());
        for line in &self.lines {
            let title = grid.remarked(&line.title, &line.remarks);
            let seeds = match line.records.len() {
                done if done < line.seeds => format!("{done} of {}", line.seeds),
                done => done.to_string(),
            };
            let mut row = vec![title, seeds];
            row.extend(PRINTED.map(|column| line.spread(column).map_or("not run".into(), |spread| spread.to_string())));
            if self.has_gains() {
                row.extend(self.gain(line).map(Gain::cells).unwrap_or_default());
            }
            let published = line.paper.map(|paper| PRINTED.map(|column| format!("{:.3}", paper[column])).join(" / "));
            if self.has_paper() {
                row.push(published.unwrap_or_default());
            }
            grid.rows.push(row);
        }
        grid
    }

    /// As CSV, with the mean, the standard deviation and the paper's figure for every score, and the gain over folds.
    pub fn csv(&self) -> Vec<u8> {
        let scores = Scores::KEYS.iter().flat_map(|key| ["", "_sd", "_paper"].map(|suffix| format!("{key}{suffix}")));
        let mut heading: Vec<_> = ["row", "title", "seeds"].map(String::from).into_iter().chain(scores).collect();
        if self.has_gains() {
            heading.extend(["gain", "gain_se"].map(String::from));
        }
        heading.push("remarks".into());
        let cell = |score: Option<f64>| score.map(|score| score.to_string()).unwrap_or_default();
        let row = |line: &TableRow| {
            let scores = (0..HEADINGS.len()).flat_map(|column| {
                let spread = line.spread(column);
                [
                    spread.map(|spread| spread.mean),
                    spread.and_then(|spread| spread.deviation),
                    line.paper.map(|paper| paper[column]),
                ]
            });
            let mut row = vec![line.name.clone(), line.title.clone(), line.records.len().to_string()];
            row.extend(scores.map(cell));
            if self.has_gains() {
                let gain = self.gain(line);
                row.extend([gain.map(|gain| gain.mean), gain.and_then(|gain| gain.error)].map(cell));
            }
            row.push(line.remarks.join(". "));
            row
        };
        let mut grid = Grid::default();
        grid.rows = [heading].into_iter().chain(self.lines.iter().map(row)).collect();
        grid.csv()
    }
}
