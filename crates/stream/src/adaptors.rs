//! Lazy steps over a stream of samples.
//!
//! Invariant: no step holds a sample between two calls, so the state of the source is the state of
//! the whole chain.

use std::fmt;
use std::num::{IntErrorKind, ParseIntError};
use std::sync::Arc;

use compact_str::CompactString;
use itertools::Itertools;

use crate::{Error, Origin, Result, Sample, State};

const SKIP_FIELD: &str = "keys_to_skip";

/// The items, cycled to exactly `n`.
///
/// ```
/// use mlkit_stream::repeat_list;
///
/// assert!(repeat_list(&["a", "b"], 5)?.eq(["a", "b", "a", "b", "a"]));
/// assert!(repeat_list::<u8>(&[], 1).is_err());
/// # Ok::<(), mlkit_stream::Error>(())
/// ```
///
/// # Errors
///
/// If there are no items, unless `n` is zero.
pub fn repeat_list<T: Clone>(items: &[T], n: usize) -> Result<impl ExactSizeIterator<Item = T>> {
    if items.is_empty() && n > 0 {
        return Err(Error::Settings(format!("cannot repeat an empty list to {n} items")));
    }
    Ok((0..n).map(|index| items[index % items.len()].clone()))
}

/// A stream that can say where it is.
pub trait Resumable {
    /// The place after the last item given, for [`Dataset::resume`](crate::Dataset::resume).
    #[doc(alias = "state_dict")]
    fn state(&self) -> State;
}

/// Lazy steps on any iterator of results. An error passes through every step unchanged.
///
/// ```
/// use mlkit_stream::{Sample, Stream};
///
/// let samples = [("a", "0"), ("b", "1")].map(|(key, verdict)| {
///     Ok(Sample::new(key).with("captions.txt", "a cat").with("keys_to_skip.txt", verdict))
/// });
/// let captions = samples
///     .into_iter()
///     .remove_extensions_from_keys()
///     .skip_keys()
///     .map_samples(|sample| Ok(format!("{}: {}", sample.key(), sample.text("captions")?)));
/// assert_eq!(captions.collect::<Result<Vec<_>, _>>()?, ["a: a cat"]);
/// # Ok::<(), mlkit_stream::Error>(())
/// ```
pub trait Stream<T>: Iterator<Item = Result<T>> + Sized {
    /// Replaces each item by what `step` gives, or drops it if that is `None`.
    fn transform<U, F: FnMut(T) -> Result<Option<U>>>(self, step: F) -> Transform<Self, F> {
        Transform { inner: self, step }
    }

    /// Replaces each item by what `map` gives, such as its decoded fields.
    #[doc(alias = "map", alias = "decode", alias = "to_tuple")]
    fn map_samples<U>(
        self,
        mut map: impl FnMut(T) -> Result<U>,
    ) -> Transform<Self, impl FnMut(T) -> Result<Option<U>>> {
        self.transform(move |item| map(item).map(Some))
    }

    /// Keeps the items that `keep` accepts.
    #[doc(alias = "filter")]
    fn filter_samples(
        self,
        mut keep: impl FnMut(&T) -> Result<bool>,
    ) -> Transform<Self, impl FnMut(T) -> Result<Option<T>>> {
        self.transform(move |item| Ok(keep(&item)?.then_some(item)))
    }

    /// Keeps only these fields, in this order. Each may give alternatives, as in `jpg;png`. A sample
    /// that lacks one is an error.
    fn select(
        self,
        names: impl IntoIterator<Item: Into<String>>,
    ) -> Transform<Self, impl FnMut(T) -> Result<Option<Sample>>>
    where
        T: Into<Sample>,
    {
        let names: Vec<String> = names.into_iter().map_into().collect();
        self.map_samples(move |item| {
            let sample: Sample = item.into();
            let positions: Vec<_> = names.iter().map(|name| sample.position(name)).try_collect()?;
            let fields = positions.iter().unique().map(|&at| sample.fields[at].clone()).collect();
            Ok(Sample { fields, ..sample })
        })
    }

