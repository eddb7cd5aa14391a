//! Which GPUs a scheduler or the user has assigned to this process.
//!
//! Assignments come in environment variables that CUDA obeys and Vulkan ignores. So they are applied here,
//! or a job would take a card that belongs to another.

use std::env;

/// The variables that list the assigned cards. The first one that is set counts.
const VARIABLES: [&str; 4] = ["CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "SLURM_STEP_GPUS", "SLURM_JOB_GPUS"];

/// What the environment says of this process's GPUs.
pub struct GpuAssignment {
    /// The variable that lists the cards, and its value.
    listed: Option<(&'static str, String)>,
    in_slurm_job: bool,
}

impl GpuAssignment {
    pub fn from_environment() -> Self {
        Self::from_variables(|name| env::var(name).ok())
    }

    fn from_variables(value_of: impl Fn(&str) -> Option<String>) -> Self {
        let listed = VARIABLES.into_iter().find_map(|name| Some((name, value_of(name)?)));
        let slurm_variables = ["SLURM_JOB_ID", "SLURM_STEP_GPUS", "SLURM_JOB_GPUS"];
        Self { listed, in_slurm_job: slurm_variables.into_iter().any(|name| value_of(name).is_some()) }
    }

    /// Whether a variable says which cards may be used, even if it lists none.
    pub fn names_cards(&self) -> bool {
        self.listed.is_some()
    }

    /// Whether this is a Slurm job that was given a card.
    pub fn job_holds_gpu(&self) -> bool {
        self.in_slurm_job && !self.cards().is_empty()
    }

    /// Whether this is a Slurm job that was given no card, so that any card it sees belongs to another job.
    pub fn job_has_no_gpu(&self) -> bool {
        self.in_slurm_job && self.cards().is_empty()
    }

    /// The positions of the assigned cards among the `visible` ones. `is_ordered` says whether those are known
    /// to be in the order of their PCI addresses, by which the variables count.
    pub fn among(&self, visible: usize, is_ordered: bool) -> Result<Vec<usize>, String> {
        let Some((variable, value)) = &self.listed else {
            return Ok((0..visible).collect());
        };
        let cards = self.cards();
        if cards.is_empty() {
            return Err(format!("{variable}={value:?} allows none"));
        }
        let numbers: Option<Vec<usize>> =
            cards.iter().map(|card| card.parse().ok().filter(|&number| number < visible)).collect();
        match numbers {
            Some(numbers) if is_ordered => Ok(numbers),
            // A container or a control group has hidden the other cards, whatever these are called outside it.
            _ if cards.len() == visible => Ok((0..visible).collect()),
            _ => Err(format!(
                "it cannot be told which of the {visible} visible cards {variable}={value:?} means; \
                 it should list their numbers, from 0"
            )),
        }
    }

    /// The entries of the list. As in CUDA, the list ends at the first entry that names no card.
    fn cards(&self) -> Vec<&str> {
        let Some((_, value)) = &self.listed else {
            return Vec::new();
        };
        let is_card =
            |entry: &&str| entry.parse::<usize>().is_ok() || entry.starts_with("GPU-") || entry.starts_with("MIG-");
        value.split(',').map(str::trim).take_while(is_card).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(variables: &[(&str, &str)]) -> GpuAssignment {
        GpuAssignment::from_variables(|name| variables.iter().find(|(own, _)| *own == name).map(|pair| pair.1.into()))
    }

    #[test]
    fn numbers_pick_cards_and_a_confined_job_takes_what_it_sees() {
        assert_eq!(with(&[("CUDA_VISIBLE_DEVICES", "3,1")]).among(4, true), Ok(vec![3, 1]));
        assert_eq!(with(&[("CUDA_VISIBLE_DEVICES", "0"), ("SLURM_JOB_GPUS", "2")]).among(1, true), Ok(vec![0]));
        assert_eq!(with(&[("SLURM_JOB_GPUS", "2")]).among(1, true), Ok(vec![0]));
        assert_eq!(with(&[("CUDA_VISIBLE_DEVICES", "GPU-8932f937")]).among(1, false), Ok(vec![0]));
    }

    #[test]
    fn a_card_that_cannot_be_identified_is_not_guessed() {
        for (value, is_ordered) in [("GPU-8932f937", true), ("7", true), ("1", false), ("", true), ("-1", true)] {
            let refusal = with(&[("CUDA_VISIBLE_DEVICES", value)]).among(4, is_ordered).unwrap_err();
            assert!(refusal.contains("CUDA_VISIBLE_DEVICES"), "{refusal}");
        }
    }

    #[test]
    fn only_a_slurm_job_holds_or_lacks_a_card() {
        let state = |variables: &[(&str, &str)]| (with(variables).job_holds_gpu(), with(variables).job_has_no_gpu());
        assert_eq!(state(&[("CUDA_VISIBLE_DEVICES", "0")]), (false, false));
        assert_eq!(state(&[("SLURM_JOB_ID", "7"), ("CUDA_VISIBLE_DEVICES", "0")]), (true, false));
        assert_eq!(state(&[("SLURM_JOB_ID", "7"), ("CUDA_VISIBLE_DEVICES", "NoDevFiles")]), (false, true));
        assert_eq!(state(&[("SLURM_JOB_ID", "7")]), (false, true));
    }
}
