use serde_json::{Value, json};
use tokenless_core::protocol::*;

use super::*;
use crate::harness::session;

fn compress(tools: &Value, truncate: bool) -> Value {
    let options = SchemaOptions { truncate: Some(truncate), ..SchemaOptions::default() };
    let result = Bench::new().engine.compress_schema(&session("test"), &pretty(tools.clone()), &options).unwrap();
    serde_json::from_str(&result.output).unwrap()
}

fn parameters(schema: Value) -> Value {
    compress(&json!({ "name": "tool", "parameters": schema }), false)["parameters"].take()
}

fn described(description: &str, truncate: bool) -> String {
    compress(&json!({ "name": "tool", "description": description }), truncate)["description"].as_str().unwrap().into()
}

fn before_model(bench: &Bench, tools: Vec<Value>, context: &str, recovery: Value) -> BeforeModelResult {
    let capabilities = json!({ "replace_tools": true, "recovery": recovery });
    let input = json!({ "tools": tools, "visible_context": [context], "capabilities": capabilities });
    bench.engine.before_model(&session("test"), serde_json::from_value(input).unwrap()).unwrap()
}

fn chatter() -> String {
    (0..12).map(|n| format!("Here is remark number {n} about the history of this tool. ")).collect()
}

#[test]
fn annotations_go_but_properties_and_data_of_their_names_stay() {
    let properties = |extra: Value| {
        let mut title = json!({ "type": "string", "default": { "title": "kept", "examples": [1] } });
        title.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        json!({ "title": title, "examples": { "oneOf": [{ "const": 1, "title": "Low" }] }, "$schema": true })
    };
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#", "title": "Arguments", "required": ["title"],
        "properties": properties(json!({ "title": "Title", "examples": ["a"] })),
    });
    assert_eq!(parameters(schema), json!({ "required": ["title"], "properties": properties(json!({})) }));
}

#[test]
fn only_definitions_that_nothing_reaches_go() {
    let used =
        json!({ "a/b": { "items": { "$ref": "#/$defs/leaf/properties/x" } }, "leaf": { "properties": { "x": true } } });
    let mut all = used.clone();
    all["idle"] = json!({ "$ref": "#/$defs/idle" });
    let schema = |reference: &str, definitions: &Value| json!({ "properties": { "p": { "$ref": reference } }, "$defs": definitions });
    assert_eq!(parameters(schema("#/$defs/a~1b", &all)), schema("#/$defs/a~1b", &used));
    for unclear in ["#anchor", "#/$defs/%6ceaf", "https://example.org/own#/$defs/idle"] {
        assert_eq!(parameters(schema(unclear, &all)), schema(unclear, &all));
    }
}

#[test]
fn the_dialect_stays_where_validation_depends_on_it() {
    let cases = [
        ("draft-07", json!({ "items": [{ "type": "string" }] })),
        ("draft-07", json!({ "$ref": "#", "minimum": 3 })),
        ("draft-04", json!({ "minimum": 3, "exclusiveMinimum": true })),
    ];
    for (draft, property) in cases {
        let schema =
            json!({ "$schema": format!("http://json-schema.org/{draft}/schema#"), "properties": { "p": property } });
        assert_eq!(parameters(schema.clone()), schema);
    }
}

#[test]
fn every_shape_is_understood_and_the_rest_of_a_request_is_left_alone() {
    let shapes = |schema: Value| {
        let tool = |key: &str| json!({ "name": "tool", key: schema });
        let tools = json!([
            { "type": "function", "function": tool("parameters") }, tool("input_schema"), tool("inputSchema"),
            { "functionDeclarations": [tool("parametersJsonSchema")] }, { "type": "web_search" },
        ]);
        json!({ "model": "m", "messages": [{ "name": "user", "title": "t", "description": "a  b" }], "tools": tools })
    };
    assert_eq!(compress(&shapes(json!({ "title": "T", "type": "object" })), true), shapes(json!({ "type": "object" })));
}

#[test]
fn decoration_goes_and_code_stays() {
    let text = "## Usage\n\n**Never** send  `page_size`.   \n\nOne of `all` or `a  b`, like \"x  y\", **/*.ts or f(**kw).\n```\na\n\n  b\n```";
    let tidy =
        "Usage\nNever send page_size.\nOne of `all` or `a  b`, like \"x  y\", **/*.ts or f(**kw).\n```\na\n\n  b\n```";
    assert_eq!(described(text, false), tidy);
}

#[test]
fn truncation_cuts_at_a_sentence_and_keeps_values_and_prohibitions() {
    let cut = described(&format!("Files a report, e.g. Monthly. {}", chatter()), true);
    assert!(cut.chars().count() <= 256);
    assert_shows(
        &cut,
        &["Files a report, e.g. Monthly. Here", "this tool. [10 more sentences] [Original: tokenless retrieve "],
    );

    let binding = [
        "Speed is `slow`, `fast` or `rush`.",
        "Never pair `cc=all` with `private=1`.",
        "Do NOT use it for:\n- refunds\n- returns",
    ];
    let cut = described(&format!("Files a report. {}{}", chatter(), binding.join(" ")), true);
    assert_shows(&cut, &binding);
    assert_hides(&cut, &["number 5"]);
}

#[test]
fn tool_definitions_in_a_tool_result_are_data() {
    let tool = |n| json!({ "name": format!("tool{n}"), "description": "Use `this-week`.", "properties": { "title": { "title": "Headline" } } });
    assert_shows(&api(&pretty((0..9).map(tool).collect::<Value>())).output, &["Use `this-week`.", "title:Headline"]);
}

#[test]
fn before_model_truncates_only_when_asked_and_retrievable() {
    let tool = json!({ "name": "report", "description": chatter().trim(), "input_schema": { "type": "object" } });
    let recovery = json!({ "kind": "tool", "name": "get_back" });
    assert_eq!(
        before_model(&Bench::new(), vec![tool.clone()], "", recovery.clone()).tools,
        std::slice::from_ref(&tool)
    );

    let bench = Bench::with(Settings { schema_truncation_enabled: true, ..Settings::default() });
    assert_eq!(
        before_model(&bench, vec![tool.clone()], "", json!({ "kind": "none" })).tools,
        std::slice::from_ref(&tool)
    );
    let result = before_model(&bench, vec![tool.clone()], "", recovery.clone());
    assert_eq!(bench.fetch(&result.visible_markers[0]).unwrap(), tool.to_string());
    assert_eq!(result.tools[1]["name"], "get_back");
    assert_eq!(result.tools[1]["input_schema"]["required"], json!(["hash_or_marker"]));
    assert_eq!(before_model(&bench, vec![tool], "", recovery), result);
}

#[test]
fn the_retrieve_tool_is_declared_once_and_only_when_a_marker_is_visible() {
    let (bench, recovery) = (Bench::new(), json!({ "kind": "tool", "name": "get_back" }));
    let tools = vec![json!({ "type": "function", "function": { "name": "other" } })];
    let context = "<<tokenless:BBBBBBBBBBBBBBBBBBBBBBBB>> and tokenless retrieve aaaaaaaaaaaaaaaaaaaaaaaa";
    let result = before_model(&bench, tools.clone(), context, recovery.clone());
    assert_eq!(result.visible_markers, ["a".repeat(24), "b".repeat(24)]);
    assert_eq!(result.tools[1]["function"]["name"], "get_back");
    assert_eq!(before_model(&bench, result.tools, context, recovery).tools.len(), 2);
    assert_eq!(before_model(&bench, tools.clone(), context, json!({ "kind": "shell" })).tools, tools);
}
