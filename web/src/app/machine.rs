//! What the page has found out about this computer and this browser.

use relscope_config::DeviceInfo;

#[derive(Default)]
pub struct MachineState {
    /// The device of the last job.
    pub last_device: Option<DeviceInfo>,
    /// How the GPU has failed in this tab, if it has.
    pub gpu_fault: Option<String>,
    /// The report on this computer's devices, once the visitor has asked for it.
    pub diagnosis: Option<String>,
    /// The CPU's floating-point operations a second, once they have been measured.
    pub speed: Option<f64>,
    /// The hashes of the site's files that need no download.
    pub cached: Vec<String>,
}

pub enum MachineAction {
    SpeedMeasured(f64),
    /// The cache has the site's files with these hashes.
    CacheChecked(Vec<String>),
}

impl MachineState {
    pub(super) fn update(&mut self, action: MachineAction) {
        match action {
            MachineAction::SpeedMeasured(speed) => self.speed = Some(speed),
            MachineAction::CacheChecked(hashes) => self.cached = hashes,
        }
    }
}
