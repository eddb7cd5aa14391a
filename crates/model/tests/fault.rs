//! A GPU's fault lasts for the whole process, so this test has one to itself.
#![allow(clippy::unwrap_used)]

use futures::executor::block_on;
use relscope_config::DeviceChoice;
use relscope_model::{
    device::{self, Device},
    tensor::{read, upload},
};
use relscope_stats::Matrix;

#[test]
fn a_fault_ends_the_use_of_the_gpu_and_not_of_the_cpu() {
    let gpu = block_on(device::select(DeviceChoice::Gpu)).unwrap().device;
    let round_trip = |device: &Device| block_on(read(upload(Matrix::zeros(1, 2), device)));
    device::report_fault("a shader was rejected".into());
    assert!(round_trip(&gpu).unwrap_err().to_string().contains("a shader was rejected"));
    for cpu in [Device::flex(), Device::flex().autodiff()] {
        assert_eq!(round_trip(&cpu).unwrap(), Matrix::zeros(1, 2));
    }
}
