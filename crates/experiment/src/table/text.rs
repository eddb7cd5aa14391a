//! A table as Markdown, LaTeX and CSV. Titles come from users' files, and stay text in each.

use relscope_corpus::formula;
use relscope_stats::Scores;

use super::{AVERAGE, HEADINGS, Line, Spread, Table};

/// The scores that a printed table has. The CSV has all.
const PRINTED: [usize; 4] = [2, 5, 6, AVERAGE];

impl Table {
    /// The heading and each row, with the remarks that their numbers point to.
    fn cells(&self) -> (Vec<Vec<String>>, Vec<&str>) {
        let mut heading = vec!["System", "Seeds"];
        heading.extend(PRINTED.map(|column| HEADINGS[column]));
        heading.extend(self.has_paper().then_some("Paper: F1 / V / ARI / average"));
        let (mut rows, mut remarks) = (vec![Vec::from_iter(heading.into_iter().map(String::from))], Vec::new());
        for line in &self.lines {
            let mut title = line.title.clone();
            for remark in &line.remarks {
                super::find_or_add(&mut remarks, |other| other == remark, || remark.as_str());
                title += &format!(" ({})", remarks.iter().take_while(|other| *other != remark).count() + 1);
            }
            let seeds = match line.records.len() {
                done if done < line.seeds => format!("{done} of {}", line.seeds),
                done => done.to_string(),
            };
            let mut row = vec![title, seeds];
            row.extend(PRINTED.map(|column| match line.spread(column) {
                Some(Spread { mean, deviation: Some(deviation) }) => format!("{mean:.3} ± {deviation:.3}"),
                Some(Spread { mean, .. }) => format!("{mean:.3}"),
                None => "not run".into(),
            }));
            let published = line.paper.map(|paper| PRINTED.map(|column| format!("{:.3}", paper[column])).join(" / "));
            row.extend(self.has_paper().then(|| published.unwrap_or_default()));
            rows.push(row);
        }
        (rows, remarks)
    }

    /// As Markdown, with columns that line up in a terminal too.
    pub fn markdown(&self) -> String {
        let (rows, remarks) = self.cells();
        let mut rows: Vec<Vec<String>> =
            rows.iter().map(|row| row.iter().map(|cell| for_markdown(cell)).collect()).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths = Vec::from_iter((0..rows[0].len()).map(width));
        rows.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
        let mut text = format!("**{}**\n\n", for_markdown(&self.title));
        for row in rows {
            text.extend(row.iter().zip(&widths).map(|(cell, &width)| format!("| {cell:<width$} ")));
            text += "|\n";
        }
        text += &format!("\n{}\n\n", for_markdown(&self.caption()));
        text.extend(remarks.iter().zip(1..).map(|(remark, number)| format!("{number}. {}.\n", for_markdown(remark))));
        format!("{}\n\n```sh\n{}\n```\n", text.trim_end(), self.command.replace(char::is_control, " "))
    }

    /// As a LaTeX table, which needs the package booktabs.
    pub fn latex(&self) -> String {
        let (rows, remarks) = self.cells();
        let row = |row: &Vec<String>| {
            format!("{} \\\\\n", Vec::from_iter(row.iter().map(|cell| for_latex(cell))).join(" & "))
        };
        let remarks: String =
            remarks.iter().zip(1..).map(|(remark, number)| format!(" ({number}) {remark}.")).collect();
        format!(
            "\\begin{{table*}}\n\\centering\\small\n\\begin{{tabular}}{{l{}}}\n\\toprule\n{}\\midrule\n{}\\bottomrule\n\
             \\end{{tabular}}\n\\caption{{{}}}\n\\end{{table*}}\n",
            "c".repeat(rows[0].len() - 1),
            row(&rows[0]),
            String::from_iter(rows[1..].iter().map(row)),
            for_latex(&format!("{}. {}{remarks}", self.title, self.caption())),
        )
    }

    /// As CSV, with the mean, the standard deviation and the paper's figure for every score.
    pub fn csv(&self) -> Vec<u8> {
        let scores = Scores::KEYS.iter().flat_map(|key| ["", "_sd", "_paper"].map(|suffix| format!("{key}{suffix}")));
        let heading = ["row", "title", "seeds"].map(String::from).into_iter().chain(scores).chain(["remarks".into()]);
        let row = |line: &Line| {
            let text = |text: String| formula::guard(&text).unwrap_or(text);
            let scores = (0..HEADINGS.len()).flat_map(|column| {
                let spread = line.spread(column);
                [
                    spread.map(|spread| spread.mean),
                    spread.and_then(|spread| spread.deviation),
                    line.paper.map(|paper| paper[column]),
                ]
            });
            let mut row = vec![text(line.name.clone()), text(line.title.clone()), line.records.len().to_string()];
            row.extend(scores.map(|score| score.map(|score| score.to_string()).unwrap_or_default()));
            row.push(text(line.remarks.join(". ")));
            row
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in [heading.collect()].into_iter().chain(self.lines.iter().map(row)) {
            writer.write_record(row).expect("the rows are equally long, and go to memory");
        }
        writer.into_inner().expect("they go to memory")
    }
}

fn for_markdown(text: &str) -> String {
    let escape = |char: char| match char {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' => format!("\\{char}"),
        _ if char.is_control() => " ".into(),
        _ => char.into(),
    };
    text.chars().map(escape).collect()
}

fn for_latex(text: &str) -> String {
    let escape = |char: char| match char {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{char}"),
        // After the last row's \\, a bare one would be read as part of that command.
        '[' | '*' => format!("{{{char}}}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '<' | '>' | '|' => format!("${char}$"),
        '±' => "$\\pm$".into(),
        '³' => "$^3$".into(),
        'λ' => "$\\lambda$".into(),
        _ if char.is_control() => " ".into(),
        _ => char.into(),
    };
    text.chars().map(escape).collect()
}

/// `page` with `text` between its lines `<!-- name -->` and `<!-- /name -->`, if it has them.
pub fn splice(page: &str, name: &str, text: &str) -> Option<String> {
    let (open, close) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
    let (before, rest) = page.split_once(&open)?;
    let (_, after) = rest.split_once(&close)?;
    Some(format!("{before}{open}\n{text}{close}{after}"))
}
