//! Taking corrections back, and corrections that are made while a run is trained further.

use relscope_run::{Correction, Outcome, Reach, RunFile};

use crate::{all_are, merge, name, pin, refined, reopened, run, with_relation};

fn unpin(id: &str) -> Correction {
    Correction::Unpin(id.into())
}

fn unmerge(cluster: &str) -> Correction {
    Correction::Unmerge(cluster.into())
}

/// Whether two outcomes differ in nothing but their history.
fn are_alike(one: &Outcome, other: &Outcome) -> bool {
    let present = |outcome: &Outcome| RunFile { history: Vec::new(), ..outcome.run().clone() };
    present(one) == present(other) && one.geometry() == other.geometry()
}

/// Pins that make further training merge cluster 1 into cluster 0.
fn take_over(outcome: &mut Outcome) {
    let asked = outcome.questions(6).into_iter().filter(|index| (12..24).contains(index)).chain([23]);
    outcome.correct(&asked.map(|index| pin(&format!("r{index}"), "0")).collect::<Vec<_>>()).unwrap();
}

#[test]
fn every_kind_of_correction_is_undone_in_turn_after_reopening() {
    let (mut outcome, records) = run();
    let mut earlier = Vec::new();
    for correction in [
        name("2", "voyage"),
        Correction::Confirm("1".into()),
        pin("r1", "odd"),
        pin("r13", "odder"),
        unpin("r1"),
        all_are(&records, [2, 3, 4], "birth"),
        all_are(&records, [5, 6], "child"),
        merge("1,voyage"),
        unmerge("2"),
        name("2", ""),
    ] {
        earlier.push(outcome.clone());
        outcome.correct(&[correction]).unwrap();
    }
    assert_eq!(outcome.last_correction().unwrap(), "taking the name off cluster 2");
    while let Some(expected) = earlier.pop() {
        outcome = reopened(&outcome);
        outcome.correct(&[Correction::Undo]).unwrap();
        assert_eq!(outcome.run(), expected.run());
    }
    assert_eq!(outcome.last_correction(), None);
    assert!(outcome.correct(&[Correction::Undo]).unwrap_err().to_string().contains("no correction on record"));
}

#[test]
fn a_cluster_goes_with_its_last_pin_and_later_ones_keep_their_numbers() {
    let (plain, records) = run();
    let mut outcome = plain.clone();
    outcome.correct(&[pin("r3", "2")]).unwrap();
    assert_eq!(outcome.placement().probabilities.row(3), [0.0, 0.0, 1.0]);
    outcome.correct(&[unpin("r3"), pin("r11", "late"), pin("r12", "early")]).unwrap();
    outcome.correct(&[pin("r11", "0")]).unwrap();
    assert_eq!(outcome.findings().standing().map(|profile| profile.cluster).collect::<Vec<_>>(), [0, 1, 2, 4]);
    assert!(outcome.correct(&[pin("r1", "3")]).unwrap_err().to_string().contains("taken away"));
    assert_eq!(with_relation(&outcome, &records, "early"), [12]);
    outcome.correct(&[unpin("r11"), unpin("r12")]).unwrap();
    assert!(are_alike(&outcome, &plain));
}

#[test]
fn a_cluster_that_has_grown_in_training_still_goes_with_its_pins() {
    let (mut outcome, records) = run();
    outcome.correct(&[pin("r11", "late")]).unwrap();
    outcome.correct(&[pin("r10", "3"), pin("r9", "3")]).unwrap();
    outcome = refined(&outcome);
    assert_eq!(with_relation(&outcome, &records, "late"), [8, 9, 10, 11]);
    outcome.correct(&[unpin("r9"), unpin("r10"), unpin("r11")]).unwrap();
    assert_eq!(reopened(&outcome).placement().clusters[..12], [0; 12]);
    assert_eq!(outcome.findings().standing().count(), 3);

    // More training leaves its centre anywhere, so it comes back with its pins alone.
    outcome = refined(&outcome);
    outcome.correct(&[Correction::Undo]).unwrap();
    assert_eq!(with_relation(&outcome, &records, "late"), [9, 10, 11]);
}

