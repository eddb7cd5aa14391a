//! The visitor's work, in IndexedDB. That also works on an insecure page, and keeps blobs without copying them.
//!
//! All tabs of the site share it. Each record therefore has a revision, and a tab replaces a record only if it has
//! seen that revision. The tabs also tell each other of every change, so that they seldom fall behind.

use std::{cell::Cell, sync::LazyLock};

use gloo::{events::EventListener, utils::window};
use idb::{Database, DatabaseEvent, Factory, ObjectStoreParams, TransactionMode};
use js_sys::{Date, Math};
use relscope_protocol::{Blobs, Envelope};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;
use web_sys::EventTarget;

const STORE: &str = "work";
/// The version of what is stored.
const VERSION: u32 = 1;

/// What the names that this tab makes begin with.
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

/// What is stored under one key.
#[derive(Clone)]
pub struct Record<T> {
    /// It changes with every write.
    pub revision: String,
    pub content: T,
    pub files: Blobs,
}

/// The JSON of a record.
#[derive(Serialize, Deserialize)]
struct StoredJson<T> {
    version: u32,
    /// The records of the first release have none.
    #[serde(default)]
    revision: String,
    content: T,
}

/// A record as it was read, before its kind is known.
pub struct Unread(JsValue);

/// How a change to the storage ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    Done,
    /// Another tab had changed the record, so it was left alone.
    Conflict,
    /// The storage is full or closed.
    Failed,
}

impl<T: Serialize> Record<T> {
    /// A record with a new revision.
    pub fn new(content: T, files: Blobs) -> Self {
        Self { revision: unique_name(), content, files }
    }

    fn to_js(&self) -> JsValue {
        let message = StoredJson { version: VERSION, revision: self.revision.clone(), content: &self.content };
        Envelope { message, files: self.files.clone() }.to_js()
    }
}

impl Unread {
    pub fn read<T: DeserializeOwned>(&self) -> Result<Record<T>, String> {
        let Envelope { message, files } = Envelope::<StoredJson<serde_json::Value>>::from_js(&self.0)?;
        if message.version != VERSION {
            return Err(format!("it has version {}, and this page reads version {VERSION}", message.version));
        }
        let content = serde_json::from_value(message.content).map_err(|error| error.to_string())?;
        Ok(Record { revision: message.revision, content, files })
    }

    /// Whether this tab knows the record: it has read it at the revision `seen`, or has written it itself.
    fn is_known(&self, seen: Option<&str>) -> bool {
        match self.read::<serde_json::Value>() {
            Ok(record) => Some(record.revision.as_str()) == seen || record.revision.starts_with(TAB.as_str()),
            Err(_) => false,
        }
    }
}

/// A name that no tab has made before.
pub fn unique_name() -> String {
    NAMES_MADE.set(NAMES_MADE.get() + 1);
    format!("{}{}", *TAB, NAMES_MADE.get())
}

/// Each copy of the site on one host has a database of its own.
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
pub async fn all() -> Option<Vec<(String, Unread)>> {
    let work = async {
        let transaction = open().await?.transaction(&[STORE], TransactionMode::ReadOnly)?;
        let store = transaction.object_store(STORE)?;
        let keys = store.get_all_keys(None, None)?.await?;
        let values = store.get_all(None, None)?.await?;
        let keys = keys.iter().map(|key| key.as_string().unwrap_or_default());
        Ok::<_, idb::Error>(keys.zip(values.into_iter().map(Unread)).collect())
    };
    work.await.ok()
}

/// Stores a record in place of whatever is under `key`.
pub async fn overwrite<T: Serialize>(key: &str, record: &Record<T>) -> Written {
    change(None, Some((key, record.to_js()))).await
}

/// Stores a record in place of the one that was `seen` under `key`.
pub async fn update<T: Serialize>(key: &str, seen: Option<&str>, record: &Record<T>) -> Written {
    rename(key, seen, key, record).await
}

/// Removes the record that was `seen` under `old_key`, and stores one under `new_key`. Both happen, or neither.
pub async fn rename<T: Serialize>(old_key: &str, seen: Option<&str>, new_key: &str, record: &Record<T>) -> Written {
    change(Some((old_key, seen)), Some((new_key, record.to_js()))).await
}

/// Removes the record that was `seen` under `key`.
pub async fn remove(key: &str, seen: Option<&str>) -> Written {
    change(Some((key, seen)), None).await
}

/// Removes the `old` record, given by its key and the revision that was seen, and stores the `new` one.
async fn change(old: Option<(&str, Option<&str>)>, new: Option<(&str, JsValue)>) -> Written {
    let work = async {
        let transaction = open().await?.transaction(&[STORE], TransactionMode::ReadWrite)?;
        let store = transaction.object_store(STORE)?;
        let mut is_replaced = false;
        if let Some((old_key, seen)) = old {
            is_replaced = new.as_ref().is_some_and(|(new_key, _)| *new_key == old_key);
            match store.get(JsValue::from(old_key))?.await?.map(Unread) {
                Some(present) if !present.is_known(seen) => return Ok(Written::Conflict),
                // Another tab has moved it already, and a second copy is not wanted.
                None if new.is_some() && !is_replaced => return Ok(Written::Conflict),
                _ => {}
            }
        }
        if let Some((key, value)) = &new {
            store.put(value, Some(&JsValue::from(*key)))?;
        }
        if let Some((old_key, _)) = old.filter(|_| !is_replaced) {
            store.delete(JsValue::from(old_key))?;
        }
        let written = if transaction.await?.is_committed() { Written::Done } else { Written::Failed };
        Ok::<_, idb::Error>(written)
    };
    let written = work.await.unwrap_or(Written::Failed);
    if written == Written::Done {
        CHANNEL.with(|channel| channel.post_message("changed"));
    }
    written
}

/// Calls `changed` whenever another tab has changed the storage, for as long as the listener lives.
pub fn watch(changed: impl Fn() + 'static) -> EventListener {
    CHANNEL.with(|channel| EventListener::new(channel, "message", move |_| changed()))
}

/// Asks the browser not to clear the storage when it is short of room. It may refuse, and an insecure page cannot ask.
pub fn ask_to_persist() {
    drop(persist());
}
