//! Which of CUDA's thousand functions are worth a record.
//!
//! The table of calls chooses them by name, since ids are added every release.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr;

use ridgeline_names::{Call, is_traced};

use super::ordering::Ordering;
use super::{Cupti, SUCCESS, Subscriber, c_text, graphs};

/// `CUpti_CallbackDomain`.
pub const DRIVER: u32 = 1;
const RUNTIME: u32 = 2;

/// A function's domain and its callback id there.
pub type CallId = (u32, u32);

/// The beginning of `CUpti_CallbackData`.
#[repr(C)]
pub struct CallData {
    /// 0 on entry, and 1 on exit.
    pub site: u32,
    _name: usize,
    /// A structure of the arguments, in order. Those that are read are a word apart.
    pub(super) arguments: *const *mut c_void,
    result: *const u32,
    _symbol: usize,
    pub(super) context: *mut c_void,
    _context_id: u32,
    _scratch: usize,
    pub correlation: u32,
}

impl CallData {
    /// On the exit from a poll, whether its answer is that the work has not finished.
    pub fn is_pending(&self) -> bool {
        /// `cudaErrorNotReady` and `CUDA_ERROR_NOT_READY`.
        const NOT_READY: u32 = 600;
        self.status().is_none_or(|status| status == NOT_READY)
    }

    /// On the exit from a call, whether it did what it was asked.
    pub fn has_succeeded(&self) -> bool {
        self.status() == Some(0)
    }

    fn status(&self) -> Option<u32> {
        // SAFETY: on exit, CUPTI points at the call's status.
        unsafe { self.result.as_ref() }.copied()
    }
}

/// The callback ids of `cudaMallocManaged` and `cuMemAllocManaged`. Their callbacks are always on,
/// since a window that opens later needs to know that the program has unified memory.
pub const MANAGED_ALLOCATIONS: [CallId; 2] = [(RUNTIME, 206), (DRIVER, 371)];

/// Above the highest callback id of any domain.
const ID_LIMIT: u32 = 2048;

/// One of CUDA's functions.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// The name that a programmer types.
    pub name: &'static str,
    pub class: Call,
    pub ordering: Option<Ordering>,
    /// Whether its null stream is the calling thread's own default stream.
    pub is_per_thread: bool,
}

impl Function {
    fn named(symbol: &'static str) -> Self {
        let (name, is_per_thread) = (without_suffixes(symbol), symbol.contains("_ptsz"));
        Self { name, class: Call::of(name), ordering: Ordering::of(name), is_per_thread }
    }

    fn is_recorded(&self) -> bool {
        is_traced(self.name) || self.ordering.is_some()
    }
}

/// The calls that are recorded.
#[derive(Debug)]
pub struct Calls {
    functions: HashMap<CallId, Function>,
    /// The few that create a context. Every launch asks, and a scan is sooner than a hash.
    creators: Vec<CallId>,
}

impl Calls {
    pub fn select(cupti: &Cupti) -> Self {
        let named = [DRIVER, RUNTIME].into_iter().flat_map(|domain| {
            (1..ID_LIMIT).filter_map(move |id| Some(((domain, id), name(cupti, domain, id)?)))
        });
        let all = named.map(|(call, symbol)| (call, Function::named(symbol)));
        let functions: HashMap<_, _> = all.filter(|(_, it)| it.is_recorded()).collect();
        let creators = functions.iter().filter(|(_, it)| it.class == Call::CreateContext);
        Self { creators: creators.map(|(call, _)| *call).collect(), functions }
    }

    pub fn creates_context(&self, call: CallId) -> bool {
        self.creators.contains(&call)
    }

    /// The function of a call that is recorded.
    pub fn function(&self, call: CallId) -> Option<Function> {
        self.functions.get(&call).copied()
    }

    /// Switches the callbacks of the recorded calls and of graphs' nodes on, or those of launches off.
    ///
    /// The others stay on. If a call's callback is switched off while a thread is in it, CUPTI takes
    /// the thread to be there for ever, and gives all its later calls one correlation id. It
    /// follows launches by itself, so those are safe.
    ///
    /// # Safety
    /// The subscriber must be alive.
    pub unsafe fn switch(&self, cupti: &Cupti, subscriber: Subscriber, on: bool) {
        let calls = self.functions.iter().filter(|(_, it)| on || it.class == Call::Launch);
        for (domain, id) in calls.map(|(call, _)| call).chain(&graphs::CALLBACKS) {
            // SAFETY: the caller vouches for the subscriber. A retired call may be refused.
            unsafe { (cupti.enable_callback)(on.into(), subscriber, *domain, *id) };
        }
    }
}

fn name(cupti: &Cupti, domain: u32, id: u32) -> Option<&'static str> {
    let mut name = ptr::null();
    // SAFETY: on success CUPTI points `name` at a static string.
    let name = unsafe {
        ((cupti.callback_name)(domain, id, &raw mut name) == SUCCESS).then(|| c_text(name))?
    };
    str::from_utf8(name).ok()
}

/// The name that a programmer types: `cudaMemcpy` for `cudaMemcpy_ptds_v7000`.
fn without_suffixes(name: &str) -> &str {
    let name = name.trim_start_matches('_');
    name.split_once('_').map_or(name, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_lie_where_the_headers_put_them() {
        assert_eq!(std::mem::offset_of!(CallData, result), 24);
        assert_eq!(std::mem::offset_of!(CallData, context), 40);
        assert_eq!(std::mem::offset_of!(CallData, correlation), 64);
    }

    #[test]
    fn launches_are_recorded_under_their_plain_name_and_queries_are_not() {
        let names = [
            "cudaLaunchKernel_ptsz_v7000",
            "cudaGetDevice_v3020",
            "cuMemcpyHtoDAsync_v2",
            "cuCtxGetCurrent",
            "cudaStreamIsCapturing_v10000",
        ];
        let recorded = names.into_iter().map(Function::named).filter(Function::is_recorded);
        let recorded: Vec<_> = recorded.map(|it| (it.name, it.is_per_thread)).collect();
        assert_eq!(recorded, [("cudaLaunchKernel", true), ("cuMemcpyHtoDAsync", false)]);
    }
}
