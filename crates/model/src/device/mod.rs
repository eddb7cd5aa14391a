//! Chooses between wgpu and Burn's CPU back end, Flex, at run time.

mod adapter;
mod assignment;
pub mod calls;
pub mod check;

use std::{
    any::Any,
    panic::AssertUnwindSafe,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

pub use adapter::adapters;
use assignment::Assignment;
pub use burn::tensor::Device;
use burn::tensor::DeviceKind;
use burn_wgpu::WgpuSetup;
use futures::{FutureExt, lock::Mutex};
use relscope_config::{DeviceChoice, DeviceInfo};

use crate::ModelError;

/// A device that is ready for tensors.
#[derive(Clone, Debug)]
pub struct Selected {
    /// For Burn.
    pub device: Device,
    /// For people, and for the run file.
    pub info: DeviceInfo,
    /// Whether it is a GPU that is only emulated, so that its times say nothing about a real one.
    pub software: bool,
    /// Whether it is a GPU that `auto` took, so that the CPU should go on with the work if it fails.
    pub may_fall_back: bool,
}

impl Selected {
    fn cpu(fallback: Option<String>) -> Self {
        let info = DeviceInfo { gpu: false, name: "CPU (Flex)".into(), fallback, replaces: None };
        Self { device: Device::flex(), info, software: false, may_fall_back: false }
    }

    /// The CPU, to take over the work of this GPU, which has failed for the reason `cause`.
    pub fn replaced_by_cpu(&self, cause: &str) -> Self {
        let mut cpu = Self::cpu(Some(format!("{} failed ({cause})", self.info.name)));
        cpu.info.replaces = Some(self.info.name.clone());
        cpu
    }
}

/// Burn starts wgpu only once in a process, so the outcome is kept.
static GPU: Mutex<Option<Result<Selected, String>>> = Mutex::new(None);
static CHOSEN: OnceLock<usize> = OnceLock::new();
static AUTO_TAKES_SOFTWARE: AtomicBool = AtomicBool::new(false);
static BUFFER_BYTES: OnceLock<u64> = OnceLock::new();
static FAULT: OnceLock<String> = OnceLock::new();

/// The device for `choice`. A GPU is trusted only after it has matched the CPU in the known-answer check.
pub async fn select(choice: DeviceChoice) -> Result<Selected, ModelError> {
    let assignment = Assignment::from_environment();
    match choice {
        DeviceChoice::Cpu => Ok(Selected::cpu(None)),
        // A job that holds a card must not train on an emulation of one.
        DeviceChoice::Gpu => gpu(&assignment, !assignment.job_holds_gpu()).await.map_err(ModelError::NoGpu),
        DeviceChoice::Auto if assignment.job_has_no_gpu() => {
            Ok(Selected::cpu(Some("this Slurm job was given no GPU".into())))
        }
        DeviceChoice::Auto => match gpu(&assignment, AUTO_TAKES_SOFTWARE.load(Ordering::Relaxed)).await {
            Ok(gpu) => Ok(Selected { may_fall_back: true, ..gpu }),
            Err(reason) if assignment.job_holds_gpu() => Err(ModelError::IdleGpu(reason)),
            Err(reason) => Ok(Selected::cpu(Some(reason))),
        },
    }
}

/// Makes this process use the GPU of this `number`, from 0, and not the most powerful. Where GPUs are assigned
/// to the process, it counts among those. It must come before the first [`select`], and only the first call counts.
pub fn choose_gpu(number: usize) {
    CHOSEN.get_or_init(|| number);
}

/// Makes `auto` take a software adapter too, so that its way from a GPU to the CPU can be tested on any machine.
pub fn let_auto_take_software() {
    AUTO_TAKES_SOFTWARE.store(true, Ordering::Relaxed);
}

/// Marks the GPU as failed, so that no later result from it is used.
///
/// In a browser a rejected shader is only logged, and its output holds believable stale values.
/// The worker's logger therefore passes such messages here.
pub fn report_fault(message: String) {
    // The first fault is the cause. Later ones follow from it.
    FAULT.get_or_init(|| message.split_whitespace().collect::<Vec<_>>().join(" "));
}

/// What has gone wrong with the GPU, if anything has.
pub fn fault() -> Option<String> {
    FAULT.get().cloned()
}

/// The cause of a `panic` during work on the GPU, in one line. Burn reports most of a GPU's errors by panicking.
pub fn cause_of_panic(panic: &(dyn Any + Send)) -> String {
    let message = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    // A panic that follows a reported fault says less than the fault does.
    let cause = fault().unwrap_or_else(|| format!("it crashed: {}", message.unwrap_or("no reason was given")));
    cause.lines().take(2).map(str::trim).collect::<Vec<_>>().join(" ")
}

/// Whether `device` is the CPU, with or without autodiff.
pub fn is_cpu(device: &Device) -> bool {
    device.clone().without_autodiff() == Device::flex()
}

/// The most values that one tensor can have on this device.
pub(crate) fn buffer_values(device: &Device) -> usize {
    let bytes = BUFFER_BYTES.get().filter(|_| !is_cpu(device));
    bytes.and_then(|&bytes| usize::try_from(bytes).ok()).map_or(usize::MAX, |bytes| bytes / size_of::<f32>())
}

/// The GPU, or why there is none to use.
async fn gpu(assignment: &Assignment, accept_software: bool) -> Result<Selected, String> {
    let (adapter, kind) = adapter::find(assignment, CHOSEN.get().copied()).await?;
    let info = adapter.get_info();
    let name = adapter::describe(&info);
    if adapter::is_software(&info) && !accept_software {
        return Err(format!("the only GPU on offer is {name}, which is far slower"));
    }
    adapter::check_requirements(&adapter)?;

    let mut started = GPU.lock().await;
    if started.is_none() {
        let outcome = AssertUnwindSafe(start(kind)).catch_unwind().await;
        *started = Some(outcome.unwrap_or_else(|panic| Err(format!("{name} failed ({})", cause_of_panic(&*panic)))));
    }
    let selected = started.clone().expect("it has just been started")?;
    match fault() {
        Some(fault) => Err(format!("{name} has failed ({fault})")),
        None => Ok(selected),
    }
}

/// Starts Burn on an adapter, and puts it through the known-answer check.
async fn start(kind: DeviceKind) -> Result<Selected, String> {
    let started = Device::wgpu_options().device_kind(kind).init_with_setup_async().await;
    let (device, setup): (Device, WgpuSetup) = started.map_err(|error| format!("the GPU did not start ({error})"))?;
    setup.device.on_uncaptured_error(Arc::new(|error| report_fault(error.to_string())));
    let limits = setup.device.limits();
    BUFFER_BYTES.get_or_init(|| limits.max_storage_buffer_binding_size.min(limits.max_buffer_size));
    let info = setup.adapter.get_info();
    let name = adapter::describe(&info);
    check::against_cpu(&device).await.map_err(|cause| format!("{name} failed its known-answer check ({cause})"))?;
    Ok(Selected {
        device,
        info: DeviceInfo { gpu: true, name, fallback: None, replaces: None },
        software: adapter::is_software(&info),
        may_fall_back: false,
    })
}
