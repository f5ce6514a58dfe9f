//! Whose code a native frame is.

use std::path::Path;

use ridgeline_model::trace::{Frame, Language, TraceBuilder};
use ridgeline_names::Call;
use ridgeline_names::frames::is_library;
use ridgeline_tracer::stack::Binary;

use crate::native::Module;

const TRACER_FILES: [&str; 2] = ["libridgeline_tracer", "libcupti"];
/// Runtimes and vendors' libraries, which programs also carry in folders of their own, and what
/// Triton builds in its cache.
#[rustfmt::skip]
const RUNTIME_FILES: [&str; 34] = [
    "ld-linux", "libc.", "libc-", "libm.", "libpthread", "libstdc++", "libc++", "libgcc_s",
    "libstd-", "libgomp", "libomp", "libiomp", "libtbb", "libmkl", "libopenblas", "libcuda",
    "libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse", "libnccl",
    "libnvidia-", "libnvrtc", "libnvJitLink", "libtorch", "libc10", "libOpenMM", "libmpi",
    "libonnxruntime", "libnvinfer", "__triton_launcher", "cuda_utils.cpython",
];
/// How the functions begin that a toolchain or a header puts into a program.
#[rustfmt::skip]
const RUNTIME_FUNCTIONS: [&str; 19] = [
    "__", "_start", "std::", "core::", "alloc::", "thrust::", "cub::", "cuda::", "cudart::",
    "cudarc::", "rayon::", "rayon_core::", "tokio::", "crossbeam", "parking_lot",
    "runtime.", "runtime/", "internal/", "_cgo_",
];
/// How the names end of the functions that call a thread's closure or a `std::function`. A compiler
/// inlines the user's code into these, and only debug information tells the two apart.
const CLOSURE_CALLERS: [&str; 3] = [">::_M_run", ">::_M_invoke", "::__rust_begin_short_backtrace"];
/// What nvcc puts between a kernel's function on the host and the runtime.
const DEVICE_STUB: &str = "__device_stub_";

/// Whose a binary is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    User,
    Library,
    /// CPython's, or one of the modules that come with it.
    Interpreter,
    /// Ridgeline's or CUPTI's.
    Tracer,
}

impl Owner {
    /// `program` is the executable that the user started: wherever that is installed, it and the
    /// libraries beside it are the user's.
    pub fn of(binary: &Binary, module: Option<&Module>, program: Option<&Path>) -> Self {
        let is_among = |names: &[&str]| names.iter().any(|it| binary.file_name().starts_with(it));
        let path = Path::new(&binary.path);
        let is_beside = program.is_some_and(|it| it.parent() == path.parent());
        let is_condas = |folder: &Path| folder.join("conda-meta").is_dir();
        let is_installed =
            is_library(&binary.path) || path.ancestors().skip(2).take(2).any(is_condas);
        if is_among(&TRACER_FILES) {
            Self::Tracer
        } else if is_among(&["python"])
            || binary.path.contains("/lib-dynload/")
            || module.is_some_and(|it| it.export(c"Py_Main").is_some())
        {
            Self::Interpreter
        } else if is_among(&RUNTIME_FILES) || is_installed && !is_beside {
            Self::Library
        } else {
            Self::User
        }
    }
}

/// Whether a function in one of the user's binaries is the user's too.
pub fn is_users(function: &str, file: Option<&str>) -> bool {
    let name = function.trim_start_matches(['<', '&']);
    if file.is_none() && CLOSURE_CALLERS.iter().any(|end| name.ends_with(end)) {
        return true;
    }
    let is_runtimes = RUNTIME_FUNCTIONS.iter().any(|start| name.starts_with(start));
    // With no file to go by, a name like CUDA's is taken for the statically linked runtime's.
    let is_cudas =
        || name.starts_with("cu") && !name.contains('_') && Call::of(name) != Call::Unknown;
    // Go keeps a package of its own in a folder of that name, and cgo writes the `_Cfunc_`s.
    let package = name.split('.').next().filter(|package| *package != "main").unwrap_or_default();
    let is_gos = name.contains("._Cfunc_")
        || file.is_some_and(|file| file.contains(&format!("/go/src/{package}/")));
    !is_runtimes && !is_gos && file.map_or_else(|| !is_cudas(), |file| !is_library(file))
}

