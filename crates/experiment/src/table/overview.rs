//! One table for all tasks of a plan that have a section, and the reliability plot of their confidences.

use maud::html;
use relscope_report::{Marker, Scale, colour, printable};
use relscope_stats::{Spread, commonest};

use super::{AVERAGE, ResultsTable, span};
use crate::{
    Answered, Bin, Grid, Judged, RunRecord,
    judged::BINS,
    pictures::{MARGIN, ROW_HEIGHT, TOP, picture, room_for},
};

/// The plot leaves out a bin with fewer instances, since its share is mostly chance.
const LEAST_IN_BIN: usize = 20;
/// The side of the plot's square.
const SIDE: f64 = 380.0;
/// The room for an axis's numbers and its name.
const AXIS_ROOM: f64 = 56.0;

/// The tasks of a plan as the rows of one table, with a column for each system and a mean for each section.
pub struct Overview<'a> {
    title: &'a str,
    /// Each section's heading and tasks, in the order in which the plan first names them.
    sections: Vec<(&'a str, Vec<&'a ResultsTable>)>,
}

impl<'a> Overview<'a> {
    /// The overview of those `tables` that have a section, unless there are none.
    pub fn of(title: &'a str, tables: &'a [ResultsTable]) -> Option<Self> {
        let mut sections = Vec::<(&str, Vec<_>)>::new();
        for table in tables {
            if let Some(heading) = table.section.as_deref() {
                let section = super::find_or_add(&mut sections, |(own, _)| *own == heading, || (heading, Vec::new()));
                section.1.push(table);
            }
        }
        (!sections.is_empty()).then_some(Self { title, sections })
    }

    /// Whether any of its runs is done.
    pub fn has_results(&self) -> bool {
        self.sections.iter().flat_map(|(_, tables)| tables).any(|table| table.records().next().is_some())
    }

    /// The table for print.
    pub fn grid(&self) -> Grid {
        let first = self.sections[0].1[0];
        let systems = first.lines.len();
        let mut heading = vec!["Task"];
        heading.extend(first.lines.iter().map(|line| line.title.as_str()));
        heading.extend(["Relations", "K", "Structure", "Right above 0.9"]);
        let all_tables = self.sections.iter().flat_map(|(_, tables)| tables);
        let questions = all_tables.flat_map(|table| answered(table)).map(|answered| answered.questions).next();
        let with_answers = questions.map(|questions| format!("With {questions} answers"));
        if let Some(with_answers) = &with_answers {
            heading.extend([with_answers.as_str(), "Gain on the rest"]);
        }
        let mut grid = Grid::new(self.title, heading);
        grid.command = Some(first.command.clone());
        grid.caption = format!(
            "The average of B³ F1, V-measure and ARI after the last epoch. Seeds: {}. The columns after the systems are for \
             the last of them. \"Right above 0.9\" counts the instances with a confidence above 0.9 that hold their \
             cluster's main relation.",
            span(first.lines.iter().map(|line| line.seeds))
        );
        if questions.is_some() {
            grid.caption += " Gold labels give the answers, and the last column leaves the answered instances out.";
        }

        let score = |table: &ResultsTable, system: usize| Some(table.lines[system].spread(AVERAGE)?.mean);
        let cell = |score: Option<f64>| score.map_or("not run".into(), |score| format!("{score:.3}"));
        for (heading, tables) in &self.sections {
            for table in tables {
                let mut row = vec![table.task.clone()];
                row.extend((0..systems).map(|system| cell(score(table, system))));
                let structure = commonest(judged(&[table]).map(|judged| judged.structure));
                row.extend([
                    span(judged(&[table]).map(|judged| judged.relations)),
                    span(last_records(table).iter().map(|record| record.sizes.clusters)),
                    structure.first().map_or("", |(structure, _)| structure.name()).into(),
                    right_above(&[table]),
                ]);
                row.extend(questions.iter().flat_map(|_| answered_cells(&[table])));
                grid.rows.push(row);
            }
            // A mean is only given once every task of the section has run.
            let mean = |system| {
                let scores: Option<Vec<f64>> = tables.iter().map(|table| score(table, system)).collect();
                Some(Spread::of(scores?)?.mean)
            };
            let mut row = vec![format!("Mean: {heading}")];
            row.extend((0..systems).map(|system| cell(mean(system))));
            row.extend([String::new(), String::new(), String::new(), right_above(tables)]);
            row.extend(questions.iter().flat_map(|_| answered_cells(tables)));
            grid.rows.push(row);
        }
        grid
    }

