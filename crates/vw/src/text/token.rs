//! A word of a label, or a part of one.

use std::fmt::Display;

use mlkit_learner::bandit::Feedback;

use super::number;
use super::words::Word;
use crate::Fault;
use crate::error::quoted;

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) bytes: &'a [u8],
    /// Its position in the text, from 0.
    pub(super) start: usize,
}

impl<'a> From<Word<'a>> for Token<'a> {
    #[inline(always)]
    fn from(word: Word<'a>) -> Self {
        Self { bytes: word.bytes(), start: word.start }
    }
}

impl<'a> Token<'a> {
    /// The parts between `separators` that are not empty.
    pub(super) fn split(self, separators: &'static [u8]) -> impl Iterator<Item = Token<'a>> {
        let parts =
            self.bytes.split(|byte| separators.contains(byte)).scan(self.start, |next, bytes| {
                let start = std::mem::replace(next, *next + bytes.len() + 1);
                Some(Token { bytes, start })
            });
        parts.filter(|part| !part.bytes.is_empty())
    }

    /// The parts between colons, of which there are from 1 to `N`. `form` is how it should look.
    pub(super) fn fields<const N: usize>(
        self,
        form: &str,
    ) -> Result<(Self, [Option<Self>; N]), Fault> {
        let mut parts = self.split(b":");
        let (first, rest) = (parts.next(), [(); N].map(|()| parts.next()));
        let first = first.filter(|first| first.start == self.start && parts.next().is_none());
        Ok((first.ok_or_else(|| self.unlike(form))?, rest))
    }

    #[cold]
    pub(super) fn fault(self, problem: impl Display) -> Fault {
        Fault { column: self.start + 1, problem: problem.to_string() }
    }

    #[cold]
    pub(super) fn unlike(self, form: &str) -> Fault {
        self.fault(format_args!("{} is not of the form `{form}`", quoted(self.bytes)))
    }

    /// `role` is what a fault calls it.
    #[inline(always)]
    pub(super) fn finite(self, role: &str) -> Result<f32, Fault> {
        number::parse(self.bytes).filter(|number| number.is_finite()).ok_or_else(|| {
            let found = quoted(self.bytes);
            self.fault(format_args!(
                "the {role} {found} is not a finite number, such as -1.5 or 2e3"
            ))
        })
    }

    #[inline]
    pub(super) fn importance(self) -> Result<f32, Fault> {
        let importance = self.finite("importance")?;
        if importance < 0.0 {
            return Err(
                self.fault(format_args!("the importance {importance} must not be negative"))
            );
        }
        Ok(importance)
    }

    #[inline]
    pub(super) fn whole(self, role: &str) -> Result<u32, Fault> {
        // A table's exporter writes the class 3 as `3.0`.
        let digits = str::from_utf8(self.bytes.strip_suffix(b".0").unwrap_or(self.bytes)).ok();
        digits.and_then(|digits| digits.parse().ok()).ok_or_else(|| {
            self.fault(format_args!(
                "the {role} {} is not a whole number, such as 3",
                quoted(self.bytes)
            ))
        })
    }

    /// The feedback whose probability this is.
    pub(super) fn feedback(self, action: u32, cost: f32) -> Result<Feedback, Fault> {
        let logged = Feedback { action, cost, probability: self.finite("probability")? };
        logged.check(usize::MAX).map(|()| logged).map_err(|error| self.fault(error))
    }
}
