//! CUPTI's activity records as events.
//!
//! Each release gives these records new names and appends fields. Only their beginnings are
//! declared here, which are the same in the headers of CUDA 12.1, 12.8, 13.0 and 13.5.

use std::ffi::c_char;

use super::{c_text, unified_memory};
use crate::{DeviceWork, Event, Journal};

// `CUpti_ActivityKind`.
pub const COPY: u32 = 1;
pub const MEMSET: u32 = 2;
pub const CONCURRENT_KERNEL: u32 = 10;
pub const OVERHEAD: u32 = 17;
pub const PEER_COPY: u32 = 22;

/// `CUPTI_ACTIVITY_OBJECT_THREAD`.
const THREAD_OBJECT: u32 = 2;

#[repr(C)]
struct Kernel {
    _kind_and_cache: [u8; 6],
    registers: u16,
    _global_cache: [u32; 2],
    start: i64,
    end: i64,
    _completed: i64,
    device: u32,
    _context: u32,
    stream: u32,
    grid: [u32; 3],
    block: [u32; 3],
    static_shared: u32,
    dynamic_shared: u32,
    _local_memory: [u32; 2],
    correlation: u32,
    _grid_id: i64,
    name: *const c_char,
    _submission_and_shared_memory: [u64; 4],
    node: u64,
}

/// A copy or a memset. A peer copy has `LATER` more words before the correlation id, and fewer after.
#[repr(C)]
struct Transfer<const LATER: usize = 0, const REST: usize = 4> {
    _kind: u32,
    direction: u8,
    source: u8,
    destination: u8,
    _flags: u8,
    bytes: u64,
    start: i64,
    end: i64,
    device: u32,
    _context: u32,
    stream: u32,
    _peers: [u32; LATER],
    correlation: u32,
    _rest_and_reserved: [u32; REST],
    node: u64,
}

#[repr(C)]
struct Overhead {
    _kind: u32,
    reason: u32,
    object_kind: u32,
    _process: u32,
    thread: u32,
    _rest_of_object: u32,
    start: i64,
    end: i64,
}

/// Writes the event that a record stands for, if it is of any interest.
///
/// # Safety
/// `record` must come from `cuptiActivityGetNextRecord`, on a buffer that is still alive.
pub unsafe fn write(record: *const u8, journal: &mut Journal) {
    // SAFETY: every record starts with its kind, is aligned to eight bytes, and begins as the
    // structure of that kind does. CUPTI keeps a kernel's name for the life of the process.
    let event = unsafe {
        match *record.cast::<u32>() {
            CONCURRENT_KERNEL => {
                let kernel = &*record.cast::<Kernel>();
                Some(kernel.event(c_text(kernel.name), journal))
            }
            COPY => Some((*record.cast::<Transfer>()).copy()),
            PEER_COPY => Some((*record.cast::<Transfer<4, 2>>()).copy()),
            MEMSET => Some((*record.cast::<Transfer>()).memset()),
            OVERHEAD => (*record.cast::<Overhead>()).event(journal),
            unified_memory::KIND => (*record.cast::<unified_memory::Record>()).event(),
            _ => None,
        }
    };
    if let Some(event) = event {
        journal.write(&event);
    }
}

impl Kernel {
    fn event(&self, name: &[u8], journal: &mut Journal) -> Event {
        Event::Kernel {
            work: DeviceWork {
                start: self.start,
                end: self.end,
                device: self.device,
                stream: self.stream,
                correlation: self.correlation,
                node: self.node,
            },
            name: journal.intern(name),
            grid: self.grid,
            block: self.block,
            registers: self.registers.into(),
            shared_bytes: self.static_shared.saturating_add(self.dynamic_shared),
        }
    }
}

impl<const LATER: usize, const REST: usize> Transfer<LATER, REST> {
    fn work(&self) -> DeviceWork {
        DeviceWork {
            start: self.start,
            end: self.end,
            device: self.device,
            stream: self.stream,
            correlation: self.correlation,
            node: self.node,
        }
    }

    fn copy(&self) -> Event {
        Event::Copy {
            work: self.work(),
            direction: self.direction,
            source: self.source,
            destination: self.destination,
            bytes: self.bytes,
        }
    }

    fn memset(&self) -> Event {
        let (work, bytes) = (self.work(), self.bytes);
        Event::Memset { work, bytes }
    }
}

impl Overhead {
    fn event(&self, journal: &mut Journal) -> Option<Event> {
        // These are the names that other profilers' traces have, so one rule reads them all.
        let name = match (self.reason >> 16, self.reason) {
            (0, 1) => "Driver Compiler",
            (1, _) => "Buffer Flush",
            (2, _) => "Instrumentation",
            (3, _) => "Resource",
            (4, _) => "Runtime Triggered Module Loading",
            (5, _) => "Lazy Function Loading",
            (6, _) => "Command Buffer Full",
            (7, _) => "Activity Buffer Request",
            _ => "Profiler Overhead",
        };
        (self.object_kind == THREAD_OBJECT).then(|| Event::Overhead {
            thread: self.thread,
            start: self.start,
            end: self.end,
            name: journal.intern(name.as_bytes()),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;

    #[test]
    fn fields_lie_where_the_headers_put_them() {
        assert_eq!(offset_of!(Kernel, start), 16);
        assert_eq!(offset_of!(Kernel, grid), 52);
        assert_eq!(offset_of!(Kernel, correlation), 92);
        assert_eq!(offset_of!(Kernel, name), 104);
        assert_eq!(offset_of!(Transfer, correlation), 44);
        assert_eq!(offset_of!(Transfer<4, 2>, correlation), 60);
        assert_eq!(offset_of!(Kernel, node), 144);
        assert_eq!((offset_of!(Transfer, node), offset_of!(Transfer<4, 2>, node)), (64, 72));
        assert_eq!(offset_of!(Overhead, start), 24);
    }
}
