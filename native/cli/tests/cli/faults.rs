//! The stores under faults. Whatever happens, the agent gets its original, or a view whose marker retrieves.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use rusqlite::Connection;
use serde_json::Value;

use crate::harness::{Home, finish, passing_run, post_tool};

fn data(home: &Home, name: &str) -> PathBuf {
    home.0.path().join(".tokenless").join(name)
}

fn request(salt: &str) -> String {
    format!("{}\n", post_tool(&passing_run(salt)))
}

/// The hash in a reply, if it has one. Without one, the output must be whole.
fn key_of(reply: &Value, salt: &str) -> Option<String> {
    let key = reply["result"]["stash_keys"][0].as_str().map(str::to_owned);
    assert!(key.is_some() || reply["result"]["output"] == passing_run(salt), "{reply}");
    key
}

fn compress(home: &Home, salt: &str) -> Option<String> {
    key_of(&home.run(&["compress"], request(salt)).json(), salt)
}

fn assert_retrieves(home: &Home, key: &str, salt: &str) {
    let done = home.run(&["retrieve", key], "");
    assert!(done.out == passing_run(salt), "{salt}: {}", done.err);
}

fn total(home: &Home, figure: &str) -> u64 {
    home.run(&["stats", "summary", "--json"], "").json()["total"][figure].as_u64().unwrap()
}

fn assert_sound(home: &Home) {
    for name in ["stash.db", "stats.db"] {
        let check =
            Connection::open(data(home, name)).unwrap().query_row("PRAGMA integrity_check", [], |row| row.get(0));
        assert_eq!(check, Ok("ok".to_owned()));
    }
    assert_eq!(set_aside(home), 0);
}

fn set_aside(home: &Home) -> usize {
    let names = fs::read_dir(data(home, "")).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.contains(".corrupt-") && !name.ends_with("-wal") && !name.ends_with("-shm")).count()
}

/// Starts 32 workers that each store and retrieve a few results. Gives how many were stored.
fn stampede(home: &Home) -> u64 {
    let work = |worker: usize| {
        let salts = (0..4).map(move |round| format!("w{worker}_{round}"));
        salts.filter_map(|salt| compress(home, &salt).map(|key| assert_retrieves(home, &key, &salt))).count() as u64
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..32).map(|worker| scope.spawn(move || work(worker))).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).sum()
    })
}

#[test]
fn thirty_two_processes_share_a_new_store() {
    let home = Home::new();
    // On a crowded machine, a process may rightly give up waiting.
    assert!(stampede(&home) > 64);
    assert!((65..=128).contains(&total(&home, "records")));
    assert_sound(&home);
}

#[test]
fn thirty_two_processes_replace_a_corrupt_store_once() {
    let home = Home::new();
    for name in ["stash.db", "stats.db"] {
        home.write(name, &"not a database ".repeat(500));
    }
    assert!(stampede(&home) > 64);
    assert_eq!(set_aside(&home), 2);
}

#[test]
fn every_marker_outlives_a_kill() {
    let home = Home::new();
    let mut returned = Vec::new();
    for round in 0..24_u64 {
        let salt = move |n: usize| format!("r{round}_{n}");
        let mut child = home.command(&["compress", "--lines"]).spawn().unwrap();
        let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        std::thread::spawn(move || (0..).try_for_each(|n| stdin.write_all(request(&salt(n)).as_bytes())));
        // Some die while they open the stores, the others in the middle of their work.
        let mut lines = BufReader::new(stdout).lines().map_while(Result::ok);
        let early: Vec<_> = lines.by_ref().take(round as usize % 4).collect();
        std::thread::sleep(Duration::from_micros(round * 7919 % 9000));
        child.kill().unwrap();
        child.wait().unwrap();
        let replies = early.into_iter().chain(lines).map_while(|line| serde_json::from_str(&line).ok());
        returned.extend(replies.enumerate().map(|(n, reply)| (key_of(&reply, &salt(n)).unwrap(), salt(n))));
    }
    assert!(returned.len() >= 36);
    returned.iter().for_each(|(key, salt)| assert_retrieves(&home, key, salt));
    assert_sound(&home);
}

#[test]
fn a_writer_that_never_lets_go_costs_only_the_saving() {
    let home = Home::new();
    let key = compress(&home, "a").unwrap();
    let holders = ["stash.db", "stats.db"].map(|name| Connection::open(data(&home, name)).unwrap());
    holders.iter().for_each(|holder| holder.execute_batch("BEGIN IMMEDIATE").unwrap());
    assert_eq!(compress(&home, "b"), None);
    assert_retrieves(&home, &key, "a");
    drop(holders);
    assert!(compress(&home, "b").is_some());
}

