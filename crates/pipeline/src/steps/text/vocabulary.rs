//! The terms that fitting kept, laid out so that finding one reads one cache line and does not
//! branch on whether it is there. Many searches are then under way at once.

use std::fmt;

const SLOTS: usize = 8;
/// Few enough that a full bucket is rare.
const TERMS_PER_BUCKET: usize = 3;
const TERM_BYTES: usize = size_of::<u64>() + size_of::<f32>();

/// The number of every term that was not kept. The others count from 1.
pub(super) const UNKNOWN: u32 = 0;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Bucket {
    /// The low halves of the hashes. Their high halves chose the bucket.
    checks: [u32; SLOTS],
    numbers: [u32; SLOTS],
}

pub(super) struct Vocabulary {
    hashes: Vec<u64>,
    /// The inverse document frequency of each term.
    pub(super) rarities: Vec<f32>,
    buckets: Vec<Bucket>,
}

impl Vocabulary {
    /// Numbers `terms`, each of which is a hash and a rarity, in their order.
    pub(super) fn new(terms: impl IntoIterator<Item = (u64, f32)>) -> Self {
        let (hashes, rarities): (Vec<_>, _) = terms.into_iter().unzip();
        let buckets = vec![Bucket::default(); hashes.len() / TERMS_PER_BUCKET + 1];
        let mut all = Self { hashes: Vec::new(), rarities, buckets };
        for (number, &hash) in (1..).zip(&hashes) {
            // Two terms with one check in one bucket could not be told apart, and stay one.
            if let (UNKNOWN, place) = all.search(hash) {
                let bucket = &mut all.buckets[place];
                let slot = bucket.numbers.iter().filter(|&&other| other != UNKNOWN).count();
                (bucket.checks[slot], bucket.numbers[slot]) = (hash as u32, number);
            }
        }
        Self { hashes, ..all }
    }

    pub(super) fn len(&self) -> usize {
        self.hashes.len()
    }

    /// Replaces `numbers` by those of `terms`.
    pub(super) fn find(&self, terms: &[u64], numbers: &mut Vec<u32>) {
        numbers.clear();
        numbers.extend(terms.iter().map(|&term| self.search(term).0));
    }

    /// The number of a term, and the bucket in which the search ended.
    #[inline(always)]
    fn search(&self, term: u64) -> (u32, usize) {
        let mut place = (((term >> 32) * self.buckets.len() as u64) >> 32) as usize;
        loop {
            let Bucket { checks, numbers } = &self.buckets[place];
            let mut found = UNKNOWN;
            for slot in 0..SLOTS {
                found |= numbers[slot] & u32::from(checks[slot] == term as u32).wrapping_neg();
            }
            if (numbers[SLOTS - 1] == UNKNOWN) | (found != UNKNOWN) {
                return (found, place);
            }
            place = (place + 1) % self.buckets.len();
        }
    }

    pub(super) fn write(&self, bytes: &mut Vec<u8>) {
        for (hash, rarity) in self.hashes.iter().zip(&self.rarities) {
            bytes.extend(hash.to_le_bytes());
            bytes.extend(rarity.to_le_bytes());
        }
    }

    pub(super) fn read(bytes: &[u8]) -> Option<Self> {
        let (terms, []) = bytes.as_chunks::<TERM_BYTES>() else { return None };
        let term = |&[hash @ .., a, b, c, d]: &[u8; TERM_BYTES]| {
            (u64::from_le_bytes(hash), f32::from_le_bytes([a, b, c, d]))
        };
        Some(Self::new(terms.iter().map(term)))
    }
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vocabulary").field("terms", &self.len()).finish_non_exhaustive()
    }
}
