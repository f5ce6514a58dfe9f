//! The data folder across versions and mishaps.

use std::fs;
use std::path::Path;

use rustix::process::Signal;

use crate::support::{Server, TRACE, eventually, execute, ridge, ridgeline, timed};

fn refusal_to_serve(data: &Path) -> String {
    let output = ridgeline()
        .args(["serve", "--listen", "127.0.0.1:0", "--data"])
        .arg(data)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_second_server_on_one_folder_is_refused() {
    let server = Server::start();
    assert!(refusal_to_serve(&server.data()).contains("another server"));
}

#[test]
fn a_database_from_a_newer_version_is_refused_untouched() {
    let mut server = Server::start();
    assert!(server.process.stop(Signal::TERM).success());
    let database = server.data().join("ridgeline.db");
    execute(&database, "INSERT INTO _sqlx_migrations VALUES (9999, 'later', 0, 1, x'00', 0)");
    let before = fs::read(&database).unwrap();
    assert!(refusal_to_serve(&server.data()).contains("newer version"));
    assert!(fs::read(&database).unwrap() == before);
}

#[test]
fn a_recording_from_a_newer_version_is_refused_untouched() {
    let server = Server::start();
    let mut newer = ridge(&timed(1000.0));
    let stored = server.admin.import("a.ridge", &newer);
    newer[ridgeline_formats::ridge::MAGIC.len()] = 9;
    let uploaded = server.admin.post("/imports?name=b.ridge", &newer).created();
    let error = server.admin.wait_for(&uploaded, "failed")["error"].take();
    assert!(error.as_str().unwrap().contains("format version 9"), "{error}");
    assert_eq!(fs::read(server.data().join(format!("uploads/{uploaded}/0"))).unwrap(), newer);

    let path = server.data().join(format!("recordings/{stored}.ridge"));
    fs::write(&path, &newer).unwrap();
    fs::remove_dir_all(server.data().join("cache")).unwrap();
    let problem = server.admin.get(&format!("/runs/{stored}/report")).expect(422);
    assert!(problem["detail"].as_str().unwrap().contains("upgrade Ridgeline"));
    assert_eq!(fs::read(&path).unwrap(), newer);
}

#[test]
fn a_deleted_run_can_be_restored_for_thirty_days_and_then_goes_with_its_files() {
    let mut server = Server::start();
    let [young, old, erased] = ["young", "old", "erased"].map(|name| {
        let id = server.admin.import(name, TRACE);
        server.admin.send("DELETE", &format!("/deleted-runs/{id}"), []).expect(404);
        server.admin.send("DELETE", &format!("/runs/{id}"), []).expect(204);
        id
    });
    let recordings = server.data().join("recordings");
    let is_stored = |id: &str| recordings.join(format!("{id}.ridge")).exists();
    let found = server.admin.get("/deleted-runs?q=OLD").expect(200);
    assert!(found["total"] == 1 && found["runs"][0]["id"] == old);
    server.admin.send("DELETE", &format!("/deleted-runs/{erased}"), []).expect(204);
    assert!(!is_stored(&erased));

    server.process.stop(Signal::TERM);
    for (id, hours) in [(&young, 30 * 24 - 1), (&old, 30 * 24 + 1)] {
        let earlier = format!("deleted_at_ms = deleted_at_ms - {hours} * 3600000");
        let sql = format!("UPDATE runs SET {earlier} WHERE id = '{id}'");
        execute(&server.data().join("ridgeline.db"), &sql);
    }
    server.restart();
    eventually("the old run to go", || (!is_stored(&old)).then_some(()));
    server.admin.post(&format!("/runs/{old}/restore"), []).expect(404);
    assert_eq!(server.admin.get("/storage").expect(200)["runs"], 0);
    server.admin.post(&format!("/runs/{young}/restore"), []).expect(200);
    let storage = server.admin.get("/storage").expect(200);
    let recording = server.admin.get(&format!("/runs/{young}/recording")).bytes;
    assert!(storage["runs"] == 1 && storage["recordings_bytes"] == recording.len(), "{storage}");
}

#[test]
fn a_lost_cache_is_derived_again() {
    let server = Server::start();
    let report = format!("/runs/{}/report", server.admin.import("trace.json", TRACE));
    let before = server.admin.get(&report).expect(200);
    fs::remove_dir_all(server.data().join("cache")).unwrap();
    assert_eq!(server.admin.get(&report).expect(200), before);
}
