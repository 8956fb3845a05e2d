//! Inputs built to be slow or to overflow the stack. Each must end with the original or a view that retrieves it.

use tokenless_core::protocol::*;

use super::*;
use crate::harness::{lines, session};

#[test]
fn json_nested_too_deep_is_refused_by_name_or_left_alone() {
    let deep = "[ ".repeat(10_000) + &"]".repeat(10_000);
    assert_ne!(api(&deep).content_type, Some(ContentType::Json));
    let error = Bench::new().engine.compress_response(&session("test"), &deep, &Default::default()).unwrap_err();
    assert_shows(&error.to_string(), &["nested more than 128 levels"]);
}

#[test]
fn the_deepest_json_that_is_read_fits_the_stack() {
    let nested = (0..62).fold(json!(parcels(8)), |inner, _| json!([{ "inner": inner }, { "inner": [] }]));
    assert_eq!(reader::read(&lossless(&pretty(nested.clone()))), nested.to_string());
    assert_shows(&api(&pretty(json!([nested, parcels(400)]))).output, &["more records"]);
}

#[test]
fn a_huge_value_is_cut_at_its_limit() {
    let view = crate::harness::view("./dump", &json!({ "text": "word ".repeat(400_000), "after": "kept" }).to_string());
    assert_shows(&view, &["[1934464 more characters, $.text]", "kept"]);
}

#[test]
fn markup_past_the_limits_is_left_alone() {
    let attributes = lines(0..2000, |n| format!("<b a{n}>"));
    for body in ["<div>".repeat(5000), format!("<p>{attributes}{}", "<p>x".repeat(2000))] {
        assert_ne!(api(&format!("<html>{body}")).content_type, Some(ContentType::Html));
    }
    let deepest = format!("<html>{}{}", "<ul><li>".repeat(97), "Words at the bottom. ".repeat(9));
    assert_eq!(api(&deepest).content_type, Some(ContentType::Html));
}

#[test]
fn spanning_cells_do_not_multiply_a_page() {
    let tall = format!("<td rowspan=1000>{}", "tall ".repeat(10)).repeat(60);
    let result = api(&format!("<html><table><tr>{tall}{}", "<tr><td>row".repeat(999)));
    assert_eq!(result.content_type, Some(ContentType::Html));
}

#[test]
fn deep_or_overstated_toon_is_refused() {
    let engine = Bench::new().engine;
    assert!(engine.decompress_toon(&lines(0..2000, |n| format!("{}a:", "  ".repeat(n)))).is_err());
    assert!(engine.decompress_toon("a[99999999999]: 1").is_err());
    assert!(engine.decompress_toon(&format!("a[1]{}b{}:\n  1", "{a".repeat(50_000), "}".repeat(50_000))).is_err());
}
