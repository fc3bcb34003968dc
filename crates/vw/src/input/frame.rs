//! A batch as the cache holds it: 32-bit words in this machine's byte order.
//!
//! ```text
//! frame:    length, checksum, file, lines, namespaces (8), notices, examples, example...
//! example:  line, column, importance, offset, is labelled, label, tag, shape, lines, line...
//! line:     runs, run...
//! run:      namespace and whether all values are 1, features, indices, values unless all are 1
//! ```

use bytemuck::{cast_slice, cast_slice_mut, try_cast_slice};
use mlkit_learner::{FeatureBuffer, Features, Header};

use super::parcel::Parcel;
use crate::LabelFormat;
use crate::batch::Place;

/// The length and the checksum.
pub(super) const HEAD_WORDS: usize = 2;

const ALL_ONES: u32 = 1 << 8;

/// Writes a parcel's batch over its frame.
pub(super) fn encode(Parcel { file, frame, batch, .. }: &mut Parcel) {
    frame.clear();
    frame.extend([0, 0, *file as u32, batch.lines]);
    frame.extend(batch.namespaces.0);
    put_bytes(frame, &serde_json::to_vec(&batch.notices).unwrap_or_default());
    frame.push(batch.places.len() as u32);
    for (example, place) in batch.examples.iter().zip(&batch.places) {
        let Header { label, importance, offset, tag, shape } = example.header();
        let is_labelled = label.is_some().into();
        frame.extend([
            place.line,
            place.column,
            importance.to_bits(),
            offset.to_bits(),
            is_labelled,
        ]);
        label.inspect(|label| label.encode(frame));
        put_bytes(frame, tag);
        put_bytes(frame, cast_slice(shape));
        frame.push(example.lines().len() as u32);
        example.lines().iter().for_each(|line| put_line(frame, &line));
    }
    frame[0] = (frame.len() - HEAD_WORDS) as u32;
    frame[1] = checksum(frame);
}

/// Writes a parcel's frame over its batch, unless the frame is damaged.
pub(super) fn decode(parcel: &mut Parcel, labels: LabelFormat) -> Option<()> {
    let Parcel { file, frame, batch, .. } = parcel;
    let words = &mut &frame[..];
    let [_, expected, position, lines] = take(words)?;
    if expected != checksum(frame) {
        return None;
    }
    batch.clear();
    (*file, batch.lines, batch.namespaces.0) = (position as usize, lines, take(words)?);
    batch.notices = serde_json::from_slice(take_bytes(words)?).ok()?;
    for _ in 0..*words.split_off_first()? {
        let [line, column, importance, offset, is_labelled] = take(words)?;
        let label = if is_labelled == 0 { None } else { Some(labels.decode(words)?) };
        let (tag, shape) = (take_bytes(words)?, try_cast_slice(take_bytes(words)?).ok()?);
        for line in 0..*words.split_off_first()? {
            if line > 0 {
                batch.examples.features.end_line();
            }
            take_line(words, &mut batch.examples.features)?;
        }
        let (importance, offset) = (f32::from_bits(importance), f32::from_bits(offset));
        batch.examples.end_example(Header { label, importance, offset, tag, shape });
        batch.places.push(Place { line, column });
    }
    words.is_empty().then_some(())
}

fn checksum(frame: &[u32]) -> u32 {
    crc32fast::hash(cast_slice(&frame[HEAD_WORDS..]))
}

/// The parser starts a run before the first feature of each line.
fn put_line(frame: &mut Vec<u32>, line: &Features<'_>) {
    let (indices, values, runs) = line.as_sparse().unwrap_or_default();
    frame.push(runs.len() as u32);
    for (at, run) in runs.iter().enumerate() {
        let span =
            run.start as usize..runs.get(at + 1).map_or(indices.len(), |run| run.start as usize);
        let values = &values[span.clone()];
        let all_ones = values.iter().fold(true, |all, &value| all & (value == 1.0));
        let kind = u32::from(run.namespace) | if all_ones { ALL_ONES } else { 0 };
        frame.extend([kind, span.len() as u32]);
        frame.extend_from_slice(&indices[span]);
        if !all_ones {
            frame.extend_from_slice(cast_slice(values));
        }
    }
}

fn take_line(words: &mut &[u32], buffer: &mut FeatureBuffer) -> Option<()> {
    for _ in 0..*words.split_off_first()? {
        let [kind, len] = take(words)?;
        let indices = words.split_off(..len as usize)?;
        let values =
            if kind & ALL_ONES == 0 { Some(words.split_off(..len as usize)?) } else { None };
        buffer.extend([(kind as u8, 0)], indices, values.map(cast_slice));
    }
    Some(())
}

fn put_bytes(frame: &mut Vec<u32>, bytes: &[u8]) {
    frame.push(bytes.len() as u32);
    let start = frame.len();
    frame.resize(start + bytes.len().div_ceil(size_of::<u32>()), 0);
    cast_slice_mut(&mut frame[start..])[..bytes.len()].copy_from_slice(bytes);
}

fn take_bytes<'a>(words: &mut &'a [u32]) -> Option<&'a [u8]> {
    let len = *words.split_off_first()? as usize;
    Some(&cast_slice(words.split_off(..len.div_ceil(size_of::<u32>()))?)[..len])
}

fn take<const N: usize>(words: &mut &[u32]) -> Option<[u32; N]> {
    words.split_off(..N)?.try_into().ok()
}
