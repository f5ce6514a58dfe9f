//! The stack at each of a thread's calls into CUDA.
//!
//! Unwinding costs several launches, so it is done once for each call site. A later call is from
//! that site if it has the same Python frames and stack pointer, and if the stack still holds every
//! return address where it did. Checking that takes a load for each frame.

use std::collections::HashMap;
use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::{env, mem, process};

use super::backtrace::{Caller, callers};
use super::memory::OwnMemory;
use super::python::{Activation, Interpreter};
use super::{Maps, Memory, ProcessMemory, STACKS_VARIABLE, Site, interleave};
use crate::{Event, Journal, StackNumber, now};

/// Unwinding may take this long at first, and then one part in `UNWINDING_SHARE` of the time.
const UNWINDING_BURST_NS: i64 = 200_000_000;
const UNWINDING_SHARE: i64 = 30;
/// These bound the memory and the search in a program whose stacks never repeat.
const MOST_STACKS: StackNumber = 50_000;
const MOST_SITES_OF_A_KEY: usize = 512;

/// Set if stacks are wanted.
static PYTHON: OnceLock<Option<Python>> = OnceLock::new();
static MAPS: Mutex<Maps> = Mutex::new(Maps(Vec::new()));

/// Turns stacks on if the environment asks for them. Symbols are looked up now, because the
/// loader's lock cannot safely be taken inside a call into CUDA.
pub fn prepare() {
    if env::var_os(STACKS_VARIABLE).is_some() {
        PYTHON.get_or_init(Python::find);
    }
}

/// The interpreter of this process. Both of its functions may be called without the GIL.
struct Python {
    interpreter: Interpreter,
    is_initialized: unsafe extern "C" fn() -> c_int,
    thread_state: unsafe extern "C" fn() -> *mut c_void,
    /// The addresses of the interpreter's machine code.
    code: Range<u64>,
    /// Whether a stack has been read through the kernel, which shows that the offsets are right.
    is_proven: AtomicBool,
}

impl Python {
    fn find() -> Option<Self> {
        let symbol = |name: &CStr| {
            // SAFETY: the name is a C string.
            let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
            (!address.is_null()).then_some(address as u64)
        };
        let is_readable = ProcessMemory(process::id()).word(symbol(c"_PyRuntime")?, 0).is_some();
        let maps = Maps::read("self").unwrap_or_default();
        let code = maps.find(symbol(c"Py_IsInitialized")?).map_or(0..0, |it| it.addresses.clone());
        // SAFETY: `find` reads only the exported variables, and the types are those of `Python.h`.
        unsafe {
            Some(Self {
                interpreter: Interpreter::find(&OwnMemory::new(), symbol)?.ok()?,
                is_initialized: mem::transmute::<u64, unsafe extern "C" fn() -> c_int>(symbol(
                    c"Py_IsInitialized",
                )?),
                thread_state: mem::transmute::<u64, unsafe extern "C" fn() -> *mut c_void>(symbol(
                    c"PyGILState_GetThisThreadState",
                )?),
                code,
                // Where the kernel will not read for us, the version has to be proof enough.
                is_proven: AtomicBool::new(!is_readable),
            })
        }
    }

    /// Reads the calling thread's frames.
    fn read(&self, frames: &mut Vec<Activation>) -> Option<()> {
        // SAFETY: neither needs the GIL. Finalisation frees other threads' states, but first makes
        // `Py_IsInitialized` false.
        let state = unsafe { ((self.is_initialized)() != 0).then(|| (self.thread_state)())? };
        if !self.is_proven.load(Ordering::Relaxed) {
            let checked = ProcessMemory(process::id());
            self.interpreter.frames(&checked, state as u64, frames)?;
            let is_code = |frame: &Activation| {
                let code = self.interpreter.code(&checked, frame.code);
                code.and_then(|code| self.interpreter.source(&checked, &code)).is_some()
            };
            frames.iter().any(is_code).then_some(())?;
            self.is_proven.store(true, Ordering::Relaxed);
        }
        self.interpreter.frames(&own_frames(), state as u64, frames)
    }

    /// A hash of the frames. A code object's address alone may have been another's before.
    fn hash(&self, frames: &[Activation]) -> u64 {
        let words = frames.iter().flat_map(|frame| {
            let code = self.interpreter.code(&own_frames(), frame.code);
            [frame.code, frame.instruction, frame.anchor, code.map_or(0, |code| code.fingerprint())]
        });
        words.fold(0, mix)
    }

    /// Whether a slot is the interpreter's own, between Python's frames. Most slots are, and those
    /// frames say all that they would.
    fn implies(&self, frames: &[Activation], (slot, return_address): (u64, u64)) -> bool {
        let ends = frames.first().zip(frames.last()).filter(|(inner, _)| inner.anchor != 0);
        ends.is_some_and(|(inner, outer)| (inner.anchor..outer.anchor).contains(&slot))
            && self.code.contains(&return_address)
    }

    fn site(&self, frame: &Activation) -> Option<(u64, Site)> {
        let code = self.interpreter.code(&own_frames(), frame.code)?;
        let site = self.interpreter.source(&own_frames(), &code)?.site(frame.instruction)?;
        Some((frame.anchor, site))
    }
}

