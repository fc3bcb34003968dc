//! Reads the namespaces of a line.

use mlkit_learner::{DEFAULT_NAMESPACE, FeatureBuffer, Hashing, MAX_VALUE};

use super::number;
use super::words::{Word, Words};
use crate::Fault;
use crate::batch::NamespaceSet;
use crate::error::quoted;

/// Takes a line's namespaces and features as they are read.
pub(super) trait Sink {
    /// Starts the namespace that crosses know as `namespace`, and whose features `seed` seeds.
    fn namespace(&mut self, namespace: u8, name: Word<'_>, seed: u32);

    /// Adds a feature, which has a `category` if its value was a string.
    fn feature(&mut self, name: Word<'_>, category: Option<Word<'_>>, index: u32, value: f32);
}

impl Sink for FeatureBuffer {
    #[inline(always)]
    fn namespace(&mut self, namespace: u8, _: Word<'_>, _: u32) {
        self.start_run(namespace);
    }

    #[inline(always)]
    fn feature(&mut self, _: Word<'_>, _: Option<Word<'_>>, index: u32, value: f32) {
        self.push(index, value);
    }
}

/// Reads from just after a line's first bar to the start of the next line.
#[inline(never)]
pub(super) fn read(
    place: &mut Words<'_, '_>,
    hashing: Hashing,
    seen: &mut NamespaceSet,
    sink: &mut impl Sink,
) -> Result<(), Fault> {
    // A copy can stay in registers.
    let mut words = *place;
    loop {
        let name = words.next();
        let (last, scale) = if name.stop == b':' { scale(&mut words, name)? } else { (name, 1.0) };
        let namespace = name.bytes().first().copied().unwrap_or(DEFAULT_NAMESPACE);
        let seed = name.hash(hashing, hashing.seed);
        seen.insert(namespace);
        sink.namespace(namespace, name, seed);

        let last = features(&mut words, last, hashing, (seed, scale), sink)?;
        if words.ends_line(last.stop) {
            *place = words;
            return Ok(());
        } else if last.stop != b'|' {
            return Err(last.not_text());
        }
    }
}

/// Reads the features that follow `last`, and gives the last word of the namespace.
#[inline(always)]
fn features<'a>(
    words: &mut Words<'a, '_>,
    mut last: Word<'a>,
    hashing: Hashing,
    (seed, scale): (u32, f32),
    sink: &mut impl Sink,
) -> Result<Word<'a>, Fault> {
    let mut anonymous = seed;
    while last.stop == b' ' || last.stop == b'\t' {
        let name = words.next();
        last = name;
        let mut value = scale;
        if name.stop == b':' {
            last = words.next();
            last = words.with_colons(last);
            let Some(number) = last.number() else {
                sink.feature(name, Some(last), category(name, last, hashing, seed)?, 1.0);
                continue;
            };
            value = checked(number * scale, last, "value")?;
        } else if name.is_empty() {
            continue;
        }
        let index = if name.is_empty() {
            let next = anonymous.wrapping_add(1);
            std::mem::replace(&mut anonymous, next)
        } else {
            name.hash(hashing, seed)
        };
        if value != 0.0 {
            sink.feature(name, None, index, value);
        }
    }
    Ok(last)
}

#[inline(always)]
fn scale<'a>(words: &mut Words<'a, '_>, name: Word<'a>) -> Result<(Word<'a>, f32), Fault> {
    if name.is_empty() {
        return Err(name.fault("a scale needs a namespace; put a name or a space after the `|`"));
    }
    let word = words.next();
    let word = words.with_colons(word);
    Ok((word, checked(word.finite("scale")?, word, "scale")?))
}

#[inline(always)]
fn checked(value: f32, word: Word<'_>, role: &str) -> Result<f32, Fault> {
    if value.abs() <= MAX_VALUE { Ok(value) } else { Err(out_of_range(word, role)) }
}

#[cold]
fn out_of_range(word: Word<'_>, role: &str) -> Fault {
    word.finite(role).err().unwrap_or_else(|| {
        let found = quoted(word.bytes());
        word.fault(format_args!("the {role} {found} comes to over ±{MAX_VALUE:e}; scale it down"))
    })
}

/// The index of `name:category`.
#[inline(always)]
fn category(name: Word<'_>, word: Word<'_>, hashing: Hashing, seed: u32) -> Result<u32, Fault> {
    if word.is_empty() {
        return Err(
            word.fault("there is no value after the `:`; write `name:value`, with no space")
        );
    } else if number::is_botched(word.bytes()) {
        return Err(word.not_a_number("value"));
    }
    // Vowpal Wabbit reads an empty name as the number 0.
    let is_zero = name.is_empty() && !hashing.hash_numbers;
    Ok(word.hash(hashing, if is_zero { seed } else { name.hash(hashing, seed) }))
}
