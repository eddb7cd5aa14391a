//! The visitor's work, in IndexedDB. That also works on an insecure page, and keeps blobs without copying them.
//!
//! All tabs of the site share it. Each record therefore has a revision, and a tab replaces a record only if it has
//! seen that revision. The tabs also tell each other of every change, so that they seldom fall behind.

use std::{cell::Cell, sync::LazyLock};

use gloo::{events::EventListener, utils::window};
use idb::{Database, DatabaseEvent, Factory, ObjectStoreParams, TransactionMode};
use js_sys::{Array, Date, Math, Object, Reflect};
use relscope_protocol::{blobs_from_js, blobs_to_js};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;
use web_sys::EventTarget;

use crate::state::stored::{Role, RunId, StorageContents, StoredRecord, WriteOutcome, read_content};

const STORE: &str = "work";
/// The version of what is stored.
const VERSION: u32 = 1;

/// The prefix of every unique name that this tab makes.
static TAB: LazyLock<String> =
    LazyLock::new(|| format!("{:x}{:06x}-", Date::now() as u64, (Math::random() * 1e7) as u32));

thread_local! {
    static NAMES_MADE: Cell<usize> = const { Cell::new(0) };
    static CHANNEL: BroadcastChannel = BroadcastChannel::new(&database_name());
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(extends = EventTarget)]
    type BroadcastChannel;

    #[wasm_bindgen(constructor)]
    fn new(name: &str) -> BroadcastChannel;

    #[wasm_bindgen(method, js_name = postMessage)]
    fn post_message(this: &BroadcastChannel, message: &str);

    #[wasm_bindgen(catch, js_namespace = ["navigator", "storage"])]
    fn persist() -> Result<JsValue, JsValue>;
}

/// The JSON of a record. IndexedDB holds it as a string, in the object `{json, files: [[name, blob], ...]}`.
#[derive(Serialize, Deserialize)]
struct RecordJson<T> {
    version: u32,
    /// The records of the first release have no revision.
    #[serde(default)]
    revision: String,
    content: T,
}

/// A record as IndexedDB holds it, before it is known to be a run or an upload.
pub struct RawRecord(JsValue);

