//! How far answers reach beyond their own records.

use relscope_corpus::Instance;
use relscope_run::{Correction, Outcome, Reach};

use crate::{all_are, answers, name, pin, refined, reopened, run, with_relation};

#[test]
fn a_lone_answer_is_kept_for_its_own_record_and_no_other() {
    let (plain, records) = run();
    // The record lies in the very middle of its cluster.
    for correction in [all_are(&records, [5], "spouse"), pin("r5", "spouse")] {
        let mut outcome = plain.clone();
        outcome.correct(&[correction]).unwrap();
        assert_eq!(with_relation(&outcome, &records, "spouse"), [5]);
        assert_eq!(outcome.placement().probabilities.row(6)[..3], *plain.placement().probabilities.row(6));
        assert_eq!((0..35).filter(|&index| outcome.guidance().centres[index] == 3).collect::<Vec<_>>(), [5]);
        assert_eq!(with_relation(&refined(&outcome), &records, "spouse"), [5]);
    }
}

#[test]
fn answers_add_up_until_they_name_their_cluster() {
    let (mut outcome, records) = run();
    outcome.correct(&[all_are(&records, [1], "spouse")]).unwrap();
    outcome = reopened(&outcome);
    outcome.correct(&[pin("r2", "Spouse")]).unwrap();
    assert_eq!(with_relation(&outcome, &records, "spouse"), [1, 2]);
    let notes = outcome.correct(&[all_are(&records, [3], "SPOUSE")]).unwrap();
    assert_eq!(notes, ["Cluster 0 is now named \"spouse\", since 3 of its 3 answers say so"]);
    assert_eq!(with_relation(&outcome, &records, "spouse"), (0..12).collect::<Vec<_>>());
    assert_eq!(outcome.findings().clusters.len(), 3);
}

#[test]
fn answers_that_disagree_name_nothing_in_whichever_order_they_come() {
    let (plain, records) = run();
    let spouses = all_are(&records, [1, 2, 3], "spouse");
    let children = all_are(&records, [7, 8], "child");
    for order in [[&spouses, &children], [&children, &spouses]] {
        let mut outcome = plain.clone();
        for correction in order {
            outcome.correct(std::slice::from_ref(correction)).unwrap();
        }
        assert_eq!(with_relation(&outcome, &records, "spouse"), [1, 2, 3]);
        assert_eq!(with_relation(&outcome, &records, "child"), [7, 8]);
        assert!(!outcome.findings().clusters[0].named);
    }

    // A name that the user gave outright is not for answers to take away.
    let mut outcome = plain;
    outcome.correct(&[spouses]).unwrap();
    outcome.correct(&[Correction::Confirm("0".into()), children]).unwrap();
    assert_eq!(with_relation(&outcome, &records, "spouse").len(), 10);
}

#[test]
fn one_file_names_a_cluster_and_sets_its_odd_answers_apart() {
    let (mut outcome, records) = run();
    let labels = [(1, "birth"), (2, "birth"), (4, "Birth"), (13, "birth"), (3, "odd"), (14, "2"), (15, " ")];
    let notes = outcome.correct(&[answers(&records, &labels)]).unwrap();
    let corrections = &outcome.run().corrections;
    assert_eq!(corrections.names, [(0, "birth".into()), (3, "odd".into())].into());
    assert_eq!(corrections.pins, [(1, 0), (2, 0), (3, 3), (4, 0), (13, 0), (14, 2)].into());
    assert!(notes[0].starts_with("1 of 7 records have no label"), "{notes:?}");
}

#[test]
fn a_suggested_name_means_its_cluster_but_one_answer_does_not_confirm_it() {
    let (mut outcome, records) = run();
    outcome.correct(&[all_are(&records, [1, 13], "Works For")]).unwrap();
    assert_eq!(outcome.run().corrections.pins, [(1, 1), (13, 1)].into());
    assert_eq!(outcome.findings().clusters[1].shown_name(), "Works For?");

    let mut agreed = outcome.clone();
    agreed.correct(&[all_are(&records, [14, 15], "works for")]).unwrap();
    assert_eq!(agreed.findings().clusters[1].shown_name(), "Works For");

    outcome.correct(&[all_are(&records, [14, 15, 16], "job")]).unwrap();
    assert_eq!(outcome.findings().clusters[1].shown_name(), "job");
    assert_eq!(with_relation(&outcome, &records, "Works For"), [1, 13]);
}

#[test]
fn neither_no_relation_nor_pins_by_number_name_a_cluster() {
    let (mut outcome, records) = run();
    outcome.correct(&[all_are(&records, 26..31, "Other"), pin("r1", "odd")]).unwrap();
    outcome.correct(&[pin("r2", "4"), pin("r3", "4")]).unwrap();
    assert_eq!(with_relation(&outcome, &records, "odd"), [1, 2, 3]);
    assert_eq!(outcome.findings().clusters[3].size, 5);
    assert_eq!(outcome.guidance().corrections.added, [(3, Reach::Pins), (4, Reach::Nearest)].into());
}

#[test]
fn naming_a_cluster_takes_in_the_lone_answers_of_that_name() {
    let (mut outcome, records) = run();
    outcome.correct(&[pin("r13", "spouse")]).unwrap();
    outcome.correct(&[name("0", "spouse")]).unwrap();
    assert_eq!(with_relation(&outcome, &records, "spouse"), (0..12).chain([13]).collect::<Vec<_>>());
    assert_eq!(outcome.findings().clusters.len(), 3);
}

