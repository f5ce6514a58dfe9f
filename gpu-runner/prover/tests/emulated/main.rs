//! The kernels give arkworks' answers, on the emulated driver.

// Lets clippy see that the helpers are test code too.
#![cfg(test)]

mod msm;
mod ntt;
mod proof;

use ridgeline_cuda::Gpu;

fn gpu() -> Gpu {
    ridgeline_emulator::install();
    Gpu::open(0).unwrap()
}
