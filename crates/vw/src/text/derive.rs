//! Gathers a line's features by namespace, drops some, and derives affixes and n-grams from others.

use itertools::Itertools;
use mlkit_learner::DEFAULT_NAMESPACE;

use super::features::{Line, Namespace};
use super::{PerNamespace, TextSettings};
use crate::Batch;

/// Vowpal Wabbit's constants, which decide the indices.
const AFFIX_NAMESPACE: u8 = 132;
const AFFIX_FOLD: u32 = 13_903_957;
const GRAM_FOLD: u32 = 27_942_141;

/// The most features to which n-grams may bring a namespace.
const MAX_GRAMS: usize = 1 << 26;

/// A feature's name, in parts. Any of them may be empty.
#[derive(Clone)]
pub(super) struct Name {
    pub(super) namespace: String,
    pub(super) feature: String,
    pub(super) category: String,
}

#[derive(Default)]
struct Group {
    namespace: u8,
    indices: Vec<u32>,
    values: Vec<f32>,
    names: Vec<Name>,
}

impl Group {
    #[inline]
    fn push(&mut self, index: u32, value: f32, name: Option<Name>) {
        self.indices.push(index);
        self.values.push(value);
        self.names.extend(name);
    }

    /// Adds each run of `more` further features, among the first `own`, that starts with those at
    /// `offsets` from its first and steps over at most `skips`. Gives whether there was room.
    fn add_grams(
        &mut self,
        own: usize,
        offsets: &mut Vec<usize>,
        more: usize,
        skips: usize,
    ) -> bool {
        let last = offsets.last().copied().unwrap_or(0);
        if more > 0 {
            return (0..=skips).take_while(|step| last + step + more < own).all(|step| {
                offsets.push(last + 1 + step);
                let fitted = self.add_grams(own, offsets, more - 1, skips - step);
                offsets.pop();
                fitted
            });
        }
        for first in 0..own - last {
            let fold = |index: u32, offset: &usize| {
                index.wrapping_mul(GRAM_FOLD).wrapping_add(self.indices[first + offset])
            };
            let name = self.names.get(first).map(|name| Name {
                namespace: name.namespace.clone(),
                feature: offsets.iter().map(|offset| &self.names[first + offset].feature).join("^"),
                category: String::new(),
            });
            self.push(offsets.iter().fold(0, fold), 1.0, name);
        }
        self.indices.len() <= MAX_GRAMS
    }
}

/// Serves settings that need a whole line's features, or their names.
pub(super) struct Deriver<'a> {
    settings: &'a TextSettings,
    keeps_names: bool,
    /// Those past `used` are spares.
    groups: Vec<Group>,
    used: usize,
    offsets: Vec<usize>,
}

impl<'a> Deriver<'a> {
    pub(super) fn new(settings: &'a TextSettings, keeps_names: bool) -> Self {
        Self { settings, keeps_names, groups: Vec::new(), used: 0, offsets: vec![0] }
    }

    /// Takes in a run of a line's features that are already hashed.
    pub(super) fn add(&mut self, namespace: u8, indices: &[u32], values: &[f32], names: &[Name]) {
        let group = self.group_of(namespace);
        let group = &mut self.groups[group];
        group.indices.extend_from_slice(indices);
        group.values.extend_from_slice(values);
        group.names.extend_from_slice(names);
    }

    /// Takes in a line of `source`.
    pub(super) fn gather(&mut self, source: &[u8], line: &Line) {
        for namespace in &line.namespaces {
            let (features, name) = (namespace.features.clone(), &source[namespace.name.clone()]);
            let spans = &line.spans[features.clone()];
            let full = self.settings.byte_of(name).filter(|_| self.settings.keeps(namespace.byte));
            for byte in [namespace.byte].into_iter().chain(full) {
                let group = self.group_of(byte);
                let group = &mut self.groups[group];
                group.indices.extend_from_slice(&line.indices[features.clone()]);
                group.values.extend_from_slice(&line.values[features.clone()]);
                group.names.extend(spans.iter().take_while(|_| self.keeps_names).map(|span| {
                    Name {
                        namespace: text(name),
                        feature: text(&source[span.name()]),
                        category: text(&source[span.category(source).unwrap_or_default()]),
                    }
                }));
            }
            for (span, &value) in spans.iter().zip(&line.values[features]) {
                if !span.name().is_empty() {
                    self.add_affixes(namespace, &source[span.name()], value);
                }
            }
        }
    }

    /// Adds the line's features to `batch`, with their names if it keeps names, and forgets them.
    pub(super) fn finish(&mut self, batch: &mut Batch) -> Result<(), String> {
        let Batch { examples, namespaces: seen, open_names: names, .. } = batch;
        let (settings, buffer) = (self.settings, &mut examples.features);
        for group in &mut self.groups[..std::mem::take(&mut self.used)] {
            let (namespace, own) = (group.namespace, group.indices.len());
            seen.insert(namespace);
            if settings.name_of(namespace).is_none() {
                if !settings.keeps(namespace) {
                    continue;
                }
                let skips = PerNamespace::count_for(&settings.skips, namespace);
                let mut lengths = 1..PerNamespace::count_for(&settings.ngrams, namespace);
                if !lengths.all(|more| group.add_grams(own, &mut self.offsets, more, skips)) {
                    return Err(format!(
                        "it has over {MAX_GRAMS} n-grams; lower --ngram or --skips"
                    ));
                }
            }
            buffer.extend([(namespace, 0)], &group.indices, Some(&group.values));
            names.extend(group.names.iter().map(|Name { namespace, feature, category }| {
                let before = if namespace.is_empty() { "" } else { "^" };
                let after = if category.is_empty() { "" } else { "^" };
                format!("{namespace}{before}{feature}{after}{category}")
            }));
        }
        Ok(())
    }

    fn group_of(&mut self, namespace: u8) -> usize {
        let known = self.groups[..self.used].iter().position(|group| group.namespace == namespace);
        known.unwrap_or_else(|| {
            if self.used == self.groups.len() {
                self.groups.push(Group::default());
            }
            let group = &mut self.groups[self.used];
            group.namespace = namespace;
            group.indices.clear();
            group.values.clear();
            group.names.clear();
            self.used += 1;
            self.used - 1
        })
    }

    #[inline]
    fn add_affixes(&mut self, from: &Namespace, name: &[u8], value: f32) {
        let (settings, namespace) = (self.settings, from.byte);
        for affix in settings.affixes.iter().rev().filter(|affix| affix.namespace == namespace) {
            let len = name.len().min(affix.len.into());
            let part = if affix.is_prefix { &name[..len] } else { &name[name.len() - len..] };
            let kind = 2 * u32::from(affix.len) + u32::from(affix.is_prefix);
            let index = settings.hashing.feature(from.seed, part);
            let name = self.keeps_names.then(|| {
                let source = if namespace == DEFAULT_NAMESPACE { &[][..] } else { &[namespace] };
                let sign = if affix.is_prefix { '+' } else { '-' };
                let feature = format!("{}{sign}{}={}", text(source), affix.len, text(part));
                Name { namespace: "affix".into(), feature, category: String::new() }
            });
            let group = self.group_of(AFFIX_NAMESPACE);
            self.groups[group].push(index.wrapping_mul(AFFIX_FOLD + kind * GRAM_FOLD), value, name);
        }
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
