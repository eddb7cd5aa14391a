//! The visitor's own files, from the first preview to their deletion.

use futures::executor::block_on;
use relscope_protocol::{FileSource, Job, UploadSummary, WorkerRequest};

use super::*;
use crate::state::{
    plan::OWN,
    read_options::ReadOptionChange,
    stored::{Role, StorageContents},
};

/// The records that [`FINISHED_RUN`] was made from.
const RECORDS: &[u8] = include_bytes!("../../../../tests/fixtures/version-1/browser/live.records.jsonl");

/// Offers one file, and answers the look at its first bytes.
fn offer(app: &mut App, content: &[u8]) -> Vec<Effect> {
    let effects = app.send(UploadAction::Offer(Blobs::from([("mine".into(), blob(content))])));
    let (first, files) = expect_effect!(effects, Effect::InspectOffer { first, files } => (first, files));
    app.send(UploadAction::Inspected { files, is_run_file: block_on(reading::is_run_file(&first)) })
}

fn upload_novel(app: &mut App) {
    offer(app, RECORDS);
    let message = WorkerReport::Read(Box::new(UploadSummary { entities_found: true, ..UploadSummary::default() }));
    let files = Blobs::from([(file::RECORDS.into(), blob(RECORDS))]);
    app.send(UploadAction::ReaderReported(Envelope { message, files }));
    app.send(UploadAction::Accept(Role::Novel));
}

/// Sends an action that deletes something, and answers the removal and the search for its sentences.
fn delete(app: &mut App, action: DeletionAction) {
    let own_files = expect_effect!(app.send(action), Effect::Remove { own_files, .. } => own_files);
    let contents = Some(Box::new(StorageContents { runs: app.runs.stored.clone(), ..StorageContents::default() }));
    let effects = app.send(DeletionAction::Removed { outcomes: vec![WriteOutcome::Done], contents, own_files });
    let (deleted, others, all_removed) = expect_effect!(effects, Effect::FindLeftovers { deleted, others, all_removed } => (deleted, others, all_removed));
    let leftovers = block_on(reading::items_sharing_sentences(deleted, others));
    app.send(DeletionAction::LeftoversFound { leftovers, all_removed });
}

#[test]
fn a_run_file_is_opened_and_any_other_file_is_previewed() {
    let mut app = opened("");
    assert!(matches!(offer(&mut app, FINISHED_RUN)[..], [Effect::ReadRunFile { .. }]));
    assert!(app.uploads.draft.is_none());

    offer(&mut app, RECORDS);
    assert!(app.uploads.draft.as_ref().unwrap().is_reading);
    let effects = app.send(UploadAction::ChangeOption(ReadOptionChange::ToggleSkipBad));
    assert!(expect_effect!(effects, Effect::StartReader(request) => request.message.0.skip_bad));
}

#[test]
fn accepted_sentences_go_with_the_next_run() {
    let mut app = opened("");
    upload_novel(&mut app);
    assert_eq!(app.link.plan.data, OWN);
    let effects = app.send(JobAction::Start(WorkerTask::Discover(Goal::End)));
    let Envelope { message, files } = expect_effect!(effects, Effect::StartJob { request, .. } => request);
    let WorkerRequest::Start(job, _) = message else { panic!("the request starts no job") };
    let Job::Discover { data, .. } = *job else { panic!("the job is no run") };
    assert_eq!(data.novel, FileSource::Attached(file::NOVEL.into()));
    assert_eq!(data.known, None, "a pre-trained block needs no known relations");
    assert!(data.entities_found);
    assert_eq!(files[file::NOVEL], blob(RECORDS));
}

#[test]
fn a_link_to_own_data_cannot_run_without_an_upload() {
    let mut app = opened("#data=own");
    assert!(app.send(JobAction::Start(WorkerTask::Discover(Goal::End))).is_empty());
    assert!(app.job.is_none() && app.recovery_actions().unwrap().0.contains("no upload"));
}

#[test]
fn removing_an_upload_names_the_runs_that_still_have_its_sentences() {
    let mut app = opened("");
    upload_novel(&mut app);
    let id = app.finish_a_run();
    app.send(ViewAction::Search("private".into()));

    delete(&mut app, DeletionAction::Delete(SavedItem::Upload(Role::Novel)));
    assert!(app.link.view.search.is_empty() && app.link.plan.data != OWN);
    assert_eq!(app.named_leftovers(), [(SavedItem::Run(id), "Live run 1 (with your corrections)".into())]);
    assert!(!app.has_notice("none of those sentences"));

    delete(&mut app, DeletionAction::DeleteLeftovers);
    assert!(app.has_notice("none of those sentences") && app.run_names().is_empty());
}

#[test]
fn removing_an_upload_stops_a_run_that_is_starting_on_it() {
    let mut app = opened("");
    upload_novel(&mut app);
    app.send(JobAction::Start(WorkerTask::Discover(Goal::End)));
    app.send(DeletionAction::Delete(SavedItem::Upload(Role::Novel)));
    assert!(app.job.is_none());
}
