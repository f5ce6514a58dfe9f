//! The index's bytes: columns of fixed records, then a footer that says where each one lies.
//!
//! Numbers are in the machine's byte order. The index is derived, so one from another kind of
//! machine fails to open and is built again.

use std::io::{self, BufWriter, Write};

use bytemuck::{Pod, Zeroable};
use ridgeline_model::Cause;
use ridgeline_model::timeline::{Activity, Label};
use ridgeline_model::trace::SpanKind;

use super::counters::Bounds;
use super::lane::Longest;
use super::marks::{PathRecord, WaitRecord};

/// The version of the index's layout and meaning. An index of any other is built again.
pub const VERSION: u32 = 5;
const MAGIC: u32 = u32::from_le_bytes(*b"RLTI");
/// Columns start at multiples of this, so that they can be read in place.
const ALIGNMENT: usize = 8;
/// Stands for an absent id.
pub(super) const NONE: u32 = u32::MAX;

/// Why bytes are not an index that this version can read. The remedy is to build it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OpenError {
    /// The file is cut short, or is no index.
    #[error("the timeline index is damaged")]
    Damaged,
    /// Another version of Ridgeline wrote it.
    #[error("the timeline index has version {0}, not {VERSION}")]
    Version(u32),
}

/// A stretch of another column.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Run {
    pub start: u32,
    pub end: u32,
}

impl Run {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn positions(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// What a row holds.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RowRecord {
    pub lanes: Run,
    /// A position in `counters`, or [`NONE`].
    pub counter: u32,
    /// For a strip, the text that names its GPU; else [`NONE`].
    pub device_name: u32,
}

/// Where a lane's entries lie.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LaneRecord {
    pub entries: Run,
    pub row: u32,
    /// The code of the activity that all its entries share, or [`NONE`].
    pub activity: u32,
    /// 1 if a range's statistics count its entries, else 0.
    pub is_tallied: u32,
    /// 1 if its entries nest in those of the lane before, else 0.
    pub is_nested: u32,
}

/// What belongs to an id.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SpanRecord {
    pub entry: u32,
    /// The text that holds its details as JSON, or [`NONE`].
    pub detail: u32,
    /// The id of the span that launched or caused it, or [`NONE`].
    pub origin: u32,
    /// A position in `stacks`, or [`NONE`].
    pub stack: u32,
}

/// A frame and what called it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct StackRecord {
    /// An earlier position in `stacks`, or [`NONE`].
    pub parent: u32,
    /// The text that holds the frame as JSON.
    pub frame: u32,
}

/// A name and an activity, with the ids of the trace's spans that have them.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LabelRecord {
    /// A text, or [`NONE`] for the activity's own name.
    pub name: u32,
    pub activity: u32,
    pub postings: Run,
}

/// A host call and one span that it queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Launch {
    pub call: u32,
    pub work: u32,
}

/// Where a counter's readings lie.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct CounterRecord {
    pub readings: Run,
    /// When its last reading stops holding.
    pub until: i64,
    /// 1 if its values are sets of bits, else 0.
    pub is_flags: u64,
}

/// Where a column lies in the file, in bytes.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Place {
    offset: u64,
    length: u64,
}

