// Starts the worker. Trunk's own loader would leave the page waiting for ever if the download failed.
importScripts("relscope-worker.js");
wasm_bindgen({ module_or_path: fetch("relscope-worker_bg.wasm", { cache: "no-cache" }) }).catch(reportError);
