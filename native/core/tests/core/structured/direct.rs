use serde_json::{Value, json};
use tokenless_core::protocol::*;

use super::*;
use crate::harness::session;

fn respond(bench: &Bench, value: &Value, options: Value) -> (Value, Compressed) {
    let options = serde_json::from_value(options).unwrap();
    let result = bench.engine.compress_response(&session("test"), &pretty(value.clone()), &options).unwrap();
    (serde_json::from_str(&result.output).unwrap(), result)
}

#[test]
fn a_response_is_cut_at_its_limits_at_any_size() {
    let bench = Bench::new();
    let value =
        json!({ "text": "é".repeat(300), "list": (0..200).collect::<Value>(), "a": { "b": { "c": parcels(3) } } });
    let options =
        json!({ "truncate_strings_at": 20, "truncate_arrays_at": 3, "array_tail_preserve": 1, "max_depth": 2 });
    let (cut, result) = respond(&bench, &value, options);
    let notice = format!("[Original: tokenless retrieve {}]", result.stash_keys[0]);
    assert_eq!(cut["text"], format!("{}[280 more characters, $.text] {notice}", "é".repeat(20)));
    assert_eq!(
        cut["list"],
        json!([0, 1, 2, "[196 more items, $.list: shown are indexes 0-2,199 of 200. In all: 0 to 199]", 199])
    );
    assert_eq!(cut["a"], json!({ "b": { "c": "[3 nested items, $.a.b.c]" } }));
    assert_eq!(bench.fetch(&result.stash_keys[0]).unwrap(), pretty(value));
}

#[test]
fn without_a_stash_only_a_named_limit_cuts() {
    let bench = Bench::new();
    let value = json!({ "text": "word ".repeat(2000), "parcels": parcels(100) });
    assert_eq!(respond(&bench, &value, json!({ "recovery": { "kind": "none" } })).0, value);
    let (cut, result) = respond(&bench, &value, json!({ "recovery": { "kind": "none" }, "truncate_strings_at": 4 }));
    assert_eq!(cut, json!({ "text": "word[9996 more characters, $.text]", "parcels": parcels(100) }));
    assert!(result.stash_keys.is_empty());
}

#[test]
fn a_dry_run_measures_and_changes_nothing() {
    let bench = Bench::with(Settings { compression_enabled: false, ..Settings::default() });
    let (_, result) = respond(&bench, &parcels(100).into(), json!({}));
    assert_eq!((result.disposition, result.output), (Disposition::DryRun, pretty(parcels(100))));
    assert!(result.after_tokens < result.before_tokens / 2);
}

#[test]
fn json_that_toon_cannot_hold_passes_through() {
    let engine = Bench::new().engine;
    let toon = |text: &str| engine.compress_toon(&session("test"), text, &Default::default()).unwrap().output;
    let text = pretty(parcels(20));
    assert!(toon(&text).starts_with("[20]{id,label,depot,state,grams}:\n  7000,parcel-0,Leeds,stored,500\n"));
    assert_eq!(engine.decompress_toon(&toon(&text)).unwrap(), text.clone() + "\n");
    for odd in ["0.12345678901234567891", "7000, \"id\": 1", "\"\\ud83e\""] {
        let text = text.replace("7000", odd);
        assert_eq!(toon(&text), text);
        assert_eq!(engine.decompress_toon(&text).unwrap(), text);
    }
}

#[test]
fn decoding_toon_never_rounds() {
    let engine = Bench::new().engine;
    for number in ["0.12345678901234567891", "123456789012345678901234567890", "9007199254740993", "1e-400"] {
        match engine.decompress_toon(&format!("a: {number}")) {
            Ok(json) => assert_shows(&json, &[number]),
            Err(error) => assert_shows(&error.to_string(), &["would lose digits"]),
        }
    }
}
