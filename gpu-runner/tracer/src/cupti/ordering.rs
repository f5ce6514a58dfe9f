//! The calls that order streams, events and threads, read from their arguments.
//!
//! CUPTI can make records of these, but asking for them slows every call into CUDA, getters too.
//! That took PyTorch about 10 µs more for each launch, and can make streams wait for each other.

use std::ffi::c_void;
use std::ptr;

use super::calls::CallData;
use super::{Cupti, SUCCESS};
use crate::Event;

/// `CU_STREAM_NON_BLOCKING` and `cudaStreamNonBlocking`.
const NON_BLOCKING: u32 = 1;

type Handle = *mut c_void;

/// What a call does to the order of work. The runtime and the driver take the same arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    /// Takes an event and a stream.
    RecordEvent,
    /// Takes a stream and an event.
    WaitForEvent,
    /// Takes an event.
    SynchronizeEvent,
    /// Takes a stream.
    SynchronizeStream,
    /// Takes a graph and a stream.
    LaunchGraph,
    /// Takes the place for a stream, and then flags if it has any.
    CreateStream { has_flags: bool },
}

impl Ordering {
    /// What the call does whose name, without suffixes, is `name`.
    pub fn of(name: &str) -> Option<Self> {
        if name == "cudaStreamCreate" {
            return Some(Self::CreateStream { has_flags: false });
        }
        Some(match name.strip_prefix("cuda").or(name.strip_prefix("cu"))? {
            "EventRecord" | "EventRecordWithFlags" => Self::RecordEvent,
            "StreamWaitEvent" => Self::WaitForEvent,
            "EventSynchronize" => Self::SynchronizeEvent,
            "StreamSynchronize" => Self::SynchronizeStream,
            "GraphLaunch" => Self::LaunchGraph,
            "StreamCreate" | "StreamCreateWithFlags" | "StreamCreateWithPriority" => {
                Self::CreateStream { has_flags: true }
            }
            _ => return None,
        })
    }

    /// The event for a call that has just returned. `is_per_thread` says that its null stream is
    /// the thread's own.
    ///
    /// # Safety
    /// `data` must be that of the exit from a call of this kind.
    pub unsafe fn event(
        self,
        cupti: &Cupti,
        data: &CallData,
        is_per_thread: bool,
    ) -> Option<Event> {
        let (arguments, correlation) =
            (data.has_succeeded().then_some(data.arguments)?, data.correlation);
        let id_of = |stream: Handle, is_per_thread: bool| {
            let mut id = 0;
            // SAFETY: the driver has just accepted the stream in this context.
            let status = unsafe {
                (cupti.stream_id)(data.context, stream, is_per_thread.into(), &raw mut id)
            };
            (status == SUCCESS).then_some(id)
        };
        // SAFETY: each arm reads only the arguments that its variant's sentence names.
        unsafe {
            let stream = |position| id_of(*arguments.add(position), is_per_thread);
            let event = |position| (*arguments.add(position)).addr() as u64;
            Some(match self {
                Self::RecordEvent => {
                    Event::EventRecord { correlation, stream: stream(1)?, event: event(0) }
                }
                Self::WaitForEvent => {
                    Event::StreamWait { correlation, stream: stream(0)?, event: event(1) }
                }
                Self::SynchronizeEvent => Event::EventSync { correlation, event: event(0) },
                Self::SynchronizeStream => Event::StreamSync { correlation, stream: stream(0)? },
                Self::LaunchGraph => Event::GraphLaunch { correlation, stream: stream(1)? },
                Self::CreateStream { has_flags } => {
                    let flags = if has_flags { *arguments.add(1).cast::<u32>() } else { 0 };
                    (flags & NON_BLOCKING == 0).then_some(())?;
                    let stream = id_of(*(*arguments).cast::<Handle>(), false)?;
                    Event::BlockingStream { stream, legacy: id_of(ptr::null_mut(), false)? }
                }
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_runtimes_plain_creation_of_a_stream_has_no_flags() {
        let names = ["cudaStreamCreate", "cuStreamCreate", "cudaStreamCreateWithPriority"];
        let expected =
            [false, true, true].map(|has_flags| Some(Ordering::CreateStream { has_flags }));
        assert_eq!(names.map(Ordering::of), expected);
    }

    #[test]
    fn a_call_with_a_like_name_and_other_arguments_is_not_read() {
        let names = ["cuStreamWaitValue32", "cuCtxRecordEvent", "cuGreenCtxStreamCreate"];
        assert_eq!(names.map(Ordering::of), [None; 3]);
    }
}