#[test]
fn unmerging_gives_back_instances_names_and_pins() {
    let (mut outcome, _) = run();
    outcome.correct(&[name("0", "birth"), pin("r25", "0"), pin("r1", "1")]).unwrap();
    let apart = outcome.clone();
    outcome.correct(&[merge("2,0")]).unwrap();
    let once = outcome.clone();
    outcome.correct(&[merge("1,2")]).unwrap();

    let mut inner_first = outcome.clone();
    inner_first.correct(&[unmerge("0"), unmerge("2")]).unwrap();
    assert!(are_alike(&inner_first, &apart));
    outcome.correct(&[unmerge("1")]).unwrap();
    assert!(are_alike(&outcome, &once));
    outcome.correct(&[unmerge("birth")]).unwrap();
    assert!(are_alike(&outcome, &apart));
}

#[test]
fn the_merges_and_new_clusters_of_the_first_release_can_be_taken_back() {
    let (plain, _) = run();
    // All that it stored of `--merge 0,1 --pin r34=late`.
    let mut run = plain.run().clone();
    run.corrections = serde_json::from_str(r#"{"names":{"3":"late"},"merged":{"1":0},"pins":{"34":3}}"#).unwrap();
    let mut geometry = plain.geometry().clone();
    geometry.centres = geometry.centres.vstack(&geometry.points.select(&[34]));
    let mut outcome = Outcome::new(run, geometry, plain.findings().clone());
    assert!(outcome.findings().clusters[3].size > 1);
    outcome.correct(&[unmerge("1"), unpin("r34")]).unwrap();
    assert!(are_alike(&outcome, &plain));
}

#[test]
fn the_merge_that_training_makes_is_undone_before_the_pins_that_caused_it() {
    let (mut outcome, _) = run();
    take_over(&mut outcome);
    let pinned = outcome.run().corrections.clone();
    outcome = reopened(&refined(&outcome));
    assert_eq!(outcome.run().corrections.merged, [(1, 0)].into());
    outcome.correct(&[Correction::Undo]).unwrap();
    assert_eq!(outcome.run().corrections, pinned);
    outcome.correct(&[Correction::Undo]).unwrap();
    assert_eq!(outcome.run().corrections, Default::default());
}

#[test]
fn training_catches_up_with_corrections_and_yields_to_them() {
    let (mut began, records) = run();
    began.correct(&[pin("r30", "gone")]).unwrap();
    take_over(&mut began);
    let caught_up = |meanwhile: &[Correction]| {
        let mut latest = began.clone();
        latest.correct(meanwhile).unwrap();
        let mut trained = refined(&began);
        trained.catch_up(began.run(), latest.run());
        reopened(&trained)
    };
    let outcome = caught_up(&[pin("r31", "fresh")]);
    assert_eq!(with_relation(&outcome, &records, "fresh"), [31]);
    assert_eq!(outcome.run().corrections.merged, [(1, 0)].into());

    let outcome = caught_up(&[name("1", "mine"), unpin("r30")]);
    let corrections = &outcome.run().corrections;
    assert!(corrections.merged.is_empty() && corrections.names == [(1, "mine".into())].into());
    assert_eq!(corrections.added, [(3, Reach::Removed)].into());
    assert!(caught_up(&[Correction::Undo]).run().corrections.merged.is_empty());
}

#[test]
fn the_history_holds_only_what_changed() {
    let (mut outcome, records) = run();
    outcome.correct(&[all_are(&records, 0..35, "0")]).unwrap();
    outcome.correct(&[pin("r1", "2")]).unwrap();
    outcome.correct(&[pin("r1", "2")]).unwrap();
    let later = serde_json::to_string(&outcome.run().history[1..]).unwrap();
    assert_eq!(later, r#"[{"what":"pinning r1 to 2","pins":{"1":0}}]"#);
}

#[test]
fn a_damaged_history_is_refused() {
    let (mut outcome, _) = run();
    outcome.correct(&[name("0", "first")]).unwrap();
    for damage in [r#"{"pins":{"99":0}}"#, r#"{"merged":{"0":7}}"#, r#"{"added":{"99999999999":"pins"}}"#] {
        let run = RunFile { history: vec![serde_json::from_str(damage).unwrap()], ..outcome.run().clone() };
        let refusal = Outcome::open(run, outcome.geometry().clone()).unwrap().correct(&[Correction::Undo]);
        assert!(refusal.unwrap_err().to_string().contains("history is damaged"), "{damage}");
    }
}