fn own_frames() -> OwnMemory {
    // SAFETY: only the calling thread's frames are read, and what they keep alive. No other thread
    // changes those, and this one is inside a call.
    unsafe { OwnMemory::new() }
}

fn mix(hash: u64, word: u64) -> u64 {
    (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

/// The call sites that one thread has written to its journal.
#[derive(Default)]
pub struct CallSites {
    /// By stack pointer and hash of the Python frames.
    known: HashMap<(u64, u64), Candidates>,
    written: StackNumber,
    frames: Vec<Activation>,
    /// When the time spent unwinding will have been earned.
    earned_at: i64,
}

#[derive(Default)]
struct Candidates {
    sites: Vec<CallSite>,
    /// The search starts at the last match, since a loop makes its calls in the same order.
    last: usize,
}

struct CallSite {
    number: StackNumber,
    /// Addresses on the stack with the return address that each holds, innermost first.
    slots: Vec<(u64, u64)>,
}

impl CallSites {
    /// The number of the current stack in `journal`, or 0 if none is taken.
    #[inline(never)]
    pub fn current(&mut self, journal: &mut Journal) -> StackNumber {
        let Some(python) = PYTHON.get() else {
            return 0;
        };
        if python.as_ref().and_then(|python| python.read(&mut self.frames)).is_none() {
            self.frames.clear();
        }
        let hash = python.as_ref().map_or(0, |python| python.hash(&self.frames));
        let key = (std::hint::black_box(&raw const hash) as u64, hash);
        let known = self.known.get_mut(&key).and_then(Candidates::find);
        known.or_else(|| self.add(key, python.as_ref(), journal)).unwrap_or(0)
    }

    #[cold]
    fn add(
        &mut self,
        key: (u64, u64),
        python: Option<&Python>,
        journal: &mut Journal,
    ) -> Option<StackNumber> {
        let started = now();
        let is_spent = self.earned_at - started > UNWINDING_BURST_NS * UNWINDING_SHARE;
        if is_spent || self.written == MOST_STACKS {
            return None;
        }
        let mut callers = callers();
        let inner = callers.iter().take_while(|caller| caller.stack_pointer <= key.0).count();
        let slots = callers.get(inner.saturating_sub(1)..).and_then(slots);
        callers.drain(..inner);
        let frames = self.frames.iter().filter_map(|frame| python?.site(frame));
        for site in interleave(locate(&callers), frames.collect()) {
            write(site, journal);
        }
        journal.write(&Event::Stack {});
        self.written += 1;
        let sites = &mut self.known.entry(key).or_default().sites;
        if let Some(mut slots) = slots.filter(|_| sites.len() < MOST_SITES_OF_A_KEY) {
            slots.retain(|slot| !python.is_some_and(|it| it.implies(&self.frames, *slot)));
            sites.push(CallSite { number: self.written, slots });
        }
        self.earned_at = self.earned_at.max(started) + (now() - started) * UNWINDING_SHARE;
        Some(self.written)
    }
}

impl Candidates {
    fn find(&mut self) -> Option<StackNumber> {
        // A slot is read only if the frames inside it matched, so its own is on the stack.
        let holds = |(slot, value): &(u64, u64)| own_frames().word(*slot, 0) == Some(*value);
        let sites = self.sites.iter().enumerate();
        let mut sites = sites.clone().skip(self.last).chain(sites.take(self.last));
        let (position, site) = sites.find(|(_, site)| site.slots.iter().all(holds))?;
        self.last = position;
        Some(site.number)
    }
}

/// Where the return address of each caller but the first is kept: at the top of the callee's frame
/// on x86-64, and often at its bottom on aarch64. Gives `None` if one is in neither place.
fn slots(callers: &[Caller]) -> Option<Vec<(u64, u64)>> {
    let slot = |[callee, caller]: &[Caller; 2]| {
        let places = [caller.stack_pointer.wrapping_sub(8), callee.stack_pointer.wrapping_add(8)];
        let holds = |place: &u64| own_frames().word(*place, 0) == Some(caller.return_address);
        Some((places.into_iter().find(holds)?, caller.return_address))
    };
    callers.array_windows().map(slot).collect()
}

/// The callers' places in their files, each with its stack pointer.
fn locate(callers: &[Caller]) -> Vec<(u64, Site)> {
    // Waiting could be for ever: a fork may have inherited the lock.
    let (mut shared, mut own) = (MAPS.try_lock(), Maps::default());
    let maps = shared.as_deref_mut().unwrap_or(&mut own);
    // A return address lies after its call, and may belong to the next line or function.
    let call = |caller: &Caller| caller.return_address - 1;
    if callers.iter().any(|caller| maps.find(call(caller)).is_none()) {
        *maps = Maps::read("self").unwrap_or_default();
    }
    let site = |it: &Caller| Some((it.stack_pointer, maps.find(call(it))?.site(call(it))));
    callers.iter().filter_map(site).collect()
}

fn write(site: Site, journal: &mut Journal) {
    let event = match site {
        Site::Native { binary, offset } => {
            let path = journal.intern(binary.path.as_bytes());
            Event::NativeFrame { path, inode: binary.inode, offset }
        }
        Site::Python { function, file, line } => {
            let [function, file] = [function, file].map(|text| journal.intern(text.as_bytes()));
            Event::PythonFrame { function, file, line }
        }
        Site::Inferred(_) => return,
    };
    journal.write(&event);
}
