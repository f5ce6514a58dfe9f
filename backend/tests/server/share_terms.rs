//! What a link's maker chooses: when it ends, and whether it has the log and the sources.

use ridgeline_model::listing::{Instruction, LineCounters, ListedFile, ListedLine, Listing};
use ridgeline_model::{LogLine, Nanos};
use serde_json::{Value, json};

use crate::shares::share;
use crate::support::{FakeRunner, Server, TRACE, eventually, ridge, timed};

const KERNEL: &str = "#include <cub/cub.cuh>\n__global__ void scale() {}\n";

/// A profile in which each of the `files` has one line, with a stall sample.
fn listing(files: &[(&str, &str)]) -> Listing {
    let counters = LineCounters([(LineCounters::SAMPLES.into(), 1), ("zqzq".into(), 1)].into());
    let file = |(name, text): &(&str, &str)| {
        let (text, counters) = (Some((*text).to_owned()), counters.clone());
        let lines = vec![ListedLine { number: 1, text, counters, sass: vec![0] }];
        ListedFile { name: (*name).to_owned(), lines }
    };
    Listing {
        kernel: "scale".into(),
        files: files.iter().map(file).collect(),
        sass: vec![Instruction { offset: 0, text: "MOV zqzq".into(), counters: counters.clone() }],
        total: counters,
    }
}

/// A finished run of `config`, which names `files`, whose program printed `lines`.
fn finished(server: &Server, config: &str, files: &[(&str, &str)], lines: &[&str]) -> String {
    let attach = |(name, bytes): &(&str, &str)| {
        let stored = server.admin.post(&format!("/attachments?name={name}"), bytes).expect(201);
        format!("attach={name}:{}", stored["sha256"].as_str().unwrap())
    };
    let query = files.iter().map(attach).collect::<Vec<_>>().join("&");
    let id = server.admin.post(&format!("/runs?{query}"), config).created();
    let mut recording = timed(1000.0);
    recording.environment.host.name = Some("zqzq-host".into());
    recording.base = config.contains("paired").then(|| Box::new(timed(900.0)));
    let line = |text: &&str| LogLine { time_ns: Nanos(0), text: (*text).to_owned() };
    recording.log = lines.iter().map(line).collect();
    let unattached = listing(&[("private.h", "zqzq")]);
    recording.measurements[0].listings.extend([listing(files), unattached]);
    let runner = FakeRunner::start(server, "one", &["cpu"]);
    runner.deliver(&runner.lease("cpu"), &ridge(&recording)).expect(204);
    id
}

/// A finished run of someone's own program, with an environment.
fn command(server: &Server, files: &[(&str, &str)], lines: &[&str]) -> String {
    let names: Vec<&str> = files.iter().map(|(name, _)| *name).collect();
    let params = json!({"command": ["make"], "files": names, "env": {"TOKEN": "zqzq secret"}});
    let paired = json!({"base": {"env": {"PEM": "zqzq-first\nzqzq-second"}}});
    let config = json!({"workload": "command", "params": params, "paired": paired});
    finished(server, &config.to_string(), files, lines)
}

/// The statuses and bodies of the log and the sources, under a new link with these terms.
fn opened(server: &Server, id: &str, terms: &str) -> [(u16, Value); 2] {
    let (_, prefix) = share(server, &format!("/runs/{id}/shares?{terms}"));
    ["log", "sources"].map(|part| {
        let answer = server.stranger().get(&format!("{prefix}/runs/{id}/{part}"));
        assert!(!answer.text().contains("zqzq"), "{}", answer.text());
        (answer.status, answer.expect(answer.status))
    })
}

#[test]
fn a_link_stops_working_when_it_expires() {
    let server = Server::start();
    let id = server.admin.import("a.json", TRACE);
    let make = |seconds: &str| format!("/runs/{id}/shares?expires_in={seconds}");
    let ((_, brief), (lasting, long)) =
        (share(&server, &make("1")), share(&server, &make("86400")));
    let status = |prefix: &str| server.stranger().get(&format!("{prefix}/runs/{id}/report")).status;
    eventually("the link to expire", || (status(&brief) == 404).then_some(()));
    assert_eq!(status(&long), 200);

    let listed = server.admin.get("/shares").expect(200)["shares"].take();
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["id"]), (1, &json!(lasting)));
    for wrong in ["0", "-1", "soon"] {
        server.admin.post(&make(wrong), []).expect(400);
    }
}