/// Declares the columns once, for the writer's footer and for the reader.
macro_rules! columns {
    ($($(#[$doc:meta])* $name:ident: $record:ty,)*) => {
        /// A timeline index, read in place.
        #[derive(Clone, Copy, Debug)]
        pub struct Index<'a> {
            $($(#[$doc])* pub(super) $name: &'a [$record],)*
            /// The trace's own spans have the ids below this; the strips' pieces have the rest.
            pub(super) span_count: u32,
            pub(super) extent: ridgeline_model::TimeRange,
        }

        /// Where every column lies.
        #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
        #[repr(C)]
        pub(super) struct Footer {
            $(pub $name: Place,)*
            pub extent: [i64; 2],
            pub span_count: u64,
        }

        impl<'a> Index<'a> {
            fn with_footer(bytes: &'a [u8], footer: &Footer) -> Option<Self> {
                let [start, end] = footer.extent.map(ridgeline_model::Nanos);
                Some(Self {
                    $($name: column(bytes, footer.$name)?,)*
                    span_count: footer.span_count.try_into().ok()?,
                    extent: ridgeline_model::TimeRange::new(start, end),
                })
            }
        }
    };
}

columns! {
    /// The layout, as JSON.
    layout: u8,
    rows: RowRecord,
    lanes: LaneRecord,
    /// Each entry's start. Entries are ordered by lane, then by time.
    starts: i64,
    /// The durations of all earlier entries, summed with wrapping; one more than the entries.
    busy_before: u64,
    /// Each entry's label.
    entry_labels: u32,
    /// Each entry's id.
    entry_ids: u32,
    /// The pyramid over the entries' durations.
    longest: Longest,
    /// By id.
    spans: SpanRecord,
    stacks: StackRecord,
    /// Sorted.
    launches: Launch,
    /// Sorted.
    waits: WaitRecord,
    /// In time order.
    path: PathRecord,
    labels: LabelRecord,
    /// For each label its spans' ids, which are in time order.
    postings: u32,
    counters: CounterRecord,
    reading_times: i64,
    reading_values: f64,
    /// The pyramid over the readings.
    reading_bounds: Bounds,
    /// The trace's strings, then its details as JSON, the GPUs' names, and its frames as JSON.
    texts: u8,
    /// Where each text starts, and where the last one ends.
    text_offsets: u64,
}

fn column<T: Pod>(bytes: &[u8], place: Place) -> Option<&[T]> {
    let from = bytes.get(usize::try_from(place.offset).ok()?..)?;
    bytemuck::try_cast_slice(from.get(..usize::try_from(place.length).ok()?)?).ok()
}

impl<'a> Index<'a> {
    /// Reads the footer and nothing else. `bytes` must start at a multiple of 8, as a memory map
    /// and a heap allocation do.
    pub fn open(bytes: &'a [u8]) -> Result<Self, OpenError> {
        let (rest, stamp) = bytes.split_last_chunk::<8>().ok_or(OpenError::Damaged)?;
        match bytemuck::pod_read_unaligned::<[u32; 2]>(stamp) {
            [MAGIC, VERSION] => {}
            [MAGIC, version] => return Err(OpenError::Version(version)),
            _ => return Err(OpenError::Damaged),
        }
        let (columns, footer) =
            rest.split_last_chunk::<{ size_of::<Footer>() }>().ok_or(OpenError::Damaged)?;
        Self::with_footer(columns, &bytemuck::pod_read_unaligned(footer)).ok_or(OpenError::Damaged)
    }

    /// The [`Layout`](ridgeline_model::timeline::Layout) as JSON, ready to be sent.
    pub fn layout_json(&self) -> &'a [u8] {
        self.layout
    }

    pub(super) fn text(&self, id: u32) -> &'a str {
        let offset = |at: usize| self.text_offsets[at] as usize;
        str::from_utf8(&self.texts[offset(id as usize)..offset(id as usize + 1)])
            .unwrap_or_default()
    }

    pub(super) fn label_name(&self, label: &LabelRecord) -> &'a str {
        match label.name {
            NONE => decode(label.activity).label(),
            name => self.text(name),
        }
    }

    pub(super) fn label(&self, id: u32) -> Label {
        let label = &self.labels[id as usize];
        Label { name: self.label_name(label).to_owned(), activity: decode(label.activity) }
    }
}

const FIRST_STALL: u32 = 2;
const FIRST_SPAN: u32 = 64;

/// An activity's number. Lanes that share a row are stacked in this order.
pub(super) fn encode(activity: Activity) -> u32 {
    match activity {
        Activity::Kernels => 0,
        Activity::Communication => 1,
        Activity::Stall(cause) => match Cause::STALLS.iter().position(|stall| *stall == cause) {
            Some(position) => FIRST_STALL + position as u32,
            None => encode(Activity::Stall(Cause::Unknown)),
        },
        Activity::Span(kind) => FIRST_SPAN + kind as u32,
    }
}

pub(super) fn decode(code: u32) -> Activity {
    match code {
        0 => Activity::Kernels,
        1 => Activity::Communication,
        FIRST_STALL..FIRST_SPAN => Activity::Stall(Cause::STALLS[(code - FIRST_STALL) as usize]),
        _ => Activity::Span(SpanKind::ALL[(code - FIRST_SPAN) as usize]),
    }
}

/// Streams columns out, so that none has to be held in memory.
pub(super) struct Writer<W: Write> {
    out: BufWriter<W>,
    written: usize,
    column_start: usize,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W) -> Self {
        Self { out: BufWriter::with_capacity(1 << 18, out), written: 0, column_start: 0 }
    }

    /// Adds bytes to the column being written.
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.written += bytes.len();
        self.out.write_all(bytes)
    }

    /// Ends the column being written.
    pub fn end_column(&mut self) -> io::Result<Place> {
        let length = self.written - self.column_start;
        let place = Place { offset: self.column_start as u64, length: length as u64 };
        self.append(&[0; ALIGNMENT][..length.next_multiple_of(ALIGNMENT) - length])?;
        self.column_start = self.written;
        Ok(place)
    }

    pub fn column<T: Pod>(&mut self, records: impl IntoIterator<Item = T>) -> io::Result<Place> {
        for record in records {
            self.append(bytemuck::bytes_of(&record))?;
        }
        self.end_column()
    }

    pub fn slice<T: Pod>(&mut self, records: &[T]) -> io::Result<Place> {
        self.append(bytemuck::cast_slice(records))?;
        self.end_column()
    }

    pub fn finish(mut self, footer: &Footer) -> io::Result<()> {
        self.append(bytemuck::bytes_of(footer))?;
        self.append(bytemuck::bytes_of(&[MAGIC, VERSION]))?;
        self.out.flush()
    }
}
