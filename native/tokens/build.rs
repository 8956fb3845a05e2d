//! Turns the o200k vocabulary and split pattern of `tiktoken-rs` into tables that need no start-up work.

use std::collections::HashMap;
use std::path::PathBuf;
use std::{env, fs};

use regex_automata::Anchored;
use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::util::start;

#[path = "src/layout.rs"]
mod layout;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=src/layout.rs");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let (slots, text) = vocabulary()?;
    fs::write(out.join("slots.bin"), slots)?;
    fs::write(out.join("text.bin"), text)?;
    fs::write(out.join("splitter.bin"), splitter()?)?;
    Ok(())
}

fn vocabulary() -> Result<(Vec<u8>, Vec<u8>), Box<dyn std::error::Error>> {
    let bpe = tiktoken_rs::o200k_base()?;
    let mut slots = vec![0u64; layout::SLOTS];
    let mut text = Vec::new();
    // Ordinary ranks are contiguous; an unused rank separates them from the special tokens.
    for (rank, token) in (0..).map_while(|rank| Some((rank, bpe.decode_bytes(&[rank]).ok()?))) {
        assert!(rank < 1 << layout::OFFSET_SHIFT && token.len() < 256);
        assert!(text.len() < 1 << (layout::LENGTH_SHIFT - layout::OFFSET_SHIFT));
        let (mut index, tag) = layout::locate(&token);
        while slots[index] != 0 {
            index = (index + 1) % layout::SLOTS;
        }
        slots[index] = tag << layout::LENGTH_SHIFT | (text.len() as u64) << layout::OFFSET_SHIFT | u64::from(rank);
        text.extend(token);
    }
    Ok((slots.into_iter().flat_map(u64::to_le_bytes).collect(), text))
}

/// States are numbered breadth first, which puts those that ASCII text uses on few pages.
fn splitter() -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    // A DFA has no look-ahead: `split::next_piece` does this alternative by hand.
    let pattern = tiktoken_rs::O200K_BASE_PAT_STR.replace(r"\s+(?!\S)|", "");
    let dfa = dense::Builder::new().configure(dense::Config::new().start_kind(StartKind::Anchored)).build(&pattern)?;
    let accepts = |state| dfa.is_match_state(dfa.next_eoi_state(state));
    let is_dead = |state| !accepts(state) && (0..=255).all(|byte| dfa.is_dead_state(dfa.next_state(state, byte)));

    let mut states = vec![dfa.start_state(&start::Config::new().anchored(Anchored::Yes))?];
    let mut transitions = HashMap::from([(states[0], 1)]);
    let mut table = vec![0u16; 256];
    while let Some(&state) = states.get(table.len() / 256 - 1) {
        for byte in 0..=255 {
            let next = dfa.next_state(state, byte);
            table.push(*transitions.entry(next).or_insert_with(|| {
                if is_dead(next) {
                    return 0;
                }
                states.push(next);
                assert!(states.len() < layout::ACCEPTS.into());
                states.len() as u16 | if accepts(next) { layout::ACCEPTS } else { 0 }
            }));
        }
    }
    Ok(table.into_iter().flat_map(u16::to_le_bytes).collect())
}
