use serde_json::{Value, json};
use tokenless_core::protocol::*;
use tokenless_core::select::Selector;

use super::reader::read;
use super::*;
use crate::harness::{lines, shell, view};

/// An object with these members before a list that makes it worth compressing.
fn beside_a_list(members: &str) -> String {
    format!("{{\n{members},\n\"parcels\": {}\n}}", pretty(parcels(12)))
}

#[test]
fn flat_records_are_plain_toon() {
    let records: Vec<_> =
        (0..8).map(|n| json!({ "id": n, "name": format!("crate {n}"), "full": n % 2 == 0 })).collect();
    let value = json!({ "total": 8, "crates": records });
    let result = api(&pretty(value.clone()));
    assert!(result.output.starts_with("total: 8\ncrates[8]{id,name,full}:\n  0,crate 0,true\n  1,crate 1,false\n"));
    assert_eq!(result.applied_operations, [Technique::JsonCleanup, Technique::Toon]);
    let back = Bench::new().engine.decompress_toon(&result.output).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&back).unwrap(), value);
}

#[test]
fn json_without_lists_is_compact_json() {
    let value: Value = (0..30).map(|n| (format!("Key {n}"), json!(format!("{n}, or: more")))).collect();
    assert_eq!(view("./settings --json", &pretty(value.clone())), value.to_string());
}

#[test]
fn what_records_share_is_stated_once() {
    let owner = |name| json!({ "name": name, "biography": format!("{name} has looked after these parcels for years. ").repeat(4) });
    let record = |n: usize| {
        let link = format!("https://depot.example.org/parcels/{n}/track");
        json!({ "n": n, "carrier": "Overnight Freight", "owner": owner(["Depot", "Store"][n % 2]), "link": link })
    };
    let value: Value = (10..20).map(record).collect();
    let view = lossless(&value.to_string());
    let template = "{n:*,carrier:Overnight Freight,owner:*,link:`https://depot.example.org/parcels/${n}/track`}";
    assert_shows(&view, &["$owner1 = {name:Depot,", "[10]{n,owner}:\n", template, "\n  11,$owner2\n"]);
    assert_eq!(read(&view), value.to_string());
}

#[test]
fn url_prefixes_and_passages_are_shared_but_patches_are_not() {
    let footer = lines(0..8, |n| format!("Reply with command number {n} to tell the bot what to do."));
    let record = |n: usize| {
        let body = format!("Raises the version of library number {n} by one.\n{footer}");
        let link = format!("https://code.example.org/teams/logistics/changes/{}", n * 7919);
        json!({ "link": link, "body": body, "patch": format!("@@ -{n} +{n} @@\n{footer}") })
    };
    let value: Value = (1..12).map(record).collect();
    let view = lossless(&value.to_string());
    assert_shows(
        &view,
        &["$url1/7919,\"Raises the version of library number 1 by one.\\n\"+$text1,\"@@ -1 +1 @@\\nReply"],
    );
    assert_eq!(read(&view), value.to_string());
}

#[test]
fn one_record_in_another_key_order_keeps_it() {
    let mut records = parcels(30);
    records[9] = json!({ "label": "odd", "id": 1, "depot": "Graz", "state": "stored", "grams": 1 });
    let view = lossless(&pretty(records.clone()));
    assert_shows(&view, &["state:stored", "{label:odd,id:1,"]);
    assert_eq!(read(&view), Value::from(records).to_string());
}

