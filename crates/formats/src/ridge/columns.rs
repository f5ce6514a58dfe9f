//! Spans, stacks, samples, edges and counter readings as columns of varints (LEB128).
//!
//! A section holds its number of rows, then one column after another. Like values lie together and
//! times are differences, so most values take a byte or two before compression.

use integer_encoding::{VarInt, VarIntWriter};
use ridgeline_model::trace::{
    DetailId, Edge, EdgeKind, FrameId, Sample, Span, SpanId, SpanKind, Stack, StackId, Symbol,
    TrackId,
};
use ridgeline_model::{Nanos, TimeRange};

/// A span's value in one column, given its position.
type Column = fn(usize, &Span) -> u64;
type Decoded<T> = Result<T, &'static str>;

/// How many columns a section of spans has in version 1, which has no stacks.
const VERSION_1_COLUMNS: usize = 7;

/// Encodes spans, the first of which is at position `first` in the trace.
pub fn encode_spans(spans: &[Span], first: usize) -> Vec<u8> {
    let mut out = Vec::with_capacity(spans.len() * 12);
    put(&mut out, spans.len() as u64);
    put_times(&mut out, spans.iter().map(|span| span.start));
    let columns: [Column; 7] = [
        |_, span| span.end.0.wrapping_sub(span.start.0) as u64,
        |_, span| span.name.index() as u64,
        |_, span| span.track.index() as u64,
        |_, span| span.kind as u64,
        // A launch is near its work, so the distance is smaller than the position.
        |at, span| span.launch.map_or(0, |call| 1 + zigzag(at as i64 - call.index() as i64)),
        |_, span| span.detail.map_or(0, |detail| 1 + detail.index() as u64),
        |_, span| span.stack.map_or(0, |stack| 1 + stack.index() as u64),
    ];
    for column in columns {
        (first..).zip(spans).for_each(|(at, span)| put(&mut out, column(at, span)));
    }
    out
}

/// A section's spans, the first of which is at position `first` in the trace.
pub fn decode_spans(bytes: &[u8], first: usize) -> Decoded<Vec<Span>> {
    let [starts, durations, names, tracks, kinds, launches, details, stacks] = take_columns(bytes)?;
    let mut spans = Vec::with_capacity(position(first as u64 + starts.len() as u64)? - first);
    for (row, start) in times(&starts).enumerate() {
        let at = (first + row) as i64;
        let call = launches[row].checked_sub(1).map(|gap| at.wrapping_sub(unzigzag(gap)) as u64);
        let kind = SpanKind::ALL.get(position(kinds[row])?);
        spans.push(Span {
            start,
            end: Nanos(start.0.wrapping_add(durations[row] as i64)),
            name: Symbol::new(position(names[row])?),
            track: TrackId::new(position(tracks[row])?),
            // A kind from a later version is still a slice of time.
            kind: kind.copied().unwrap_or(SpanKind::Function),
            launch: call.map(position).transpose()?.map(SpanId::new),
            detail: optional(details[row])?.map(DetailId::new),
            stack: optional(stacks[row])?.map(StackId::new),
        });
    }
    Ok(spans)
}

/// Encodes stacks.
pub fn encode_stacks(stacks: &[Stack]) -> Vec<u8> {
    let mut out = Vec::new();
    put(&mut out, stacks.len() as u64);
    stacks.iter().for_each(|it| put(&mut out, it.parent.map_or(0, |id| 1 + id.index() as u64)));
    stacks.iter().for_each(|it| put(&mut out, it.frame.index() as u64));
    out
}

/// Appends a section's stacks to those before it.
pub fn decode_stacks(bytes: &[u8], stacks: &mut Vec<Stack>) -> Decoded<()> {
    let [parents, frames] = take_columns(bytes)?;
    for (parent, frame) in parents.into_iter().zip(frames) {
        let parent = optional(parent)?.map(StackId::new);
        stacks.push(Stack { parent, frame: FrameId::new(position(frame)?) });
    }
    Ok(())
}

/// Encodes samples.
pub fn encode_samples(samples: &[Sample]) -> Vec<u8> {
    let mut out = Vec::new();
    put(&mut out, samples.len() as u64);
    put_times(&mut out, samples.iter().map(|sample| sample.range.start));
    samples.iter().for_each(|sample| {
        put(&mut out, sample.range.end.0.wrapping_sub(sample.range.start.0) as u64)
    });
    samples.iter().for_each(|sample| put(&mut out, sample.track.index() as u64));
    samples.iter().for_each(|sample| put(&mut out, sample.stack.index() as u64));
    out
}

