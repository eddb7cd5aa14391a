//! From a plan to its runs, their splits and their tables.
#![allow(clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet};

use relscope_config::{Clusters, DeviceChoice, DeviceInfo, Overrides, Recipe, Settings};
use relscope_corpus::{Instance, demo};
use relscope_experiment::{
    ExperimentPlan, ExperimentScale, PlannedRun, ResultsTable, RunRecord, Sizes, Study, Variation, splice, summary,
};
use relscope_run::{Event, Header, RunFile, Split};
use relscope_stats::Scores;

const PLAN: &str = r#"
title = "Trial"
settings = { epochs = 7, alpha = 2 }
[[task]]
name = "demo"
known = { data = "demo:novel", without = 3 }
novel = { data = "demo:novel", only = 3 }
[[row]]
name = "a"
title = "=<b>_50%|"
settings = { epochs = 2 }
paper.demo = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]
slip.demo = "Misprinted"
[[row]]
name = "b"
seeds = 1
"#;

fn at(scale: ExperimentScale) -> Variation {
    Variation { scale, settings: Overrides::default(), seeds: None, tasks: Vec::new(), rows: Vec::new() }
}

fn split(run: &PlannedRun<'_>) -> Result<(Split, Option<Clusters>), String> {
    let all: Vec<_> = demo::novel().instances().collect();
    let mut settings = run.settings.clone();
    let split = run.task.split([&all, &all], run.scale, &mut settings, &mut Vec::new());
    Ok((split.map_err(|error| error.to_string())?, settings.clusters))
}

fn record(run: &PlannedRun<'_>, average: f64) -> RunRecord {
    let split = split(run).unwrap().0;
    let device = DeviceInfo { gpu: false, name: "CPU".into(), fallback: None, replaces: None };
    let mut file = RunFile::new(Header::new(device, run.settings.clone(), &split, String::new(), None), &split);
    file.events.push(Event::Scored { epoch: 0, scores: Scores { average, ..Scores::of([(0, 0)]).unwrap() } });
    let record = RunRecord::new(run, &file, String::new(), Sizes::of(&split, 3), Vec::new()).unwrap();
    RunRecord::from_json(&serde_json::to_vec(&record).unwrap()).unwrap()
}

fn refusal(old: &str, new: &str) -> String {
    let plan = ExperimentPlan::from_toml(&PLAN.replacen(old, new, 1)).map_err(|error| error.to_string());
    plan.and_then(|plan| split(&plan.runs(&at(ExperimentScale::Full)).map_err(|error| error.to_string())?[0]))
        .unwrap_err()
}

#[test]
fn built_in_plans_agree_on_each_run_that_they_share() {
    let mut requests = BTreeMap::new();
    for (name, text) in ExperimentPlan::BUILT_IN {
        let plan = ExperimentPlan::from_toml(text).unwrap();
        for run in plan.runs(&at(ExperimentScale::Medium)).unwrap() {
            assert_eq!(*requests.entry((run.group(), run.name())).or_insert(run.request()), run.request(), "{name}");
        }
    }
    assert!(requests.contains_key(&("tacred-medium".into(), "paper-2".into())));
}

#[test]
fn built_in_plans_ask_for_no_block_that_the_smoke_encoder_lacks() {
    const MINILM_BLOCKS: usize = 6;
    for (name, text) in ExperimentPlan::BUILT_IN {
        let plan = ExperimentPlan::from_toml(text).unwrap();
        for run in plan.runs(&at(ExperimentScale::Smoke)).unwrap().iter().filter(|run| run.settings.encoder.is_none()) {
            assert!(run.settings.model.clone().layer_of(MINILM_BLOCKS) <= MINILM_BLOCKS, "{name}: {}", run.name());
        }
    }
}

#[test]
fn every_published_figure_follows_from_its_neighbours_or_is_marked() {
    for (_, text) in ExperimentPlan::BUILT_IN {
        for row in ExperimentPlan::from_toml(text).unwrap().rows {
            for (task, [_, _, f1, homogeneity, completeness, v, ari, average]) in &row.paper {
                assert!(((f1 + v + ari) / 3.0 - average).abs() < 0.002, "{} on {task}", row.name);
                // A mean over seeds need not be the harmonic mean of the means, but it is never above it.
                let is_possible = *v < 2.0 * homogeneity * completeness / (homogeneity + completeness) + 0.002;
                assert!(is_possible || row.errata.contains_key(task), "{} on {task}", row.name);
            }
        }
    }
}

