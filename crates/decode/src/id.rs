//! The integers that can be token ids.

/// What trainers put where there is no token.
pub const IGNORE_ID: i64 = -100;

/// Any integer type of up to 64 bits.
pub trait Id: Copy + Send + Sync {
    /// The same number, in a type that holds them all.
    fn widen(self) -> i128;
}

macro_rules! ids {
    ($($integer:ty)*) => {$(
        impl Id for $integer {
            #[inline]
            fn widen(self) -> i128 {
                self as i128
            }
        }
    )*};
}

ids!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
