use serde_json::{Value, json};

use crate::harness::Home;

fn records() -> Value {
    (0..100).map(|n| json!({ "id": n, "name": format!("crate {n}") })).collect()
}

#[test]
fn a_response_is_reduced_and_a_part_of_it_retrieved() {
    let home = Home::new();
    let text = format!("\u{feff}{:#}\r\n", records());
    let done = home.run(&["compress-response", "--agent-id", "a", "--session-id", "s", "--tool-use-id", "t"], &text);
    assert_eq!(done.json().as_array().unwrap().len(), 33);
    assert_eq!(home.run(&["retrieve", &done.out], "").out, text);
    assert_eq!(home.run(&["retrieve", &done.out, "--path", "$[50]"], "").json(), records()[50]);
    assert_eq!(home.run(&["compress-response", "--no-stash"], &text).json(), records());
}

#[test]
fn toon_goes_there_and_back_and_short_json_passes_through() {
    let home = Home::new();
    let toon = home.run(&["compress-toon"], records().to_string()).out;
    assert!(toon.starts_with("[100]{id,name}:\n") && toon.ends_with("99,crate 99"));
    assert_eq!(home.run(&["decompress-toon"], &toon).json(), records());
    assert_eq!(
        home.run(&["compress-toon", "--min-toon-chars", "9000"], records().to_string()).out,
        records().to_string()
    );
}

#[test]
fn schemas_are_truncated_unless_nothing_may_be_stored() {
    let home = Home::new();
    let tools = json!([{ "name": "tool", "description": "Moves a crate. ".repeat(60).trim() }]);
    let done = home.run(&["compress-schema", "--batch"], tools.to_string());
    assert!(done.json()[0]["description"].as_str().unwrap().len() <= 256);
    assert_eq!(home.run(&["retrieve", &done.out], "").json(), tools);
    assert_eq!(home.run(&["compress-schema", "--no-stash"], tools.to_string()).json(), tools);
}

#[test]
fn bad_input_exits_2_and_names_the_cause() {
    let cases = [
        (&["compress-response"][..], "{\n  \"a\": 1,\n}", "line 3, column 1: expected a key"),
        (&["compress-response"], "", "expected a value"),
        (&["compress-toon"], "[1] x", "expected the end"),
        (&["compress-schema", "--batch"], "{}", "expected an array"),
        (&["decompress-toon"], "a[3]: 1,2", "invalid TOON"),
    ];
    for (args, input, cause) in cases {
        let done = Home::new().run(args, input);
        assert_eq!((done.code, done.out.as_str()), (2, ""));
        assert!(done.err.contains(cause), "{}", done.err);
    }
}
