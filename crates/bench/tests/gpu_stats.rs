//! What a short run asks of a GPU adapter, even a software one.
#![allow(clippy::unwrap_used)]

use std::process::Command;

use serde_json::Value;

fn gpu_stats(environment: &[(&str, &str)]) -> Value {
    let tiny = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/tiny-encoder");
    let output = Command::new(env!("CARGO_BIN_EXE_relscope-bench"))
        .args(["--encoder", tiny])
        .args("--device gpu census --batch-size 16 --steps 40 --stride 17".split(' '))
        .envs(environment.iter().copied())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let stats: Value = serde_json::from_slice(&output.stdout).unwrap();
    println!("{stats}");
    assert_eq!(stats["steps"], 40);
    stats
}

#[test]
fn a_run_reads_back_once_a_step_and_its_memory_settles() {
    let stats = gpu_stats(&[]);
    assert_eq!(stats["read_backs"], 1);
    for key in ["in_use", "reserved"] {
        let [early, late] = [0, 1].map(|half| stats[key][half].as_u64().unwrap());
        assert!(early > 0 && late <= early, "{key}");
    }
}

#[test]
fn no_shape_brings_a_shader_after_the_warm_up() {
    // Which shader Burn takes can also depend on how far its queue has got. Profiling waits for each
    // dispatch, which leaves only the shapes to decide.
    let stats = gpu_stats(&[("CUBECL_DEBUG_LOG", "stderr"), ("CUBECL_DEBUG_OPTION", "profile")]);
    assert!(stats["shaders"].as_u64().unwrap() > 0 && stats["late_shaders"] == 0);
}
