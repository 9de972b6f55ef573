//! Looks at what Parquet's reader would trust, where a false figure ends the process instead of the read.
//!
//! Both are in Thrift's compact encoding. Whatever cannot be parsed here is left for the reader to refuse.

use std::io::{self, BufReader, Read};

use parquet::errors::ParquetError;
use tieout_core::{Result, limits};

use crate::origin::Origin;

const I32: u8 = 5;
const LIST: u8 = 9;
const STRUCT: u8 = 12;

/// The reader recurses once for each level of the schema.
pub(super) fn footer(origin: &Origin) -> Result<()> {
    let file = origin.file()?;
    let depth = || {
        let (end, mut length) = (origin.size.checked_sub(8)?, [0; 4]);
        file.at(end).read_exact(&mut length).ok()?;
        let start = end.checked_sub(u32::from_le_bytes(length).into())?;
        schema_depth(&mut Thrift(BufReader::new(file.at(start))))
    };
    limits::PARQUET_DEPTH.check(depth().unwrap_or(0))
}

/// The schema is a list of its nodes, depth first, each with the number of its children.
fn schema_depth(footer: &mut Thrift<impl Read>) -> Option<usize> {
    const SCHEMA: i64 = 2;
    const CHILDREN: i64 = 5;
    footer.find(SCHEMA, LIST)?;
    // For each group that is open, the children still to come. The root does not count as a level.
    let (mut open, mut deepest) = (Vec::<i64>::new(), 0);
    for _ in 0..footer.list()?.0 {
        let (mut id, mut children) = (0, 0);
        while let Some(kind) = footer.field(&mut id)? {
            if (id, kind) == (CHILDREN, I32) { children = footer.integer()? } else { footer.skip(kind, 0)? }
        }
        while open.pop_if(|left| *left <= 0).is_some() {}
        open.last_mut().into_iter().for_each(|left| *left -= 1);
        if children > 0 {
            deepest = deepest.max(open.len());
            open.push(children);
        }
    }
    Some(deepest)
}

/// The reader makes room for as many values as a dictionary's page claims. `start` is that of any page.
pub(super) fn page_header(start: &[u8]) -> Result<(), ParquetError> {
    const OF_A_DICTIONARY: [u8; 2] = [0x15, 0x04];
    const UNPACKED_BYTES: i64 = 2;
    const DICTIONARY: i64 = 7;
    const VALUES: i64 = 1;
    let figure = |path: &[(i64, u8)]| {
        let mut header = Thrift(start);
        path.iter().try_for_each(|&(id, kind)| header.find(id, kind))?;
        header.integer()
    };
    if start.starts_with(&OF_A_DICTIONARY)
        && let Some(bytes) = figure(&[(UNPACKED_BYTES, I32)])
        && let Some(values) = figure(&[(DICTIONARY, STRUCT), (VALUES, I32)])
        && values / 8 > bytes
    {
        return Err(ParquetError::General(format!("a dictionary of {bytes} bytes claims {values} values")));
    }
    Ok(())
}

struct Thrift<R>(R);

impl<R: Read> Thrift<R> {
    /// Goes from the start of a struct to the value of one of its fields.
    fn find(&mut self, wanted: i64, wanted_kind: u8) -> Option<()> {
        let mut id = 0;
        loop {
            let kind = self.field(&mut id)??;
            if (id, kind) == (wanted, wanted_kind) {
                return Some(());
            }
            self.skip(kind, 0)?;
        }
    }

    /// The next field's type, unless the struct ends. `id` goes from the last field's to this one's.
    fn field(&mut self, id: &mut i64) -> Option<Option<u8>> {
        let header = self.byte()?;
        match header >> 4 {
            _ if header == 0 => return Some(None),
            0 => *id = self.integer()?,
            step => *id = id.saturating_add(step.into()),
        }
        Some(Some(header & 0xF))
    }

    /// The number of items, and their type.
    fn list(&mut self) -> Option<(u64, u8)> {
        let header = self.byte()?;
        Some((if header >> 4 == 0xF { self.varint()? } else { (header >> 4).into() }, header & 0xF))
    }

    /// It knows the types that a schema and a page's header have.
    fn skip(&mut self, kind: u8, depth: u8) -> Option<()> {
        match kind {
            1 | 2 => {}
            3 => _ = self.byte()?,
            4..=6 => _ = self.varint()?,
            8 => {
                let length = self.varint()?;
                io::copy(&mut self.0.by_ref().take(length), &mut io::sink()).ok()?;
            }
            STRUCT if depth < 16 => {
                while let Some(kind) = self.field(&mut 0)? {
                    self.skip(kind, depth + 1)?;
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn integer(&mut self) -> Option<i64> {
        self.varint().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    fn byte(&mut self) -> Option<u8> {
        let mut byte = [0];
        self.0.read_exact(&mut byte).ok().map(|()| byte[0])
    }
}
