//! The few functions of CUPTI and of the driver that the tracer uses, loaded at run time.

pub mod buffers;
pub mod calls;
pub mod driver;
pub mod graphs;
pub mod ordering;
pub mod records;
pub mod unified_memory;

use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::{fmt, fs, ptr};

use libloading::os::unix::{Library, RTLD_NOW};

/// A `CUptiResult`.
pub type Status = u32;

pub const SUCCESS: Status = 0;
const NOT_INITIALIZED: Status = 15;
const MULTIPLE_SUBSCRIBERS: Status = 39;
const CONFIDENTIAL_COMPUTING: Status = 41;

/// `CUPTI_API_VERSION` of CUDA 12.0, the oldest whose records were checked.
const OLDEST_VERSION: u32 = 18;

pub type Subscriber = *mut c_void;
pub type Callback = unsafe extern "C" fn(*mut c_void, u32, u32, *const c_void);
pub type BufferRequested = unsafe extern "C" fn(*mut *mut u8, *mut usize, *mut usize);
pub type BufferCompleted = unsafe extern "C" fn(*mut c_void, u32, *mut u8, usize, usize);

/// Why the GPU's activity cannot be recorded. Each message names its remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CuptiError {
    /// No usable copy of the library was found.
    Missing,
    /// Another profiler is attached to the process.
    Taken,
    /// The GPU's confidential-computing mode forbids profiling.
    ConfidentialComputing,
    /// There is no driver, or it is older than the library.
    DriverMismatch,
    /// Any other refusal, with CUPTI's name for it.
    Refused(String),
}

impl fmt::Display for CuptiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str(
                "CUPTI 12 or newer was not found: install the CUDA toolkit, or run \
                 `pip install nvidia-cuda-cupti` (with `-cu12` added for CUDA 12), or set CUDA_HOME",
            ),
            Self::Taken => f.write_str(
                "another profiler holds CUPTI, which serves one at a time: run without Nsight, \
                 PyTorch's profiler and the like",
            ),
            Self::ConfidentialComputing => f.write_str(
                "CUPTI is refused in confidential-computing mode: have the GPU put in the \
                 `devtools` mode, which encrypts alike and allows profiling",
            ),
            Self::DriverMismatch => f.write_str(
                "CUPTI could not start, which usually means that it is newer than the driver: \
                 install the CUPTI of the CUDA version that `nvidia-smi` shows",
            ),
            Self::Refused(name) => write!(f, "CUPTI refused to trace with {name}"),
        }
    }
}

impl std::error::Error for CuptiError {}

/// CUPTI's functions. The library is never unloaded: the driver keeps pointers into it.
#[derive(Debug)]
pub struct Cupti {
    pub subscribe: unsafe extern "C" fn(*mut Subscriber, Callback, *mut c_void) -> Status,
    pub unsubscribe: unsafe extern "C" fn(Subscriber) -> Status,
    pub enable_callback: unsafe extern "C" fn(u32, Subscriber, u32, u32) -> Status,
    pub callback_name: unsafe extern "C" fn(u32, u32, *mut *const c_char) -> Status,
    pub set_thread_id_type: unsafe extern "C" fn(u32) -> Status,
    pub register_clock: unsafe extern "C" fn(extern "C" fn() -> u64) -> Status,
    pub register_buffers: unsafe extern "C" fn(BufferRequested, BufferCompleted) -> Status,
    pub enable: unsafe extern "C" fn(u32) -> Status,
    pub disable: unsafe extern "C" fn(u32) -> Status,
    pub flush: unsafe extern "C" fn(u32) -> Status,
    pub next_record: unsafe extern "C" fn(*mut u8, usize, *mut *const u8) -> Status,
    pub dropped_records: unsafe extern "C" fn(*mut c_void, u32, *mut usize) -> Status,
    configure_unified_memory: Option<unified_memory::Configure>,
    stream_id: unsafe extern "C" fn(*mut c_void, *mut c_void, u8, *mut u32) -> Status,
    node_id: unsafe extern "C" fn(*mut c_void, *mut u64) -> Status,
    result_name: unsafe extern "C" fn(Status, *mut *const c_char) -> Status,
}

impl Cupti {
    /// Loads the copy that the program has loaded itself, since two in one process would fight over
    /// the driver; or else the one at `found`; or else one on the loader's path.
    pub fn load(found: Option<&Path>) -> Result<Self, CuptiError> {
        let maps = fs::read_to_string("/proc/self/maps").unwrap_or_default();
        let on_path = ["libcupti.so.13", "libcupti.so.12", "libcupti.so"].map(PathBuf::from);
        let given = [loaded_copy(&maps), found].into_iter().flatten();
        let mut candidates = given.map(Path::to_owned).chain(on_path);
        candidates.find_map(|path| Self::open(&path)).ok_or(CuptiError::Missing)
    }

