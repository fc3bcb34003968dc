//! Finds the data that the links of a tar stand for. A link is never followed on disk.
//!
//! This runs only when a shard turns out to hold a link, so that other shards pay nothing.

use bytes::Bytes;
use foldhash::{HashMap, HashSet};

use super::Reading;
use crate::Result;
use crate::source::{Location, Window};
use crate::tar::{Content, Members, Next};

const LONGEST_CHAIN: usize = 40;

/// The data of each link that leads to a member, by the offset of the link.
pub(super) fn resolve(location: &Location, reading: &Reading) -> Result<HashMap<u64, Bytes>> {
    let mut index = Index::default();
    walk(
        location,
        reading,
        |_| false,
        |offset, path, content, _| index.add(offset, path, content),
    )?;
    let targets: Vec<_> =
        index.links.keys().filter_map(|&link| Some((link, index.follow(link)?))).collect();

    let wanted: HashSet<_> = targets.iter().map(|&(_, target)| target).collect();
    let mut data = HashMap::default();
    walk(
        location,
        reading,
        |offset| wanted.contains(&offset),
        |offset, _, _, payload| {
            data.extend(payload.map(|payload| (offset, Bytes::copy_from_slice(&payload))));
        },
    )?;
    Ok(targets
        .into_iter()
        .filter_map(|(link, target)| Some((link, data.get(&target)?.clone())))
        .collect())
}

#[derive(Default)]
struct Index {
    /// The offsets of the members of each name, in order.
    names: HashMap<Vec<u8>, Vec<u64>>,
    /// The name that each link leads to, unless that is outside the archive.
    links: HashMap<u64, Option<Vec<u8>>>,
}

impl Index {
    fn add(&mut self, offset: u64, path: &[u8], content: &Content<'_>) {
        match content {
            Content::Nothing => return,
            Content::Link { target, is_symbolic: true } if !target.starts_with(b"/") => {
                self.links.insert(offset, normalised(&[path, b"..", target].join(&b'/')));
            }
            Content::Link { target, .. } => drop(self.links.insert(offset, normalised(target))),
            Content::Plain | Content::Sparse { .. } => {}
        }
        if let Some(name) = normalised(path) {
            self.names.entry(name).or_default().push(offset);
        }
    }

    /// A link means the nearest earlier member of that name, or else the first later one.
    fn follow(&self, mut offset: u64) -> Option<u64> {
        for _ in 0..LONGEST_CHAIN {
            let Some(name) = self.links.get(&offset) else { return Some(offset) };
            let places = self.names.get(name.as_ref()?)?;
            offset = places[places.partition_point(|&place| place < offset).saturating_sub(1)];
        }
        None
    }
}

fn normalised(path: &[u8]) -> Option<Vec<u8>> {
    let mut parts = if path.starts_with(b"/") { vec![&[][..]] } else { Vec::new() };
    for part in path.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join(&b'/'))
}

/// Visits every member, with its payload if that is wanted. Together the wanted payloads must be
/// within the limit for one member.
fn walk(
    location: &Location,
    reading: &Reading,
    is_wanted: impl Fn(u64) -> bool,
    mut visit: impl FnMut(u64, &[u8], &Content<'_>, Option<Bytes>),
) -> Result<()> {
    let mut window = Window::open(location, 0, &reading.traffic)?;
    let mut members = Members::new(location.shown.clone());
    members.limit = reading.options.max_member_size;
    let mut held = 0;
    loop {
        let (offset, wanted) = (members.offset, is_wanted(members.offset));
        let need = match members.peek(&window.bytes)? {
            Next::Need(size) => size,
            Next::Member(member) if wanted && window.bytes.len() < member.span() => member.span(),
            Next::Member(member) => {
                let (payload, span) =
                    (wanted.then(|| member.payload(&window.bytes)), member.span());
                held += payload.as_ref().map_or(0, |payload| payload.len() as u64);
                members.within_limit(held)?;
                visit(offset, &member.path, &member.content, payload);
                members.pass(&mut window.bytes, span);
                continue;
            }
            Next::Filler(size) => {
                members.pass(&mut window.bytes, size);
                continue;
            }
        };
        if !window.refill(&mut members, need)? {
            return members.finish(&window.bytes);
        }
    }
}
