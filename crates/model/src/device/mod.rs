//! Chooses between wgpu and Burn's CPU back end, Flex, at run time.

mod check;

use std::sync::{Arc, OnceLock};

pub use burn::tensor::Device;
use burn::tensor::DeviceKind;
use burn_wgpu::WgpuSetup;
use futures::lock::Mutex;
use relscope_run::{DeviceChoice, DeviceInfo};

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
}

/// Burn starts wgpu only once in a process, so the outcome is kept.
static GPU: Mutex<Option<Result<Selected, String>>> = Mutex::new(None);
static CHOSEN: OnceLock<usize> = OnceLock::new();
static BUFFER_BYTES: OnceLock<u64> = OnceLock::new();
static FAULT: OnceLock<String> = OnceLock::new();

/// The device for `choice`. A GPU is trusted only after it has matched the CPU on a small forward
/// and backward pass.
pub async fn select(choice: DeviceChoice) -> Result<Selected, ModelError> {
    let cpu = |fallback| Selected {
        device: Device::flex(),
        info: DeviceInfo { gpu: false, name: "CPU (Flex)".into(), fallback },
        software: false,
    };
    match choice {
        DeviceChoice::Cpu => Ok(cpu(None)),
        DeviceChoice::Gpu => gpu(true).await.map_err(ModelError::NoGpu),
        DeviceChoice::Auto => Ok(gpu(false).await.unwrap_or_else(|reason| cpu(Some(reason)))),
    }
}

/// Makes this process use the GPU of this `number`, from 0, and not the most powerful. It must come
/// before the first [`select`], and only the first call counts.
pub fn choose_gpu(number: usize) {
    CHOSEN.get_or_init(|| number);
}

/// Marks the GPU as failed, so that no later result from it is used.
///
/// In a browser a rejected shader is only logged, and its output holds believable stale values.
/// The worker's logger therefore passes such messages here.
pub fn report_fault(message: String) {
    // The first fault is the cause. Later ones follow from it.
    FAULT.get_or_init(|| message);
}

/// What has gone wrong with the GPU, if anything has.
pub fn fault() -> Option<String> {
    FAULT.get().cloned()
}

pub(crate) fn is_cpu(device: &Device) -> bool {
    device.clone().without_autodiff() == Device::flex()
}

/// The most values that one tensor can have on this device.
pub(crate) fn buffer_values(device: &Device) -> usize {
    let bytes = BUFFER_BYTES.get().filter(|_| !is_cpu(device));
    bytes.and_then(|&bytes| usize::try_from(bytes).ok()).map_or(usize::MAX, |bytes| bytes / size_of::<f32>())
}

/// The GPU, or why there is none to use.
async fn gpu(accept_software: bool) -> Result<Selected, String> {
    let (adapter, kind) = probe().await?;
    let info = adapter.get_info();
    if is_software(&info) && !accept_software {
        return Err(format!("the only GPU on offer is {}, which is far slower", describe(&info)));
    }
    // Without this feature CubeCL reaches for a system timer, which panics in a browser.
    if cfg!(target_arch = "wasm32") && !adapter.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
        return Err("the adapter lacks the timestamp-query feature, which Burn needs".into());
    }
    let mut started = GPU.lock().await;
    match &*started {
        Some(outcome) => outcome.clone(),
        None => started.insert(start(kind).await).clone(),
    }
}

/// Looks at the adapter that Burn would take, without starting Burn on it.
async fn probe() -> Result<(wgpu::Adapter, DeviceKind), String> {
    #[cfg(target_arch = "wasm32")]
    if !wgpu::util::is_browser_webgpu_supported().await {
        return Err("this browser offers no WebGPU adapter".into());
    }
    let descriptor = wgpu::InstanceDescriptor {
        backends: wgpu::Backends::PRIMARY,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let options =
        wgpu::RequestAdapterOptions { power_preference: wgpu::PowerPreference::HighPerformance, ..Default::default() };
    let instance = wgpu::Instance::new(descriptor);
    let best = instance.request_adapter(&options).await.map_err(|_| "no GPU adapter was found")?;
    let Some(&number) = CHOSEN.get() else { return Ok((best, DeviceKind::DefaultDevice)) };
    // One card may be on offer under several interfaces.
    let mut all = instance.enumerate_adapters(best.get_info().backend.into()).await;
    all.retain(|adapter| is_software(&best.get_info()) || !is_software(&adapter.get_info()));
    let Some(adapter) = all.get(number) else {
        let listed = all.iter().enumerate().map(|(number, adapter)| format!("{number} is {}", adapter.get_info().name));
        return Err(format!("there is no GPU {number} ({})", Vec::from_iter(listed).join(", ")));
    };
    // Burn numbers the adapters of each type apart.
    let sort = adapter.get_info().device_type;
    let place = all[..number].iter().filter(|other| other.get_info().device_type == sort).count();
    let kind = match sort {
        wgpu::DeviceType::IntegratedGpu => DeviceKind::IntegratedGpu(place),
        wgpu::DeviceType::VirtualGpu => DeviceKind::VirtualGpu(place),
        wgpu::DeviceType::Cpu => DeviceKind::Cpu,
        wgpu::DeviceType::DiscreteGpu | wgpu::DeviceType::Other => DeviceKind::DiscreteGpu(place),
    };
    Ok((adapter.clone(), kind))
}

async fn start(kind: DeviceKind) -> Result<Selected, String> {
    let started = Device::wgpu_options().device_kind(kind).init_with_setup_async().await;
    let (device, setup): (Device, WgpuSetup) = started.map_err(|error| format!("the GPU did not start ({error})"))?;
    setup.device.on_uncaptured_error(Arc::new(|error| report_fault(error.to_string())));
    let limits = setup.device.limits();
    BUFFER_BYTES.get_or_init(|| limits.max_storage_buffer_binding_size.min(limits.max_buffer_size));
    let info = setup.adapter.get_info();
    let name = describe(&info);
    check::against_cpu(&device).await.map_err(|cause| format!("{name} failed its known-answer check ({cause})"))?;
    Ok(Selected { device, info: DeviceInfo { gpu: true, name, fallback: None }, software: is_software(&info) })
}

fn is_software(info: &wgpu::AdapterInfo) -> bool {
    info.device_type == wgpu::DeviceType::Cpu || info.name.contains("SwiftShader")
}

fn describe(info: &wgpu::AdapterInfo) -> String {
    let kind = if is_software(info) { "a software adapter" } else { "GPU" };
    let api = if info.backend == wgpu::Backend::BrowserWebGpu { "WebGPU" } else { info.backend.to_str() };
    // Browsers often withhold the name.
    if info.name.is_empty() { format!("{kind} ({api})") } else { format!("{kind} ({}, {api})", info.name) }
}
