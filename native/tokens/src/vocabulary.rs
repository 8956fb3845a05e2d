//! Looks tokens up in the static vocabulary.

use crate::layout::{LENGTH_SHIFT, OFFSET_SHIFT, SLOTS, locate};

static TABLE: &[u8; SLOTS * 8] = include_bytes!(concat!(env!("OUT_DIR"), "/slots.bin"));
static TEXT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/text.bin"));

/// The rank of a token: the lower, the earlier its two halves merge.
#[inline]
pub fn rank(token: &[u8]) -> Option<u32> {
    if token.len() > 255 {
        return None;
    }
    let (slots, _) = TABLE.as_chunks::<8>();
    let (mut index, tag) = locate(token);
    loop {
        let slot = u64::from_le_bytes(slots[index % SLOTS]);
        if slot == 0 {
            return None;
        }
        let offset = ((slot & ((1 << LENGTH_SHIFT) - 1)) >> OFFSET_SHIFT) as usize;
        if slot >> LENGTH_SHIFT == tag && TEXT[offset..].iter().zip(token).all(|(a, b)| a == b) {
            return Some(slot as u32 & ((1 << OFFSET_SHIFT) - 1));
        }
        index += 1;
    }
}

/// Has the system map the tables, which takes half a millisecond of a process's first count.
pub fn warm_up() {
    // Linux maps this much around each page that is touched.
    const STRIDE: usize = 64 << 10;
    for table in [TABLE, TEXT] {
        std::hint::black_box(std::hint::black_box(table).iter().step_by(STRIDE).max().copied());
    }
}
