//! What a traced process reports, and its bytes in a journal.
//!
//! Journals never outlive the binary that wrote them, so the encoding has no version. It is written
//! out here because a derive macro would make this library many times slower to build.

/// The position of a text among the [`Event::Text`]s of the same journal.
pub type TextId = u32;
/// Counts the [`Event::Stack`]s of one journal from 1. Zero is no stack.
pub type StackNumber = u32;

/// When and where something ran on a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DeviceWork {
    /// When it began, or 0 if the process ended before it did.
    pub start: i64,
    /// When it ended, or 0 likewise.
    pub end: i64,
    /// The GPU's number in its process.
    pub device: u32,
    /// The stream.
    pub stream: u32,
    /// The id that it shares with the call that queued it.
    pub correlation: u32,
    /// Its node in a graph, or 0.
    pub node: u64,
}

/// Declares the events together with their encoding: a tag, then each field in order.
macro_rules! events {
    ($(#[$doc:meta] $tag:literal => $name:ident { $($field:ident: $type:ty),* })*) => {
        /// One thing that a process reports. Times are those of [`now`](crate::now), and threads
        /// have the kernel's ids.
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[allow(missing_docs, reason = "each variant's sentence covers its fields")]
        pub enum Event {
            $(#[$doc] $name { $($field: $type),* },)*
        }

        impl Wire for Event {
            fn put(&self, bytes: &mut Vec<u8>) {
                match self {
                    $(Self::$name { $($field),* } => {
                        bytes.push($tag);
                        $($field.put(bytes);)*
                    })*
                }
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                match u8::take(bytes)? {
                    $($tag => Some(Self::$name { $($field: Wire::take(bytes)?),* }),)*
                    _ => None,
                }
            }
        }
    };
}

events! {
    /// The text that the next [`TextId`] stands for.
    1 => Text { text: String }
    /// A kernel ran. Its name is mangled.
    2 => Kernel {
        work: DeviceWork, name: TextId, grid: [u32; 3], block: [u32; 3], registers: u32,
        shared_bytes: u32
    }
    /// A copy ran. The direction and the two kinds of memory are CUPTI's numbers.
    3 => Copy { work: DeviceWork, direction: u8, source: u8, destination: u8, bytes: u64 }
    /// A memset ran.
    4 => Memset { work: DeviceWork, bytes: u64 }
    /// A thread called CUDA.
    5 => Call {
        thread: u32, start: i64, end: i64, name: TextId, correlation: u32, stack: StackNumber
    }
    /// The next frame of a stack, outermost first, is at this offset in a file.
    20 => NativeFrame { path: TextId, inode: u64, offset: u64 }
    /// The next frame of a stack is a line of Python.
    21 => PythonFrame { function: TextId, file: TextId, line: u32 }
    /// The frames since the last such event are the stack of the next [`StackNumber`].
    22 => Stack {}
    /// CUPTI or the driver held a thread up.
    6 => Overhead { thread: u32, start: i64, end: i64, name: TextId }
    /// A named range began. Its id is unique in its process.
    7 => RangeStart { thread: u32, time: i64, id: u64, name: TextId }
    /// A named range ended.
    8 => RangeEnd { thread: u32, time: i64, id: u64 }
    /// The program marked an instant.
    9 => Mark { thread: u32, time: i64, name: TextId }
    /// The program named a thread.
    10 => ThreadName { thread: u32, name: TextId }
    /// The GPU that has this number in this process.
    11 => Device { device: u32, uuid: [u8; 16], name: TextId, sm_count: u32 }
    /// The process's rank in a distributed job.
    12 => Rank { rank: u32 }
    /// CUPTI began to record.
    13 => Attached {}
    /// A thread polled `count` times in a row, and was told each time that the GPU was still busy.
    14 => Polls { thread: u32, start: i64, end: i64, name: TextId, stack: StackNumber, count: u64 }
    /// CUPTI had no room for some records.
    15 => Dropped { count: u64 }
    /// Something kept the tracer from doing its job.
    16 => Problem { message: String }
    /// Pages of unified memory moved. The counter's kind and the cause are CUPTI's numbers.
    30 => Migration { start: i64, end: i64, device: u32, counter: u32, cause: u32, bytes: u64 }
    /// The call with this correlation id recorded an event on a stream.
    40 => EventRecord { correlation: u32, stream: u32, event: u64 }
    /// The call with this correlation id made a stream's later work wait for an event.
    41 => StreamWait { correlation: u32, stream: u32, event: u64 }
    /// The call with this correlation id waited for an event.
    42 => EventSync { correlation: u32, event: u64 }
    /// The call with this correlation id waited for a stream.
    43 => StreamSync { correlation: u32, stream: u32 }
    /// The call with this correlation id launched a graph into a stream.
    44 => GraphLaunch { correlation: u32, stream: u32 }
    /// A stream was created that takes turns with its context's legacy default stream.
    45 => BlockingStream { stream: u32, legacy: u32 }
    /// The call with this correlation id made a node of a graph.
    50 => GraphNode { node: u64, correlation: u32 }
    /// A node of a graph was made to follow another.
    51 => GraphDependency { node: u64, after: u64 }
    /// A node of a graph was copied.
    52 => GraphClone { node: u64, original: u64 }
    /// Since the last such event, the tracer's own code took so long in so many calls of a thread.
    60 => Cost { calls: u32, time: i64 }
}

/// A value with a place in a journal.
pub(crate) trait Wire: Sized {
    fn put(&self, bytes: &mut Vec<u8>);
    /// Reads one value from the front of `bytes`, unless they end too soon.
    fn take(bytes: &mut &[u8]) -> Option<Self>;
}

macro_rules! wire_integers {
    ($($type:ty),*) => {$(
        impl Wire for $type {
            fn put(&self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_le_bytes());
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                let (value, rest) = bytes.split_first_chunk()?;
                *bytes = rest;
                Some(Self::from_le_bytes(*value))
            }
        }
    )*};
}

wire_integers!(u8, u32, u64, i64);

impl<T: Wire + Copy + Default, const N: usize> Wire for [T; N] {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|item| item.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = T::take(bytes)?;
        }
        Some(items)
    }
}

impl Wire for String {
    fn put(&self, bytes: &mut Vec<u8>) {
        (self.len() as u64).put(bytes);
        bytes.extend_from_slice(self.as_bytes());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let length = usize::try_from(u64::take(bytes)?).ok()?;
        Self::from_utf8(bytes.split_off(..length)?.to_vec()).ok()
    }
}

impl Wire for DeviceWork {
    fn put(&self, bytes: &mut Vec<u8>) {
        [self.start, self.end].put(bytes);
        [self.device, self.stream, self.correlation].put(bytes);
        self.node.put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let [start, end] = Wire::take(bytes)?;
        let [device, stream, correlation] = Wire::take(bytes)?;
        Some(Self { start, end, device, stream, correlation, node: Wire::take(bytes)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_reads_back_whole_or_not_at_all() {
        let event = Event::Kernel {
            work: DeviceWork { start: 1, end: 2, device: 3, stream: 4, correlation: 5, node: 15 },
            name: 6,
            grid: [7, 8, 9],
            block: [10, 11, 12],
            registers: 13,
            shared_bytes: 14,
        };
        let mut bytes = Vec::new();
        event.put(&mut bytes);
        assert_eq!(Event::take(&mut &bytes[..]), Some(event));
        assert!((0..bytes.len()).all(|cut| Event::take(&mut &bytes[..cut]).is_none()));
    }
}
