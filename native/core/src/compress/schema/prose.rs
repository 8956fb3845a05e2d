//! Takes Markdown decoration and extra white space out of a description. Every word stays, and so does all code.

use std::sync::LazyLock;

use regex::{Captures, Regex};

pub fn tidy(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    // A docstring's first line has none of the indentation that its others share.
    let later = text.lines().skip(1).filter(|line| !line.trim().is_empty());
    let shared = later.map(indent).min().filter(|_| !text.lines().next().unwrap_or_default().trim_end().ends_with(':'));
    let mut lines = Vec::new();
    let mut in_fence = false;
    for line in text.trim().lines() {
        let line = &line[indent(line).min(shared.unwrap_or(0))..];
        let is_fence = line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~");
        if is_fence || in_fence {
            lines.push(line.to_owned());
        } else if !line.trim().is_empty() {
            let (margin, words) = line.trim_end().split_at(indent(line));
            // Four spaces may be code without a fence.
            lines.push(if margin.len() < 4 { margin.to_owned() + &undecorate(words) } else { line.trim_end().into() });
        }
        in_fence ^= is_fence && line.matches("```").count() < 2;
    }
    lines.join("\n")
}

fn undecorate(line: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        // Code and quotations come first, so that nothing inside them is taken for decoration.
        let pattern = r#"``.*?``|`([^`]*)`|"[^"]*"|(?:^| )'[^']*'|^#{2,6} +|(^|[ (])\*\*([A-Za-z0-9](?:[^*`]*[^*` /.]|[^*`]*[a-z]\.)?)\*\*| {2,}"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    if !line.contains(['`', '*', '#']) && !line.contains("  ") {
        return line.to_owned();
    }
    let plain = MARKUP.replace_all(line, |found: &Captures| match (found.get(1), found.get(3)) {
        (Some(code), _) if reads_as_code(code.as_str()) => code.as_str().to_owned(),
        (_, Some(bold)) => format!("{}{}", &found[2], bold.as_str()),
        _ if found[0].starts_with('#') => String::new(),
        _ if found[0].starts_with("  ") => " ".to_owned(),
        _ => found[0].to_owned(),
    });
    plain.into_owned()
}

/// Whether `page_size` or `oldText` is as plainly code without its backticks. `all` or `-r` is not.
fn reads_as_code(code: &str) -> bool {
    let has_hump = code.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    code.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') && (code.contains('_') || has_hump)
}
