//! Reads single cells: whether one reports an error, what number it is, and what it is with its numbers masked.

use std::hash::Hasher;
use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::FxHasher;

/// A message says at its start whether it is an error. Further on, long prose only mentions such words.
const MESSAGE_START: usize = 200;

/// What a field's name says about its values.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// `error`, `exception`: anything in it is an error.
    Error,
    /// `ok`, `healthy`: false is an error.
    Success,
    /// `status`, `code`: an HTTP status from 400 up is one.
    State,
    /// `level`: so is a numeric log level from 40 up.
    Level,
    /// `exit_code`: and any exit code but 0.
    Exit,
    /// `id`, `port`: its numbers measure nothing.
    Identifier,
    Other,
}

impl Role {
    pub fn of(name: &str) -> Self {
        let is_id = name.eq_ignore_ascii_case("id") || ["_id", " id", "Id", "ID"].iter().any(|it| name.ends_with(it));
        let name: String = name.chars().filter(char::is_ascii_alphabetic).map(|it| it.to_ascii_lowercase()).collect();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        match name.as_str() {
            _ if is_id => Self::Identifier,
            "ok" | "success" | "succeeded" | "passed" | "healthy" | "ready" | "valid" => Self::Success,
            "level" | "levelno" => Self::Level,
            "rc" | "exitcode" | "exitstatus" | "returncode" => Self::Exit,
            "err" | "errno" | "stacktrace" | "traceback" => Self::Error,
            _ if has(&["error", "exception", "failure", "failed"]) => Self::Error,
            "code" => Self::State,
            _ if has(&["status", "state", "severity", "conclusion", "result", "phase", "health"]) => Self::State,
            _ => Self::Other,
        }
    }

    pub fn is_state(self) -> bool {
        !matches!(self, Self::Identifier | Self::Other)
    }
}

pub fn is_error(role: Role, text: &str, number: Option<f64>) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        let words = r"(?i-u)error|\berr\b|fail|fatal|panic|exception|\bcrit(ical)?\b|severe|\bwarn|traceback|crash|abort|denied|refused|reject|forbidden|unauthori[sz]ed|invalid|time[d ]*out|timed_out|unhealthy|unavailable|unreachable|degraded|back-?off|oomkill|evicted|cannot|could not|unable to|not found|firing|错误|失败|异常";
        Regex::new(words).expect("the pattern is valid")
    });
    let is = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    match (role, number) {
        (Role::Error | Role::Exit, Some(number)) => number != 0.0,
        (Role::State, Some(number)) => (400.0..600.0).contains(&number),
        (Role::Level, Some(number)) => [40.0, 50.0, 60.0].contains(&number),
        (_, Some(_)) => false,
        (Role::Error, None) => !is(&["false", "none", "null", "no", "ok", "n/a", "-"]),
        (Role::Success, None) if is(&["false", "no"]) => true,
        _ => !text.starts_with("http") && WORDS.is_match(&text.as_bytes()[..text.len().min(MESSAGE_START)]),
    }
}

/// Reads `-12.5`, `12,5`, `1,250.00`, `1 250,00`, `$40`, `7%`, and the negatives `(5)` and `5-`. Only the ranking of
/// a field's values rests on it: what a view shows is always the cell's own text.
pub fn number(text: &str) -> Option<f64> {
    if text.len() > 40 || text.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return None;
    }
    text.parse().ok().or_else(|| formatted_number(text)).filter(|number: &f64| number.is_finite())
}

fn formatted_number(text: &str) -> Option<f64> {
    let digits = text.trim_matches(|it: char| "$€£¥%()-− ".contains(it));
    let is_grouping = |it: char| it.is_whitespace() || it == '\'';
    if !digits.chars().all(|it| it.is_ascii_digit() || it == '.' || it == ',' || is_grouping(it)) {
        return None;
    }
    let digits = digits.replace(is_grouping, "");
    let size: f64 = match digits.rfind(',') {
        Some(comma) if !digits[comma..].contains('.') && (digits.len() - comma != 4 || digits.contains('.')) => {
            digits.replace('.', "").replace(',', ".").parse().ok()?
        }
        _ => digits.replace(',', "").parse().ok()?,
    };
    Some(if text.contains(['-', '−', '(']) { -size } else { size })
}

/// Whether a text starts as an ISO date, so that its order is that of time.
pub fn is_date(text: &str) -> bool {
    matches!(text.as_bytes(), [b'1' | b'2', b'0'..=b'9', _, _, b'-', b'0' | b'1', _, b'-', b'0'..=b'3', _, ..])
        && text.len() <= 40
}

/// A hash that is the same for messages that differ only in the words that hold digits.
pub fn template(text: &str) -> u64 {
    let mut hasher = FxHasher::default();
    let start = &text.as_bytes()[..text.len().min(4 * MESSAGE_START)];
    for word in start.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()) {
        if !word.is_empty() && !word.iter().any(u8::is_ascii_digit) {
            hasher.write(word);
        }
    }
    hasher.finish()
}