/// A launch goes through a function that nvcc writes under the kernel's name. The user's line is
/// the one that calls it.
pub fn disown_kernel_stubs(frames: &mut [Frame], builder: &TraceBuilder) {
    let name = |frame: &Frame| builder.text(frame.function);
    let Some(stub) = frames.iter().position(|frame| name(frame).contains(DEVICE_STUB)) else {
        return;
    };
    let kernel = name(&frames[stub]);
    if let Some(caller) = frames[..stub].last_mut() {
        let path = name(caller).split('<').next().unwrap_or_default();
        let last = path.rsplit("::").next().unwrap_or_default();
        // The stub's name has the kernel's in it, mangled or plain.
        let forms = [format!("{}{last}", last.len()), format!("stub_{last}<")];
        caller.is_users &= !forms.iter().any(|form| kernel.contains(form));
    }
}

/// Python that was made from a string is the user's only where the program itself was, as with
/// `python -c`. Elsewhere a library wrote it, as Triton and `dataclasses` do.
pub fn disown_generated_python(frames: &mut [Frame], builder: &TraceBuilder) {
    let is_text = |frame: &Frame| frame.file.is_some_and(|file| builder.text(file) == "<string>");
    let outermost = frames.iter().find(|frame| frame.language == Language::Python);
    if !outermost.is_some_and(is_text) {
        frames.iter_mut().filter(|frame| is_text(frame)).for_each(|frame| frame.is_users = false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_installed_program_and_what_lies_beside_it_are_the_users_but_for_runtimes() {
        for (path, owner) in [
            ("/usr/lib/acme/prover", Owner::User),
            ("/usr/lib/acme/libfield.so", Owner::User),
            ("/home/a/build/extension.so", Owner::User),
            ("/usr/lib/acme/libcudart.so.13", Owner::Library),
            ("/usr/lib/x86_64-linux-gnu/libz.so.1", Owner::Library),
            ("/home/a/.triton/cache/X/__triton_launcher.cpython-312.so", Owner::Library),
            ("/opt/conda/bin/python3.12", Owner::Interpreter),
            ("/usr/lib/acme/libcupti.so.13", Owner::Tracer),
        ] {
            let binary = Binary { path: path.to_owned(), inode: 1 };
            assert_eq!(Owner::of(&binary, None, Some("/usr/lib/acme/prover".as_ref())), owner);
        }
    }

    #[test]
    fn what_a_toolchain_puts_into_a_program_is_not_the_users() {
        for (function, file, expected) in [
            ("prepare", Some("/home/a/main.cu"), true),
            ("cudaCheck", Some("/home/a/main.cu"), true),
            ("cuda_upload", None, true),
            ("main.prove", None, true),
            ("os/signal.loop", Some("/opt/go/src/os/signal/signal_unix.go"), false),
            ("cudaMemcpy", None, false),
            ("std::sort<int*>", None, false),
            ("<alloc::vec::Vec<T> as core::clone::Clone>::clone", None, false),
            ("push_back", Some("/usr/include/c++/13/bits/stl_vector.h"), false),
            ("runtime.mallocgc", Some("/opt/sdk/src/runtime/malloc.go"), false),
        ] {
            assert_eq!(is_users(function, file), expected, "{function}");
        }
    }

    #[test]
    fn a_kernels_function_on_the_host_is_not_the_users_and_its_caller_is() {
        let mut builder = TraceBuilder::default();
        for (caller, stub, is_users) in [
            ("scale", "__device_stub__Z5scalePfi", false),
            ("fill<float>", "__wrapper__device_stub_fill<float>", false),
            ("step", "__device_stub__Z5scalePfi", true),
        ] {
            let mut frames = [caller, stub].map(|name| Frame {
                function: builder.intern(name),
                file: None,
                line: None,
                module: None,
                language: Language::Native,
                is_users: true,
            });
            disown_kernel_stubs(&mut frames, &builder);
            assert_eq!(frames[0].is_users, is_users, "{caller}");
        }
    }

    #[test]
    fn python_from_a_string_is_the_users_only_in_a_program_that_is_one() {
        let mut builder = TraceBuilder::default();
        for (program, is_users) in [("train.py", false), ("<string>", true)] {
            let mut frames = [program, "<string>"].map(|file| Frame {
                function: builder.intern("f"),
                file: Some(builder.intern(file)),
                line: None,
                module: None,
                language: Language::Python,
                is_users: true,
            });
            disown_generated_python(&mut frames, &builder);
            assert_eq!(frames.map(|frame| frame.is_users), [true, is_users], "{program}");
        }
    }

    #[test]
    fn a_threads_closure_is_the_users_where_no_debug_information_shows_it_inlined() {
        let run = "std::thread::_State_impl<…>::_M_run";
        assert!(is_users(run, None));
        assert!(!is_users(run, Some("/usr/include/c++/13/bits/std_thread.h")));
    }
}
