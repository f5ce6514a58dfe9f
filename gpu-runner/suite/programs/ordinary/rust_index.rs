//! Scores queries on the GPU, while another thread rebuilds their index under the same mutex.
//!
//! The program needs no crate: `rustc --edition 2024 -O -g rust_index.rs`.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, mem, ptr, thread};

const QUERIES: usize = 60;
const KEYS: u64 = 1_000_000;
const ROUNDS: u32 = 50_000;
const SCORE: &CStr = c"
.version 7.0
.target sm_75
.address_size 64
.global .f32 result;
.visible .entry score(.param .u32 rounds) {
    .reg .u32 left;
    .reg .f32 value;
    .reg .pred more;
    mov.u32 left, %tid.x;
    cvt.rn.f32.u32 value, left;
    ld.param.u32 left, [rounds];
again:
    fma.rn.f32 value, value, 0f3F7FFF00, 0f3A000000;
    sub.u32 left, left, 1;
    setp.ne.u32 more, left, 0;
    @more bra again;
    st.global.f32 [result], value;
    ret;
}";

type Handle = *mut c_void;

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> Handle;
    fn dlsym(library: Handle, name: *const c_char) -> Handle;
}

/// Calls a function of the CUDA driver, whose arguments are written with their types.
macro_rules! cuda {
    ($driver:expr, $name:literal $(, $value:expr => $type:ty)*) => {
        // SAFETY: each use gives the types that `cuda.h` declares, and pointers to live values.
        unsafe {
            let function: Option<unsafe extern "C" fn($($type),*) -> c_int> =
                mem::transmute(dlsym($driver, $name.as_ptr()));
            assert_eq!(function.expect("the driver has it")($($value),*), 0, "{:?}", $name);
        }
    };
}

fn rebuild_index(index: &mut Vec<u64>, seed: u64) {
    index.clear();
    index.extend((0..KEYS).map(|key| (key ^ seed).wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    index.sort_unstable();
}

fn maintain(index: &Mutex<Vec<u64>>, is_fixed: bool) {
    let mut spare = Vec::new();
    for seed in 0.. {
        if is_fixed {
            rebuild_index(&mut spare, seed);
            mem::swap(&mut *index.lock().unwrap(), &mut spare);
        } else {
            rebuild_index(&mut index.lock().unwrap(), seed);
        }
        thread::sleep(Duration::from_millis(1));
    }
}

fn main() {
    static INDEX: Mutex<Vec<u64>> = Mutex::new(Vec::new());
    let is_fixed = env::args().any(|argument| argument == "--fixed");
    // SAFETY: the name is a C string, and 2 is `RTLD_NOW`.
    let driver = unsafe { dlopen(c"libcuda.so.1".as_ptr(), 2) };
    assert!(!driver.is_null(), "there is no CUDA driver");
    let [mut context, mut module, mut kernel]: [Handle; 3] = [ptr::null_mut(); 3];
    cuda!(driver, c"cuInit", 0 => u32);
    cuda!(driver, c"cuDevicePrimaryCtxRetain", &mut context => *mut Handle, 0 => c_int);
    cuda!(driver, c"cuCtxSetCurrent", context => Handle);
    cuda!(driver, c"cuModuleLoadData", &mut module => *mut Handle, SCORE.as_ptr() => *const c_char);
    cuda!(driver, c"cuModuleGetFunction", &mut kernel => *mut Handle, module => Handle,
        c"score".as_ptr() => *const c_char);

    thread::spawn(move || maintain(&INDEX, is_fixed));
    let start = Instant::now();
    for query in 0..QUERIES {
        let rank = INDEX.lock().unwrap().partition_point(|key| *key < (query as u64) << 58);
        let mut rounds = ROUNDS + rank as u32 % 16;
        let mut arguments = [(&raw mut rounds).cast::<c_void>()];
        cuda!(driver, c"cuLaunchKernel", kernel => Handle,
            4096 => u32, 1 => u32, 1 => u32, 256 => u32, 1 => u32, 1 => u32, 0 => u32,
            ptr::null_mut() => Handle, arguments.as_mut_ptr() => *mut Handle,
            ptr::null_mut() => *mut Handle);
        cuda!(driver, c"cuCtxSynchronize");
    }
    println!("{} ns a step", start.elapsed().as_nanos() / QUERIES as u128);
}
