//! The choice of device, and the GPU path against the CPU's. Without a GPU, lavapipe stands in.

use serde_json::Value;

use crate::sandbox::{QUICK, Sandbox, largest_gap, lines};

#[test]
fn the_gpu_agrees_with_the_cpu_through_a_whole_run() {
    let sandbox = Sandbox::new();
    let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
        sandbox.ok(&format!("discover novel.jsonl {QUICK} --device {device} --out {device}"));
        let run: Value = serde_json::from_str(&sandbox.read(&format!("{device}/run.json"))).unwrap();
        assert_eq!(run["device"]["gpu"], device == "gpu");
        let losses: Value = run["events"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|event| event.pointer("/step/total").cloned())
            .collect();
        (losses, lines(&sandbox.read(&format!("{device}/assignments.jsonl"))))
    });
    assert_eq!(cpu.0.as_array().unwrap().len(), 8);
    let gap = cpu
        .1
        .iter()
        .zip(&gpu.1)
        .map(|(a, b)| largest_gap(&a["probabilities"], &b["probabilities"]))
        .fold(0.0, f64::max);
    println!("the losses differ by {:e}, the probabilities by {gap:e}", largest_gap(&cpu.0, &gpu.0));
    assert!(largest_gap(&cpu.0, &gpu.0) < 1e-3 && gap < 2e-3);
    assert!(cpu.1.iter().zip(&gpu.1).all(|(a, b)| a["cluster"] == b["cluster"]));
}

#[test]
#[cfg(target_os = "linux")]
fn auto_says_why_it_takes_the_cpu_and_gpu_refuses_to() {
    let mut sandbox = Sandbox::new();
    let embed = "embed sentences.jsonl --encoder tiny-encoder --device";
    let mut only_driver = |pattern: &str| {
        sandbox.environment.insert("VK_LOADER_DRIVERS_SELECT", pattern.into());
        sandbox.ok(&format!("{embed} auto")).stderr
    };
    let software = only_driver("*lvp*");
    assert!(software.contains("device: CPU (Flex), because") && software.contains("software adapter"), "{software}");
    assert!(only_driver("none").contains("device: CPU (Flex), because no GPU adapter was found"));
    sandbox.refuses(&format!("{embed} gpu"), &["no GPU adapter", "cpu or auto"]);
}
