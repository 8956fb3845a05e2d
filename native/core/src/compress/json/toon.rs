//! Standard TOON, for `compress-toon` and `decompress-toon`.
//!
//! The library takes numbers through floats and merges duplicate keys, so neither direction trusts it: an encoding
//! is used only if it decodes to the very same text, and a decoding only if it has rounded nothing.

use std::sync::LazyLock;

use bumpalo::Bump;
use regex::Regex;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::compact::compact;
use super::parse::{MAX_DEPTH, Parser};
use super::tree::{Json, unescape};
use crate::{Error, Result};

/// The library holds some fifty bytes for each byte of a text.
const MAX_BYTES: usize = 8 << 20;

/// Gives nothing for JSON that TOON cannot hold exactly, or not in a tenth fewer tokens.
pub fn encode(value: Json) -> Option<String> {
    let json = (!value.reaches(MAX_BYTES)).then(|| compact(value))?;
    let toon = toon_format::encode_default(&serde_json::from_str::<Value>(&json).ok()?).ok()?;
    let back = super::beats_json(&toon, &json).then(|| decode(&toon))?.ok()?;
    same(value, Parser::plain(&Bump::new(), &back).whole().ok()?).then_some(toon)
}

/// Gives indented JSON. JSON comes back as it is, since `compress-toon` lets some through.
pub fn decode(text: &str) -> Result<String> {
    if Parser::plain(&Bump::new(), text).whole().is_ok() {
        return Ok(text.to_owned());
    }
    let invalid = |cause: String| Error::Invalid(format!("invalid TOON: {cause}"));
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if text.len() > MAX_BYTES {
        return Err(Error::Invalid(format!("TOON of more than {} MiB is not read", MAX_BYTES >> 20)));
    }
    if text.lines().any(|line| line.bytes().take_while(|&byte| byte == b' ').count() > 4 * MAX_DEPTH) {
        return Err(invalid(format!("nested more than {MAX_DEPTH} levels deep")));
    }
    let value: Value = toon_format::decode_default(&text).map_err(|error| invalid(error.to_string()))?;
    let json = format!("{value:#}\n");
    match first_rounded(&text, &json) {
        Some(number) => {
            Err(Error::Invalid(format!("the TOON number {number:.60} would lose digits; put it in quotes")))
        }
        None => Ok(json),
    }
}

/// Equal but for the spelling of escapes.
fn same(left: Json, right: Json) -> bool {
    let same_text = |left, right| unescape(left).is_some_and(|text| Some(text) == unescape(right));
    match (left, right) {
        (Json::String(left), Json::String(right)) => same_text(left, right),
        (Json::Array(left), Json::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(&left, &right)| same(left, right))
        }
        (Json::Object(left), Json::Object(right)) => {
            left.len() == right.len()
                && left.iter().zip(right).all(|(left, right)| same_text(left.0, right.0) && same(left.1, right.1))
        }
        _ => left == right,
    }
}

/// The first number that no float holds, for its digits or its exponent, that is in the TOON and not in the JSON.
fn first_rounded<'a>(toon: &'a str, json: &str) -> Option<&'a str> {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[0-9][0-9.]*([eE][-+]?[0-9]+)?").expect("the pattern is valid"));
    let digits_at_risk = |number: &str| {
        let digits = number.split(['e', 'E']).next()?.replace('.', "").trim_matches('0').to_owned();
        let is_out_of_range = !digits.is_empty() && number.parse::<f64>().is_ok_and(|float| !float.is_normal());
        if is_out_of_range { Some(number.to_owned()) } else { (digits.len() > 15).then_some(digits) }
    };
    let kept: FxHashSet<String> = NUMBER.find_iter(json).filter_map(|found| digits_at_risk(found.as_str())).collect();
    let mut numbers = NUMBER.find_iter(toon).map(|found| found.as_str());
    numbers.find(|number| digits_at_risk(number).is_some_and(|digits| !kept.contains(&digits)))
}
