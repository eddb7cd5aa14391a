//! The device that a user asks for, and the descriptions of devices that runs and reports keep.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

/// Where the arithmetic should run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    /// A real GPU if one passes its check, and otherwise the CPU.
    Auto,
    /// Any adapter, even a software one. It is an error if there is none.
    Gpu,
    /// The CPU.
    Cpu,
}

/// The device that a run used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceInfo {
    /// Whether it is driven through wgpu. A software adapter counts.
    pub gpu: bool,
    /// A name for people.
    pub name: String,
    /// Why `auto` fell back to the CPU, if it did.
    pub fallback: Option<String>,
    /// The name of the GPU that failed during the run, if this device took over from one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
}

impl DeviceInfo {
    /// The name of the device that the run began on. A run that the CPU takes over stays the same run.
    pub fn first_name(&self) -> &str {
        self.replaces.as_deref().unwrap_or(&self.name)
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)?;
        if let Some(reason) = &self.fallback {
            write!(formatter, ", because {reason}")?;
        }
        Ok(())
    }
}

/// A GPU, or an emulation of one, under one graphics interface.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AdapterReport {
    /// A name for people, with the graphics interface.
    pub name: String,
    /// The driver and its version. Browsers leave it empty.
    pub driver: String,
    /// Whether the CPU only emulates it.
    pub software: bool,
    /// The limits that decide which shaders run on it, under WebGPU's names in snake case.
    pub limits: BTreeMap<String, u64>,
}

impl fmt::Display for AdapterReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "Adapter: {}", self.name)?;
        if !self.driver.is_empty() {
            writeln!(out, "  driver: {}", self.driver)?;
        }
        for (name, value) in &self.limits {
            writeln!(out, "  {name}: {value}")?;
        }
        Ok(())
    }
}