/// Appends a section's samples to those before it.
pub fn decode_samples(bytes: &[u8], samples: &mut Vec<Sample>) -> Decoded<()> {
    let [starts, durations, tracks, stacks] = take_columns(bytes)?;
    for (row, start) in times(&starts).enumerate() {
        samples.push(Sample {
            track: TrackId::new(position(tracks[row])?),
            range: TimeRange::new(start, Nanos(start.0.wrapping_add(durations[row] as i64))),
            stack: StackId::new(position(stacks[row])?),
        });
    }
    Ok(())
}

/// Encodes edges. Their spans lie close together, so each is stored as a distance.
pub fn encode_edges(edges: &[Edge]) -> Vec<u8> {
    let mut out = Vec::new();
    put(&mut out, edges.len() as u64);
    let back = |edge: &Edge, id: SpanId| zigzag(edge.to.index() as i64 - id.index() as i64);
    put_times(&mut out, edges.iter().map(|edge| Nanos(edge.to.index() as i64)));
    edges.iter().for_each(|edge| put(&mut out, back(edge, edge.from)));
    edges.iter().for_each(|edge| put(&mut out, edge.kind as u64));
    edges.iter().for_each(|edge| put(&mut out, edge.call.map_or(0, |call| 1 + back(edge, call))));
    out
}

/// Appends a section's edges to those before it.
pub fn decode_edges(bytes: &[u8], edges: &mut Vec<Edge>) -> Decoded<()> {
    let [steps, sources, kinds, calls] = take_columns(bytes)?;
    for (row, Nanos(to)) in times(&steps).enumerate() {
        let back = |gap: u64| position(to.wrapping_sub(unzigzag(gap)) as u64).map(SpanId::new);
        edges.push(Edge {
            to: back(0)?,
            from: back(sources[row])?,
            kind: EdgeKind::numbered(kinds[row]),
            call: calls[row].checked_sub(1).map(back).transpose()?,
        });
    }
    Ok(())
}

/// Encodes a counter's readings.
pub fn encode_points(points: &[(Nanos, f64)]) -> Vec<u8> {
    let mut out = Vec::with_capacity(points.len() * 8);
    put(&mut out, points.len() as u64);
    put_times(&mut out, points.iter().map(|(time, _)| *time));
    // A round number's low bytes are zero; swapped to the top, they are not written.
    points.iter().for_each(|(_, value)| put(&mut out, value.to_bits().swap_bytes()));
    out
}

/// Appends a section's readings to those before it.
pub fn decode_points(bytes: &[u8], points: &mut Vec<(Nanos, f64)>) -> Decoded<()> {
    let [steps, values] = take_columns(bytes)?;
    points.extend(times(&steps).zip(values.iter().map(|bits| f64::from_bits(bits.swap_bytes()))));
    Ok(())
}

fn put_times(out: &mut Vec<u8>, times: impl Iterator<Item = Nanos>) {
    let mut previous = 0;
    for Nanos(time) in times {
        put(out, zigzag(time.wrapping_sub(previous)));
        previous = time;
    }
}

fn times(steps: &[u64]) -> impl Iterator<Item = Nanos> {
    steps.iter().scan(0_i64, |time, step| {
        *time = time.wrapping_add(unzigzag(*step));
        Some(Nanos(*time))
    })
}

/// The first `N` columns. Any after them are from a later version.
fn take_columns<const N: usize>(mut bytes: &[u8]) -> Decoded<[Vec<u64>; N]> {
    let rows = take(&mut bytes)?;
    if rows > super::COLUMN_ROWS as u64 {
        return Err("it has too many rows");
    }
    let mut columns = [const { Vec::new() }; N];
    for (number, column) in columns.iter_mut().enumerate() {
        if number == VERSION_1_COLUMNS && bytes.is_empty() {
            column.resize(rows as usize, 0);
            continue;
        }
        column.reserve(rows as usize);
        for _ in 0..rows {
            column.push(take(&mut bytes)?);
        }
    }
    Ok(columns)
}

fn position(value: u64) -> Decoded<usize> {
    if value < u32::MAX.into() { Ok(value as usize) } else { Err("an id is out of range") }
}

fn optional(value: u64) -> Decoded<Option<usize>> {
    value.checked_sub(1).map(position).transpose()
}

fn put(out: &mut Vec<u8>, value: u64) {
    match u8::try_from(value) {
        // Most values, for which the general way's copy costs more than all else.
        Ok(byte @ ..0x80) => out.push(byte),
        _ => _ = out.write_varint(value).expect("a vector takes any bytes"),
    }
}

fn take(bytes: &mut &[u8]) -> Decoded<u64> {
    let (value, length) = u64::decode_var(bytes).ok_or("a column ends early")?;
    *bytes = &bytes[length..];
    Ok(value)
}

/// Interleaves negative and positive numbers, so that small ones of either sign stay small. A launch
/// is stored as one more than this, which a signed varint cannot do.
fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}