#[test]
fn several_typical_pins_carry_their_groups_and_an_emptied_cluster_is_merged() {
    let (mut outcome, _) = run();
    let asked: Vec<usize> = outcome.questions(6).into_iter().filter(|index| (12..24).contains(index)).collect();
    outcome.correct(&asked.iter().map(|index| pin(&format!("r{index}"), "0")).collect::<Vec<_>>()).unwrap();
    let only_pins_move = |guidance: relscope_run::PropagatedLabels, pinned: &[usize]| {
        guidance.corrections.merged.is_empty()
            && (12..24).all(|index| guidance.centres[index] == usize::from(!pinned.contains(&index)))
    };
    assert!(asked.len() == 2 && only_pins_move(outcome.guidance(), &asked));

    outcome.correct(&[pin("r23", "0")]).unwrap();
    let guidance = outcome.guidance();
    assert_eq!(guidance.corrections.merged, [(1, 0)].into());
    assert_eq!(guidance.centres, (0..35).map(|index| index / 12).collect::<Vec<_>>());

    outcome.correct(&[name("1", "kept")]).unwrap();
    assert!(only_pins_move(outcome.guidance(), &[asked[0], asked[1], 23]));
}

#[test]
fn a_cluster_whose_answers_disagree_is_not_merged_into_either_side() {
    let (mut outcome, records) = run();
    outcome.correct(&[all_are(&records, 12..17, "0"), all_are(&records, 18..24, "2")]).unwrap();
    let guidance = outcome.guidance();
    assert!(guidance.centres[17] != 1 && guidance.corrections.merged.is_empty());
}

/// Answers to 18 questions, each with the relation that `relation_of` gives its record.
fn survey(outcome: &Outcome, records: &[Instance], relation_of: fn(usize) -> &'static str) -> Correction {
    answers(records, &outcome.questions(18).into_iter().map(|index| (index, relation_of(index))).collect::<Vec<_>>())
}

/// The first cluster holds two relations, and the other two share one.
fn finer_and_coarser(index: usize) -> &'static str {
    match index {
        0..6 => "spouse",
        6..12 => "child",
        _ => "travel",
    }
}

#[test]
fn a_survey_leaves_one_cluster_for_each_answered_relation() {
    let (mut outcome, records) = run();
    outcome.correct(&[survey(&outcome, &records, finer_and_coarser)]).unwrap();
    let guidance = outcome.guidance();
    let corrections = &guidance.corrections;
    for (index, &centre) in guidance.centres.iter().enumerate() {
        let cluster = corrections.owner(centre);
        let name = corrections.names.get(&cluster).or(corrections.answered.get(&cluster));
        assert_eq!(name.map(String::as_str), Some(finer_and_coarser(index)), "{index}: {corrections:?}");
    }
    // The first cluster's answers disagreed, so its new name is only a suggestion.
    assert!(corrections.answered.contains_key(&0) && !corrections.names.contains_key(&0));
    assert_eq!(corrections.merged.len(), 1);

    let mut trained = reopened(&refined(&outcome));
    trained.correct(&[Correction::Undo]).unwrap();
    let (undone, answered) = (&trained.run().corrections, &outcome.run().corrections);
    assert_eq!((&undone.pins, &undone.names, &undone.merged), (&answered.pins, &answered.names, &answered.merged));
}

#[test]
fn a_survey_leaves_a_cluster_alone_whose_answers_say_no_relation() {
    let (mut outcome, records) = run();
    let relation_of = |index| if index < 24 { finer_and_coarser(index) } else { "no relation" };
    outcome.correct(&[survey(&outcome, &records, relation_of)]).unwrap();
    let guidance = outcome.guidance();
    assert!(guidance.notes[0].contains("regrouped"));
    let mut unanswered = (24..35).filter(|index| !guidance.corrections.pins.contains_key(index)).peekable();
    assert!(unanswered.peek().is_some() && unanswered.all(|index| guidance.centres[index] == 2));
    assert!(!guidance.corrections.answered.contains_key(&2));
}

#[test]
fn many_pins_on_untypical_instances_are_no_survey() {
    let (mut outcome, records) = run();
    let typical = outcome.questions(17);
    let others: Vec<_> = (0..35).filter(|index| !typical.contains(index)).take(17).collect();
    let labels: Vec<_> = others.into_iter().map(|index| (index, finer_and_coarser(index))).collect();
    outcome.correct(&[answers(&records, &labels)]).unwrap();
    assert!(outcome.guidance().notes.iter().all(|note| !note.contains("regrouped")));
}

#[test]
fn a_survey_is_kept_when_the_run_is_corrected_while_it_trains() {
    let (mut began, records) = run();
    began.correct(&[survey(&began, &records, finer_and_coarser)]).unwrap();
    let mut trained = refined(&began);
    let alone = trained.run().corrections.clone();
    let unanswered = (12..24).find(|index| !alone.pins.contains_key(index)).unwrap();
    let mut latest = began.clone();
    latest.correct(&[pin(&format!("r{unanswered}"), "travel")]).unwrap();

    trained.catch_up(began.run(), latest.run());
    let caught_up = &trained.run().corrections;
    assert_eq!((&caught_up.answered, &caught_up.added), (&alone.answered, &alone.added));
    assert_eq!(caught_up.pins.len(), alone.pins.len() + 1);
}