    fn open(path: &Path) -> Option<Self> {
        // SAFETY: CUPTI's initialisers are safe to run, and each type is that of its header.
        unsafe {
            let library = Library::open(Some(path), RTLD_NOW).ok()?;
            let get_version: unsafe extern "C" fn(*mut u32) -> Status =
                function(&library, c"cuptiGetVersion")?;
            let mut version = 0;
            if get_version(&raw mut version) != SUCCESS || version < OLDEST_VERSION {
                return None;
            }
            let cupti = Self {
                subscribe: function(&library, c"cuptiSubscribe")?,
                unsubscribe: function(&library, c"cuptiUnsubscribe")?,
                enable_callback: function(&library, c"cuptiEnableCallback")?,
                callback_name: function(&library, c"cuptiGetCallbackName")?,
                set_thread_id_type: function(&library, c"cuptiSetThreadIdType")?,
                register_clock: function(&library, c"cuptiActivityRegisterTimestampCallback")?,
                register_buffers: function(&library, c"cuptiActivityRegisterCallbacks")?,
                enable: function(&library, c"cuptiActivityEnable")?,
                disable: function(&library, c"cuptiActivityDisable")?,
                flush: function(&library, c"cuptiActivityFlushAll")?,
                next_record: function(&library, c"cuptiActivityGetNextRecord")?,
                dropped_records: function(&library, c"cuptiActivityGetNumDroppedRecords")?,
                configure_unified_memory: function(
                    &library,
                    c"cuptiActivityConfigureUnifiedMemoryCounter",
                ),
                stream_id: function(&library, c"cuptiGetStreamIdEx")?,
                node_id: function(&library, c"cuptiGetGraphNodeId")?,
                result_name: function(&library, c"cuptiGetResultString")?,
            };
            library.into_raw();
            Some(cupti)
        }
    }

    /// Turns a failure into its cause.
    pub fn check(&self, status: Status) -> Result<(), CuptiError> {
        match status {
            SUCCESS => Ok(()),
            NOT_INITIALIZED => Err(CuptiError::DriverMismatch),
            MULTIPLE_SUBSCRIBERS => Err(CuptiError::Taken),
            CONFIDENTIAL_COMPUTING => Err(CuptiError::ConfidentialComputing),
            _ => {
                let mut name = ptr::null();
                // SAFETY: CUPTI leaves `name` null or points it at a static string.
                let name = unsafe {
                    (self.result_name)(status, &raw mut name);
                    String::from_utf8_lossy(c_text(name))
                };
                Err(CuptiError::Refused(format!("error {status} ({name})")))
            }
        }
    }
}

/// The path of the CUPTI in a process's memory map, whatever a package has renamed it to.
fn loaded_copy(maps: &str) -> Option<&Path> {
    let paths = maps.lines().filter_map(|line| line.get(line.find('/')?..));
    paths.map(Path::new).find(|path| {
        let name = path.file_name().and_then(|name| name.to_str());
        name.is_some_and(|name| name.starts_with("libcupti"))
    })
}

/// # Safety
/// `F` must be the type of the function called `name`.
unsafe fn function<F: Copy>(library: &Library, name: &CStr) -> Option<F> {
    // SAFETY: the caller vouches for the type.
    let symbol = unsafe { library.get::<F>(name) };
    symbol.ok().map(|symbol| *symbol)
}

/// The bytes of a C string; none for a null pointer.
///
/// # Safety
/// `text` must be null or point at a string that lives for `'a`.
pub unsafe fn c_text<'a>(text: *const c_char) -> &'a [u8] {
    if text.is_null() {
        return b"";
    }
    // SAFETY: the caller vouches for the pointer.
    unsafe { CStr::from_ptr(text) }.to_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renamed_copy_in_a_folder_with_spaces_is_found() {
        let maps = "7f00-7f01 rw-p 00000000 00:00 0 [heap]\n\
                    7f01-7f02 r--p 00000000 08:01 11   /libcupti/libc.so.6\n\
                    7f02-7f03 r--p 00000000 08:01 12   /my env/libcupti-ae79a72e.so.12\n";
        let expected = Path::new("/my env/libcupti-ae79a72e.so.12");
        assert_eq!(loaded_copy(maps), Some(expected));
    }
}
