//! Turns names into feature indices.

use serde::{Deserialize, Serialize};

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
        if self.hash_numbers || name.is_empty() || !name.iter().all(u8::is_ascii_digit) {
            return murmur3::murmur3_32_of_slice(name, seed);
        }
        let shift_in =
            |number: u32, digit: &u8| number.wrapping_mul(10).wrapping_add(u32::from(digit - b'0'));
        name.iter().fold(0, shift_in).wrapping_add(seed)
    }
}
