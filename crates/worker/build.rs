//! Gives the worker a larger stack. CubeCL's shader compiler overflows wasm's default of 1 MiB,
//! which shows as "memory access out of bounds" at the first matrix product on WebGPU.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|architecture| architecture == "wasm32") {
        println!("cargo::rustc-link-arg-bins=-zstack-size={}", 16 << 20);
    }
}
