//! Reads NumPy's arrays of integers.

use std::io::{Read, Write};

use ndarray::{ArrayView2, ShapeBuilder, s};
use ndarray_npy::npy::header::Header;

use super::{BLOCK_BYTES, IdFile, write_blocks, write_line};
use crate::{Decoder, Error, Result, Texts};

/// Turns the bytes of an array into ids.
type Parse = fn(&[u8]) -> Vec<i64>;

/// The size of an integer of this NumPy type, and how to read such integers.
fn integer(descriptor: &str) -> Option<(usize, Parse)> {
    macro_rules! integers {
        ($($name:literal $integer:ty),*) => {
            match descriptor.split_at_checked(1)? {
                $(("<" | "|", $name) => Some(parser!($integer, from_le_bytes)),
                (">", $name) => Some(parser!($integer, from_be_bytes)),)*
                _ => None,
            }
        };
    }
    macro_rules! parser {
        ($integer:ty, $read:ident) => {{
            let id = |bytes: &[u8]| {
                let ids = bytes.as_chunks().0.iter().map(|&id| i128::from(<$integer>::$read(id)));
                ids.map(|id| id.try_into().unwrap_or(i64::MAX)).collect()
            };
            (size_of::<$integer>(), id as Parse)
        }};
    }
    integers!("i1" i8, "i2" i16, "i4" i32, "i8" i64, "u1" u8, "u2" u16, "u4" u32, "u8" u64)
}

pub(super) fn decode(
    file: &IdFile,
    mut bytes: impl Read + Send + 'static,
    decoder: &Decoder,
    out: &mut dyn Write,
) -> Result<()> {
    let header = Header::from_reader(&mut bytes)
        .map_err(|error| Error::malformed(format!("not a NumPy array ({error}); save it again")))?;
    let descriptor = &header.type_descriptor;
    let Some((size, parse)) = descriptor.as_string().and_then(|name| integer(name)) else {
        return Err(Error::malformed(format!(
            "holds {descriptor}, not integers; save `ids.astype(int)`, with rows padded by -100"
        )));
    };
    let &[rows, width] = header.shape.as_slice() else {
        return Err(Error::malformed(format!(
            "has the shape {:?}, not [rows, ids]; reshape one sequence to a row, and take the \
             argmax of logits",
            header.shape
        )));
    };
    let row_bytes = width.saturating_mul(size);
    if row_bytes > file.max_line_bytes {
        return Err(file.too_long());
    }

    // A row of an array in Fortran order is spread over the whole file.
    let (is_fortran, step) = (header.layout.is_fortran(), (BLOCK_BYTES / row_bytes.max(1)).max(1));
    let block_rows = if is_fortran { rows.max(1) } else { step };
    let file = file.clone();
    let blocks = (0..rows.max(1)).step_by(block_rows).map(move |first| {
        let count = block_rows.min(rows - first);
        let (wanted, is_last) = (count.saturating_mul(row_bytes) as u64, first + count == rows);
        let mut block = Vec::with_capacity(wanted.min(BLOCK_BYTES as u64) as usize);
        let read =
            bytes.by_ref().take(wanted.saturating_add(is_last.into())).read_to_end(&mut block);
        let fault = match read.map_err(|error| file.unreadable(error))? as u64 {
            read if read < wanted => "ends before its last row; is the copy complete?",
            read if read > wanted => "goes on after its last row; save one array a file",
            _ => return Ok((first, count, block)),
        };
        Err(Error::malformed(fault))
    });
    write_blocks(blocks, decoder, out, move |(first, count, block), decoder| {
        let (ids, mut texts, mut lines) =
            (parse(&block), Texts::new(), Vec::with_capacity(block.len()));
        let ids = ArrayView2::from_shape((count, width).set_f(is_fortran), &ids)
            .map_err(|error| Error::malformed(error.to_string()))?;
        for start in (0..count).step_by(step) {
            decoder
                .decode_array(ids.slice(s![start..count.min(start + step), ..]), &mut texts)
                .map_err(|error| error.at(|at| at.row = at.row.map(|row| first + start + row)))?;
            texts.iter().try_for_each(|text| write_line(&mut lines, text))?;
        }
        Ok(lines)
    })
}
