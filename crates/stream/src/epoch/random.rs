//! Random numbers that a saved state can rely on: SplitMix64, which no upgrade changes.

#[derive(Debug, Clone, Copy)]
pub(super) struct Random(u64);

/// Each use has numbers of its own.
pub(super) enum Purpose {
    Shards,
    Ranks,
    Lanes,
    Buffer,
}

impl Random {
    pub(super) fn new(seed: u64, purpose: Purpose) -> Self {
        Self(seed).with(purpose as u64)
    }

    /// A generator that depends on this one and on `number`.
    pub(super) fn with(mut self, number: u64) -> Self {
        Self(Self(self.next() ^ number).next())
    }

    pub(super) fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.next()) * u128::from(bound)) >> 64) as u64
    }

    pub(super) fn shuffle<T>(mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u64 + 1) as usize);
        }
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}
