//! What the frames of a stack say: whose code they are, and what it does.

/// CPython's function in which a thread waits for the GIL. A sampler that sees the wait in a
/// stripped interpreter puts a frame of this name on the stack.
pub const TAKE_GIL: &str = "take_gil";
/// CPython's function that collects garbage, which a sampler adds likewise.
pub const COLLECT_GARBAGE: &str = "gc_collect_main";

/// Folders that hold installed packages, a toolchain's own sources, or generated code.
#[rustfmt::skip]
const LIBRARY_FOLDERS: [&str; 13] = [
    "/site-packages/", "/dist-packages/", "/lib/python", "cargo/registry/", "cargo/git/",
    "/rustc/", "/rustlib/", "/pkg/mod/", "/go/src/runtime/", "/include/c++/", "/targets/x86_64-linux/",
    "/targets/sbsa-linux/", "/torchinductor_",
];
/// Where a system keeps its headers and libraries. `/usr/src` and `/usr/local/bin` hold users' code.
#[rustfmt::skip]
const SYSTEM_FOLDERS: [&str; 10] = [
    "/usr/include/", "/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/", "/usr/local/cuda",
    "/usr/local/nvidia/", "/usr/local/go/", "/opt/nvidia/", "/opt/rocm",
];

/// Whether a source file or a binary belongs to a library or a runtime, as far as its path shows.
pub fn is_library(path: &str) -> bool {
    let is_generated = path.starts_with(['<', '[']) && !matches!(path, "<string>" | "<stdin>");
    is_generated
        || LIBRARY_FOLDERS.iter().any(|folder| path.contains(folder))
        || SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
}

/// The packages that PyTorch's profiler is likely to show, of Python itself and of the field.
#[rustfmt::skip]
const PACKAGES: [&str; 86] = [
    "PIL", "_collections_abc", "_weakrefset", "abc", "accelerate", "aiter", "albumentations", "apex",
    "asyncio", "av", "bitsandbytes", "codecs", "collections", "concurrent", "contextlib", "copy",
    "copyreg", "ctypes", "cupy", "cv2", "dataclasses", "datasets", "decord", "deepspeed", "diffusers",
    "einops", "encodings", "enum", "fastapi", "flash_attn", "flashinfer", "functools", "genericpath",
    "gzip", "huggingface_hub", "importlib", "inspect", "json", "librosa", "lightning", "logging",
    "megatron", "msgspec", "multiprocessing", "numpy", "os", "pandas", "pathlib", "peft", "pickle",
    "posixpath", "pyarrow", "pytorch_lightning", "queue", "random", "ray", "re", "runpy",
    "safetensors", "scipy", "selectors", "sentence_transformers", "sglang", "skimage", "sklearn",
    "socket", "sympy", "threading", "timm", "tokenizers", "torch", "torchaudio", "torchmetrics",
    "torchvision", "tqdm", "traceback", "transformer_engine", "transformers", "triton", "typing",
    "uvicorn", "vllm", "wandb", "warnings", "weakref", "zmq",
];

/// The package of a Python file: the first name after `site-packages`, or of a path that PyTorch's
/// profiler has made relative to the import path.
pub fn package(path: &str) -> Option<&str> {
    let relative = path.rsplit_once("-packages/").map_or(path, |(_, relative)| relative);
    relative.split(['/', '.']).next().filter(|name| !name.is_empty())
}

/// Whether a file in PyTorch's profiler is a library's. Its path no longer shows that.
pub fn is_imported_library(path: &str) -> bool {
    is_library(path) || package(path).is_some_and(|name| PACKAGES.contains(&name))
}

/// The packages that only carry a model's calls to the GPU.
#[rustfmt::skip]
const PLUMBING: [&str; 22] = [
    "accelerate", "aiter", "apex", "contextlib", "cupy", "einops", "flash_attn", "flashinfer",
    "functools", "jax", "jaxlib", "numpy", "runpy", "sgl_kernel", "threading", "torch", "triton",
    "triton_kernels", "transformer_engine", "typing", "xformers", "tvm_ffi",
];

/// The package of an installed Python file, unless it is one of the field's libraries.
pub fn unknown_package(path: &str) -> Option<&str> {
    let name = package(path).filter(|_| path.contains("-packages/"))?;
    (!PACKAGES.contains(&name) && !PLUMBING.contains(&name)).then_some(name)
}

