//! Keeps text from becoming a formula in a spreadsheet, in a way that reading the table undoes.

/// `cell` behind an apostrophe, if a spreadsheet might run it. Negative numbers are left alone.
pub fn guard(cell: &str) -> Option<String> {
    needs_guard(cell).then(|| format!("'{cell}"))
}

/// The cell that [`guard`] was given, if `cell` is one that it returns.
pub(crate) fn unguard(cell: &str) -> Option<&str> {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest))
}

/// Apostrophes before the sign are passed over, so that guarding and unguarding are inverses.
fn needs_guard(cell: &str) -> bool {
    let start = cell.trim_start_matches(|character: char| character == '\'' || character.is_whitespace());
    let is_number = cell.ends_with(|character: char| character.is_ascii_digit()) && cell.parse::<f64>().is_ok();
    start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !(is_number && cell.starts_with('-'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_guarded_and_come_back() {
        for cell in ["=1+1", "+44", "-x", "-1+2", "@ada", "\t=1", " =1", "'=1", "''-2"] {
            assert_eq!(unguard(&guard(cell).unwrap()), Some(cell));
        }
        for cell in ["-1.5", "a=b", "'tis", ""] {
            assert_eq!((guard(cell), unguard(cell)), (None, None));
        }
    }
}
