use std::io::Write;

use ridgeline_formats::{survey, unnamed_table};

use crate::support::on_disk;

const LOG: &str = "timestamp, utilization.gpu [%]\n2026/01/01 09:00:00.000, 5 %\n";
const BARE_LOG: &str = "2026/01/01 09:00:00.000, 5 %\n2026/01/01 09:00:01.000, 7 %\n";
const TIMINGS: &str = "name,time,unit\nprove,5,ms\n";

/// A second of one process, from `second` of Unix time.
fn trace(second: i64, pid: u32, rank: Option<u32>) -> String {
    let rank = rank.map(|rank| format!(r#""distributedInfo": {{"rank": {rank}}},"#));
    let event =
        |at| format!(r#"{{"ph":"X","name":"f","pid":{pid},"tid":1,"ts":{at}000,"dur":900}}"#);
    format!(
        r#"{{{} "baseTimeNanoseconds": {second}000000000, "traceEvents": [{}]}}"#,
        rank.unwrap_or_default(),
        (1..1000).map(event).collect::<Vec<_>>().join(",\n")
    )
}

fn runs(texts: &[&str]) -> Vec<Vec<usize>> {
    let files: Vec<_> = texts.iter().map(|text| ("file", text.as_bytes())).collect();
    on_disk(&files, survey).runs
}

#[test]
fn a_before_and_an_after_are_two_runs() {
    let [before, after] = [100, 110].map(|second| trace(second, second as u32, None));
    assert_eq!(runs(&[&before, &after]), [[0], [1]]);
    assert_eq!(runs(&[&before, &before]), [[0], [1]]);
    assert_eq!(runs(&[&trace(100, 1, Some(0)), &trace(110, 2, Some(0))]), [[0], [1]]);
    assert_eq!(runs(&[TIMINGS, TIMINGS]), [[0], [1]]);
    assert_eq!(runs(&[LOG, LOG]), [[0], [1]]);
    assert_eq!(runs(&["What is this?", TIMINGS]), [[0], [1]]);
}

#[test]
fn the_ranks_of_each_job_are_one_run() {
    let [a, b, c, d] =
        [(100, 0), (900, 1), (900, 0), (101, 1)].map(|(at, rank)| trace(at, 1, Some(rank)));
    assert_eq!(runs(&[&a, &b, &c, &d]), [[0, 3], [1, 2]]);
    assert_eq!(runs(&[&trace(100, 1, None), &trace(100, 2, None)]), [[0, 1]]);
}

#[test]
fn a_capture_of_graphs_joins_their_replay_but_no_other_trace() {
    let calling = |second, calls: &[&str]| {
        let named = |text: String, call: &&str| {
            text.replacen(r#""name":"f""#, &format!(r#""cat":"cuda_runtime","name":"{call}""#), 1)
        };
        calls.iter().fold(trace(second, 1, Some(0)), named)
    };
    let capture = calling(100, &["cudaStreamBeginCapture", "cudaStreamEndCapture"]);
    let replay = calling(400, &["cudaGraphLaunch"]);
    assert_eq!(runs(&[&replay, &capture]), [[0, 1]]);
    assert_eq!(runs(&[&capture, &calling(400, &[])]), [[0], [1]]);
    assert_eq!(runs(&[&replay, &replay]), [[0], [1]]);
}

#[test]
fn a_log_joins_a_trace_but_not_a_benchmark() {
    assert_eq!(runs(&[LOG, &trace(100, 1, None), BARE_LOG]), [[1, 0, 2]]);
    assert_eq!(runs(&[TIMINGS, LOG]), [[0], [1]]);
}

#[test]
fn the_start_of_a_compressed_trace_tells_its_rank_and_date() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    let padded = trace(100, 1, Some(3)).replace('\n', &" ".repeat(3000));
    packer.write_all(padded.as_bytes()).unwrap();
    let packed = packer.finish().unwrap();
    let file = on_disk(&[("a.gz", &packed[..packed.len() / 2])], survey).files.remove(0);
    assert_eq!((file.rank, file.recorded_at_ms), (Some(3), Some(100_001)));
}

#[test]
fn a_benchmark_is_dated_by_its_context() {
    let text = r#"{"context": {"date": "1970-01-01T01:00:02+01:00"},
        "benchmarks": [{"name": "a", "real_time": 1, "time_unit": "ns"}]}"#;
    assert_eq!(on_disk(&[("a", text.as_bytes())], survey).files[0].recorded_at_ms, Some(2000));
    assert_eq!(crate::support::read(text).header.recorded_at_ms, Some(2000));
    let older = text.replace("T01:00:02+01:00", " 00:00:03");
    assert_eq!(crate::support::read(older).header.recorded_at_ms, Some(3000));
}

#[test]
fn only_a_table_without_a_header_shows_its_rows() {
    let rows = on_disk(&[("a", LOG.as_bytes()), ("b", BARE_LOG.as_bytes())], unnamed_table).rows;
    assert_eq!(rows, [["2026/01/01 09:00:00.000", "5 %"], ["2026/01/01 09:00:01.000", "7 %"]]);
    assert!(on_disk(&[("a", TIMINGS.as_bytes())], unnamed_table).rows.is_empty());
}
