//! The keys that an archive has had so far.

use foldhash::HashMap;

/// A value for each key, found by the key's hash.
///
/// Keys nearly always ascend, and one that does cannot have come before. Such keys only join a list,
/// since a table of them would cost a wait for memory at each.
#[derive(Debug, Default)]
pub(super) struct Seen {
    greatest: Vec<u8>,
    listed: Vec<([u64; 2], u64)>,
    table: HashMap<[u64; 2], u64>,
}

impl Seen {
    /// Says whether the key is new.
    #[inline]
    pub(super) fn insert(&mut self, key: &[u8], hash: [u64; 2], value: u64) -> bool {
        if *key <= *self.greatest {
            return self.table().insert(hash, value).is_none();
        }
        key.clone_into(&mut self.greatest);
        self.listed.push((hash, value));
        true
    }

    #[inline]
    pub(super) fn get(&mut self, hash: [u64; 2]) -> Option<u64> {
        self.table().get(&hash).copied()
    }

    #[inline]
    fn table(&mut self) -> &mut HashMap<[u64; 2], u64> {
        if !self.listed.is_empty() {
            self.table.extend(std::mem::take(&mut self.listed));
        }
        &mut self.table
    }
}
