//! All that one line of JSON holds, with its features hashed.

use mlkit_learner::{DEFAULT_NAMESPACE, MAX_VALUE};

use super::fields::Fields;
use crate::text::Parser;
use crate::text::derive::Name;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Kind {
    #[default]
    Context,
    Action,
    Slot,
}

/// The object of the context, of an action or of a slot.
#[derive(Default)]
pub(super) struct Object {
    pub(super) kind: Kind,
    /// Each namespace, and the position of its first feature.
    pub(super) runs: Vec<(u8, usize)>,
    pub(super) indices: Vec<u32>,
    pub(super) values: Vec<f32>,
    pub(super) names: Vec<Name>,
    pub(super) fields: Fields,
}

impl Object {
    fn clear(&mut self) {
        self.runs.clear();
        self.indices.clear();
        self.values.clear();
        self.names.clear();
    }
}

/// A namespace of one of a record's objects.
#[derive(Clone, Copy)]
pub(super) struct Space<'a> {
    pub(super) object: usize,
    pub(super) name: &'a str,
    pub(super) seed: u32,
    /// Whether its name starts as that of the namespace around it, whose features its own then join.
    joins_outer: bool,
}

impl Space<'_> {
    fn byte(&self) -> u8 {
        self.name.bytes().next().unwrap_or(DEFAULT_NAMESPACE)
    }
}

pub(super) struct Record<'a> {
    pub(super) parser: &'a Parser,
    /// The context comes first. Those past `used` are spares.
    objects: Vec<Object>,
    used: usize,
    /// What a log says of each slot.
    pub(super) outcomes: Vec<Fields>,
    /// Whether a log lists the actions that were taken.
    pub(super) lists_actions: bool,
    pub(super) is_skipped: bool,
    /// The probability with which a log drops events such as this.
    pub(super) dropped: f32,
    /// The features of the namespaces that are open, the innermost last.
    open: Object,
    name: Vec<u8>,
}

impl<'a> Record<'a> {
    pub(super) fn new(parser: &'a Parser) -> Self {
        let (objects, used, outcomes, lists_actions, is_skipped, dropped, open, name) =
            Default::default();
        Self { parser, objects, used, outcomes, lists_actions, is_skipped, dropped, open, name }
    }

    /// Empties it, and gives the default namespace of the context.
    pub(super) fn restart(&mut self) -> Space<'static> {
        (self.used, self.lists_actions, self.is_skipped, self.dropped) = Default::default();
        self.outcomes.clear();
        self.open.clear();
        self.open(Kind::Context)
    }

    /// Adds an object, and gives its default namespace.
    pub(super) fn open(&mut self, kind: Kind) -> Space<'static> {
        if self.used == self.objects.len() {
            self.objects.push(Object::default());
        }
        let object = &mut self.objects[self.used];
        (object.kind, object.fields) = (kind, Fields::default());
        object.clear();
        self.used += 1;
        self.space(self.used - 1, " ")
    }

    /// The mark at which a namespace that opens now is to be [closed](Self::close).
    #[inline]
    pub(super) fn open_features(&self) -> usize {
        self.open.indices.len()
    }

    /// Gives a namespace's features to its object, after those of the namespaces within it.
    #[inline]
    pub(super) fn close(&mut self, space: Space<'_>, start: usize) {
        let (open, object) = (&mut self.open, &mut self.objects[space.object]);
        if start < open.indices.len() && !space.joins_outer {
            object.runs.push((space.byte(), object.indices.len()));
            object.indices.extend(open.indices.drain(start..));
            object.values.extend(open.values.drain(start..));
            object.names.extend(open.names.drain(start.min(open.names.len())..));
        }
    }

    pub(super) fn objects(&self) -> &[Object] {
        &self.objects[..self.used]
    }

    pub(super) fn fields(&mut self, space: Space<'_>) -> &mut Fields {
        &mut self.objects[space.object].fields
    }

    #[inline]
    fn space<'b>(&self, object: usize, name: &'b str) -> Space<'b> {
        let seed = self.hash(self.parser.settings.hashing.seed, name.as_bytes());
        Space { object, name, seed, joins_outer: false }
    }

    #[inline]
    pub(super) fn space_within<'b>(&self, outer: Space<'_>, name: &'b str) -> Space<'b> {
        let space = self.space(outer.object, name);
        Space { joins_outer: space.byte() == outer.byte(), ..space }
    }

    /// Unless numbers are hashed, a name is trimmed, and an empty one is the number 0.
    #[inline]
    pub(super) fn hash(&self, seed: u32, name: &[u8]) -> u32 {
        let hashing = self.parser.settings.hashing;
        match if hashing.hash_numbers { name } else { name.trim_ascii() } {
            [] if !hashing.hash_numbers => seed,
            name => hashing.feature(seed, name),
        }
    }

    #[inline]
    pub(super) fn add_number(
        &mut self,
        space: Space<'_>,
        (index, name): (u32, &str),
        value: f64,
    ) -> Result<(), String> {
        if value.abs() > f64::from(MAX_VALUE) {
            return Err(format!("the value {value:e} is over ±{MAX_VALUE:e}; scale it down"));
        } else if value as f32 != 0.0 {
            self.add(space, index, value as f32, (name, ""));
        }
        Ok(())
    }

    /// Adds the feature that says that `key` is `text`. With an empty key, it is the word alone.
    #[inline]
    pub(super) fn add_string(&mut self, space: Space<'_>, key: &str, text: &str) {
        let chains = self.parser.settings.chain_hash && !key.is_empty();
        let seed = if chains { self.hash(space.seed, key.as_bytes()) } else { space.seed };
        self.name.clear();
        self.name.extend_from_slice(if chains { b"" } else { key.as_bytes() });
        let plain = |byte| if matches!(byte, b' ' | b'\t' | b'|' | b':') { b'_' } else { byte };
        self.name.extend(text.bytes().map(plain));
        self.add(
            space,
            self.hash(seed, &self.name),
            1.0,
            if key.is_empty() { (text, "") } else { (key, text) },
        );
    }

    #[inline]
    fn add(&mut self, space: Space<'_>, index: u32, value: f32, (feature, category): (&str, &str)) {
        let object = &mut self.open;
        object.indices.push(index);
        object.values.push(value);
        if self.parser.keeps_names {
            let [namespace, feature, category] =
                [space.name.trim(), feature, category].map(printable);
            object.names.push(Name { namespace, feature, category });
        }
    }
}

/// Text that cannot end a line of output.
pub(super) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