#[test]
fn a_row_beats_the_flags_which_beat_the_plan_and_the_scale_caps_all() {
    let plan = ExperimentPlan::from_toml(PLAN).unwrap();
    let describe = |variation| {
        let line = |run: PlannedRun<'_>| {
            format!("{} {} {}", run.name(), run.settings.training.epochs, run.settings.capl.alpha)
        };
        plan.runs(&variation).unwrap().into_iter().map(line).collect::<Vec<_>>()
    };
    let settings = Overrides::default().with([("epochs", "4")]);
    assert_eq!(
        describe(Variation { settings, ..at(ExperimentScale::Full) }),
        ["a-0 2 2", "b-0 4 2", "a-1 2 2", "a-2 2 2"]
    );
    let frozen = Overrides::default().with([("recipe", "frozen")]);
    assert_eq!(describe(Variation { settings: frozen, ..at(ExperimentScale::Smoke) }), ["a-0 1 2", "b-0 0 2"]);
    assert_eq!(describe(at(ExperimentScale::Smoke)), ["a-0 1 2", "b-0 1 2"]);
}

/// The settings of a plan's only `row`, under the plan's `shared` settings and a command's `flags`, and the notes on it.
fn resolved(shared: &str, row: &str, flags: &[(&str, &str)]) -> Result<(Settings, Vec<String>), String> {
    let task = PLAN.split_once("[[task]]").unwrap().1.split_once("[[row]]").unwrap().0;
    let text = format!("title = \"Trial\"\nsettings = {{ {shared} }}\n[[task]]{task}[[row]]\n{row}");
    let plan = ExperimentPlan::from_toml(&text).map_err(|error| error.to_string())?;
    let variation =
        Variation { settings: Overrides::default().with(flags.iter().copied()), ..at(ExperimentScale::Full) };
    let runs = plan.runs(&variation).map_err(|error| error.to_string())?;
    Ok((runs[0].settings.clone(), plan.notes(&variation)))
}

#[test]
fn a_row_that_is_named_for_a_recipe_runs_it() {
    for &recipe in Recipe::ALL {
        for name in [recipe.name().to_owned(), recipe.name().replace('-', "")] {
            let row = format!("name = {name:?}");
            assert_eq!(resolved("", &row, &[]).unwrap(), (Settings::of(recipe), Vec::new()), "{name}");
        }
    }
    assert_eq!(resolved("", "name = 'self-ore'", &[]).unwrap().0.recipe, Recipe::Selfore);
    for (shared, flags) in [("recipe = 'paper'", &[][..]), ("", &[("recipe", "paper")])] {
        let (settings, notes) = resolved(shared, "name = 'rocore'", flags).unwrap();
        assert_eq!(settings, Settings::of(Recipe::Rocore));
        assert_eq!(notes, ["The row rocore runs the recipe rocore, which it is named for, and not paper"]);
        assert_eq!(resolved(shared, "name = 'mine'", flags).unwrap(), (Settings::of(Recipe::Paper), Vec::new()));
        assert!(resolved(shared, "name = 'rocore-long'", flags).unwrap().1[0].contains("runs paper and not rocore"));
    }
}

#[test]
fn a_row_whose_name_would_mislead_is_refused() {
    for (row, words) in [
        ("name = 'rocore'\nsettings.recipe = 'paper'", "named for the recipe rocore, but its settings have recipe = "),
        ("name = 'RoCORE'", "only have a to z"),
        ("name = 'rsn-bert-long'", "looks like the recipe rsn-bert, but has no recipe"),
        ("name = 'mine'\ntitle = 'EType+'", "looks like the recipe etype-plus"),
    ] {
        let refusal = resolved("", row, &[]).unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
    }
    for row in ["name = 'default-long'", "name = 'bestiary'", "name = 'best-guess'\nsettings.recipe = 'default'"] {
        assert_eq!(resolved("", row, &[]).unwrap().0.recipe, Recipe::Default, "{row}");
    }
}

#[test]
fn a_row_that_leaves_the_device_open_takes_the_gpu_that_the_command_demands() {
    let (settings, _) = resolved("", "name = 'a'\nsettings.device = 'auto'", &[("device", "gpu")]).unwrap();
    assert_eq!(settings.device, DeviceChoice::Gpu);
}