/// Whether a Python file may say what a model computes, as the user's own and those of
/// `transformers` do. Plumbing that is installed from its sources is known only by a folder.
pub fn may_define_model(path: &str) -> bool {
    let is_installed = path.contains("-packages/") || !is_library(path);
    let mut folders = path.rsplit('/').skip(1).chain(package(path));
    is_installed && !folders.any(|name| PLUMBING.contains(&name))
}

/// The file, line and function of a frame as PyTorch writes it: `train.py(88): collate`.
pub fn python_frame(name: &str) -> Option<(&str, u32, &str)> {
    let (place, function) = name.split_once("): ")?;
    let (file, line) = place.rsplit_once('(')?;
    Some((file, line.parse().ok()?, function))
}

/// What a library's function is doing, whatever it calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Waits for Python's global interpreter lock.
    TakeGil,
    /// Collects Python's garbage.
    CollectGarbage,
    /// Asks a data loader for its next batch.
    LoadData,
    /// Makes a batch, in a data loader's worker or with none.
    FetchBatch,
    /// Traces, compiles or links device code.
    Compile,
    /// Asks another service or program, and waits for its answer.
    Request,
    /// Hands one of JAX's compiled functions to the GPU.
    Dispatch,
    /// Times a kernel's variants, to choose among them.
    Autotune,
    /// Records where an operator was called, for autograd's anomaly detection.
    DetectAnomalies,
    /// Waits for the GPU with no call into CUDA, as JAX does until a callback wakes it.
    AwaitDevice,
    /// Has PyTorch's autograd threads run a backward pass.
    RunBackward,
}

/// Rows of a file's or module's name up to its first dot, or "" for any, and of functions, or none for any.
#[rustfmt::skip]
const TASKS: [(&str, &[&str], Task); 28] = [
    ("", &[TAKE_GIL], Task::TakeGil),
    ("", &[COLLECT_GARBAGE, "_PyGC_Collect", "PyGC_Collect"], Task::CollectGarbage),
    ("dataloader", &["__next__", "__iter__", "_next_data", "_reset"], Task::LoadData),
    ("data_loader", &["__next__", "__iter__"], Task::LoadData),
    ("iterator_ops", &["__next__", "get_next"], Task::LoadData),
    ("fetch", &["fetch"], Task::FetchBatch),
    ("compiler", &["compile", "compile_or_get_cached", "backend_compile", "backend_compile_and_load"], Task::Compile),
    ("compiler", &["compile_using_nvrtc", "_compile_module_with_cache"], Task::Compile),
    ("pxla", &["compile", "lower_sharding_computation"], Task::Compile),
    ("partial_eval", &["trace_to_jaxpr", "trace_to_jaxpr_dynamic"], Task::Compile),
    ("convert_frame", &["_compile"], Task::Compile),
    ("libnvrtc", &[], Task::Compile),
    ("libnvJitLink", &[], Task::Compile),
    ("libnvidia-ptxjitcompiler", &[], Task::Compile),
    ("", &["jax::BlockUntilReadyWithCancel", "jax::AwaitBuffersReady"], Task::AwaitDevice),
    ("", &["jax::PyArray::BlockUntilReady", "block_until_ready"], Task::AwaitDevice),
    ("array", &["_value"], Task::AwaitDevice),
    ("graph", &["_engine_run_backward"], Task::RunBackward),
    ("client", &["getresponse", "read", "_safe_read"], Task::Request),
    ("connectionpool", &["urlopen"], Task::Request),
    ("_client", &["send"], Task::Request),
    ("_channel", &["_blocking"], Task::Request),
    ("subprocess", &["communicate", "wait"], Task::Request),
    ("libcurl", &[], Task::Request),
    ("libpq", &[], Task::Request),
    ("autotuner", &["_bench"], Task::Autotune),
    ("", &["PjitFunction_tp_vectorcall"], Task::Dispatch),
    ("", &["torch::autograd::PyAnomalyMetadata::store_stack"], Task::DetectAnomalies),
];

