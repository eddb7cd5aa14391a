//! Any table as plain text, Markdown and LaTeX. Titles come from users' files, and stay text in each.

use relscope_corpus::formula;
use relscope_report::printable;
use unicode_width::UnicodeWidthStr;

/// Columns line up to this width. Longer cells stand out.
const MAX_PADDED: usize = 200;

/// Cells that are ready to print.
#[derive(Clone, Debug, Default)]
pub struct Grid {
    title: String,
    /// The heading, and then each row.
    pub(crate) rows: Vec<Vec<String>>,
    pub(crate) caption: String,
    remarks: Vec<String>,
    /// The command that writes this table.
    pub(crate) command: Option<String>,
}

impl Grid {
    pub(crate) fn new<'a>(title: &str, heading: impl IntoIterator<Item = &'a str>) -> Self {
        Self { title: title.into(), rows: vec![heading.into_iter().map(String::from).collect()], ..Self::default() }
    }

    /// Registers `remarks` as footnotes of the table, and returns a row's `title` followed by their numbers.
    pub(crate) fn remarked<'a>(&mut self, title: &str, remarks: impl IntoIterator<Item = &'a String>) -> String {
        let mut title = title.to_owned();
        for remark in remarks {
            let index = self.remarks.iter().position(|other| other == remark).unwrap_or(self.remarks.len());
            if index == self.remarks.len() {
                self.remarks.push(remark.clone());
            }
            title += &format!(" ({})", index + 1);
        }
        title
    }

    /// Each row's cells, passed through `escape` and padded to the width of their column. A rule follows the heading.
    fn aligned(&self, escape: fn(&str) -> String) -> Vec<Vec<String>> {
        let mut rows: Vec<Vec<String>> =
            self.rows.iter().map(|row| row.iter().map(|cell| escape(cell)).collect()).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0).min(MAX_PADDED);
        let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
        rows.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
        for row in &mut rows {
            for (cell, width) in row.iter_mut().zip(&widths) {
                cell.push_str(&" ".repeat(width.saturating_sub(cell.width())));
            }
        }
        rows
    }

    /// The cells and the caption as plain text, for a terminal.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for row in self.aligned(printable) {
            text += row.join("  ").trim_end();
            text += "\n";
        }
        format!("{text}\n{}", printable(&self.caption))
    }

    /// As Markdown, with columns that line up in a terminal too.
    pub fn markdown(&self) -> String {
        let Self { remarks, caption, .. } = self;
        let mut text = format!("**{}**\n\n", for_markdown(&self.title));
        for row in self.aligned(for_markdown) {
            text += &format!("| {} |\n", row.join(" | "));
        }
        text += &format!("\n{}\n\n", for_markdown(caption));
        text.extend(remarks.iter().zip(1..).map(|(remark, number)| format!("{number}. {}.\n", for_markdown(remark))));
        let command =
            self.command.as_ref().map(|command| format!("\n```sh\n{}\n```\n", command.replace(char::is_control, " ")));
        format!("{}\n{}", text.trim_end(), command.unwrap_or_default())
    }

    /// As a LaTeX table, which needs the packages booktabs and graphicx. One that is too wide shrinks to fit.
    pub fn latex(&self) -> String {
        let Self { rows, remarks, caption, .. } = self;
        let row = |row: &Vec<String>| {
            format!("{} \\\\\n", row.iter().map(|cell| for_latex(cell)).collect::<Vec<_>>().join(" & "))
        };
        let remarks: String =
            remarks.iter().zip(1..).map(|(remark, number)| format!(" ({number}) {remark}.")).collect();
        format!(
            "\\begin{{table*}}\n\\centering\\small\n\
             \\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%\n\
             \\begin{{tabular}}{{l{}}}\n\\toprule\n{}\\midrule\n{}\\bottomrule\n\
             \\end{{tabular}}}}\n\\caption{{{}}}\n\\end{{table*}}\n",
            "c".repeat(rows[0].len() - 1),
            row(&rows[0]),
            rows[1..].iter().map(row).collect::<String>(),
            for_latex(&format!("{}. {}{remarks}", self.title, caption)),
        )
    }

    /// The cells as CSV. None can be taken for a formula.
    pub fn csv(&self) -> Vec<u8> {
        // Unquoted, a cell would be split at a semicolon wherever that is the separator.
        let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
        for row in &self.rows {
            let cells = row.iter().map(|cell| formula::guard(cell).unwrap_or_else(|| cell.clone()));
            writer.write_record(cells).expect("the rows are equally long, and go to memory");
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
        'α' => "$\\alpha$".into(),
        'ε' => "$\\epsilon$".into(),
        '×' => "$\\times$".into(),
        'λ' => "$\\lambda$".into(),
        _ if char.is_control() => " ".into(),
        _ => char.into(),
    };
    text.chars().map(escape).collect()
}

/// `page` with `text` between its lines `<!-- name -->` and `<!-- /name -->`, if it has them.
pub fn splice(page: &str, name: &str, text: &str) -> Option<String> {
    let open = format!("<!-- {name} -->");
    let close = format!("<!-- /{name} -->");
    let (before, rest) = page.split_once(&open)?;
    let (_, after) = rest.split_once(&close)?;
    Some(format!("{before}{open}\n{text}{close}{after}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_under_wide_and_combining_letters() {
        let mut grid = Grid::new("Title", ["name", "n"]);
        grid.rows.extend([["配偶者", "1"], ["e\u{301}poux", "2"]].map(|row| row.map(String::from).to_vec()));
        let table = "| name   | n |\n| ------ | - |\n| 配偶者 | 1 |\n| e\u{301}poux  | 2 |\n";
        assert!(grid.markdown().contains(table), "{}", grid.markdown());
    }
}
