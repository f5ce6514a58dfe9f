//! What runs on the CPU. As unit tests, these would compile most of arkworks a second time.

// Lets clippy see that the helpers are test code too.
#![cfg(test)]

mod circom;
mod groth16;
mod msm;