impl RawRecord {
    fn new<T: Serialize>(record: &StoredRecord<T>) -> Self {
        let json = RecordJson { version: VERSION, revision: record.revision.clone(), content: &record.content };
        let json = serde_json::to_string(&json).expect("a record has only string keys");
        let entries = Array::of2(
            &Array::of2(&"json".into(), &json.into()),
            &Array::of2(&"files".into(), &blobs_to_js(&record.files)),
        );
        Self(Object::from_entries(&entries).expect("each entry is a pair").into())
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<StoredRecord<T>, String> {
        let property = |name: &str| Reflect::get(&self.0, &name.into()).unwrap_or_default();
        let json = property("json").as_string().ok_or("it has no text")?;
        // The version is checked first, because the content of another version may have any shape.
        let RecordJson::<serde_json::Value> { version, revision, content } =
            serde_json::from_str(&json).map_err(|error| error.to_string())?;
        if version != VERSION {
            return Err(format!("it has version {version}, and this page reads version {VERSION}"));
        }
        let content = read_content(content)?;
        Ok(StoredRecord { revision, content, files: blobs_from_js(&property("files")) })
    }

    /// Whether this tab knows the record: it has read it at the revision `seen`, or has written it itself.
    fn is_known(&self, seen: Option<&str>) -> bool {
        match self.read::<serde_json::Value>() {
            Ok(record) => Some(record.revision.as_str()) == seen || record.revision.starts_with(TAB.as_str()),
            Err(_) => false,
        }
    }
}

/// Makes a name that no tab has made before.
pub fn unique_name() -> String {
    NAMES_MADE.set(NAMES_MADE.get() + 1);
    format!("{}{}", *TAB, NAMES_MADE.get())
}

/// The name of the database. Each copy of the site on one host has its own.
fn database_name() -> String {
    let path = window().location().pathname().unwrap_or_default();
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    format!("relscope {folder}/")
}

async fn open() -> Result<Database, idb::Error> {
    let mut request = Factory::new()?.open(&database_name(), Some(1))?;
    request.on_upgrade_needed(|event| {
        // If this fails, so does the transaction that follows.
        drop(event.database().and_then(|database| database.create_object_store(STORE, ObjectStoreParams::new())));
    });
    request.await
}

/// Every record with its key, or `None` if the browser offers no storage.
pub async fn all() -> Option<Vec<(String, RawRecord)>> {
    let work = async {
        let transaction = open().await?.transaction(&[STORE], TransactionMode::ReadOnly)?;
        let store = transaction.object_store(STORE)?;
        let keys = store.get_all_keys(None, None)?.await?;
        let values = store.get_all(None, None)?.await?;
        let keys = keys.iter().map(|key| key.as_string().unwrap_or_default());
        Ok::<_, idb::Error>(keys.zip(values.into_iter().map(RawRecord)).collect())
    };
    work.await.ok()
}

/// The runs and uploads in the storage, or `None` if the browser offers no storage.
pub async fn contents() -> Option<Box<StorageContents>> {
    let mut contents = StorageContents::default();
    for (key, raw) in all().await? {
        if let Err(cause) = add_record(&mut contents, &key, &raw) {
            contents.unreadable.push(cause);
        }
    }
    Some(Box::new(contents))
}

fn add_record(contents: &mut StorageContents, key: &str, raw: &RawRecord) -> Result<(), String> {
    match Role::from_key(key) {
        Some(Role::Known) => contents.known = Some(raw.read()?),
        Some(Role::Novel) => contents.novel = Some(raw.read()?),
        None => {
            contents.runs.insert(RunId::from_key(key), raw.read()?);
        }
    }
    Ok(())
}

/// Stores a record in place of whatever is under `key`.
pub async fn overwrite<T: Serialize>(key: &str, record: &StoredRecord<T>) -> WriteOutcome {
    change(None, Some((key, RawRecord::new(record)))).await
}

/// Stores a record in place of the one that was `seen` under `key`.
pub async fn update<T: Serialize>(key: &str, seen: Option<&str>, record: &StoredRecord<T>) -> WriteOutcome {
    rename(key, seen, key, record).await
}

/// Removes the record that was `seen` under `old_key`, and stores one under `new_key`. Both happen, or neither.
pub async fn rename<T: Serialize>(
    old_key: &str,
    seen: Option<&str>,
    new_key: &str,
    record: &StoredRecord<T>,
) -> WriteOutcome {
    change(Some((old_key, seen)), Some((new_key, RawRecord::new(record)))).await
}

/// Removes the record that was `seen` under `key`.
pub async fn remove(key: &str, seen: Option<&str>) -> WriteOutcome {
    change(Some((key, seen)), None).await
}

/// Removes the `old` record, given by its key and the revision that was seen, and stores the `new` one.
async fn change(old: Option<(&str, Option<&str>)>, new: Option<(&str, RawRecord)>) -> WriteOutcome {
    let work = async {
        let transaction = open().await?.transaction(&[STORE], TransactionMode::ReadWrite)?;
        let store = transaction.object_store(STORE)?;
        let mut is_replaced = false;
        if let Some((old_key, seen)) = old {
            is_replaced = new.as_ref().is_some_and(|(new_key, _)| *new_key == old_key);
            match store.get(JsValue::from(old_key))?.await?.map(RawRecord) {
                Some(present) if !present.is_known(seen) => return Ok(WriteOutcome::Conflict),
                // Another tab has moved it already, and a second copy is not wanted.
                None if new.is_some() && !is_replaced => return Ok(WriteOutcome::Conflict),
                _ => {}
            }
        }
        if let Some((key, RawRecord(value))) = &new {
            store.put(value, Some(&JsValue::from(*key)))?;
        }
        if !is_replaced && let Some((old_key, _)) = old {
            store.delete(JsValue::from(old_key))?;
        }
        let outcome = if transaction.await?.is_committed() { WriteOutcome::Done } else { WriteOutcome::Failed };
        Ok::<_, idb::Error>(outcome)
    };
    let outcome = work.await.unwrap_or(WriteOutcome::Failed);
    if outcome == WriteOutcome::Done {
        CHANNEL.with(|channel| channel.post_message("changed"));
    }
    outcome
}

/// Calls `changed` whenever another tab has changed the storage, for as long as the listener lives.
pub fn watch(changed: impl Fn() + 'static) -> EventListener {
    CHANNEL.with(|channel| EventListener::new(channel, "message", move |_| changed()))
}

/// Asks the browser not to clear the storage when it is short of room. It may refuse, and an insecure page cannot ask.
pub fn ask_to_persist() {
    drop(persist());
}
