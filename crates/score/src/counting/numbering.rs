//! Gives equal keys equal numbers.
//!
//! A segment has few keys and is soon done with, so a general hash map would spend its time on
//! clearing and on mispredicted branches. Here a new key and a known key take the same path.

use std::hint::select_unpredictable;

use super::{cleared, room};

/// Slots for each key. Few collisions matter more than a small table.
const SPREAD: usize = 4;
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Default)]
pub(crate) struct Numbering {
    slots: Vec<u32>,
    keys: Vec<u64>,
}

/// A key's number is the turn, from 1, at which it was first seen.
pub(crate) struct Table<'a> {
    /// Numbers, or 0 for an empty slot.
    slots: &'a mut [u32],
    keys: &'a mut [u64],
    shift: u32,
    turn: u32,
}

impl Numbering {
    /// An empty table that can be asked `turns` times.
    #[inline]
    pub(crate) fn start(&mut self, turns: usize) -> Table<'_> {
        let size = (turns * SPREAD + 2).next_power_of_two();
        Table {
            slots: cleared(&mut self.slots, size),
            keys: room(&mut self.keys, turns + 1),
            shift: u64::BITS - size.ilog2(),
            turn: 0,
        }
    }
}

impl Table<'_> {
    #[inline]
    pub(crate) fn number(&mut self, key: u64) -> u32 {
        self.number_by(key, |_| true)
    }

    /// For keys that are hashes: `is_same` confirms a match with the key of an earlier number.
    #[inline]
    pub(crate) fn number_by(&mut self, key: u64, is_same: impl Fn(u32) -> bool) -> u32 {
        self.turn += 1;
        // An empty slot leads to key 0, so that one comparison ends the search either way.
        (self.keys[0], self.keys[self.turn as usize]) = (key, key);
        let mut slot = ((key ^ key >> 29).wrapping_mul(GOLDEN_RATIO) >> self.shift) as usize;
        loop {
            let found = self.slots[slot];
            if self.keys[found as usize] == key && is_same(found) {
                self.slots[slot] = select_unpredictable(found == 0, self.turn, found);
                return self.slots[slot];
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
    }
}
