//! A script's own table, whose columns the user names.

use ridgeline_formats::unnamed_table;
use ridgeline_model::Recording;

use crate::containers::zip;
use crate::fixtures::{OWN_TABLE, PLAIN};
use crate::support::*;

const ROLES: &str = "name,param,skip,skip,time,skip,verified";

fn named(text: &str, columns: &str) -> Result<Recording, String> {
    try_files(&[("input", text.as_bytes())], columns).map_err(|error| error.to_string())
}

#[test]
fn the_suggested_roles_read_the_table_and_keep_its_check() {
    let pairs =
        "name=kernel,param=n,skip=run,skip=min_ms,time=median_ms,skip=gflops,verified=correct";
    assert_mentions(&refusal(OWN_TABLE), &[&format!("`--columns {pairs}`")]);
    assert_eq!(named(OWN_TABLE, pairs), named(OWN_TABLE, ROLES));
    let table = on_disk(&[("a", OWN_TABLE.as_bytes())], unnamed_table);
    assert_eq!(
        (table.suggested.join(","), &*table.headings[4], table.rows.len()),
        (ROLES.into(), "median_ms", 3)
    );
    let recording = named(OWN_TABLE, ROLES).unwrap();
    let [small, large] = &recording.measurements[..] else { panic!() };
    assert_eq!(
        (label(small), samples(small)),
        ("gemm n=512".into(), vec![vec![1.5e6], vec![2.5e6]])
    );
    assert_eq!((small.verified, large.verified), (Some(true), Some(false)));
    assert!(recording.warnings.is_empty());
}

#[test]
fn a_column_that_no_pair_names_still_tells_cases_apart_or_fails_them() {
    let recording = named(OWN_TABLE, "time=Median ms,skip=gflops").unwrap();
    assert_eq!(recording.measurements, named(OWN_TABLE, ROLES).unwrap().measurements);
    assert_warns(&recording, &["Took 1 column for a parameter", "`n`"]);
}

#[test]
fn a_title_a_repeated_header_and_decimal_commas_change_nothing() {
    let localized = OWN_TABLE.replace(',', ";").replace('.', ",");
    let (header, _) = localized.split_once('\n').unwrap();
    let saved = format!("Results, final\n\n{localized}{header}\n");
    assert_eq!(named(&saved, ROLES).unwrap(), named(OWN_TABLE, ROLES).unwrap());
}

#[test]
fn roles_also_choose_another_time_and_name_a_table_with_no_header_or_no_names() {
    let first = |text, columns| {
        let case = named(text, columns).unwrap().measurements.remove(0);
        (label(&case), samples(&case)[0][0])
    };
    assert_eq!(first("name,time_s,gpu (us)\na,9,2\n", "name,skip,time"), ("a".into(), 2e3));
    assert_eq!(
        first("ntt,20,1.5\n", "name,param:log_size,time_ms"),
        ("ntt log_size=20".into(), 1.5e6)
    );
    assert_eq!(first("size,took\n8,3\n", "param,time_s"), ("took size=8".into(), 3e9));
}

#[test]
fn roles_that_do_not_fit_are_named() {
    for (columns, words) in [
        ("time=p50", "no column is headed `p50`"),
        ("name,time", "2 columns are named, but the table has 7"),
        ("name,parm,skip,skip,time,skip,skip", "`parm` is not"),
        ("name,skip,skip,time,time,skip,skip", "only one column can be the `time`"),
        ("name,skip,skip,skip,skip,skip,skip", "no column is named as the time"),
        ("name,skip,skip,skip,skip,time,skip", "no unit"),
    ] {
        assert_mentions(&named(OWN_TABLE, columns).unwrap_err(), &[words]);
    }
}

#[test]
fn in_an_archive_such_a_table_is_passed_over() {
    let recording = read(zip(&[("own.csv", OWN_TABLE.as_bytes()), ("b.csv", PLAIN.as_bytes())]));
    assert_warns(&recording, &["own.csv"]);
}

#[test]
fn rows_that_sum_up_others_are_no_cases_but_a_timed_total_is() {
    let labels = |text, columns| {
        let recording = named(text, columns).unwrap();
        (recording.measurements.iter().map(label).collect::<Vec<_>>(), recording.warnings)
    };
    let summed = "name,time,unit\na,1.5,ms\nb,2,ms\nSubtotal,3.5,\nc,4,ms\nd,1,ms\nSubtotal,5,\n\
                  Total:,8.5,\nAVERAGE,2.125,\n";
    let (cases, warnings) = labels(summed, "");
    assert_eq!(cases, ["a", "b", "c", "d"]);
    assert_mentions(&warnings[0], &["4 lines with the total", "line 4"]);
    assert_eq!(labels("n,ms\n8,1\n9,2\nTotal,3\n", "param,time").0, ["ms n=8", "ms n=9"]);
    for timed in [
        "name,time_ms\nntt,1\nmsm,2\ntotal,3.01\n",
        "name,time_ms,status\nntt,1,measured\nmsm,2,measured\ntotal,3,measured\n",
    ] {
        assert_eq!(labels(timed, "").0, ["ntt", "msm", "total"]);
    }
}

#[test]
fn a_name_is_one_in_either_unicode_form_and_other_capitals_are_pointed_out() {
    let text = "name,time_ms\nP\u{e9}rez,1\nPe\u{301}rez,2\ngemm,3\nGEMM,4\n";
    let recording = named(text, "").unwrap();
    let cases = recording.measurements.iter().map(|case| (&*case.name, case.repetitions.len()));
    assert_eq!(cases.collect::<Vec<_>>(), [("P\u{e9}rez", 2), ("gemm", 1), ("GEMM", 1)]);
    assert_warns(&recording, &["only in capitals", "`GEMM`, `gemm`"]);
}
