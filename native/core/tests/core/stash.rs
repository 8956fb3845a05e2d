//! The stash: retrieval, lifetime, privacy, and files that are not as they should be.

use std::fs;
use std::time::Duration;

use tokenless_core::protocol::*;
use tokenless_core::{Engine, Settings};

use crate::harness::{Bench, passing_run, session, shell};

fn store(bench: &Bench, who: &str, salt: &str) -> String {
    bench.post_as(&session(who), shell("cargo test", &passing_run(salt))).stash_keys.remove(0)
}

fn data_files(bench: &Bench) -> Vec<std::path::PathBuf> {
    fs::read_dir(bench.folder.path().join("data")).unwrap().map(|file| file.unwrap().path()).collect()
}

#[test]
fn selectors_and_authorisation() {
    let bench = Bench::new();
    let key = store(&bench, "s", "a");
    let retrieve = |extra: serde_json::Value| {
        let mut input = serde_json::json!({ "hash_or_marker": format!("see <<tokenless:{}>>", key.to_uppercase()), "visible_markers": [key] });
        input.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        let result = bench.engine.retrieve(&session("s"), &serde_json::from_value(input).unwrap());
        result.map_or_else(|error| error.code().to_owned(), |result| result.payload)
    };
    let case = |n: usize| format!("test parser::a::case_{n} ... ok\n");
    assert_eq!(retrieve(serde_json::json!({ "lines": "3-4" })), case(2) + &case(3));
    assert_eq!(retrieve(serde_json::json!({ "grep": "case_(7|9) " })), format!("8:{}10:{}", case(7), case(9)));
    assert_eq!(
        retrieve(serde_json::json!({ "lines": "2-", "max_chars": 40 })),
        case(1) + "[More follows: ask for lines 3-43]"
    );
    assert_eq!(retrieve(serde_json::json!({ "visible_markers": [] })), "unauthorized");
    for bad in [
        serde_json::json!({ "lines": "9-3" }),
        serde_json::json!({ "lines": "99" }),
        serde_json::json!({ "grep": "(" }),
    ] {
        assert_eq!(retrieve(bad), "invalid_request");
    }
}

#[test]
fn an_expired_original_is_told_from_an_unknown_one_and_leaves_the_disk() {
    let bench = Bench::with(Settings { stash_ttl: Some(1), ..Settings::default() });
    let key = store(&bench, "s", "a");
    let packed = zstd::bulk::compress(passing_run("a").as_bytes(), 1).unwrap();
    let on_disk = || {
        data_files(&bench).iter().any(|file| fs::read(file).unwrap().windows(packed.len()).any(|part| part == packed))
    };
    assert!(on_disk());
    std::thread::sleep(Duration::from_millis(1100));
    assert_eq!(bench.fetch(&key).unwrap_err().code(), "expired");
    bench.post_as(&session("other"), shell("true", ""));
    assert!(!on_disk());
    assert_eq!(bench.fetch(&key).unwrap_err().code(), "expired");
    assert_eq!(bench.fetch(&"0".repeat(24)).unwrap_err().code(), "not_found");
}

#[test]
fn eviction_takes_the_idlest_session_first() {
    let bench = Bench::with(Settings { stash_capacity: 3, ..Settings::default() });
    let keys = [("busy", "a"), ("idle", "b"), ("busy", "c"), ("busy", "d")].map(|(who, salt)| {
        std::thread::sleep(Duration::from_millis(2));
        store(&bench, who, salt)
    });
    assert_eq!(keys.map(|key| bench.fetch(&key).is_ok()), [true, false, true, true]);
}

#[cfg(unix)]
#[test]
fn files_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let bench = Bench::new();
    store(&bench, "s", "a");
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&bench.folder.path().join("data")), 0o700);
    assert_eq!(data_files(&bench).iter().map(|file| mode(file)).collect::<Vec<_>>(), [0o600; 6]);
}

#[test]
fn a_corrupt_stash_is_set_aside_and_replaced() {
    let bench = Bench::new();
    let garbage = "not a database ".repeat(500);
    fs::create_dir(bench.folder.path().join("data")).unwrap();
    fs::write(bench.folder.path().join("data/stash.db"), &garbage).unwrap();
    store(&bench, "s", "a");
    let aside = data_files(&bench).into_iter().filter(|file| file.to_str().unwrap().contains("stash.db.corrupt-"));
    assert_eq!(aside.filter(|file| fs::read(file).unwrap() == garbage.as_bytes()).count(), 1);
}

#[cfg(unix)]
#[test]
fn a_folder_deleted_under_a_running_engine_is_made_again() {
    let bench = Bench::new();
    store(&bench, "s", "a");
    fs::remove_dir_all(bench.folder.path().join("data")).unwrap();
    assert_eq!(bench.fetch(&store(&bench, "s", "b")).unwrap(), passing_run("b"));
}

#[test]
fn a_damaged_copy_is_refused_and_mended_when_the_original_comes_again() {
    let bench = Bench::new();
    let key = store(&bench, "s", "a");
    let database = rusqlite::Connection::open(bench.folder.path().join("data/stash.db")).unwrap();
    database.execute("UPDATE tokenless_originals SET zstd = zeroblob(length(zstd))", []).unwrap();
    assert!(bench.fetch(&key).unwrap_err().to_string().contains("damaged"));
    assert_eq!(bench.fetch(&store(&bench, "s", "a")).unwrap(), passing_run("a"));
}

#[test]
fn a_store_from_a_newer_version_is_not_touched() {
    let bench = Bench::new();
    let key = store(&bench, "s", "a");
    let database = rusqlite::Connection::open(bench.folder.path().join("data/stash.db")).unwrap();
    database.execute("UPDATE tokenless_format SET version = 99", []).unwrap();
    let later = Engine::new(bench.engine.settings.clone(), None).unwrap();
    let result = later.post_tool(&session("s"), shell("cargo test", &passing_run("b"))).unwrap();
    assert_eq!(result.disposition, Disposition::RecoverabilityUnavailable);
    assert!(bench.fetch(&key).unwrap_err().to_string().contains("only a newer Tokenless"));
}

#[test]
fn another_programs_tables_are_left_alone() {
    let bench = Bench::new();
    fs::create_dir(bench.folder.path().join("data")).unwrap();
    let database = rusqlite::Connection::open(bench.folder.path().join("data/stash.db")).unwrap();
    database
        .execute_batch("CREATE TABLE stash (payload); INSERT INTO stash VALUES ('theirs'); PRAGMA user_version = 7")
        .unwrap();
    store(&bench, "s", "a");
    let theirs = database.query_row("SELECT * FROM stash, pragma_user_version", [], |row| row.try_into());
    assert_eq!(theirs, Ok(("theirs".to_owned(), 7)));
}
