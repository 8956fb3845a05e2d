//! The counter agrees with `tiktoken-rs`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokenless_tokens::count;

fn expected(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().count_ordinary(text)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text(text in any::<String>()) {
        prop_assert_eq!(count(&text), expected(&text));
    }

    #[test]
    fn the_edges_of_the_split_pattern(text in "([ \t\r\n\u{a0}\u{3000}\u{85}]{1,4}|[a-zA-Zé日ǅ\u{301}]{1,9}|'(s|LL|re|ſ)|[0-9٣]{1,5}|[/.,{}\"=-]{1,5}|😀){0,24}") {
        prop_assert_eq!(count(&text), expected(&text));
    }
}

#[test]
fn source_code_large_enough_to_be_counted_in_parallel() {
    let text = concat!(include_str!("../src/merge.rs"), include_str!("../build.rs")).repeat(100);
    assert!(text.len() > 600_000);
    assert_eq!(count(&text), expected(&text));
}

#[test]
fn pieces_longer_than_a_window() {
    let scrambled: String = (0..30_000u32).map(|n| (b'a' + (n.wrapping_mul(n) / 7 % 26) as u8) as char).collect();
    for text in [" ".repeat(16_384), "=".repeat(20_001), "ab".repeat(9000), "日本語".repeat(2500), scrambled] {
        assert_eq!(count(&text), expected(&text), "{}", &text[..6]);
    }
}

#[test]
fn special_tokens_are_ordinary_text() {
    assert_eq!(count("<|endoftext|>"), 7);
}

#[test]
fn ten_megabytes_of_one_character() {
    assert_eq!(count(&"a".repeat(10 << 20)), expected(&"a".repeat(1024)) * 10 * 1024);
}
