//! The visitor's work, in IndexedDB. That also works on an insecure page, and keeps blobs without copying them.

use idb::{Database, DatabaseEvent, Factory, ObjectStoreParams, TransactionMode};
use relscope_wire::Parcel;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use wasm_bindgen::JsValue;

const STORE: &str = "work";
/// The version of what is stored.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    content: T,
}

/// Each copy of the site on one host has a database of its own.
async fn open() -> Result<Database, idb::Error> {
    let path = gloo::utils::window().location().pathname().unwrap_or_default();
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut request = Factory::new()?.open(&format!("relscope {folder}/"), Some(1))?;
    request.on_upgrade_needed(|event| {
        // If this fails, so does the transaction that follows.
        drop(event.database().and_then(|database| database.create_object_store(STORE, ObjectStoreParams::new())));
    });
    request.await
}

/// Stores a parcel under `key`, or removes what is there. Returns whether that was done.
pub async fn put<T: Serialize>(key: String, parcel: Option<Parcel<T>>) -> bool {
    let work = async {
        let transaction = open().await?.transaction(&[STORE], TransactionMode::ReadWrite)?;
        let (store, key) = (transaction.object_store(STORE)?, JsValue::from(key));
        match parcel {
            Some(Parcel { message, files }) => {
                let stored = Parcel { message: Versioned { version: VERSION, content: message }, files };
                drop(store.put(&stored.to_js(), Some(&key))?);
            }
            None => drop(store.delete(key)?),
        }
        transaction.await
    };
    work.await.is_ok_and(|outcome| outcome.is_committed())
}

/// What is stored under `key`. A browser that offers no storage has nothing.
pub async fn get<T: DeserializeOwned>(key: &str) -> Result<Option<Parcel<T>>, String> {
    let work = async {
        let transaction = open().await?.transaction(&[STORE], TransactionMode::ReadOnly)?;
        transaction.object_store(STORE)?.get(JsValue::from(key))?.await
    };
    let Ok(Some(value)) = work.await else { return Ok(None) };
    let Parcel { message: Versioned { version, content }, files } =
        Parcel::<Versioned<serde_json::Value>>::from_js(&value)?;
    if version != VERSION {
        return Err(format!("it has version {version}, and this page reads version {VERSION}"));
    }
    Ok(Some(Parcel { message: serde_json::from_value(content).map_err(|error| error.to_string())?, files }))
}
