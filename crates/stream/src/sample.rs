//! A sample: a key, where it came from, and named bytes.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use compact_str::CompactString;
use smallvec::SmallVec;

use crate::source::{is_url, join};
use crate::{Error, Result};

/// The name that the members of a sample share. It is nearly always UTF-8, but need not be.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "__key__")]
pub struct Key(SmallVec<[u8; 24]>);

impl Key {
    /// The exact bytes. `Display` replaces those that are not UTF-8.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl<T: AsRef<[u8]>> From<T> for Key {
    fn from(bytes: T) -> Self {
        Self(SmallVec::from_slice(bytes.as_ref()))
    }
}

impl PartialEq<&str> for Key {
    fn eq(&self, text: &&str) -> bool {
        self.as_bytes() == text.as_bytes()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        String::from_utf8_lossy(&self.0).fmt(f)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0.escape_ascii())
    }
}

/// Where a sample came from. It never holds a URL's password or query.
#[derive(Debug, Clone, PartialEq, Eq)]
#[doc(alias = "TarSample")]
pub enum Origin {
    /// A shard, as the reader names it.
    Shard {
        /// The folder above the data keys, or nothing for a shard that was named in full.
        root: String,
        /// The shard's path.
        path: String,
    },
    /// One string, as [`Stream::update_url`](crate::Stream::update_url) leaves it.
    #[doc(alias = "__url__")]
    Url(String),
}

impl Origin {
    /// The root and the path, joined. A path that is absolute, or a URL, stands alone.
    pub fn url(&self) -> String {
        match self {
            Self::Url(url) => url.clone(),
            Self::Shard { path, .. } if is_url(path) || Path::new(path).is_absolute() => {
                path.clone()
            }
            Self::Shard { root, path } => join(root, path),
        }
    }
}

/// A named part of a sample.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    pub(crate) name: CompactString,
    pub(crate) data: Bytes,
}

impl Field {
    /// The name, such as `jpg` or `seg.png`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The payload, which shares the buffer that it was read into.
    #[inline]
    pub fn data(&self) -> &Bytes {
        &self.data
    }
}

/// A key, its origin and named byte fields, in the order of the shard.
///
/// Payloads keep the reader's buffer (256 KiB) alive. To keep a few samples of many for long, call
/// [`detach`](Self::detach).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sample {
    pub(crate) key: Key,
    pub(crate) origin: Arc<Origin>,
    pub(crate) fields: Vec<Field>,
}

impl Sample {
    /// A sample with no fields yet, and an empty origin.
    pub fn new(key: impl Into<Key>) -> Self {
        static NOWHERE: LazyLock<Arc<Origin>> =
            LazyLock::new(|| Arc::new(Origin::Url(String::new())));
        Self { key: key.into(), origin: Arc::clone(&NOWHERE), fields: Vec::new() }
    }

    /// The sample with this field [inserted](Self::insert).
    pub fn with(mut self, name: &str, data: impl Into<Bytes>) -> Self {
        self.insert(name, data);
        self
    }

    /// The sample with another origin.
    pub fn with_origin(self, origin: impl Into<Arc<Origin>>) -> Self {
        Self { origin: origin.into(), ..self }
    }

    /// The key.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Where the sample came from.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The fields, in order.
    #[inline]
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The total size of the payloads.
    #[inline]
    pub fn size(&self) -> u64 {
        self.fields.iter().map(|field| field.data.len() as u64).sum()
    }

    /// The payload of a field, if there is one so named.
    pub fn get(&self, name: &str) -> Option<&Bytes> {
        self.fields.iter().find(|field| field.name == name).map(Field::data)
    }

    /// The payload of a field. `names` may give alternatives, as in `jpg;png`; the first present is
    /// taken.
    ///
    /// # Errors
    ///
    /// If the sample has none of them.
    pub fn bytes(&self, names: &str) -> Result<&Bytes> {
        Ok(&self.fields[self.position(names)?].data)
    }

    /// Adds a field at the end, or replaces the payload of the one so named and gives that back.
    pub fn insert(&mut self, name: &str, data: impl Into<Bytes>) -> Option<Bytes> {
        let data = data.into();
        if let Some(field) = self.fields.iter_mut().find(|field| field.name == name) {
            return Some(std::mem::replace(&mut field.data, data));
        }
        self.fields.push(Field { name: name.into(), data });
        None
    }

    /// Takes a field out.
    pub fn remove(&mut self, name: &str) -> Option<Bytes> {
        let position = self.fields.iter().position(|field| field.name == name)?;
        Some(self.fields.remove(position).data)
    }

    /// Copies the payloads, so that they no longer keep the reader's buffer alive.
    pub fn detach(mut self) -> Self {
        self.fields.iter_mut().for_each(|field| field.data = Bytes::copy_from_slice(&field.data));
        self
    }

    /// The origin and the key, as errors give them.
    pub fn place(&self) -> String {
        match self.origin.url().as_str() {
            "" => format!("sample `{}`", self.key),
            url => format!("{url}: sample `{}`", self.key),
        }
    }

    pub(crate) fn position(&self, names: &str) -> Result<usize> {
        let find = |name| self.fields.iter().position(|field| field.name == name);
        find(names).or_else(|| names.split(';').find_map(find)).ok_or_else(|| Error::NoField {
            sample: self.place(),
            field: names.to_owned(),
            present: self.fields.iter().map(|field| field.name.to_string()).collect(),
        })
    }
}
