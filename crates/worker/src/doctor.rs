//! The clock and the counters with which the devices are examined in a browser.

use js_sys::Reflect;
use relscope_learn::doctor::Instruments;
use relscope_model::device::calls::Calls;

pub struct BrowserInstruments;

impl Instruments for BrowserInstruments {
    fn seconds(&self) -> f64 {
        js_sys::Date::now() / 1000.0
    }

    /// Reads the counts of WebGPU calls that `www/worker-loader.js` keeps.
    fn calls(&self) -> Calls {
        let count = |name| gpu_calls(name).unwrap_or(0.0) as usize;
        Calls { dispatches: count("dispatches"), shaders: count("shaders"), read_backs: count("readBacks") }
    }
}

fn gpu_calls(kind: &str) -> Option<f64> {
    let counts = Reflect::get(&js_sys::global(), &"gpuCalls".into()).ok()?;
    Reflect::get(&counts, &kind.into()).ok()?.as_f64()
}