#[test]
fn the_log_and_the_sources_are_each_shared_only_by_choice_and_without_environment_values() {
    let server = Server::start();
    let files = [
        ("zqzq/scale.cu", KERNEL),
        ("run.sh", "curl -H 'Bearer zqzq secret'"),
        ("input.json", r#"{"preimage": "zqzq"}"#),
        ("key.cu", "zkey\0zqzq"),
    ];
    let lines = [
        "step 1 took 5 ms",
        "logged in with xzqzq secretx",
        "zqzq-second",
        "HOME=/home/some zqzq",
        "reading /data/zqzq on zqzq-host",
    ];
    let id = command(&server, &files, &lines);
    let none = (200, json!({"sources": []}));

    let [log, sources] = opened(&server, &id, "");
    let no_log = (200, json!({"lines": []}));
    assert_eq!((&log, &sources), (&no_log, &none));
    let [(_, log), sources] = opened(&server, &id, "log=true");
    assert_eq!((log["lines"].as_array().unwrap().len(), &sources), (lines.len(), &none));
    assert_eq!(log["lines"][0]["text"], lines[0]);
    let [log, (_, sources)] = opened(&server, &id, "sources=true");
    assert_eq!((log, sources["sources"].as_array().unwrap().len()), (no_log, 2));
    assert_eq!(sources["sources"][1], json!({"name": "scale.cu", "text": KERNEL}));

    let own = |part| server.admin.get(&format!("/runs/{id}/{part}")).text();
    assert!(own("log").contains("zqzq secret") && own("sources").contains("zqzq secret"));
}

#[test]
fn a_link_to_the_base_of_a_paired_run_opens_neither_the_log_nor_the_sources_of_both() {
    let server = Server::start();
    let id = command(&server, &[("new.cu", KERNEL)], &["the new variant ran"]);
    let [(_, log), (_, sources)] = opened(&server, &format!("{id}~base"), "log=true&sources=true");
    assert_eq!((log, sources), (json!({"lines": []}), json!({"sources": []})));
}

#[test]
fn a_witness_is_not_shared_as_a_source_or_through_the_log_of_a_program_that_had_it() {
    let server = Server::start();
    let files = [("a.wtns", "zqzq"), ("copy.h", "zqzq"), ("scale.cu", KERNEL)];
    let id = command(&server, &files, &["signal 1 is zqzq"]);
    let [(_, log), (_, sources)] = opened(&server, &id, "log=true&sources=true");
    assert!(log["lines"][0]["text"].as_str().unwrap().contains("given a witness"));
    assert_eq!(sources["sources"], json!([{"name": "scale.cu", "text": KERNEL}]));

    let id = command(&server, &[("data.bin", "wtns\0zqzq")], &["signal 1 is zqzq"]);
    let [(_, log), _] = opened(&server, &id, "log=true");
    assert!(log["lines"][0]["text"].as_str().unwrap().contains("given a witness"));

    let config = "workload = 'groth16'\n[params]\nzkey = 'a.zkey'\nwitness = 'inputs.js'\n";
    let id = finished(&server, config, &[("a.zkey", "key"), ("inputs.js", "zqzq")], &["proved"]);
    let [(_, log), (_, sources)] = opened(&server, &id, "log=true&sources=true");
    assert_eq!((&log["lines"][0]["text"], &sources["sources"]), (&json!("proved"), &json!([])));
}

#[test]
fn a_link_has_the_counters_of_lines_their_code_only_with_the_sources_and_never_the_sass() {
    let server = Server::start();
    let files =
        [("zqzq/scale.cu", "x = 1; // zqzq secret"), ("a.wtns", "zqzq"), ("copy.h", "zqzq")];
    let id = command(&server, &files, &[]);
    let lines = |terms: &str| {
        let (_, prefix) = share(&server, &format!("/runs/{id}/shares?{terms}"));
        let get = |part| server.stranger().get(&format!("{prefix}/runs/{id}/{part}"));
        let (report, source) = (get("report").text(), get("measurements/0/source"));
        assert!(report.contains("scale.cu") && !report.contains("x = 1"), "{report}");
        assert!(!(report + &source.text()).contains("zqzq"), "{}", source.text());
        source.expect(200)["listings"][0]["files"][0]["lines"][0].take()
    };
    let counters = json!({LineCounters::SAMPLES: 1});
    assert_eq!(lines(""), json!({"number": 1, "text": null, "counters": counters, "sass": []}));
    assert!(lines("sources=true")["text"].as_str().unwrap().starts_with("x = 1; // [hidden"));
    let own = server.admin.get(&format!("/runs/{id}/measurements/0/source")).expect(200);
    assert_eq!(own["listings"][0], json!(listing(&files)));
}

#[test]
fn a_failed_cases_label_brings_no_swept_command_or_variable_under_a_link() {
    let server = Server::with_roofs(&["--allow-code"]);
    let sweep = json!({
        "command": [["true"], ["sh", "-c", "echo /a/b.c\nfalse zqzq"]],
        "env": [{"AA": "on", "AUTH": "Bearer zqzq"}, {"AA": "no"}],
    });
    let config = json!({"workload": "command", "repeats": 1, "sweep": sweep});
    let id = server.submit(&config.to_string());
    server.admin.wait_for(&id, "succeeded");
    let own = server.admin.get(&format!("/runs/{id}/report")).expect(200);
    assert!(own["warnings"].to_string().contains("zqzq"), "{own}");
    let (_, prefix) = share(&server, &format!("/runs/{id}/shares?log=true"));
    for part in ["report", "log", "config", "export/trace.json", "export/measurements.csv"] {
        let shared = server.stranger().get(&format!("{prefix}/runs/{id}/{part}"));
        assert!(shared.status == 200 && !shared.text().contains("zqzq"), "{}", shared.text());
    }
}
