//! The clock and the counters with which the devices are examined in a browser.

use js_sys::Reflect;
use relscope_learn::doctor::Instruments;
use relscope_model::device::calls::Calls;

pub struct BrowserInstruments;

impl Instruments for BrowserInstruments {
    fn seconds(&self) -> f64 {
        js_sys::Date::now() / 1000.0
    }

    /// `www/worker-loader.js` keeps the counts.
    fn calls(&self) -> Calls {
        let count = |name: &str| {
            let counts = Reflect::get(&js_sys::global(), &"gpuCalls".into()).ok()?;
            Reflect::get(&counts, &name.into()).ok()?.as_f64()
        };
        let [dispatches, shaders, read_backs] =
            ["dispatches", "shaders", "readBacks"].map(|name| count(name).unwrap_or(0.0) as usize);
        Calls { dispatches, shaders, read_backs }
    }
}