/// The functions that wait for a queue, a channel, a socket or a pipe, in rows as in [`TASKS`].
#[rustfmt::skip]
const AWAITING_INPUT: [(&str, &[&str]); 11] = [
    ("queue", &["get"]),
    ("queues", &["get"]),
    ("threading", &["wait"]),
    ("thread", &["_worker"]),
    ("connection", &["_recv"]),
    ("selectors", &["select"]),
    ("socket", &["accept", "readinto"]),
    ("", &["accept", "accept4", "recv", "recvfrom", "recvmsg", "poll", "epoll_wait", "epoll_pwait"]),
    ("libc", &["read"]),
    ("", &["pthread_cond_wait", "pthread_cond_timedwait", "pthread_cond_clockwait"]),
    ("", &["std::__atomic_futex_unsigned_base::_M_futex_wait_until"]),
];
/// Parts of the names of Rust's like functions, which have their types' parameters in them.
const AWAITING_IN_RUST: [&str; 4] =
    ["Condvar>::wait", "Condvar::wait", "sync::mpmc::", "crossbeam_channel::"];

fn is_in_row((own, functions): (&str, &[&str]), function: &str, file: &str) -> bool {
    let stem = file.split('.').next().unwrap_or_default();
    // Python qualifies a method by its class.
    let function = function.rsplit('.').next().unwrap_or_default();
    (own.is_empty() || own == stem) && (functions.is_empty() || functions.contains(&function))
}

impl Task {
    /// What a function does, given the name of its file, or else of its module, with no folders.
    pub fn of(function: &str, file: &str) -> Option<Self> {
        let found = TASKS.iter().find(|(own, all, _)| is_in_row((own, all), function, file));
        found.map(|(.., task)| *task)
    }
}

/// Whether a library's function waits for something to arrive, given its file as for [`Task::of`].
pub fn awaits_input(function: &str, file: &str) -> bool {
    AWAITING_INPUT.iter().any(|row| is_in_row(*row, function, file))
        || AWAITING_IN_RUST.iter().any(|part| function.contains(part))
}

/// Whether a library's function is one that a busy wait calls: an atomic load, a pause or a yield.
pub fn may_spin(function: &str) -> bool {
    const PAUSES: [&str; 6] =
        ["_mm_pause", "sched_yield", "pthread_spin_lock", "spin_loop", "yield_now", "yield"];
    let name = function.split("::<").next().unwrap_or_default().rsplit("::").next();
    name.is_some_and(|name| {
        PAUSES.contains(&name) || (function.contains("atomic") && name.ends_with("load"))
    })
}

/// Whether a function's name says nothing of what it does: a decorator's, a closure's, an offset.
pub fn is_anonymous(function: &str) -> bool {
    const WRAPPERS: [&str; 11] = [
        "wrapper",
        "_use_grad",
        "wrapped",
        "wrap",
        "inner",
        "decorate_context",
        "_call_impl",
        "_wrapped_call_impl",
        "next",
        "reraise_with_filtered_traceback",
        "_fn",
    ];
    #[rustfmt::skip]
    const GLUE: [&str; 8] = [
        "0x", "__Pyx_", "absl::", "AbslInternal", "c10::impl::", "nanobind::", "pybind11::", "pyo3::",
    ];
    let name = function.rsplit('.').next().unwrap_or_default();
    WRAPPERS.contains(&name)
        || name.starts_with('<')
        || GLUE.iter().any(|start| function.starts_with(start))
        || ["{lambda", "<lambda>", "::$_", "{closure", "::_M_invoke"]
            .iter()
            .any(|it| function.contains(it))
        || name.ends_with("_wrapper")
        || name.ends_with("_vectorcall")
        || name == "syscall"
        || (name.starts_with("__") && name.ends_with("__"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn installed_code_is_a_librarys_and_the_rest_is_the_users() {
        for path in [
            "/opt/venv/lib/python3.12/site-packages/torch/nn/modules/module.py",
            "/usr/lib/python3.12/queue.py",
            "<frozen importlib._bootstrap>",
            "/usr/include/c++/13/bits/stl_algo.h",
            "/home/a/.cargo/registry/src/x/rayon-1.10.0/src/lib.rs",
            "/usr/local/cargo/registry/src/x/ark-ff-0.5.0/src/lib.rs",
            "/lib/x86_64-linux-gnu/libc.so.6",
        ] {
            assert!(is_library(path), "{path}");
        }
        for path in ["train.py", "/usr/src/app/lib/model.py", "/home/a/prover/src/lib.rs"] {
            assert!(!is_library(path), "{path}");
        }
    }
}
