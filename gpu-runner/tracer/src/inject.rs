//! The entry point that the CUDA driver calls in a traced program, and the state of that process.

use std::ffi::c_int;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, Once, OnceLock};
use std::{env, thread};

use crate::cupti::driver;
use crate::session::PERIOD;
use crate::{Collector, CuptiError, Event, FLUSH_THREAD, Journal, Session, Trigger, lock};

/// The environment variable that names the session's folder.
pub const SESSION_VARIABLE: &str = "RIDGELINE_TRACE_FOLDER";
/// The environment variable that names a CUPTI for programs that have loaded none.
pub const CUPTI_VARIABLE: &str = "RIDGELINE_TRACE_CUPTI";

static COLLECTOR: Mutex<Option<Collector>> = Mutex::new(None);
static IS_EXITING: AtomicBool = AtomicBool::new(false);
/// This process's id, kept true across `fork`, so that asking for it costs no system call.
static PROCESS: AtomicU32 = AtomicU32::new(0);
/// The process that the driver loaded the tracer into. A fork inherits the collector but not its threads.
static INJECTED_PROCESS: AtomicU32 = AtomicU32::new(0);

/// This process's rank in a distributed job, from the variables that launchers set.
pub fn rank() -> Option<u32> {
    ["RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"]
        .into_iter()
        .find_map(|name| env::var(name).ok()?.parse().ok())
}

/// The session that this process was started in.
pub(crate) fn session() -> Option<&'static Arc<Session>> {
    static SESSION: OnceLock<Option<Arc<Session>>> = OnceLock::new();
    let join = || {
        let session = Session::join(&PathBuf::from(env::var_os(SESSION_VARIABLE)?)).ok()?;
        note_process();
        // SAFETY: the handler only makes a system call and stores its result.
        unsafe { libc::pthread_atfork(None, None, Some(note_process)) };
        Some(session)
    };
    SESSION.get_or_init(join).as_ref()
}

extern "C" fn note_process() {
    PROCESS.store(std::process::id(), Ordering::Relaxed);
}

pub(crate) fn process() -> u32 {
    PROCESS.load(Ordering::Relaxed)
}

pub(crate) fn is_injected_here() -> bool {
    INJECTED_PROCESS.load(Ordering::SeqCst) == process()
}

/// Called by the driver from `cuInit`. It always succeeds: the program must run, traced or not.
#[unsafe(export_name = "InitializeInjection")]
extern "C" fn initialize() -> c_int {
    static ONCE: Once = Once::new();
    if let Some(session) = session() {
        ONCE.call_once(|| start(session));
    }
    1
}

/// CUPTI slows a program from the moment that it is attached, a graph's launch most of all. So where
/// the clock opens the window, it stays out until then.
fn start(session: &'static Arc<Session>) {
    crate::stack::call_sites::prepare();
    INJECTED_PROCESS.store(process(), Ordering::SeqCst);
    let library = env::var_os(CUPTI_VARIABLE).map(PathBuf::from);
    let (rank, is_timed) = (rank(), matches!(session.trigger(), Trigger::Time | Trigger::Standby));
    let attach = move || Collector::attach(session.clone(), library.as_deref(), rank);
    let started = if is_timed && !session.is_due() {
        detach_at_exit();
        let thread = thread::Builder::new().name(FLUSH_THREAD.to_owned());
        let waiting = thread.spawn(move || attach_when_due(session, attach));
        waiting.map(drop).map_err(|error| format!("the tracer could not start its thread: {error}"))
    } else {
        attach().map(|it| keep(&mut lock(&COLLECTOR), it)).map_err(|error| error.to_string())
    };
    if let Err(message) = started {
        Journal::lasting(session.clone()).write(&Event::Problem { message });
    }
}

/// Tries once for each window, since another profiler may have let go meanwhile.
fn attach_when_due(session: &Arc<Session>, attach: impl Fn() -> Result<Collector, CuptiError>) {
    let mut tried = None;
    loop {
        thread::sleep(PERIOD);
        if !session.is_due() || tried.replace(session.serial()) == Some(session.serial()) {
            continue;
        }
        let mut slot = lock(&COLLECTOR);
        if IS_EXITING.load(Ordering::SeqCst) {
            return;
        }
        match attach() {
            Ok(collector) => {
                driver::reveal_unified_memory();
                return keep(&mut slot, collector);
            }
            Err(error) => {
                Journal::new(session.clone()).write(&Event::Problem { message: error.to_string() })
            }
        }
    }
}

fn keep(slot: &mut Option<Collector>, collector: Collector) {
    *slot = Some(collector);
    // The handler that is registered last runs first, so this one runs before CUPTI's own.
    detach_at_exit();
}

fn detach_at_exit() {
    extern "C" fn detach() {
        if is_injected_here() {
            IS_EXITING.store(true, Ordering::SeqCst);
            drop(lock(&COLLECTOR).take());
        }
    }
    // SAFETY: the driver never unloads this library, so the handler stays valid.
    unsafe { libc::atexit(detach) };
}