    /// A plot of how often the last system's instances are right, against their confidence. Each section has a line.
    pub fn reliability_plot(&self) -> String {
        let left = MARGIN + AXIS_ROOM;
        let (right, bottom) = (left + SIDE, TOP + SIDE);
        let x = Scale::new([0.0, 1.0], [left, right]);
        let y = Scale::new([0.0, 1.0], [bottom, TOP]);
        let points = |tables: &[&ResultsTable]| {
            let bins = (0..BINS).map(|index| bin(tables, index)).filter(|bin| bin.instances >= LEAST_IN_BIN);
            let point = |Bin { instances, expected, right }| {
                [x.at(f64::from(expected) / instances as f64), y.at(right as f64 / instances as f64)]
            };
            bins.map(point).collect::<Vec<_>>()
        };
        let names: Vec<String> = self.sections.iter().map(|(heading, _)| printable(heading)).collect();
        let body = html! {
            @for (value, label) in x.ticks(0.2) {
                path d={ "M" (x.at(value)) " " (TOP) "V" (bottom) "M" (left) " " (y.at(value)) "H" (right) } stroke="#eee" {}
                text x=(x.at(value)) y=(bottom + 18.0) text-anchor="middle" { (label) }
                text x=(left - 8.0) y=(y.at(value) + 4.0) text-anchor="end" { (label) }
            }
            line x1=(left) y1=(bottom) x2=(right) y2=(TOP) stroke="#999" stroke-dasharray="4 4" {}
            text x=(x.at(0.5)) y=(bottom + 40.0) text-anchor="middle" { "confidence" }
            text transform={ "translate(" (MARGIN + 10.0) " " (y.at(0.5)) ")rotate(-90)" } text-anchor="middle" { "share that is right" }
            @for (index, (_, tables)) in self.sections.iter().enumerate() {
                @let marker = Marker::disc(colour(index));
                @let points = points(tables);
                polyline fill="none" stroke=(colour(index)) points={ @for [x, y] in &points { (x) "," (y) " " } } {}
                @for point in points { (marker.draw(point, 3.5)) }
                (marker.legend_entry([right + 2.0 * MARGIN, TOP + ROW_HEIGHT * (index as f64 + 0.5)], &names[index]))
            }
        };
        let subtitle = format!("Reliability of the confidence. A dot has at least {LEAST_IN_BIN} instances.");
        picture(self.title, &subtitle, [right + MARGIN + room_for(&names), bottom + AXIS_ROOM], body)
    }
}

/// The records of a task's last system.
fn last_records(table: &ResultsTable) -> &[RunRecord] {
    table.lines.last().map_or(&[], |line| &line.records)
}

fn judged<'a>(tables: &[&'a ResultsTable]) -> impl Iterator<Item = &'a Judged> + use<'a> {
    let records: Vec<&RunRecord> = tables.iter().flat_map(|table| last_records(table)).collect();
    records.into_iter().filter_map(|record| record.judged.as_ref())
}

fn answered(table: &ResultsTable) -> impl Iterator<Item = Answered> {
    last_records(table).iter().filter_map(|record| record.answered)
}

/// The mean score of these tasks with answers, and the mean gain on the other instances. Both are empty unless every
/// task has them.
fn answered_cells(tables: &[&ResultsTable]) -> [String; 2] {
    let mean = |figure: fn(Answered) -> f64| {
        let of_task = |table: &&ResultsTable| Some(Spread::of(answered(table).map(figure))?.mean);
        Some(Spread::of(tables.iter().map(of_task).collect::<Option<Vec<f64>>>()?)?.mean)
    };
    [
        mean(|answered| answered.average).map_or_else(String::new, |score| format!("{score:.3}")),
        mean(|answered| answered.gain_on_the_rest).map_or_else(String::new, |gain| format!("{gain:+.3}")),
    ]
}

/// One bin of confidence, over all of the last system's runs on these tasks.
fn bin(tables: &[&ResultsTable], index: usize) -> Bin {
    Bin::total(judged(tables).map(|judged| judged.reliability[index]))
}

/// How many of the instances in the highest bin are right, as in "41 of 45".
fn right_above(tables: &[&ResultsTable]) -> String {
    let Bin { instances, right, .. } = bin(tables, BINS - 1);
    format!("{right} of {instances}")
}