#[test]
fn a_full_disk_loses_nothing_and_is_recovered_from() {
    let home = Home::new();
    let salts: Vec<_> = (0..60).map(|n| format!("n{n}")).collect();
    // A limit on the size of files stands in for the disk: first no room at all, then a little.
    for (blocks, stores_some) in [(0, false), (400, true)] {
        let mut limited = Command::new("/bin/sh");
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" compress --lines");
        limited.args(["-c", &script, env!("CARGO_BIN_EXE_tokenless")]).env_clear().env("HOME", home.0.path());
        limited.stdin(Stdio::piped()).stdout(Stdio::piped());
        let done = finish(&mut limited, salts.iter().map(|salt| request(salt)).collect::<String>());
        let replies = done.out.lines().map(|line| serde_json::from_str(line).unwrap());
        let keys: Vec<_> = replies.zip(&salts).map(|(reply, salt)| key_of(&reply, salt)).collect();
        assert_eq!((keys.len(), keys[0].is_some(), keys.contains(&None)), (60, stores_some, true));
        keys.iter().zip(&salts).for_each(|(key, salt)| key.iter().for_each(|key| assert_retrieves(&home, key, salt)));
    }
    assert_retrieves(&home, &compress(&home, "later").unwrap(), "later");
    assert_sound(&home);
}

#[test]
fn a_read_only_folder_still_serves_and_the_hook_counts_the_retrieval() {
    let home = Home::new();
    let key = compress(&home, "a").unwrap();
    let set_mode = |path: PathBuf, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    let set_modes = |folder, file| {
        set_mode(data(&home, ""), folder);
        fs::read_dir(data(&home, "")).unwrap().for_each(|entry| set_mode(entry.unwrap().path(), file));
    };
    // Modes do not bind root, so root runs a copy of the program as nobody.
    let program = home.0.path().join("tokenless");
    assert!(Command::new("cp").arg(env!("CARGO_BIN_EXE_tokenless")).arg(&program).status().unwrap().success());
    set_mode(home.0.path().to_owned(), 0o755);
    let confined = |args: &[&str], input: String| {
        let mut command = Command::new(&program);
        command.args(args).env_clear().env("HOME", home.0.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        if program.metadata().unwrap().uid() == 0 {
            command.uid(65534).gid(65534);
        }
        finish(&mut command, input)
    };

    set_modes(0o555, 0o444);
    let (refused, served) = (confined(&["compress"], request("b")), confined(&["retrieve", &key], String::new()));
    let summary = confined(&["stats", "summary", "--json"], String::new());
    set_modes(0o700, 0o600);
    assert_eq!(key_of(&refused.json(), "b"), None);
    assert_eq!(served.out, passing_run("a"));
    assert_eq!(summary.json()["total"]["records"], 1);

    assert_eq!(total(&home, "retrieve_hits"), 0);
    let mut hook = post_tool(&served.out);
    hook["input"]["command"] = format!("tokenless retrieve {key}").into();
    home.run(&["compress"], hook.to_string());
    assert_eq!([total(&home, "retrieve_hits"), total(&home, "retrieved_views")], [1, 1]);
}

#[test]
fn a_store_that_is_damaged_inside_is_named_and_then_set_aside() {
    let home = Home::new();
    let key = compress(&home, "a").unwrap();
    for name in ["stash.db", "stats.db"] {
        Connection::open(data(&home, name)).unwrap().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
        let mut bytes = fs::read(data(&home, name)).unwrap();
        bytes[100..].fill(0xa5);
        fs::write(data(&home, name), bytes).unwrap();
    }
    let done = home.run(&["stats", "summary"], "");
    assert!(done.code == 1 && done.err.contains("stats.db"), "{}", done.err);
    assert_retrieves(&home, &compress(&home, "b").unwrap(), "b");
    assert_eq!((set_aside(&home), total(&home, "records")), (2, 1));
    assert_eq!(home.run(&["retrieve", &key], "").code, 1);
}

#[test]
fn statistics_from_a_newer_version_are_left_alone() {
    let home = Home::new();
    compress(&home, "a");
    let newer = Connection::open(data(&home, "stats.db")).unwrap();
    newer.execute("UPDATE tokenless_format SET version = 99", []).unwrap();
    assert_retrieves(&home, &compress(&home, "b").unwrap(), "b");
    for args in [&["stats", "summary"][..], &["stats", "clear", "--yes"]] {
        assert!(home.run(args, "").err.contains("only a newer Tokenless"));
    }
    assert_eq!(newer.query_row("SELECT count(*) FROM tokenless_calls", [], |row| row.get(0)), Ok(1));
}

#[test]
fn the_references_tables_are_neither_counted_nor_cleared() {
    let home = Home::new();
    home.write("config.json", r#"{ "stats_enabled": true, "sls_enabled": true, "compression_enabled": true }"#);
    let theirs = ["stash", "stats"].map(|table| {
        let file = Connection::open(data(&home, &format!("{table}.db"))).unwrap();
        let fill =
            format!("PRAGMA journal_mode = WAL; CREATE TABLE {table} (text); INSERT INTO {table} VALUES ('theirs')");
        file.execute_batch(&fill).unwrap();
        (table, file)
    });
    assert_eq!(total(&home, "records"), 0);
    assert_retrieves(&home, &compress(&home, "a").unwrap(), "a");
    assert_eq!(total(&home, "records"), 1);
    assert_eq!(home.run(&["stats", "clear", "--yes"], "").code, 0);
    for (table, file) in theirs {
        assert_eq!(file.query_row(&format!("SELECT * FROM {table}"), [], |row| row.get(0)), Ok("theirs".to_owned()));
    }
}