#[test]
fn a_row_of_a_study_that_is_named_for_a_classifier_runs_it() {
    let system = |row: &str| {
        let study = Study::from_toml(&format!("title = 'Trial'\nstudy = 'dev'\n[[row]]\n{row}")).unwrap();
        let trials = study.trials(&at(ExperimentScale::Full));
        trials.map(|trials| format!("{:?}", trials[0].settings.system)).unwrap_or_else(|error| error.to_string())
    };
    assert_eq!(["name = 'cnn'", "name = 'transformer'", "name = 'mine'"].map(system), ["Cnn", "Transformer", "Pooled"]);
    assert!(system("name = 'cnn'\nsettings.system = 'pooled'").contains("is named for the system cnn"));
    assert!(system("name = 'cnn-wide'").contains("looks like the system cnn"));
}

fn labels(side: &[Instance]) -> BTreeSet<String> {
    side.iter().map(|instance| instance.gold().unwrap().to_owned()).collect()
}

#[test]
fn picks_part_the_relations_the_same_way_for_every_seed() {
    let plan = ExperimentPlan::from_toml(PLAN).unwrap();
    let runs = plan.runs(&at(ExperimentScale::Full)).unwrap();
    let [(first, k), (last, _)] = [&runs[0], &runs[3]].map(|run| split(run).unwrap());
    assert_eq!((labels(&first.known).len(), labels(&first.novel).len(), k), (5, 3, Some(Clusters::Count(3))));
    assert!(labels(&first.known).is_disjoint(&labels(&first.novel)) && labels(&first.novel) == labels(&last.novel));
    assert!(first.held_out != last.held_out);
    assert_eq!(Sizes::of(&first, 0).test, 29, "15% of 195");
}

#[test]
fn folds_give_each_seed_the_next_relations_and_wrap_around() {
    let splits = |text: &str| {
        let plan = ExperimentPlan::from_toml(text).unwrap();
        let row = Variation { rows: vec!["a".into()], ..at(ExperimentScale::Full) };
        plan.runs(&row).unwrap().iter().map(|run| split(run).unwrap().0).collect::<Vec<_>>()
    };
    let folds = splits(&PLAN.replace("[[task]]", "[[task]]\nfolds = true"));
    let [first, second, third] = [0, 1, 2].map(|fold| labels(&folds[fold].novel));
    assert_eq!(first, labels(&splits(PLAN)[0].novel));
    assert!(first.is_disjoint(&second) && second.is_disjoint(&third));
    assert_eq!((third.len(), third.intersection(&first).count()), (3, 1), "three folds of 3 among 8 relations");
    for fold in &folds {
        assert_eq!(labels(&fold.known).difference(&labels(&fold.novel)).count(), 5);
    }
}

#[test]
fn a_long_tail_thins_the_pool_by_rank_and_spares_the_test_set() {
    let text = PLAN.replace("[[task]]", "[[task]]\nlong_tail = true").replace("alpha = 2", "pool_per_relation = 36");
    let plan = ExperimentPlan::from_toml(&text).unwrap();
    let (split, _) = split(&plan.runs(&at(ExperimentScale::Full)).unwrap()[0]).unwrap();
    let mut sizes = BTreeMap::<_, usize>::new();
    for (instance, _) in split.novel.iter().zip(&split.held_out).filter(|(_, held_out)| !**held_out) {
        *sizes.entry(instance.gold()).or_default() += 1;
    }
    assert_eq!((sizes.into_values().collect::<BTreeSet<_>>(), Sizes::of(&split, 0).test), ([12, 18, 36].into(), 29));
}

#[test]
fn a_wrong_plan_is_refused_by_its_cause() {
    for (old, new, words) in [
        ("name = \"b\"", "name = \"../b\"", "only have a to z"),
        ("name = \"b\"", "name = \"a\"", "two of the row"),
        ("paper.demo", "paper.other", "no task \"other\""),
        ("epochs = 2", "epoch = 2", "in the row \"a\", there is no setting"),
        ("seeds = 1", "seeds = 0", "from 1 to"),
        ("seeds = 1", "map = true\nsettings.recipe = \"vae\"", "asks for a map"),
        ("title = \"Trial\"", "title = \"Trial\"\nversion = 2", "Update relscope"),
        ("without = 3", "without = 2", "among those that are learnt from"),
        (", only = 3 }", " }\nfolds = true", "must be picked by number"),
        ("only = 3", "only = 9", "has 8 labelled relations"),
        ("only = 3", "only = [\"nonesuch\"]", "no relation \"nonesuch\""),
    ] {
        assert!(refusal(old, new).contains(words), "{}", refusal(old, new));
    }
}

