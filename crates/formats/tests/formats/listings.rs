//! Nsight Compute's source page, of the kernels in `fixtures/source/tiles.cu`.

use std::io::Read;

use ridgeline_formats::survey;
use ridgeline_model::Recording;
use ridgeline_model::listing::{LineCounters, ListedLine, Listing};

use crate::fixtures::NCU_SOURCE;
use crate::support::*;

/// The warps of each launch: 4,096² threads.
const WARPS: u64 = 4096 * 4096 / 32;

fn page(name: &str) -> String {
    let path = format!("{}/tests/fixtures/source/{name}.gz", env!("CARGO_MANIFEST_DIR"));
    let (file, mut text) = (std::fs::File::open(path).expect(name), String::new());
    flate2::read::GzDecoder::new(file).read_to_string(&mut text).expect(name);
    text
}

fn listing<'a>(recording: &'a Recording, kernel: &str) -> &'a Listing {
    let mut all = recording.measurements.iter().flat_map(|case| &case.listings);
    all.find(|it| it.kernel.contains(kernel)).expect(kernel)
}

fn line<'a>(listing: &'a Listing, file: &str, number: u32) -> &'a ListedLine {
    let file = listing.files.iter().find(|it| it.name.ends_with(file)).expect(file);
    file.lines.iter().find(|line| line.number == number).expect("the file has the line")
}

#[test]
fn a_line_has_its_code_its_counters_and_each_of_its_instructions_once() {
    let recording = read(page("lines.csv"));
    assert_eq!(recording.warnings, [""; 0]);
    let flip = listing(&recording, "flip<(int)0>");
    let column = line(flip, "tiles.cu", 10);
    assert_eq!(column.text.as_deref(), Some("float value = tile[threadIdx.x][threadIdx.y];"));
    assert_eq!(LineCounters::WAVEFRONTS.map(|it| column.counters.get(it)), [32 * WARPS, WARPS]);
    let sass = flip.sass.iter().filter(|it| column.sass.contains(&it.offset));
    assert_eq!(sass.filter(|it| it.text.starts_with("LDS")).count(), 1);
    assert_eq!(column.sass.len() as u64 * WARPS, column.counters.get(LineCounters::EXECUTED));
    let reasons = column.counters.0.iter().filter(|it| it.0.starts_with(LineCounters::STALLED));
    assert!(
        reasons.map(|(_, count)| count).sum::<u64>() <= column.counters.get(LineCounters::SAMPLES)
    );
}

#[test]
fn an_inlined_instruction_stands_under_both_lines_and_counts_once() {
    let recording = read(page("lines.csv"));
    let flip = listing(&recording, "flip<(int)0>");
    let (callee, caller) = (line(flip, "tiles.cuh", 3), line(flip, "tiles.cu", 11));
    assert!(callee.sass.iter().any(|it| caller.sass.contains(it)));
    let sass_only = read(page("sass.csv"));
    let alone = listing(&sass_only, "flip<(int)0>");
    assert_eq!((&flip.total, &flip.sass), (&alone.total, &alone.sass));
    assert!(alone.files.is_empty());
    assert_warns(&sass_only, &["only SASS", "-lineinfo"]);
}

#[test]
fn quotes_in_a_line_of_code_do_not_shift_its_counters() {
    let recording = read(page("lines.csv"));
    let strided = line(listing(&recording, "gather"), "tiles.cu", 16);
    assert!(strided.text.as_ref().unwrap().contains(r#"a "column", so"#));
    let [sectors, ideal] = LineCounters::SECTORS.map(|it| strided.counters.get(it));
    assert_eq!(sectors, 8 * ideal);

    let code = r#"printf("%s","a","");"#;
    let recording = read(NCU_SOURCE.replace("x = tile[i];", code));
    let line = line(listing(&recording, "k"), "a.cu", 3);
    assert_eq!(
        (line.text.as_deref(), line.counters.get(LineCounters::SAMPLES)),
        (Some(code), 1200)
    );
}

#[test]
fn launches_add_up_at_any_address_and_one_that_is_printed_twice_counts_once() {
    let (lines, sass) = (read(page("lines.csv")), read(page("sass.csv")));
    let gather = listing(&lines, "gather");
    assert_eq!(gather.sass[0].counters.get(LineCounters::EXECUTED), 2 * WARPS);
    assert_eq!(gather.total, listing(&sass, "gather").total);

    let recording = read(NCU_SOURCE.to_owned() + &NCU_SOURCE.replace("0x7f", "0x55"));
    let kernel = listing(&recording, "k");
    assert_eq!((kernel.sass.len(), kernel.total.get(LineCounters::SAMPLES)), (2, 2400));
    assert_eq!(line(kernel, "a.cu", 3).sass, [0, 16]);
}

#[test]
fn a_page_that_a_spreadsheet_saved_reads_the_same() {
    let saved = NCU_SOURCE.replace("\",\"", ";").replace('"', "").replace("1200", "1.200");
    let saved = saved.replace("x = tile[i];", "\"x = tile[i];\"").replace('\n', "\r\n");
    let with_tabs = NCU_SOURCE.replace("\",\"", "\t").replace('"', "").replace("stall_", "Stall ");
    for text in [saved, with_tabs] {
        assert_eq!(read(text).measurements, read(NCU_SOURCE).measurements);
    }
}

#[test]
fn the_source_page_joins_its_kernels_on_the_raw_page() {
    let (lines, raw) = (page("lines.csv"), page("raw.csv"));
    let recording = read_all(&[("lines.csv", &lines), ("raw.csv", &raw)]);
    assert_eq!(recording.measurements.len(), read(&raw).measurements.len());
    for case in &recording.measurements {
        assert!(!case.repetitions.is_empty());
        assert!(matches!(&case.listings[..], [it] if it.kernel.replace("(int)", "") == case.name));
    }
    let files = [("raw.csv", raw.as_bytes()), ("lines.csv", lines.as_bytes())];
    assert_eq!(on_disk(&files, survey).runs, [[0, 1]]);
}

#[test]
fn a_page_with_no_counters_or_in_text_is_told_how_to_export() {
    assert_mentions(&refusal(page("cuda.csv")), &["no counters", "--print-source cuda,sass --csv"]);
    assert_mentions(&refusal(page("lines.txt")), &["as text", "--csv"]);
}

#[test]
fn a_damaged_row_is_named_and_a_missing_file_is_no_code() {
    assert_mentions(&refusal(NCU_SOURCE.replace("1200", "many")), &["line 4", "`many`"]);
    assert_mentions(&refusal(&NCU_SOURCE[..NCU_SOURCE.len() - 14]), &["line 7", "cut short"]);
    let recording = read(NCU_SOURCE.replace("x = tile[i];", "<Unable to open source file>"));
    assert_eq!(line(listing(&recording, "k"), "a.cu", 3).text, None);
    assert_warns(&recording, &["--import-source"]);
}