    /// Renames fields, all at once, from the first of each pair to the second. The first may give
    /// alternatives, as in `jpg;png`. An absent field and a collision are errors.
    fn rename(
        self,
        pairs: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Transform<Self, impl FnMut(T) -> Result<Option<Sample>>>
    where
        T: Into<Sample>,
    {
        let pairs: Vec<(String, String)> =
            pairs.into_iter().map(|(from, to)| (from.into(), to.into())).collect();
        self.map_samples(move |item| {
            let sample: Sample = item.into();
            let mut names = sample.fields.iter().map(|field| field.name.clone()).collect_vec();
            for (from, to) in &pairs {
                names[sample.position(from)?] = to.into();
            }
            with_names(sample, names)
        })
    }

    /// Drops the last dot-suffix of each field name: `a.b.c` becomes `a.b`. Two fields that would
    /// collide are an error.
    fn remove_extensions_from_keys(self) -> Transform<Self, impl FnMut(T) -> Result<Option<Sample>>>
    where
        T: Into<Sample>,
    {
        self.map_samples(|item| {
            let sample: Sample = item.into();
            let names = sample.fields.iter().map(|field| stem(&field.name).into()).collect();
            with_names(sample, names)
        })
    }

    /// Replaces each sample's structured origin by [the joined string](Origin::url).
    #[doc(alias = "__url__")]
    fn update_url(self) -> Transform<Self, impl FnMut(T) -> Result<Option<Sample>>>
    where
        T: Into<Sample>,
    {
        self.map_samples(|item| {
            let sample: Sample = item.into();
            let url = Arc::new(Origin::Url(sample.origin.url()));
            Ok(sample.with_origin(url))
        })
    }

    /// Drops a sample whose `keys_to_skip` field, with or without an extension, is the integer 1. A
    /// value that is no integer is an error.
    fn skip_keys(self) -> Transform<Self, impl FnMut(T) -> Result<Option<Sample>>>
    where
        T: Into<Sample>,
    {
        self.transform(|item| {
            let sample: Sample = item.into();
            Ok((!sample.is_marked_to_skip()?).then_some(sample))
        })
    }

    /// Gathers items into batches of `size`. The last may be smaller: none is dropped.
    ///
    /// # Panics
    ///
    /// If `size` is zero.
    #[doc(alias = "batched")]
    fn batch(self, size: usize) -> Batches<Self, T> {
        assert!(size > 0, "a batch must hold at least one item");
        Batches { inner: self, size, gathered: Vec::new() }
    }
}

impl<T, I: Iterator<Item = Result<T>>> Stream<T> for I {}

/// A dot that starts a name, or stands in a folder's name, starts no extension.
fn stem(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, suffix))
            if !(stem.is_empty() || stem.ends_with('/') || suffix.contains('/')) =>
        {
            stem
        }
        _ => name,
    }
}

fn with_names(mut sample: Sample, names: Vec<CompactString>) -> Result<Sample> {
    let by_name = (0..names.len()).sorted_by_key(|&at| &names[at]);
    if let Some((first, second)) = by_name.tuple_windows().find(|&(a, b)| names[a] == names[b]) {
        return Err(Error::Collision {
            sample: sample.place(),
            first: sample.fields[first].name.to_string(),
            second: sample.fields[second].name.to_string(),
            name: names[first].to_string(),
        });
    }
    sample.fields.iter_mut().zip(names).for_each(|(field, name)| field.name = name);
    Ok(sample)
}

impl Sample {
    /// Whether its `keys_to_skip` field, with or without an extension, is the integer 1.
    ///
    /// # Errors
    ///
    /// If that field holds no integer.
    pub fn is_marked_to_skip(&self) -> Result<bool> {
        let is_only_large = |error: &Error| {
            let cause = std::error::Error::source(error).and_then(|cause| cause.downcast_ref());
            let kind = cause.map(ParseIntError::kind);
            matches!(kind, Some(IntErrorKind::PosOverflow | IntErrorKind::NegOverflow))
        };
        for field in self.fields.iter().filter(|field| stem(&field.name) == SKIP_FIELD) {
            match self.integer(&field.name) {
                Ok(1) => return Ok(true),
                Err(error) if !is_only_large(&error) => return Err(error),
                _ => {}
            }
        }
        Ok(false)
    }
}

/// A stream after a step of [`Stream`].
#[must_use = "steps are lazy"]
pub struct Transform<I, F> {
    inner: I,
    step: F,
}

impl<I, F> Transform<I, F> {
    /// The stream before this step.
    pub fn get_ref(&self) -> &I {
        &self.inner
    }
}

impl<T, U, I, F> Iterator for Transform<I, F>
where
    I: Iterator<Item = Result<T>>,
    F: FnMut(T) -> Result<Option<U>>,
{
    type Item = Result<U>;

    fn next(&mut self) -> Option<Result<U>> {
        self.inner.find_map(|item| item.and_then(&mut self.step).transpose())
    }
}

impl<I: Resumable, F> Resumable for Transform<I, F> {
    fn state(&self) -> State {
        self.inner.state()
    }
}

impl<I: fmt::Debug, F> fmt::Debug for Transform<I, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Transform").field(&self.inner).finish()
    }
}

/// The stream of [`Stream::batch`].
///
/// The items gathered before an error stay for the next batch, so take a state after a batch, not
/// after an error.
#[derive(Debug)]
#[must_use = "steps are lazy"]
pub struct Batches<I, T> {
    inner: I,
    size: usize,
    gathered: Vec<T>,
}

impl<I, T> Batches<I, T> {
    /// The stream before this step.
    pub fn get_ref(&self) -> &I {
        &self.inner
    }
}

impl<T, I: Iterator<Item = Result<T>>> Iterator for Batches<I, T> {
    type Item = Result<Vec<T>>;

    fn next(&mut self) -> Option<Result<Vec<T>>> {
        for item in self.inner.by_ref().take(self.size - self.gathered.len()) {
            match item {
                Ok(item) => self.gathered.push(item),
                Err(error) => return Some(Err(error)),
            }
        }
        (!self.gathered.is_empty()).then(|| Ok(std::mem::take(&mut self.gathered)))
    }
}

impl<I: Resumable, T> Resumable for Batches<I, T> {
    fn state(&self) -> State {
        self.inner.state()
    }
}