#[test]
fn a_table_has_means_and_deviations_and_its_titles_stay_text() {
    let plan = ExperimentPlan::from_toml(PLAN).unwrap();
    let runs = plan.runs(&at(ExperimentScale::Full)).unwrap();
    let found = runs
        .iter()
        .zip([Some(0.5), None, Some(0.7), None])
        .map(|(run, score)| (run, score.map(|score| record(run, score))));
    let table = &ResultsTable::all(&plan.title, "relscope experiment trial.toml", found)[0];

    let markdown = table.grid().markdown();
    for part in
        [r"=\<b\>\_50%\| (1)", "2 of 3", "0.600 ± 0.141", "0.300 / 0.600 / 0.700 / 0.800", "not run", "1. Misprinted."]
    {
        assert!(markdown.contains(part), "{part} in {markdown}");
    }
    assert!(table.grid().latex().contains(r"=$<$b$>$\_50\%$|$ (1) & 2 of 3 &"));
    assert!(String::from_utf8(table.csv()).unwrap().contains(r#""a","'=<b>_50%|",2,"#));
    assert!(table.plot().contains("=&lt;b&gt;_50%|"));
    assert_eq!(summary(table.records())["a"][1]["average"], 0.7);
    let stale = RunRecord { data: "other".into(), ..record(&runs[3], 0.9) };
    assert_eq!(summary(table.records().chain([&stale]))["a (2)"][0]["seed"], 2);
    assert_eq!(splice("x <!-- t -->old<!-- /t --> y", "t", "new\n").unwrap(), "x <!-- t -->\nnew\n<!-- /t --> y");
}

#[test]
fn a_table_of_folds_pairs_each_row_with_the_first() {
    let table = |text: &str, averages: [Option<f64>; 8]| {
        let plan = ExperimentPlan::from_toml(&text.replace("seeds = 1", "")).unwrap();
        let runs = plan.runs(&Variation { seeds: Some(4), ..at(ExperimentScale::Full) }).unwrap();
        let found = runs.iter().zip(averages).map(|(run, score)| (run, score.map(|score| record(run, score))));
        let table = ResultsTable::all(&plan.title, "", found).remove(0);
        (table.grid().markdown(), String::from_utf8(table.csv()).unwrap())
    };
    // Rows a and b alternate. The first fold lacks a, and on the others b gains 0.25, -0.125 and 0.25.
    let averages = [None, Some(0.0), Some(0.25), Some(0.5), Some(0.875), Some(0.75), Some(0.5), Some(0.75)];
    let (markdown, csv) = table(&PLAN.replace("[[task]]", "[[task]]\nfolds = true"), averages);
    assert!(markdown.contains("| +0.125 ± 0.125 | 2 of 3 "), "{markdown}");
    assert!(!markdown.contains("+0.000"), "{markdown}");
    assert!(csv.contains(r#""gain","gain_se","remarks""#) && csv.contains(",0.125,0.125"), "{csv}");

    let (markdown, csv) = table(PLAN, averages);
    assert!(!markdown.contains("Gain") && !csv.contains("gain"));
}

#[test]
fn a_caption_spans_the_known_instances_of_the_systems_that_read_any() {
    let plan = ExperimentPlan::from_toml(PLAN).unwrap();
    let runs = plan.runs(&at(ExperimentScale::Full)).unwrap();
    for (counts, told) in [([70, 0, 20], "20 to 70 known"), ([70, 0, 70], "70 known"), ([0, 0, 0], "0 known")] {
        let found = runs.iter().zip(counts).map(|(run, known)| {
            let mut record = record(run, 0.5);
            record.sizes.known = known;
            (run, Some(record))
        });
        let markdown = ResultsTable::all(&plan.title, "", found)[0].grid().markdown();
        assert!(markdown.contains(&format!("Instances: {told},")), "{told} in {markdown}");
    }
}
