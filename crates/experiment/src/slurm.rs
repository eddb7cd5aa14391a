//! Batch scripts for Slurm, which does all of the scheduling.

use shlex::QuoteError;

/// A script that runs `command` with the array task's number as its last argument.
pub fn array_script(command: &[String]) -> Result<String, QuoteError> {
    Ok(format!("{} \"$SLURM_ARRAY_TASK_ID\"\n", script(command)?.trim_end()))
}

/// A script that runs `command`.
pub fn script(command: &[String]) -> Result<String, QuoteError> {
    Ok(format!("#!/bin/sh\nexec {}\n", shlex::try_join(command.iter().map(String::as_str))?))
}

/// Ascending `numbers` as `--array` takes them: `0-2,5`.
pub fn array(numbers: &[usize]) -> String {
    let stretch = |stretch: &[usize]| match stretch {
        [first, .., last] => format!("{first}-{last}"),
        _ => stretch[0].to_string(),
    };
    Vec::from_iter(numbers.chunk_by(|a, b| a + 1 == *b).map(stretch)).join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_stay_words_and_numbers_become_stretches() {
        let script = array_script(&["/opt/my tools/relscope", "$(date)", "--run"].map(String::from)).unwrap();
        assert_eq!(script, "#!/bin/sh\nexec '/opt/my tools/relscope' '$(date)' --run \"$SLURM_ARRAY_TASK_ID\"\n");
        assert_eq!(array(&[0, 1, 2, 5, 7, 8]), "0-2,5,7-8");
    }
}
