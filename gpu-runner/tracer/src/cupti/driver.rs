//! The tracer's own few calls of the CUDA driver.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::{fs, ptr};

use libloading::os::unix::{Library, RTLD_NOW};

use super::{SUCCESS, Status, c_text, function};
use crate::{Event, Journal};

/// `CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT`.
const SM_COUNT: c_int = 16;
/// `CU_STREAM_CAPTURE_MODE_RELAXED`.
const RELAXED: c_int = 2;
/// `CU_MEM_ATTACH_HOST`.
const ATTACH_TO_HOST: c_uint = 2;

type GetCount = unsafe extern "C" fn(*mut c_int) -> Status;
type GetUuid = unsafe extern "C" fn(*mut [u8; 16], c_int) -> Status;
type GetName = unsafe extern "C" fn(*mut c_char, c_int, c_int) -> Status;
type GetAttribute = unsafe extern "C" fn(*mut c_int, c_int, c_int) -> Status;
type GetState = unsafe extern "C" fn(c_int, *mut c_uint, *mut c_int) -> Status;
type Retain = unsafe extern "C" fn(*mut *mut c_void, c_int) -> Status;
type Release = unsafe extern "C" fn(c_int) -> Status;
type SetContext = unsafe extern "C" fn(*mut c_void) -> Status;
type ExchangeMode = unsafe extern "C" fn(*mut c_int) -> Status;
type AllocateManaged = unsafe extern "C" fn(*mut u64, usize, c_uint) -> Status;

fn loaded_driver() -> Option<Library> {
    // SAFETY: nothing is loaded anew, so no initialiser runs.
    unsafe { Library::open(Some("libcuda.so.1"), RTLD_NOW | libc::RTLD_NOLOAD) }.ok()
}

fn succeeded(status: Status) -> Option<()> {
    (status == SUCCESS).then_some(())
}

/// Writes an event for each visible GPU, or gives `None` while the driver is not initialised.
/// `CUDA_VISIBLE_DEVICES` often makes every rank's GPU number 0, so only the process itself can say.
pub fn describe_devices(journal: &mut Journal) -> Option<()> {
    let driver = loaded_driver()?;
    // SAFETY: each type is that of its header, and each pointer is to a buffer of the size that the
    // function fills.
    unsafe {
        let get_count: GetCount = function(&driver, c"cuDeviceGetCount")?;
        let get_uuid: GetUuid = function(&driver, c"cuDeviceGetUuid_v2")?;
        let get_name: GetName = function(&driver, c"cuDeviceGetName")?;
        let get_attribute: GetAttribute = function(&driver, c"cuDeviceGetAttribute")?;
        let mut count = 0;
        succeeded(get_count(&raw mut count))?;
        for device in 0..count {
            let (mut uuid, mut name, mut sm_count) = ([0; 16], [0; 256], 0);
            succeeded(get_uuid(&raw mut uuid, device))?;
            succeeded(get_name(name.as_mut_ptr(), 255, device))?;
            succeeded(get_attribute(&raw mut sm_count, SM_COUNT, device))?;
            let name = journal.intern(c_text(name.as_ptr()));
            journal.write(&Event::Device {
                device: device as u32,
                uuid,
                name,
                sm_count: sm_count as u32,
            });
        }
    }
    Some(())
}

/// CUPTI records page migrations only once it has seen unified memory being allocated. So in a process
/// that had some before CUPTI came, this allocates one byte more. Freeing it would wait for the GPU.
pub fn reveal_unified_memory() -> Option<()> {
    let driver = loaded_driver()?;
    // SAFETY: each type is that of its header, and each pointer is to a value that the function fills.
    // The context is retained while it is current on this thread, which is the tracer's own.
    unsafe {
        let get_count: GetCount = function(&driver, c"cuDeviceGetCount")?;
        let get_state: GetState = function(&driver, c"cuDevicePrimaryCtxGetState")?;
        let retain: Retain = function(&driver, c"cuDevicePrimaryCtxRetain")?;
        let release: Release = function(&driver, c"cuDevicePrimaryCtxRelease_v2")?;
        let set_context: SetContext = function(&driver, c"cuCtxSetCurrent")?;
        let exchange_mode: ExchangeMode = function(&driver, c"cuThreadExchangeStreamCaptureMode")?;
        let allocate: AllocateManaged = function(&driver, c"cuMemAllocManaged")?;
        let mut count = 0;
        succeeded(get_count(&raw mut count))?;
        let is_active = |device: &c_int| {
            let (mut flags, mut active) = (0, 0);
            get_state(*device, &raw mut flags, &raw mut active) == SUCCESS && active != 0
        };
        let active: Vec<c_int> = (0..count).filter(is_active).collect();
        // Each context has one such mapping of its own.
        let mappings = fs::read_to_string("/proc/self/maps").ok()?.matches("/nvidia-uvm").count();
        let device = *active.first().filter(|_| mappings > active.len())?;
        let (mut context, mut mode, mut address) = (ptr::null_mut(), RELAXED, 0);
        // Else the allocation would break a graph that another thread is capturing.
        succeeded(exchange_mode(&raw mut mode))?;
        succeeded(retain(&raw mut context, device))?;
        set_context(context);
        allocate(&raw mut address, 1, ATTACH_TO_HOST);
        set_context(ptr::null_mut());
        succeeded(release(device))
    }
}
