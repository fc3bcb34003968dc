//! Turns names into feature indices.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use super::ShortText;

/// How names become indices: 32-bit MurmurHash3, as in Vowpal Wabbit.
///
/// ```
/// use mlkit_learner::Hashing;
///
/// let hashing = Hashing::default();
/// let user = hashing.namespace(b"user");
/// assert_eq!(hashing.feature(user, b"7"), user + 7);
/// assert_ne!(hashing.feature(user, b"age"), hashing.feature(0, b"age"));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hashing {
    /// The seed of the namespaces' hashes. Default: 0.
    pub seed: u32,
    /// Whether a name made of digits is hashed too, instead of being added to its seed.
    /// Default: `false`.
    pub hash_numbers: bool,
}

impl Hashing {
    /// The hash of a namespace, which seeds the features in it. The name may be empty.
    #[inline]
    pub fn namespace(self, name: &[u8]) -> u32 {
        self.feature(self.seed, name)
    }

    /// The index of a feature in the namespace whose hash is `seed`.
    #[inline]
    pub fn feature(self, seed: u32, name: &[u8]) -> u32 {
        self.leading_feature(seed, name, name.len())
    }

    /// The same for the name in the first `len` bytes of `text`. A parser passes the text that
    /// follows too, so that the name is read in whole words, with no branch on its length.
    #[inline(always)]
    pub fn leading_feature(self, seed: u32, text: &[u8], len: usize) -> u32 {
        let head = ShortText::new(text, len.min(ShortText::MAX));
        if let Some(number) = head.number().filter(|_| !self.hash_numbers) {
            let shift_in = |number: u32, digit: &u8| {
                let shifted = number.wrapping_mul(10);
                digit.is_ascii_digit().then(|| shifted.wrapping_add(u32::from(digit - b'0')))
            };
            if let Some(number) = text[head.len()..len].iter().try_fold(number, shift_in) {
                return number.wrapping_add(seed);
            }
        }
        let (mut hash, mut done) = (absorb(seed, head), head.len());
        while done < len {
            let word = ShortText::new(&text[done..], (len - done).min(ShortText::MAX));
            (hash, done) = (absorb(hash, word), done + word.len());
        }
        finish(hash ^ len as u32)
    }
}

/// Takes in two of MurmurHash3's blocks. One that is not full is the tail, which is not stirred.
#[inline(always)]
fn absorb(hash: u32, word: ShortText) -> u32 {
    let step = |hash: u32, block: u32, is_full: bool| {
        let block = block.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        let stirred = (hash ^ block).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64);
        select_unpredictable(is_full, stirred, hash ^ block)
    };
    let hash = step(hash, word.bits() as u32, word.len() >= 4);
    step(hash, (word.bits() >> 32) as u32, word.len() == 8)
}

#[inline(always)]
fn finish(hash: u32) -> u32 {
    let hash = (hash ^ (hash >> 16)).wrapping_mul(0x85eb_ca6b);
    let hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
    hash ^ (hash >> 16)
}