#[test]
fn values_survive_as_they_were_written() {
    let numbers = ["340282366920938463463374607431768211457", "9007199254740995", "2.50", "1e-999", "3E+700", "-0"];
    let members = format!(
        r#""numbers": [{}], "mode": "archive", "mode": "delete", "signed_by": null, "ports": [], "match": {{}},
        "suffix": "", "verify": false, "debug": "queries", "stack": "green", "trace": "a41f", "logs": ["lock held"],
        "row": ["A-1", null, 4], "cut": "half \ud83e", "note": "see <<tokenless:aaaaaaaaaaaabbbbbbbbbbbb>>""#,
        numbers.join(", ")
    );
    let result = api(&beside_a_list(&members));
    assert_eq!(result.recoverability, Recoverability::Lossless);
    assert_shows(&result.output, &[&numbers.join(","), "mode: archive\nmode: delete\n", "row: [A-1,null,4]"]);
    assert_shows(&result.output, &["signed_by: null\nports: []\nmatch: {}\nsuffix: \"\"\nverify: false\n"]);
    assert_shows(&result.output, &["debug: queries\nstack: green\ntrace: a41f\nlogs: [lock held]"]);
    assert_shows(&result.output, &[r#""half \ud83e""#, "see <<tokenless:aaaaaaaaaaaabbbbbbbbbbbb>>"]);
}

#[test]
fn strings_that_look_like_the_outline_are_quoted() {
    let strings = r#"["json($item1)","$url1","*","each x","`a`","+1","007"]"#;
    assert_shows(&api(&beside_a_list(&format!("\"odd\": {strings}"))).output, &[strings]);
}

#[test]
fn escapes_are_spelled_out_unless_they_are_invisible() {
    let view = api(&beside_a_list(r#""text": "caf\u00e9 \ud83d\udce6 a\/b \u200b \u0022 \\u00e9""#)).output;
    assert_shows(&view, &[r#""café 📦 a/b \u200b \u0022 \\u00e9""#]);
}

#[test]
fn a_small_closed_list_and_a_deep_leaf_stay() {
    let allowed: Vec<_> = (0..170).map(|n| format!("scope.{n}")).collect();
    assert_shows(&view("./scopes", &pretty(allowed.clone())), &allowed.iter().map(String::as_str).collect::<Vec<_>>());

    let deep = (0..14).fold(json!({ "upstream": "fallback-eu" }), |inner, _| json!({ "within": inner }));
    let view = view("./dump", &pretty(json!({ "deep": deep, "parcels": parcels(400) })));
    assert_shows(&view, &["fallback-eu", "more records"]);
}

#[test]
fn a_sample_keeps_the_ends_errors_outliers_and_rare_values() {
    let mut records = parcels(600);
    records[101]["depot"] = json!("Tromsø");
    records[202]["grams"] = json!(-90_000);
    records[303]["label"] = json!("parcel-303 could not be scanned");
    records[404]["held_by"] = json!("customs");
    records[450]["label"] = Value::Null;
    records[505].as_object_mut().unwrap().shift_remove("depot");
    (110..170).step_by(2).for_each(|n| records[n]["state"] = json!("failed"));
    let view = api(&json!({ "parcels": records }).to_string()).output;
    for n in [0, 3, 101, 202, 303, 404, 450, 505, 596, 599].into_iter().chain((110..170).step_by(2)) {
        assert_shows(&view, &[&(7000 + n).to_string()]);
    }
    assert_shows(&view, &["parcels[44 of 600]", "[556 more records, $.parcels: shown are indexes 0-3,101,"]);
    assert_shows(&view, &["state: stored ×570, failed ×30", "grams: -90000 to 600"]);
}

#[test]
fn a_word_that_every_record_has_does_not_hide_real_errors() {
    let mut records = parcels(500);
    records.iter_mut().for_each(|record| record["policy"] = json!("fail fast"));
    (100..400).step_by(10).for_each(|n| records[n]["state"] = json!("crashed"));
    let view = api(&pretty(records)).output;
    assert_eq!(view.matches(",crashed,").count(), 30);
    assert_shows(&view, &["of 500]", "same in all shown"]);
}

#[test]
fn a_log_in_json_lines_keeps_its_errors_and_rare_messages() {
    let log = lines(0..2000, |n| match n {
        700 => json!({ "level": 50, "at": n, "msg": "upstream gone" }).to_string(),
        1300 => json!({ "level": 30, "at": n, "msg": "settings reloaded from disk" }).to_string(),
        _ => json!({ "level": 30, "at": n, "msg": format!("served request {n} in {}ms", n % 50) }).to_string(),
    });
    let view = view("kubectl logs api", &log);
    assert_shows(&view, &["JSON lines[32 of 2000]", "50,700,upstream gone", "settings reloaded from disk"]);
}

#[test]
fn json_inside_a_string_is_compressed_but_a_file_is_not() {
    let block = json!({ "content": [{ "type": "text", "text": pretty(parcels(20)) }] });
    assert_shows(&api(&block.to_string()).output, &["text(json)[20]{id,label,depot,", "7019,parcel-19,Lyon"]);

    let file = pretty(parcels(3));
    let view = api(&beside_a_list(&format!("\"content\": {}", json!(file)))).output;
    assert_shows(&view, &[&json!(file).to_string()]);
}

#[test]
fn a_slot_that_takes_no_text_gets_json_of_the_same_shape() {
    let block = json!({ "content": [{ "type": "text", "text": pretty(parcels(500)) }], "isError": false });
    let mut input = tool("mcp__depot__list", json!({}), &block.to_string());
    input.capabilities.replace_with_text = false;
    let result = Bench::new().post(input);
    let outer: Value = serde_json::from_str(&result.output).unwrap();
    let inner: Vec<Value> = serde_json::from_str(outer["content"][0]["text"].as_str().unwrap()).unwrap();
    assert_eq!((&inner[..4], inner.len(), &outer["isError"]), (&parcels(4)[..], 33, &json!(false)));
    assert_shows(inner[32].as_str().unwrap(), &["[468 more records, $.content[0].text:", &result.stash_keys[0]]);
}

#[test]
fn lines_around_json_and_several_values_stay() {
    let output =
        format!("HTTP/2 200\r\nlink: <next>\r\n\r\n{}\n--- second\n{}201\n", pretty(parcels(9)), pretty(parcels(7)));
    let view = view("curl -i https://example.org/a; curl https://example.org/b", &output);
    assert!(view.starts_with("HTTP/2 200\r\nlink: <next>\r\n\r\n[9]{id,"), "{view}");
    assert_shows(&view, &["\n--- second\n[7]{id,", "\n201\n"]);
}

#[test]
fn json_cut_by_head_loses_only_its_indentation() {
    let start: String = pretty(parcels(40)).split_inclusive('\n').take(100).collect();
    let view = view("curl -s https://example.org | head -100", &start);
    assert_eq!(view.replace([' ', '\n'], ""), start.replace([' ', '\n'], ""));
    assert!(view.len() * 4 < start.len() * 3);
}

#[test]
fn broken_json_and_printed_files_stay_exact() {
    let broken = pretty(parcels(20)).replacen("\"Graz\",", "\"Graz\"", 1);
    assert_eq!(view("./render", &broken), broken);
    assert_eq!(view("head -n 900 parcels.json", &pretty(parcels(90))), pretty(parcels(90)));
}

#[test]
fn bulk_is_folded_but_what_the_next_call_needs_is_not() {
    let blob = |length: usize| "Qm9keSBvZiBhIHNpZ25hdHVyZQ9Xz4Lk".repeat(length / 32);
    let record = |n: usize| {
        let url = format!("https://api.example.org/shops/s{}", n * 31);
        let links = ["staff", "orders{/id}", "stock"]
            .map(|path| (format!("{}_url", &path[..3]), json!(format!("{url}/{path}"))));
        let own = [("url".into(), json!(url)), ("logo".into(), json!(blob(800 + 32 * n)))];
        own.into_iter().chain(links).collect::<Value>()
    };
    let issuer = "https://login.example.org";
    let endpoints = json!({ "issuer": issuer, "a": format!("{issuer}/auth"), "b": format!("{issuer}/token"), "c": format!("{issuer}/keys") });
    let value =
        json!({ "next_page": blob(900), "endpoints": endpoints, "shops": (0..9).map(record).collect::<Value>() });
    let view = api(&value.to_string()).output;
    assert_shows(&view, &["[3 derived links]", "[800 characters of base64]", &blob(900), "/auth", "/token", "/keys"]);
    assert_hides(&view, &["/staff"]);
}

#[test]
fn a_path_gives_just_its_part() {
    let bench = Bench::new();
    let members = r#""sum": 0.10000000000000000001, "twice": 1, "twice": 2.0, "odd key": "\ud83e""#;
    let text = format!("{{{members}, \"inner\": {}}}\ndone\n", json!(json!({ "parcels": parcels(400) }).to_string()));
    let result = bench.post(shell("./export", &text));
    assert_shows(&result.output, &["$.inner.parcels:", "with --path JSONPATH]"]);
    let hash = tokenless_core::marker::Hash::parse(&result.output).unwrap();
    let select = |path| {
        bench.engine.fetch(&Attribution::default(), &hash, &Selector { path: Some(path), ..Selector::default() })
    };
    assert_eq!(select("$.sum").unwrap(), "0.10000000000000000001\n");
    assert_eq!(select("twice").unwrap(), "[\n1,\n2.0\n]\n");
    assert_eq!(select("$['odd key']").unwrap(), "\"\\ud83e\"\n");
    assert_eq!(select(".inner.parcels[250]").unwrap(), format!("{}\n", parcels(251)[250]));
    assert_eq!(select("$.inner.parcels[?@.id > 7397].label").unwrap(), "[\n\"parcel-398\",\n\"parcel-399\"\n]\n");
    assert_shows(&select("$.nothing").unwrap_err().to_string(), &["nothing matches", "\"inner\""]);
    assert_shows(&select("$..*..*..*").unwrap_err().to_string(), &["too complex"]);
    assert_eq!(select("$[").unwrap_err().exit_code(), 2);
}
