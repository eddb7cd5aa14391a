//! Keeps text from becoming a formula in a spreadsheet, in a way that reading the table undoes.
//! Also recognises the errors that a failed formula leaves in a cell.

/// Puts an apostrophe before a `cell` that a spreadsheet might run as a formula. Returns `None` for any other cell, and
/// for a negative number.
pub fn guard(cell: &str) -> Option<String> {
    needs_guard(cell).then(|| format!("'{cell}"))
}

/// Undoes [`guard`]. Returns `None` for a cell that it cannot have made.
pub(crate) fn unguard(cell: &str) -> Option<&str> {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest))
}

/// Whether a cell starts like a formula. Apostrophes before the sign are passed over, so that guarding and unguarding
/// are inverses.
fn needs_guard(cell: &str) -> bool {
    let start = cell.trim_start_matches(|character: char| character == '\'' || character.is_whitespace());
    let is_number = cell.ends_with(|character: char| character.is_ascii_digit()) && cell.parse::<f64>().is_ok();
    start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !(is_number && cell.starts_with('-'))
}

/// Refuses a cell that holds a formula's error in place of its row's `role`, such as the label.
pub(crate) fn refuse_error(cell: &str, role: &str) -> Result<(), String> {
    if is_error(cell) {
        return Err(format!(
            "the {role} is {cell:?}, the error of a spreadsheet's formula. Correct the cell, or clear it"
        ));
    }
    Ok(())
}

/// Whether a cell is a formula's error. Spreadsheets write those in their user's language: `#N/A` is `#NV` in German
/// and `#Н/Д` in Russian.
fn is_error(cell: &str) -> bool {
    const UNPUNCTUATED: [&str; 6] = ["NV", "YOK", "HIÁNYZIK", "NENÍ_K_DISPOZICI", "NEDOSTUPNÝ", "GETTING_DATA"];
    // LibreOffice numbers most of its errors.
    if let Some(number) = cell.strip_prefix("Err:") {
        return number.parse::<u16>().is_ok();
    }
    let Some(name) = cell.strip_prefix('#') else { return false };
    let is_too_wide = name.len() > 1 && name.chars().all(|character| character == '#');
    let is_word =
        name.contains(char::is_uppercase) && !name.contains(|letter: char| letter.is_lowercase() || letter == ' ');
    is_too_wide || (is_word && (name.ends_with(['!', '?']) || name.contains('/') || UNPUNCTUATED.contains(&name)))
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
