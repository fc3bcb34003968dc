//! The terms that fitting kept, laid out so that finding one reads one cache line and does not
//! branch on whether it is there. Many searches are then under way at once.

use std::{fmt, io};

use bytemuck::{cast_slice, cast_slice_mut};
use memmap2::MmapMut;

const SLOTS: usize = 8;
/// Few enough that a full bucket is rare.
const TERMS_PER_BUCKET: usize = 3;
const TERM_BYTES: usize = size_of::<u64>() + size_of::<f32>();

/// The number of every term that was not kept. The others count from 1.
pub(super) const UNKNOWN: u32 = 0;

/// The low halves of some hashes, whose high halves chose the bucket; and the terms' numbers.
type Bucket = [[u32; SLOTS]; 2];

pub(super) struct Vocabulary {
    hashes: Vec<u64>,
    /// The inverse document frequency of each term.
    pub(super) rarities: Vec<f32>,
    buckets: MmapMut,
}

impl Vocabulary {
    /// Numbers `terms`, each of which is a hash and a rarity, in their order.
    pub(super) fn new(terms: impl IntoIterator<Item = (u64, f32)>) -> io::Result<Self> {
        let (hashes, rarities): (Vec<_>, _) = terms.into_iter().unzip();
        let size = (hashes.len() / TERMS_PER_BUCKET + 1) * size_of::<Bucket>();
        let mut memory = MmapMut::map_anon(size)?;
        // Without huge pages most searches miss the TLB. A refusal costs only speed.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        let buckets: &mut [Bucket] = cast_slice_mut(&mut memory);
        for (number, &hash) in (1..).zip(&hashes) {
            // Two terms with one check in one bucket could not be told apart, and stay one.
            if let (UNKNOWN, place) = search(buckets, hash) {
                let [checks, numbers] = &mut buckets[place];
                let slot = numbers.iter().filter(|&&other| other != UNKNOWN).count();
                (checks[slot], numbers[slot]) = (hash as u32, number);
            }
        }
        Ok(Self { hashes, rarities, buckets: memory })
    }

    pub(super) fn len(&self) -> usize {
        self.hashes.len()
    }

    /// Replaces `numbers` by those of `terms`.
    pub(super) fn find(&self, terms: &[u64], numbers: &mut Vec<u32>) {
        numbers.clear();
        let buckets = cast_slice(&self.buckets);
        numbers.extend(terms.iter().map(|&term| search(buckets, term).0));
    }

    pub(super) fn write(&self, bytes: &mut Vec<u8>) {
        for (hash, rarity) in self.hashes.iter().zip(&self.rarities) {
            bytes.extend(hash.to_le_bytes());
            bytes.extend(rarity.to_le_bytes());
        }
    }

    pub(super) fn read(bytes: &[u8]) -> io::Result<Self> {
        let (terms, []) = bytes.as_chunks::<TERM_BYTES>() else {
            return Err(io::ErrorKind::UnexpectedEof.into());
        };
        let term = |&[hash @ .., a, b, c, d]: &[u8; TERM_BYTES]| {
            (u64::from_le_bytes(hash), f32::from_le_bytes([a, b, c, d]))
        };
        Self::new(terms.iter().map(term))
    }
}

/// The number of a term, and the bucket in which the search ended.
#[inline(always)]
fn search(buckets: &[Bucket], term: u64) -> (u32, usize) {
    let mut place = (((term >> 32) * buckets.len() as u64) >> 32) as usize;
    loop {
        let [checks, numbers] = &buckets[place];
        let mut found = UNKNOWN;
        for slot in 0..SLOTS {
            found |= numbers[slot] & u32::from(checks[slot] == term as u32).wrapping_neg();
        }
        if (numbers[SLOTS - 1] == UNKNOWN) | (found != UNKNOWN) {
            return (found, place);
        }
        place = (place + 1) % buckets.len();
    }
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vocabulary").field("terms", &self.len()).finish_non_exhaustive()
    }
}
